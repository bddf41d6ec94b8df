//===- Wgmma.cpp - Gemms on warpgroups ------------------------------------===//

#include "Kernel.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Support/Assert.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;

namespace {
/// A shared tile as wgmma reads it: boxes that are one swizzle span wide. See
/// "Matrix Descriptor Format" in the PTX ISA.
class Descriptors {
public:
  /// Describes the `part`-th group of `extent` positions along M or N.
  Descriptors(tile::Builder &b, Value tile, int kDim, Value part,
              int64_t extent)
      : type(cast<SharedType>(tile.getType())), kDim(kDim) {
    Value address = b.bitAnd(emitSharedAddress(b, tile), kAddressMask);
    start =
        b.add(b.div(address, kUnit), b.mul(part, getOffset(extent, 0) / kUnit));
    // Without the pin, LLVM hoists every descriptor out of the loop, and they
    // all take registers.
    start = PinOp::create(b, start);
  }

  bool isKMajor() const { return kDim == 1; }

  Value emit(tile::Builder &b, int64_t position, int64_t k) const {
    int64_t leadingBytes = spanOf(getLayout().getDigits(), 0) * getSpan();
    int64_t strideBytes = SharedLayout::kSwizzleRows * getSpan();
    int64_t swizzle = getLayout().getSwizzleBytes();
    if (!isKMajor() && swizzle == 0)
      std::swap(leadingBytes, strideBytes);
    // 128, 64 and 32 bytes are modes 1, 2 and 3.
    uint64_t mode = swizzle == 0 ? 0 : 8 - llvm::Log2_64(swizzle);

    TILE_ASSERT(getOffset(position, k) % kUnit == 0,
                "a descriptor cannot start within a chunk");
    Value low = b.add(start, (getOffset(position, k) / kUnit) |
                                 (leadingBytes / kUnit) << 16);
    uint64_t high =
        static_cast<uint64_t>(strideBytes / kUnit) << 32 | mode << 62;
    return b.apply<arith::OrIOp>(arith::ExtUIOp::create(b, b.getI64Type(), low),
                                 static_cast<int64_t>(high));
  }

private:
  static constexpr int64_t kUnit = 16;
  static constexpr int64_t kAddressMask = 0x3FFFF;

  const SharedLayout &getLayout() const { return type.getLayout().getValue(); }
  int64_t getSpan() const {
    return std::max(getLayout().getSwizzleBytes(), SharedLayout::kChunkBytes);
  }
  int64_t getOffset(int64_t position, int64_t k) const {
    Coordinates at(2, position);
    at[kDim] = k;
    return getLayout().getPlainOffset(at, getElementBits(type));
  }

  SharedType type;
  int kDim;
  /// The address of the warpgroup's part, in units of kUnit bytes.
  Value start;
};

/// An accumulator as the 32-bit registers that wgmma takes.
class Sums {
public:
  Sums(tile::Builder &b, Value fragment)
      : b(b), storage(getStorage(b, fragment)),
        type(cast<MemRefType>(storage.getType())),
        perWord(elementsIn(type, 4)) {}

  Type getWordType() const {
    return perWord == 1 ? type.getElementType() : b.getI32Type();
  }
  int64_t countWords(int64_t elements) const { return elements / perWord; }
  int64_t countWords() const { return countWords(type.getNumElements()); }

  Value read(int64_t word) const {
    Value low = readRegister(b, storage, word * perWord);
    return perWord == 1
               ? low
               : packWord(b, {low, readRegister(b, storage, word * 2 + 1)});
  }

  void write(Value value, int64_t word) const {
    if (perWord == 1)
      return writeRegister(b, value, storage, word);
    Value pair = LLVM::BitcastOp::create(
        b, VectorType::get(2, type.getElementType()), value);
    for (int64_t half : {0, 1})
      writeRegister(b, vector::ExtractOp::create(b, pair, half), storage,
                    word * 2 + half);
  }

private:
  tile::Builder &b;
  Value storage;
  MemRefType type;
  int64_t perWord;
};

/// The registers that one instruction accumulates in.
struct Piece {
  int64_t countWords() const {
    return std::ssize(
        cast<LLVM::LLVMStructType>(registers.getType()).getBody());
  }

  int64_t row;
  int64_t column;
  int64_t firstWord;
  Value registers;
};
} // namespace

void tile::pinAccumulator(Builder &b, Value fragment) {
  Sums sums(b, fragment);
  for (int64_t word : llvm::seq(sums.countWords()))
    sums.write(PinOp::create(b, sums.read(word)), word);
}

/// The pieces for instructions of `width` columns, with undefined contents.
static SmallVector<Piece> listPieces(tile::Builder &b, GemmOp gemm,
                                     int64_t width) {
  const MatrixInstruction &instruction = *gemm.getMatrixInstruction();
  InstructionAttr split = gemm.getInstructionAttr();
  Sums sums(b, gemm.getAccumulator());
  int64_t count = sums.countWords(width / instruction.getMinN() *
                                  instruction.atom.getRegisterCount());
  auto type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), SmallVector<Type>(count, sums.getWordType()));

  SmallVector<Piece> pieces;
  for (int64_t row = 0; row < gemm.getM() / split.getRows();
       row += instruction.getM())
    for (int64_t column = 0; column < gemm.getN() / split.getColumns();
         column += width) {
      int64_t first = sums.countWords(
          encode(getAccumulatorLayout(gemm).getRegisters(), {row, column}));
      pieces.push_back({row, column, first, LLVM::UndefOp::create(b, type)});
    }
  return pieces;
}

/// The four registers of each instruction's A, by its first row and k. They
/// must be ready before the fence, as the accumulator must.
using RegistersOfA = std::map<std::pair<int64_t, int64_t>, SmallVector<Value>>;

static RegistersOfA readRegistersOfA(tile::Builder &b, GemmOp gemm) {
  const MatrixInstruction &instruction = *gemm.getMatrixInstruction();
  RegistersOfA registers;
  for (int64_t row = 0; row < gemm.getM() / gemm.getInstructionAttr().getRows();
       row += instruction.getM())
    for (int64_t k = 0; k < gemm.getK(); k += instruction.k)
      for (int64_t word : llvm::seq(4))
        registers[{row, k}].push_back(PinOp::create(
            b, readOperandWord(b, gemm.getA(), gemm.getKDimOfA(),
                               row + word % 2 * 8,
                               k + word / 2 * instruction.k / 2)));
  return registers;
}

namespace {
/// Emits the instructions of one gemm.
class Issuer {
public:
  Issuer(Kernel &kernel, GemmOp gemm)
      : b(gemm), gemm(gemm), instruction(*gemm.getMatrixInstruction()),
        split(gemm.getInstructionAttr()) {
    TILE_ASSERT(instruction.isAsync, "the gemm is not a wgmma");
    Value group = b.div(kernel.emitWarpInTeam(b),
                        instruction.getThreadCount() / kernel.getWarpSize());
    if (isa<SharedType>(gemm.getA().getType()))
      left.emplace(b, gemm.getA(), gemm.getKDimOfA(),
                   b.rem(group, split.getRows()),
                   gemm.getM() / split.getRows());
    right.emplace(b, gemm.getB(), gemm.getKDimOfB(),
                  b.rem(b.div(group, split.getRows()), split.getColumns()),
                  gemm.getN() / split.getColumns());
    if (!left)
      registersOfA = readRegistersOfA(b, gemm);
  }

  /// Leaves one group in flight, which adds to the accumulator.
  void accumulate() {
    if (!gemm.getClear())
      pinAccumulator(b, gemm.getAccumulator());
    SmallVector<Piece> pieces = listPieces(b, gemm, split.getN());
    Sums sums(b, gemm.getAccumulator());
    for (Piece &piece : pieces)
      for (int64_t word : llvm::seq(gemm.getClear() ? 0 : piece.countWords()))
        piece.registers = LLVM::InsertValueOp::create(
            b, piece.registers, sums.read(piece.firstWord + word), word);
    issue(pieces, split.getN(), 0, gemm.getK(), gemm.getClear());
    for (const Piece &piece : pieces)
      for (int64_t word : llvm::seq(piece.countWords()))
        sums.write(LLVM::ExtractValueOp::create(b, piece.registers, word),
                   piece.firstWord + word);
  }

  /// FP8 accumulator promotion: awaits each short sum, and adds it to the
  /// accumulator in f32. The pieces go one by one, so that they share
  /// registers.
  void promote() {
    int64_t width = getPromotedWidth(gemm);
    Sums sums(b, gemm.getAccumulator());
    for (int64_t k = 0; k < gemm.getK(); k += kMaxShortSum)
      for (Piece &piece : listPieces(b, gemm, width)) {
        issue(piece, width, k, std::min(k + kMaxShortSum, gemm.getK()),
              /*clears=*/true);
        NVVM::WgmmaWaitGroupSyncOp::create(b, 0);
        for (int64_t word : llvm::seq(piece.countWords())) {
          Value sum = PinOp::create(
              b, LLVM::ExtractValueOp::create(b, piece.registers, word));
          if (k != 0 || !gemm.getClear())
            sum = arith::AddFOp::create(b, sums.read(piece.firstWord + word),
                                        sum);
          // Without the pin, LLVM may delay the add until the next piece is
          // live.
          sums.write(PinOp::create(b, sum), piece.firstWord + word);
        }
      }
  }

private:
  /// Issues and commits one wgmma group, for K from `first` to below `end`.
  void issue(MutableArrayRef<Piece> pieces, int64_t width, int64_t first,
             int64_t end, bool clears) {
    NVVM::WgmmaFenceAlignedOp::create(b);
    for (int64_t k = first; k < end; k += instruction.k)
      for (Piece &piece : pieces) {
        SmallVector<Value> a = left ? SmallVector{left->emit(b, piece.row, k)}
                                    : registersOfA[{piece.row, k}];
        piece.registers = WgmmaOp::create(
            b, piece.registers, a, right->emit(b, piece.column, k), width,
            gemm.getFactorType(), gemm.getSumType(), left && !left->isKMajor(),
            !right->isKMajor(), clears && k == first);
      }
    NVVM::WgmmaGroupSyncAlignedOp::create(b);
  }

  tile::Builder b;
  GemmOp gemm;
  const MatrixInstruction &instruction;
  InstructionAttr split;
  /// None for an A in registers.
  std::optional<Descriptors> left;
  std::optional<Descriptors> right;
  RegistersOfA registersOfA;
};
} // namespace

void tile::emitWgmmas(Kernel &kernel, GemmOp gemm) {
  Issuer issuer(kernel, gemm);
  if (gemm.promotesSums())
    issuer.promote();
  else
    issuer.accumulate();
}
