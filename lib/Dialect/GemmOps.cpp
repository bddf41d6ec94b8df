//===- GemmOps.cpp - Matrix products --------------------------------------===//

#include "Tile/Dialect/Internals.h"
#include "Verifiers.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether every value of `narrow` is one of `wide`.
static bool holds(Type wide, Type narrow) {
  auto to = dyn_cast<FloatType>(wide);
  if (auto from = dyn_cast<FloatType>(narrow))
    return to && APFloat::isRepresentableBy(from.getFloatSemantics(),
                                            to.getFloatSemantics());
  unsigned bits = narrow.getIntOrFloatBitWidth();
  return bits <=
         (to ? to.getFPMantissaWidth() + 1 : wide.getIntOrFloatBitWidth());
}

Type tile::findCommonType(Value lhs, Value rhs) {
  Type left = getElementTypeOrSelf(lhs);
  Type right = getElementTypeOrSelf(rhs);
  mlir::Builder b(lhs.getContext());
  SmallVector<Type> candidates;
  for (Type own : {left, right})
    if (isFloat8(own) && !isa<Float8E8M0FNUType>(own))
      candidates.push_back(own);
  if (left.isInteger() && right.isInteger())
    candidates = {b.getI8Type(), b.getI16Type(), b.getI32Type()};
  else
    candidates.append(
        {b.getF16Type(), b.getBF16Type(), b.getF32Type(), b.getF64Type()});
  const auto *found = llvm::find_if(candidates, [&](Type each) {
    return holds(each, left) && holds(each, right);
  });
  return found == candidates.end() ? nullptr : *found;
}

Type GemmOp::getFactorType() {
  return getTf32() ? FloatTF32Type::get(getContext())
                   : findCommonType(getA(), getB());
}

const MatrixInstruction *GemmOp::findInstruction(StringRef name) {
  return getChip(*this).findMatrixInstruction(
      name, llvm::to_string(getFactorType()), llvm::to_string(getSumType()));
}

void GemmOp::getEffects(Effects &effects) {
  addRead(effects, getAMutable());
  addRead(effects, getBMutable());
  if (!getClear())
    addRead(effects, getAccumulatorMutable());
  addWrite(effects, getAccumulatorMutable(), /*isWhole=*/true);
}

static LogicalResult verifyInstruction(GemmOp gemm, InstructionAttr choice) {
  const MatrixInstruction *instruction = gemm.findInstruction(choice.getName());
  if (!instruction)
    return gemm.emitOpError("uses '")
           << choice.getName() << "' for " << gemm.getFactorType() << ", which "
           << getChip(gemm).name << " does not have";
  auto divides = [](int64_t part, int64_t whole) {
    return part >= 1 && whole >= 1 && whole % part == 0;
  };
  if (!divides(choice.getRows(), gemm.getM()) ||
      !divides(choice.getColumns(), gemm.getN()) ||
      !divides(instruction->getM(), gemm.getM() / choice.getRows()) ||
      !divides(choice.getN(), gemm.getN() / choice.getColumns()) ||
      !divides(instruction->k, gemm.getK()) ||
      !instruction->hasWidth(choice.getN()) || choice.getReplicas() < 1 ||
      choice.getReplicas() > getChip(gemm).maxThreadsPerBlock)
    return gemm.emitOpError("is not covered exactly by ") << choice;
  return verifyThreadCount(gemm, choice.getRows() * choice.getColumns() *
                                     choice.getReplicas() *
                                     instruction->getThreadCount());
}

template <typename Op>
static LogicalResult verifyTypes(Op gemm) {
  Type factor = findCommonType(gemm.getA(), gemm.getB());
  Type sum = getElementTypeOrSelf(gemm.getAccumulator());
  if (!factor)
    return gemm.emitOpError("cannot multiply ")
           << getElementTypeOrSelf(gemm.getA()) << " by "
           << getElementTypeOrSelf(gemm.getB());
  if (gemm.getTf32() && !factor.isF32())
    return gemm.emitOpError("takes 'tf32' only with f32 operands, found ")
           << factor;
  if (factor.isF64() != sum.isF64())
    return gemm.emitOpError("needs an f64 accumulator for f64 operands, and "
                            "only for those; found ")
           << factor << " and " << sum;
  if (factor.isInteger()
          ? sum.isInteger(32)
          : sum.isF32() || sum.isF64() || (factor.isF16() && sum.isF16()))
    return success();
  StringRef floats = factor.isF16() ? "f32 or f16" : "f32";
  return gemm.emitOpError("needs an ") << (factor.isInteger() ? "i32" : floats)
                                       << " accumulator, found " << sum;
}

/// A holds one of each `density` elements along K.
template <typename Op>
static LogicalResult verifyProduct(Op gemm, int64_t density) {
  ShapedType a = gemm.getA().getType();
  ShapedType b = gemm.getB().getType();
  ShapedType sum = gemm.getAccumulator().getType();
  for (ShapedType type : {a, b, sum})
    if (type.getRank() != 2)
      return gemm.emitOpError("needs tiles of rank 2, found ") << type;
  if (failed(verifyTypes(gemm)))
    return failure();

  int64_t k = a.getDimSize(!gemm.getTransposeA());
  struct Match {
    StringRef name, first, second;
    int64_t firstExtent, secondExtent;
  };
  for (const Match &match : {
           Match{"M", "a", "the accumulator",
                 a.getDimSize(gemm.getTransposeA()), sum.getDimSize(0)},
           Match{"N", "b", "the accumulator",
                 b.getDimSize(!gemm.getTransposeB()), sum.getDimSize(1)},
           Match{"K", "a", "b", ShapedType::isDynamic(k) ? k : k * density,
                 b.getDimSize(gemm.getTransposeB())},
       })
    if (failed(verifyCompatibleDims({match.firstExtent, match.secondExtent})))
      return gemm.emitOpError("has ")
             << match.name << " = " << match.firstExtent << " in "
             << match.first << " but " << match.secondExtent << " in "
             << match.second;
  return success();
}

LogicalResult GemmOp::verify() {
  if (failed(verifyProduct(*this, /*density=*/1)))
    return failure();
  if (getClear() && getClearIf())
    return emitOpError("takes 'clear' or 'clear_if', not both");
  InstructionAttr choice = getInstructionAttr();
  if (choice && failed(verifyInstruction(*this, choice)))
    return failure();
  if (getAsync() && !choice && isInManualLaunch(*this))
    return verifyAsyncGemms(*this);
  if (getAsync() && !(choice && findInstruction(choice.getName())->isAsync))
    return emitOpError(
        "can only be 'async' in a manual launch, or when it is 'using' an "
        "instruction that is");
  return success();
}

LogicalResult GemmOp::canonicalize(GemmOp op, PatternRewriter &rewriter) {
  APInt clears;
  if (!op.getClearIf() ||
      !matchPattern(op.getClearIf(), m_ConstantInt(&clears)))
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getClearIfMutable().clear();
    op.setClear(clears.isOne());
  });
  return success();
}

LogicalResult SparseGemmOp::verify() {
  if (failed(verifyProduct(*this, /*density=*/2)))
    return failure();
  ShapedType metadata = getMetadata().getType();
  if (metadata.getRank() != 2 || !metadata.getElementType().isInteger() ||
      isPacked(metadata.getElementType()))
    return emitOpError("needs metadata of rank 2, in integers of at least 8 "
                       "bits; found ")
           << metadata;
  int64_t m = getAccumulator().getType().getDimSize(0);
  int64_t k = getB().getType().getDimSize(getTransposeB());
  if (!metadata.hasStaticShape() || ShapedType::isDynamic(m) ||
      ShapedType::isDynamic(k))
    return success();
  int64_t bits =
      metadata.getDimSize(!getTransposeMetadata()) * getElementBits(metadata);
  if (metadata.getDimSize(getTransposeMetadata()) != m ||
      bits * getGroupSize() != k * kGroupBits)
    return emitOpError("needs metadata with ")
           << kGroupBits << " bits for each " << getGroupSize()
           << " of K = " << k << ", in each of M = " << m << " strings; found "
           << metadata;
  return success();
}

LogicalResult ScaledGemmOp::verify() {
  if (failed(verifyProduct(*this, /*density=*/1)))
    return failure();
  ShapedType sum = getAccumulator().getType();
  if (!sum.getElementType().isF32())
    return emitOpError("needs an f32 accumulator, found ")
           << sum.getElementType();
  int64_t k = getB().getType().getDimSize(getTransposeB());
  auto divides = [](int64_t part, int64_t whole) {
    return ShapedType::isDynamic(part) || ShapedType::isDynamic(whole) ||
           whole % part == 0;
  };
  for (auto [side, scales] :
       llvm::enumerate(ArrayRef{getAScales(), getBScales()})) {
    ShapedType type = scales.getType();
    if (!isa<FloatType>(type.getElementType()) || getElementBits(type) > 32)
      return emitOpError(
                 "needs scales that are floats of up to 32 bits, found ")
             << type.getElementType();
    if (type.getRank() != 2 ||
        !divides(type.getDimSize(0), sum.getDimSize(side)) ||
        !divides(type.getDimSize(1), k))
      return emitOpError("needs scales whose two extents divide ")
             << (side == 0 ? "M" : "N") << " and K, found " << type;
  }
  return success();
}
