//===- Gemms.cpp - What an instruction asks of its tiles ------------------===//

#include "Tile/Analysis/Gemms.h"

#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

bool tile::continuesSum(Operation *earlier, Operation *later) {
  if (!isAsyncGemm(earlier) || !isAsyncGemm(later))
    return false;
  auto first = cast<MatrixOpInterface>(earlier);
  auto second = cast<MatrixOpInterface>(later);
  return first.getAccumulator() == second.getAccumulator() &&
         !second.getClear() &&
         (first.promotesSums() || !second.promotesSums()) &&
         first.getInstructionAttr() == second.getInstructionAttr() &&
         first.getMatrixInstruction()->k == second.getMatrixInstruction()->k;
}

int64_t tile::getPromotedWidth(GemmOp gemm) {
  const MatrixInstruction &instruction = *gemm.getMatrixInstruction();
  // The results take at most 64 registers, and 32 where a thread has few left.
  FragmentLayout layout = getAccumulatorLayout(gemm);
  bool hasFew =
      layout.getRegisterCount() > 128 || layout.getThreadCount() > 256;
  int64_t width = hasFew ? 64 : 128;
  while (gemm.getInstructionAttr().getN() % width != 0 ||
         !instruction.hasWidth(width))
    --width;
  return width;
}

SumPrecision SumPrecision::of(GemmOp gemm) {
  if (!isFloat8(gemm.getFactorType()))
    return {cast<FloatType>(gemm.getSumType()).getFPMantissaWidth()};
  return {kFloat8SumBits, gemm.getFastAccum() ? INT64_MAX : kMaxShortSum};
}

GemmOp tile::findBusyGemm(Block &block) {
  for (GemmOp gemm : block.getOps<GemmOp>())
    if (gemm.getMatrixInstruction() && !gemm.getMatrixInstruction()->isAsync)
      return gemm;
  return {};
}

/// Repeats `atom` over one group's part of a matrix.
static FragmentLayout cover(const FragmentLayout &atom, int64_t rows,
                            int64_t columns) {
  return atom.repeat(1, columns / atom.getSpan(1))
      .repeat(0, rows / atom.getSpan(0));
}

FragmentLayout tile::getAccumulatorLayout(GemmOp gemm) {
  TILE_ASSERT(gemm.getMatrixInstruction(), "a scalar gemm takes any layout");
  InstructionAttr split = gemm.getInstructionAttr();
  return cover(gemm.getMatrixInstruction()->atom, gemm.getM() / split.getRows(),
               gemm.getN() / split.getColumns())
      .spread(0, split.getRows())
      .spread(1, split.getColumns())
      .replicate(split.getReplicas());
}

std::optional<FragmentLayout> tile::getOperandLayout(GemmOp gemm,
                                                     OpOperand &operand) {
  const MatrixInstruction *instruction = gemm.getMatrixInstruction();
  bool isA = &operand == &gemm.getAMutable();
  if (!instruction || (!isA && !instruction->operandB))
    return std::nullopt;
  InstructionAttr split = gemm.getInstructionAttr();
  int64_t rows = split.getRows();
  int64_t columns = split.getColumns();
  FragmentLayout layout =
      isA ? cover(instruction->operandA, gemm.getM() / rows, gemm.getK())
                .spread(0, rows)
                .replicate(columns)
          : cover(*instruction->operandB, gemm.getK(), gemm.getN() / columns)
                .replicate(rows)
                .spread(1, columns);
  layout = layout.replicate(split.getReplicas());
  bool isTransposed = isA ? gemm.getTransposeA() : gemm.getTransposeB();
  return isTransposed ? layout.project({1, 0}) : layout;
}

FragmentLayout tile::getOrderAlongK(GemmOp gemm, int kDim) {
  const MatrixInstruction &instruction = *gemm.getMatrixInstruction();
  int64_t groups = instruction.getThreadCount() / instruction.getM();
  int64_t run = runAlong(instruction.operandA.getRegisters(), 1);
  if (isa<SharedType>(gemm.getA().getType()) &&
      isa<SharedType>(gemm.getB().getType()))
    run = std::gcd(
        gemm.getK() / groups,
        elementsIn(gemm.getA().getType(), getChip(gemm).maxVectorBytes));
  return FragmentLayout()
      .repeat(kDim, run)
      .spread(kDim, groups)
      .repeat(kDim, gemm.getK() / (run * groups));
}

int64_t tile::getColumnStep(GemmOp gemm, OpOperand &operand) {
  if (gemm.getKDimOf(operand) == 1)
    return gemm.getK();
  return &operand == &gemm.getAMutable() ? gemm.getMatrixInstruction()->getM()
                                         : gemm.getInstructionAttr().getN();
}

bool tile::fitsDescriptor(GemmOp gemm, OpOperand &operand) {
  auto type = cast<SharedType>(operand.get().getType());
  const SharedLayout &layout = type.getLayout().getValue();
  int64_t swizzle = layout.getSwizzleBytes();
  int64_t width =
      elementsIn(type, std::max(swizzle, SharedLayout::kChunkBytes));
  // A slice has the boxes of its whole tile.
  int64_t rows = spanOf(layout.getDigits(), 0);
  int64_t columns = spanOf(layout.getDigits(), 1);
  return rows % SharedLayout::kSwizzleRows == 0 && columns % width == 0 &&
         getColumnStep(gemm, operand) % width == 0 &&
         layout == SharedLayout::boxed({rows, columns}, width, swizzle);
}
