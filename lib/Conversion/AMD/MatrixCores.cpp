//===- MatrixCores.cpp - Gemms by MFMA and WMMA ---------------------------===//

#include "Lowerings.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tile;

using Elements = SmallVector<Value>;

static constexpr int64_t kSide = kAmdMatrixSide;

namespace {
/// A wave's part of A or B, as blocks of 16 positions along M or N.
class Operand {
public:
  Operand(tile::Builder &b, GemmOp gemm, OpOperand &operand, Value part,
          int64_t extent)
      : b(b), instruction(*gemm.getMatrixInstruction()), tile(operand.get()),
        kDim(gemm.getKDimOf(operand)), order(getOrderAlongK(gemm, kDim)),
        blocks(extent / kSide) {
    bool isA = &operand == &gemm.getAMutable();
    const FragmentLayout &atom =
        isA ? instruction.operandA : *instruction.operandB;
    Value lane = emitLane(b);
    position = b.add(b.mul(part, extent),
                     b.decode(atom.getThreads(), lane, 2)[isA ? 0 : 1]);
    group = b.div(lane, kSide);
  }

  /// How many of a lane's elements one load brings.
  int64_t getRunLength() const {
    auto shared = dyn_cast<SharedType>(tile.getType());
    if (!shared)
      return 1;
    int64_t length = elementsIn(shared, SharedLayout::kChunkBytes);
    for (;; length /= 2) {
      Digits own(order.getRegisters());
      Digits run = take(own, length);
      if (startsWith(shared.getLayout().getValue().getDigits(), run))
        return countOf(run);
    }
  }

  int64_t countBlocks() const { return blocks; }

  /// What the instructions take of one block, for each of `steps` steps along K
  /// that start with the lane's element `first`.
  Elements load(int64_t block, int64_t first, int64_t steps) {
    int64_t each = instruction.operandA.getRegisterCount();
    SmallVector<Elements, 2> parts = read(block, first, steps * each);
    return llvm::map_to_vector(llvm::seq(steps), [&](int64_t step) {
      Elements elements;
      for (ArrayRef<Value> part : parts)
        llvm::append_range(elements, part.slice(step * each, each));
      return elements.size() == 1 ? elements.front() : emitVector(b, elements);
    });
  }

private:
  /// The lane's own elements, or those of both half-waves.
  SmallVector<Elements, 2> read(int64_t block, int64_t first, int64_t count) {
    // Narrow LDS reads cost more than an exchange with the other half-wave.
    if (instruction.repeatsOperands && getRunLength() > 1)
      return {readShared(block, b.i32(0), first, count),
              readShared(block, b.i32(1), first, count)};
    Elements own = isa<FragmentType>(tile.getType())
                       ? readRegisters(block, first, count)
                       : readShared(block, group, first, count);
    if (instruction.repeatsOperands)
      return shareBetweenHalves(own);
    return {own};
  }

  /// Where the lane's element lies, apart from the lane's own offset.
  Coordinates locate(int64_t block, int64_t element) const {
    Coordinates at = decode(order.getRegisters(), element, 2);
    at[1 - kDim] = block * kSide;
    return at;
  }

  Elements readShared(int64_t block, Value ofGroup, int64_t first,
                      int64_t count) {
    SmallVector<Value> own = b.decode(order.getThreads(), ofGroup, 2);
    own[1 - kDim] = position;
    int64_t length = getRunLength();
    Elements elements;
    for (int64_t element = first; element < first + count; element += length) {
      Coordinates least = locate(block, element);
      Value index = emitSharedIndex(
          b, cast<SharedType>(tile.getType()),
          {b.add(own[0], least[0]), b.add(own[1], least[1])}, least);
      elements.append(
          emitElements(b, loadRun(b, getStorage(b, tile), index, length)));
    }
    return elements;
  }

  Elements readRegisters(int64_t block, int64_t first, int64_t count) {
    ArrayRef<Digit> registers = cast<FragmentType>(tile.getType())
                                    .getLayout()
                                    .getValue()
                                    .getRegisters();
    Elements elements;
    for (int64_t element = first; element < first + count; ++element)
      elements.push_back(readRegister(
          b, getStorage(b, tile), encode(registers, locate(block, element))));
    return elements;
  }

  SmallVector<Elements, 2> shareBetweenHalves(const Elements &own) {
    Value packed = emitVector(b, own);
    auto type = cast<VectorType>(packed.getType());
    auto words = VectorType::get(bytesOf(type, type.getNumElements()) / 4,
                                 b.getI32Type());
    Value isLow = b.equal(group, 0);
    std::array<Elements, 2> halves;
    for (Value word :
         emitElements(b, vector::BitCastOp::create(b, words, packed))) {
      Value other = emitLaneExchange(b, word, kSide);
      halves[0].push_back(b.select(isLow, word, other));
      halves[1].push_back(b.select(isLow, other, word));
    }
    return llvm::map_to_vector<2>(halves, [&](const Elements &half) {
      return emitElements(
          b, vector::BitCastOp::create(b, type, emitVector(b, half)));
    });
  }

  tile::Builder &b;
  const MatrixInstruction &instruction;
  Value tile;
  int kDim;
  FragmentLayout order;
  int64_t blocks;
  /// The lane's place along M or N in the first block.
  Value position;
  /// The lane's index among the lanes at that position.
  Value group;
};
} // namespace

/// The instruction's first operand is B, so its result is the sum transposed.
static Value multiply(tile::Builder &b, GemmOp gemm, Value left, Value right,
                      Value sum) {
  const MatrixInstruction &instruction = *gemm.getMatrixInstruction();
  if (instruction.name == "wmma")
    return amdgpu::WMMAOp::create(b, kSide, kSide, instruction.k, right, left,
                                  sum);
  auto mfma = amdgpu::MFMAOp::create(b, kSide, kSide, instruction.k,
                                     /*blocks=*/1, right, left, sum);
  mfma.setReducePrecision(gemm.getTf32() &&
                          !llvm::is_contained(instruction.factorTypes, "f32"));
  return mfma;
}

/// Left alone, LLVM either waits for each read of LDS at once, or starts so
/// many that it spills. This lets only arithmetic and global accesses move
/// past.
static void holdOrder(tile::Builder &b) {
  using enum amdgpu::sched_barrier_opt_enum;
  amdgpu::SchedBarrierOp::create(b, valu | salu | all_vmem | vmem_read |
                                        vmem_write | transcendental);
}

/// Goes along K in batches that one load of each operand serves. In a batch all
/// of A stays in registers, and each iteration takes one block of B.
static void accumulate(tile::Builder &b, GemmOp gemm, Operand &left,
                       Operand &right, MutableArrayRef<Value> sums) {
  const MatrixInstruction &instruction = *gemm.getMatrixInstruction();
  int64_t each = instruction.operandA.getRegisterCount();
  int64_t batch = std::max({each, left.getRunLength(), right.getRunLength()});
  int64_t steps = batch / each;
  int64_t columns = right.countBlocks();
  int64_t iterations = gemm.getK() / instruction.k / steps * columns;

  SmallVector<SmallVector<Elements>> lefts;
  SmallVector<Elements> rights;
  auto load = [&](int64_t iteration) {
    int64_t first = iteration / columns * batch;
    if (iteration % columns == 0)
      lefts.push_back(
          llvm::map_to_vector(llvm::seq(left.countBlocks()), [&](int64_t row) {
            return left.load(row, first, steps);
          }));
    rights.push_back(right.load(iteration % columns, first, steps));
  };
  // LDS reads are prefetched two iterations ahead, which holds two batches of
  // A. With few registers the distance is one, and stays within a batch.
  int64_t bytesOfA =
      bytesOf(gemm.getA().getType(), left.countBlocks() * batch) *
      (instruction.repeatsOperands ? 2 : 1);
  // The accumulator and the prefetched loads leave one batch about 1/kShare of
  // the registers.
  constexpr int64_t kShare = 16;
  bool hasRoom = bytesOfA / 4 <= getChip(gemm).maxRegistersPerThread / kShare;
  for (int64_t iteration : llvm::seq(iterations)) {
    int64_t end = hasRoom ? iterations : (iteration / columns + 1) * columns;
    while (std::ssize(rights) < std::min(iteration + (hasRoom ? 3 : 2), end))
      load(std::ssize(rights));
    holdOrder(b);
    for (int64_t step : llvm::seq(steps))
      for (int64_t row : llvm::seq(left.countBlocks())) {
        Value &sum = sums[row * columns + iteration % columns];
        sum = multiply(b, gemm, lefts[iteration / columns][row][step],
                       rights[iteration][step], sum);
      }
  }
}

void tile::emitMatrixInstructions(GemmOp gemm) {
  Builder b(gemm);
  const MatrixInstruction &instruction = *gemm.getMatrixInstruction();
  InstructionAttr split = gemm.getInstructionAttr();
  Value wave = b.div(emitThreadId(b), instruction.getThreadCount());
  Operand left(b, gemm, gemm.getAMutable(), b.rem(wave, split.getRows()),
               gemm.getM() / split.getRows());
  Operand right(b, gemm, gemm.getBMutable(),
                b.rem(b.div(wave, split.getRows()), split.getColumns()),
                gemm.getN() / split.getColumns());

  // The accumulator's registers go instruction by instruction, row by row.
  Value storage = getStorage(b, gemm.getAccumulator());
  Type working = getWorkingType(gemm.getAccumulator().getType());
  int64_t width = instruction.atom.getRegisterCount();
  auto stored = VectorType::get(width, gemm.getSumType());
  SmallVector<Value> sums;
  for (int64_t first = 0; first < getAccumulatorLayout(gemm).getRegisterCount();
       first += width)
    sums.push_back(b.convertElements(
        gemm.getClear()
            ? b.zero(stored)
            : vector::LoadOp::create(b, stored, storage, b.index(first)),
        working));

  accumulate(b, gemm, left, right, sums);
  for (auto [number, sum] : llvm::enumerate(sums)) {
    Value narrow = b.convertElements(sum, gemm.getSumType());
    vector::StoreOp::create(b, narrow, storage,
                            b.index(static_cast<int64_t>(number) * width));
  }
}
