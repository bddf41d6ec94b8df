//===- ComputeOps.cpp - Products, reductions and scans --------------------===//

#include "Tile/Dialect/Internals.h"
#include "Verifiers.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// GemmOp
//===----------------------------------------------------------------------===//

Type GemmOp::getFactorType() {
  return getTf32() ? FloatTF32Type::get(getContext())
                   : getA().getType().getElementType();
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

static LogicalResult verifyTypes(GemmOp gemm) {
  Type a = gemm.getA().getType().getElementType();
  Type b = gemm.getB().getType().getElementType();
  Type sum = gemm.getSumType();
  if (a != b || !(isa<FloatType>(a) || a.isInteger(8)))
    return gemm.emitOpError("needs operands of one float type or i8, found ")
           << a << " and " << b;
  if (gemm.getTf32() && !a.isF32())
    return gemm.emitOpError("takes 'tf32' only with f32 operands, found ") << a;
  if (a.isF64() != sum.isF64())
    return gemm.emitOpError("needs an f64 accumulator for f64 operands, and "
                            "only for those; found ")
           << a << " and " << sum;
  if (a.isInteger() ? sum.isInteger(32)
                    : sum.isF32() || sum.isF64() || (a.isF16() && sum.isF16()))
    return success();
  StringRef floats = a.isF16() ? "f32 or f16" : "f32";
  return gemm.emitOpError("needs an ")
         << (a.isInteger() ? "i32" : floats) << " accumulator, found " << sum;
}

LogicalResult GemmOp::verify() {
  ShapedType a = getA().getType();
  ShapedType b = getB().getType();
  for (ShapedType type : {a, b, ShapedType(getAccumulator().getType())})
    if (type.getRank() != 2)
      return emitOpError("needs tiles of rank 2, found ") << type;
  if (failed(verifyTypes(*this)))
    return failure();

  struct Match {
    StringRef name, first, second;
    int64_t firstExtent, secondExtent;
  };
  for (const Match &match : {
           Match{"M", "a", "the accumulator", a.getDimSize(1 - getKDimOfA()),
                 getM()},
           Match{"N", "b", "the accumulator", b.getDimSize(1 - getKDimOfB()),
                 getN()},
           Match{"K", "a", "b", getK(), b.getDimSize(getKDimOfB())},
       })
    if (failed(verifyCompatibleDims({match.firstExtent, match.secondExtent})))
      return emitOpError("has ")
             << match.name << " = " << match.firstExtent << " in "
             << match.first << " but " << match.secondExtent << " in "
             << match.second;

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

//===----------------------------------------------------------------------===//
// Reductions and scans
//===----------------------------------------------------------------------===//

Type tile::getWorkingType(ShapedType array) {
  Type element = array.getElementType();
  return element.isInteger() || element.isF64()
             ? element
             : Float32Type::get(array.getContext());
}

template <typename Op>
static LogicalResult verifyDim(Op op) {
  int64_t rank = op.getSource().getType().getRank();
  if (std::cmp_greater_equal(op.getDim(), rank))
    return op.emitOpError("needs a dimension from 0 to ")
           << rank - 1 << ", found " << op.getDimAttr().getInt();
  return success();
}

SmallVector<int> ReduceOp::getKeptDims() {
  auto rank = static_cast<int>(getSource().getType().getRank());
  SmallVector<int> dims = llvm::to_vector(llvm::seq(rank));
  if (getDest().getType().getRank() == rank)
    dims[getDim()] = FragmentLayout::kNoDim;
  else
    dims.erase(dims.begin() + getDim());
  return dims;
}

void ReduceOp::getEffects(Effects &effects) {
  addRead(effects, getSourceMutable());
  if (!getClear())
    addRead(effects, getDestMutable());
  addWrite(effects, getDestMutable(), /*isWhole=*/true);
}

LogicalResult ReduceOp::verify() {
  if (failed(verifyDim(*this)))
    return failure();
  ShapedType source = getSource().getType();
  ShapedType dest = getDest().getType();
  auto shape = llvm::map_to_vector(getKeptDims(), [&](int dim) {
    return dim == FragmentLayout::kNoDim ? 1 : source.getDimSize(dim);
  });
  if (failed(verifyCompatibleShape(shape, dest.getShape())))
    return emitOpError("needs the shape of ")
           << source << " without dimension " << getDim()
           << ", or with extent 1 there; found " << dest;
  return verifyReduction(*this, getCombiner(), dest);
}

template <typename Op>
static LogicalResult verifyScan(Op op, Combiner combiner) {
  ShapedType source = op.getSource().getType();
  ShapedType dest = op.getDest().getType();
  if (failed(verifyCompatibleShape(source.getShape(), dest.getShape())))
    return op.emitOpError("needs tiles of one shape, found ")
           << source << " and " << dest;
  return failure(failed(verifyDim(op)) ||
                 failed(verifyReduction(op, combiner, dest)));
}

LogicalResult ScanOp::verify() { return verifyScan(*this, getCombiner()); }

LogicalResult CumsumOp::verify() { return verifyScan(*this, Combiner::Add); }

LogicalResult WarpReduceOp::verify() {
  if (failed(verifyDim(*this)))
    return failure();
  FragmentType source = getSource().getType();
  FragmentType partial = getPartial().getType();
  auto isLeftBy = [&](int64_t lanes) {
    return partial.getLayout().getValue() ==
           source.getLayout().getValue().reduceInWarps(
               static_cast<int>(getDim()), lanes);
  };
  if (!source.getLayout() || !partial.getLayout() ||
      source.getRank() != partial.getRank() ||
      !(isLeftBy(getChip(*this).warpSize) || isLeftBy(1)))
    return emitOpError("needs a partial result in the layout that is left of "
                       "the source's");
  return verifyComputable(*this, partial);
}
