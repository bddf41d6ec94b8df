//===- MmaSync.cpp - Gemms on single warps --------------------------------===//

#include "Kernel.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Hardware/Chip.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tile;

using Words = SmallVector<Value>;

/// An operand is made of core matrices: 8 positions along M or N, by 16 bytes
/// of K. Each lane holds one word of a core, and four lanes share a position.
static constexpr int64_t kCore = 8;
static constexpr int64_t kLanesPerPosition = 4;

namespace {
/// A warp's part of A or B.
class Operand {
public:
  Operand(tile::Builder &b, Value lane, GemmOp gemm, OpOperand &operand,
          Value part, int64_t extent)
      : b(b), lane(lane), tile(operand.get()), kDim(gemm.getKDimOf(operand)),
        isA(&operand == &gemm.getAMutable()), extent(extent),
        depth(elementsIn(tile.getType(), SharedLayout::kChunkBytes)),
        first(b.mul(part, extent)) {}

  /// The words of one step along K, as the instructions take them one after
  /// another: four each for A, and two for B.
  Words load(int64_t k) {
    Words words;
    for (int64_t position = 0; position < extent; position += 2 * kCore) {
      int64_t cores = extent - position == kCore ? 2 : 4;
      if (canLoadMatrices()) {
        words.append(loadMatrices(position, k, cores));
        continue;
      }
      for (int64_t core = 0; core < cores; ++core) {
        auto [across, along] =
            isA ? std::pair(core % 2, core / 2) : std::pair(core / 2, core % 2);
        words.push_back(loadWord(position + across * kCore, k + along * depth));
      }
    }
    return words;
  }

private:
  /// ldmatrix reads rows of 16 bytes, and transposes only 16-bit elements.
  bool canLoadMatrices() const {
    auto shared = dyn_cast<SharedType>(tile.getType());
    return shared && (kDim == 1 || getElementBits(shared) == 16) &&
           runAlong(shared.getLayout().getValue().getDigits(), 1) % depth == 0;
  }

  /// The storage's index of the element at a constant place plus the lane's.
  Value locate(int64_t position, Value ownPosition, int64_t k, Value ownK) {
    SmallVector<Value> at(2, b.add(b.add(first, ownPosition), position));
    at[kDim] = b.add(ownK, k);
    Coordinates least(2, position);
    least[kDim] = k;
    return emitSharedIndex(b, cast<SharedType>(tile.getType()), at, least);
  }

  /// Eight lanes give the rows of each core.
  Words loadMatrices(int64_t position, int64_t k, int64_t cores) {
    Value core = b.rem(b.div(lane, kCore), cores);
    Value across = b.mul(isA ? b.rem(core, 2) : b.div(core, 2), kCore);
    Value along = b.mul(isA ? b.div(core, 2) : b.rem(core, 2), depth);
    Value &row = kDim == 1 ? across : along;
    row = b.add(row, b.rem(lane, kCore));
    Value index = locate(position, across, k, along);
    Value storage = getStorage(b, tile);
    auto type = cast<MemRefType>(storage.getType());
    // Upstream cannot lower a vector of 8-bit floats.
    if (isFloat8(type.getElementType())) {
      type = getSharedMemRefType(type.getShape(), b.getI8Type());
      storage =
          UnrealizedConversionCastOp::create(b, type, storage).getResult(0);
    }
    Value matrices = nvgpu::LdMatrixOp::create(
        b, VectorType::get({cores, elementsIn(type, 4)}, type.getElementType()),
        storage, index, /*transpose=*/kDim == 0, cores);
    Words words;
    for (int64_t number : llvm::seq(cores))
      words.push_back(LLVM::BitcastOp::create(
          b, b.getI32Type(), vector::ExtractOp::create(b, matrices, number)));
    return words;
  }

  Value loadWord(int64_t position, int64_t k) {
    if (isa<FragmentType>(tile.getType()))
      return readOperandWord(b, tile, kDim, position, k);
    int64_t count = depth / kLanesPerPosition;
    Value across = b.div(lane, kLanesPerPosition);
    Value along = b.mul(b.rem(lane, kLanesPerPosition), count);
    SmallVector<Value> elements;
    for (int64_t offset : llvm::seq(count)) {
      Value index = locate(position, across, k + offset, along);
      elements.push_back(memref::LoadOp::create(b, getStorage(b, tile), index));
    }
    return packWord(b, elements);
  }

  tile::Builder &b;
  Value lane;
  Value tile;
  int kDim;
  bool isA;
  int64_t extent;
  /// The elements of K in a core.
  int64_t depth;
  /// The warp's first position.
  Value first;
};
} // namespace

/// The vectors of one type as the rows of another.
static Value stack(tile::Builder &b, ValueRange rows) {
  auto row = cast<VectorType>(rows.front().getType());
  Value matrix = b.zero(VectorType::get(
      {std::ssize(rows), row.getNumElements()}, row.getElementType()));
  for (auto [number, each] : llvm::enumerate(rows))
    matrix = vector::InsertOp::create(b, each, matrix, number);
  return matrix;
}

/// One instruction, on the four elements of the accumulator that a lane holds.
static SmallVector<Value> multiply(tile::Builder &b, GemmOp gemm,
                                   ArrayRef<Value> left, ArrayRef<Value> right,
                                   ArrayRef<Value> sums) {
  Type factor = gemm.getA().getType().getElementType();
  if (factor.isBF16() || isFloat8(factor))
    return MmaSyncOp::create(b, ValueRange(sums).getTypes(), factor, left[0],
                             left[1], left[2], left[3], right[0], right[1],
                             sums[0], sums[1], sums[2], sums[3])
        .getResults();

  auto unpack = [&](ArrayRef<Value> words) {
    auto row = VectorType::get(32 / factor.getIntOrFloatBitWidth(), factor);
    return stack(b, llvm::map_to_vector(words, [&](Value word) -> Value {
                   return LLVM::BitcastOp::create(b, row, word);
                 }));
  };
  auto pair = VectorType::get(2, gemm.getSumType());
  Value top = vector::FromElementsOp::create(b, pair, sums.take_front(2));
  Value bottom = vector::FromElementsOp::create(b, pair, sums.drop_front(2));
  const MatrixInstruction &instruction = *gemm.getMatrixInstruction();
  Value a = unpack(left);
  Value other = unpack(right);
  Value product = nvgpu::MmaSyncOp::create(
      b, a, other, stack(b, {top, bottom}),
      ArrayRef<int64_t>{instruction.getM(), instruction.getMinN(),
                        instruction.k},
      gemm.getTf32());
  SmallVector<Value> results;
  for (int64_t number : llvm::seq(4))
    results.push_back(vector::ExtractOp::create(
        b, product, ArrayRef<int64_t>{number / 2, number % 2}));
  return results;
}

/// The same from zero, and then added in f32.
static SmallVector<Value> promote(tile::Builder &b, GemmOp gemm,
                                  ArrayRef<Value> left, ArrayRef<Value> right,
                                  ArrayRef<Value> sums) {
  SmallVector<Value> results =
      multiply(b, gemm, left, right,
               SmallVector<Value>(sums.size(), b.zero(gemm.getSumType())));
  for (auto [result, sum] : llvm::zip_equal(results, sums))
    result = arith::AddFOp::create(b, sum, result);
  return results;
}

void tile::emitMmaSyncs(Kernel &kernel, GemmOp gemm) {
  Builder b(gemm);
  const MatrixInstruction &instruction = *gemm.getMatrixInstruction();
  InstructionAttr split = gemm.getInstructionAttr();
  int64_t rows = gemm.getM() / split.getRows();
  int64_t columns = gemm.getN() / split.getColumns();
  Value warp = kernel.emitWarpInTeam(b);
  Operand left(b, kernel.getLane(), gemm, gemm.getAMutable(),
               b.rem(warp, split.getRows()), rows);
  Operand right(b, kernel.getLane(), gemm, gemm.getBMutable(),
                b.rem(b.div(warp, split.getRows()), split.getColumns()),
                columns);

  // The accumulator's registers go instruction by instruction, row by row.
  Value storage = getStorage(b, gemm.getAccumulator());
  SmallVector<Value> sums;
  for (int64_t number :
       llvm::seq(getAccumulatorLayout(gemm).getRegisterCount()))
    sums.push_back(gemm.getClear() ? b.zero(gemm.getSumType())
                                   : readRegister(b, storage, number));
  auto *add = gemm.promotesSums() ? promote : multiply;
  for (int64_t k = 0; k < gemm.getK(); k += instruction.k) {
    Words a = left.load(k);
    Words other = right.load(k);
    Value *next = sums.data();
    for (size_t row = 0; row < a.size(); row += 4)
      for (size_t column = 0; column < other.size(); column += 2)
        next = llvm::copy(add(b, gemm, ArrayRef(a).slice(row, 4),
                              ArrayRef(other).slice(column, 2), {next, 4}),
                          next);
  }
  for (auto [number, sum] : llvm::enumerate(sums))
    writeRegister(b, sum, storage, static_cast<int64_t>(number));
}
