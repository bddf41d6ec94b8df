//===- Wgmma.cpp - Gemms on warpgroups ------------------------------------===//

#include "../Storage.h"
#include "Kernel.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// A shared tile as wgmma reads it: boxes that are one swizzle span wide. See
/// "Matrix Descriptor Format" in the PTX ISA.
class Operand {
public:
  Operand(Value tile, int kDim)
      : tile(tile), type(cast<SharedType>(tile.getType())), kDim(kDim) {}

  bool isKMajor() const { return kDim == 1; }

  /// Whether the layout is one that descriptors can express, for instructions
  /// that start at multiples of `step` along M or N.
  bool isReadable(int64_t step) const {
    int64_t width = getSpan() / getElementBytes(type);
    return type.getDimSize(1) % width == 0 &&
           (isKMajor() || step % width == 0) &&
           getLayout() == SharedLayout::boxed(type.getShape(), width,
                                              getLayout().getSwizzleBytes());
  }

  /// Starts at the `part`-th group of `extent` positions along M or N.
  void moveTo(tile::Builder &b, Value part, int64_t extent) {
    Value address = b.bitAnd(emitSharedAddress(b, tile), kAddressMask);
    start =
        b.add(b.div(address, kUnit), b.mul(part, getOffset(extent, 0) / kUnit));
  }

  Value emitDescriptor(tile::Builder &b, int64_t position, int64_t k) const {
    int64_t leadingBytes = type.getDimSize(0) * getSpan();
    int64_t strideBytes = SharedLayout::kSwizzleRows * getSpan();
    int64_t swizzle = getLayout().getSwizzleBytes();
    if (!isKMajor() && swizzle == 0)
      std::swap(leadingBytes, strideBytes);
    // 128, 64 and 32 bytes are modes 1, 2 and 3.
    uint64_t mode = swizzle == 0 ? 0 : 8 - llvm::Log2_64(swizzle);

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
    return getLayout().getPlainOffset(at, getElementBytes(type));
  }

  Value tile;
  SharedType type;
  int kDim;
  /// The address of the warpgroup's part, in units.
  Value start;
};

/// The registers that one instruction accumulates in.
struct Piece {
  int64_t row;
  int64_t column;
  int64_t firstRegister;
  Value registers;
};
} // namespace

static void pin(tile::Builder &b, Value fragment) {
  Value storage = getStorage(b, fragment);
  for (int64_t number :
       llvm::seq(cast<MemRefType>(storage.getType()).getNumElements()))
    writeRegister(b, PinOp::create(b, readRegister(b, storage, number)),
                  storage, number);
}

static SmallVector<Piece> readPieces(tile::Builder &b, GemmOp gemm) {
  const MatrixInstruction &instruction = *getInstruction(gemm);
  InstructionAttr split = gemm.getInstructionAttr();
  int64_t count = split.getN() / instruction.getMinN() *
                  instruction.atom.getRegisterCount();
  auto type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), SmallVector<Type>(count, b.getF32Type()));
  Value storage = getStorage(b, gemm.getAccumulator());

  SmallVector<Piece> pieces;
  for (int64_t row = 0; row < gemm.getM() / split.getRows();
       row += instruction.getM())
    for (int64_t column = 0; column < gemm.getN() / split.getColumns();
         column += split.getN()) {
      int64_t first =
          encode(getAccumulatorLayout(gemm).getRegisters(), {row, column});
      Value registers = LLVM::UndefOp::create(b, type);
      for (int64_t number = 0; number < count && !gemm.getClear(); ++number)
        registers = LLVM::InsertValueOp::create(
            b, registers, readRegister(b, storage, first + number), number);
      pieces.push_back({row, column, first, registers});
    }
  return pieces;
}

static void writePieces(tile::Builder &b, GemmOp gemm, ArrayRef<Piece> pieces) {
  Value storage = getStorage(b, gemm.getAccumulator());
  for (const Piece &piece : pieces) {
    auto type = cast<LLVM::LLVMStructType>(piece.registers.getType());
    for (int64_t number = 0; number < std::ssize(type.getBody()); ++number)
      writeRegister(b, LLVM::ExtractValueOp::create(b, piece.registers, number),
                    storage, piece.firstRegister + number);
  }
}

static void emitInstruction(tile::Builder &b, GemmOp gemm, const Operand &left,
                            const Operand &right, int64_t k, Piece &piece) {
  using namespace NVVM;
  const MatrixInstruction &instruction = *getInstruction(gemm);
  auto shape =
      MMAShapeAttr::get(b.getContext(), static_cast<int>(instruction.getM()),
                        static_cast<int>(gemm.getInstructionAttr().getN()),
                        static_cast<int>(instruction.k));
  WGMMATypes input = gemm.getA().getType().getElementType().isF16()
                         ? WGMMATypes::f16
                         : WGMMATypes::bf16;
  Value leftDescriptor = left.emitDescriptor(b, piece.row, k);
  Value rightDescriptor = right.emitDescriptor(b, piece.column, k);
  piece.registers = WgmmaMmaAsyncOp::create(
      b, piece.registers.getType(), piece.registers, leftDescriptor,
      rightDescriptor, shape, input, input, WGMMATypes::f32,
      gemm.getClear() && k == 0 ? WGMMAScaleOut::zero : WGMMAScaleOut::one,
      WGMMAScaleIn::one, WGMMAScaleIn::one,
      left.isKMajor() ? MMALayout::row : MMALayout::col,
      right.isKMajor() ? MMALayout::col : MMALayout::row,
      /*satfinite=*/nullptr);
}

static LogicalResult lower(Kernel &kernel, GemmOp gemm) {
  const MatrixInstruction &instruction = *getInstruction(gemm);
  InstructionAttr split = gemm.getInstructionAttr();
  Operand left(gemm.getA(), gemm.getKDimOfA());
  Operand right(gemm.getB(), gemm.getKDimOfB());
  if (!left.isReadable(instruction.getM()) || !right.isReadable(split.getN()) ||
      gemm.getAccumulator().getType().getLayout().getValue() !=
          getAccumulatorLayout(gemm))
    return gemm.emitOpError("has a tile whose layout wgmma cannot use");

  tile::Builder b(gemm);
  Value group = b.div(kernel.getWarp(),
                      instruction.getThreadCount() / kernel.getWarpSize());
  left.moveTo(b, b.rem(group, split.getRows()), gemm.getM() / split.getRows());
  right.moveTo(b, b.div(group, split.getRows()),
               gemm.getN() / split.getColumns());

  if (!gemm.getClear())
    pin(b, gemm.getAccumulator());
  SmallVector<Piece> pieces = readPieces(b, gemm);
  NVVM::WgmmaFenceAlignedOp::create(b);
  for (int64_t k = 0; k < gemm.getK(); k += instruction.k)
    for (Piece &piece : pieces)
      emitInstruction(b, gemm, left, right, k, piece);
  NVVM::WgmmaGroupSyncAlignedOp::create(b);
  writePieces(b, gemm, pieces);
  gemm.erase();
  return success();
}

LogicalResult tile::lowerGemms(Kernel &kernel) {
  for (GemmOp gemm : collect<GemmOp>(kernel.getFunction()))
    if (failed(lower(kernel, gemm)))
      return failure();
  for (AwaitGemmOp await : collect<AwaitGemmOp>(kernel.getFunction())) {
    Builder b(await);
    NVVM::WgmmaWaitGroupSyncOp::create(b, await.getPending());
    for (Value retired : await.getRetired())
      if (isa<FragmentType>(retired.getType()))
        pin(b, retired);
    await.erase();
  }
  return success();
}
