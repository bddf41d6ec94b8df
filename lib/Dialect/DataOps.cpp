//===- DataOps.cpp - Tiles and the data flow between them -----------------===//

#include "Verifiers.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

static void addRead(Effects &effects, OpOperand &operand) {
  effects.emplace_back(MemoryEffects::Read::get(), &operand);
}

static void addWrite(Effects &effects, OpOperand &operand, bool isWhole) {
  effects.emplace_back(MemoryEffects::Write::get(), &operand, /*stage=*/1,
                       isWhole);
}

static LogicalResult verifyIndices(Operation *op, ShapedType type,
                                   ValueRange indices) {
  if (std::ssize(indices) != type.getRank())
    return op->emitOpError("needs ") << type.getRank() << " indices for "
                                     << type << ", found " << indices.size();
  return success();
}

static LogicalResult verifyPad(Operation *op, TypedAttr pad,
                               ShapedType source) {
  if (pad && (!isa<IntegerAttr, FloatAttr>(pad) ||
              pad.getType() != source.getElementType()))
    return op->emitOpError("needs a pad value of type ")
           << source.getElementType() << ", found " << pad;
  return success();
}

//===----------------------------------------------------------------------===//
// SharedOp and FragmentOp
//===----------------------------------------------------------------------===//

static LogicalResult verifyAllocation(Operation *op) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  if (op->getNumOperands() != type.getNumDynamicDims())
    return op->emitOpError("needs one operand for each '?' of ")
           << type << ", found " << op->getNumOperands();
  for (Operation *user : op->getUsers()) {
    if (user->hasTrait<InKernel>())
      continue;
    InFlightDiagnostic error = user->emitOpError(
        "lets a tile escape; only 'tile' ops may use one, so copy it instead");
    error.attachNote(op->getLoc()) << "the tile is allocated here";
    return error;
  }
  return success();
}

LogicalResult SharedOp::verify() { return verifyAllocation(*this); }

LogicalResult FragmentOp::verify() {
  FragmentLayoutAttr layout = getType().getLayout();
  if (layout &&
      failed(verifyThreadCount(*this, layout.getValue().getThreadCount())))
    return failure();
  return verifyAllocation(*this);
}

//===----------------------------------------------------------------------===//
// CopyOp
//===----------------------------------------------------------------------===//

TypedValue<MemRefType> CopyOp::getTensor() {
  if (auto tensor = dyn_cast<TypedValue<MemRefType>>(Value(getSource())))
    return tensor;
  return dyn_cast<TypedValue<MemRefType>>(Value(getDest()));
}

TypedValue<ShapedType> CopyOp::getTile() {
  return isa<MemRefType>(getDest().getType()) ? getSource() : getDest();
}

OperandRange CopyOp::getOrigin() {
  return getSourceIndices().empty() ? getDestIndices() : getSourceIndices();
}

SmallVector<int64_t> CopyOp::getTensorDims() {
  if (std::optional<ArrayRef<int64_t>> along = getAlong())
    return llvm::to_vector(*along);
  int64_t rank = getTensor().getType().getRank();
  return llvm::to_vector(llvm::seq(rank - getTile().getType().getRank(), rank));
}

void CopyOp::getEffects(Effects &effects) {
  addRead(effects, getSourceMutable());
  addWrite(effects, getDestMutable(), !isa<MemRefType>(getDest().getType()));
}

LogicalResult tile::verifyAlong(Operation *op, ArrayRef<int64_t> along,
                                int64_t tileRank, int64_t tensorRank) {
  if (tileRank > tensorRank)
    return op->emitOpError("cannot fit a tile of rank ")
           << tileRank << " in a tensor of rank " << tensorRank;
  if (std::ssize(along) != tileRank || along.front() < 0 ||
      along.back() >= tensorRank ||
      llvm::adjacent_find(along, std::greater_equal<>()) != along.end())
    return op->emitOpError("needs 'along' to list ")
           << tileRank << " dimensions below " << tensorRank
           << " in rising order";
  return success();
}

LogicalResult CopyOp::verify() {
  ShapedType source = getSource().getType();
  ShapedType dest = getDest().getType();
  bool loads = isa<MemRefType>(source);
  bool stores = isa<MemRefType>(dest);
  if (loads && stores)
    return emitOpError(
        "needs a tile on one side, to give the region its shape");
  if ((!loads && !getSourceIndices().empty()) ||
      (!stores && !getDestIndices().empty()))
    return emitOpError("copies whole tiles; only a tensor takes indices");
  if (getPadAttr() && !loads)
    return emitOpError("takes a pad value only when it reads a tensor");

  if (!loads && !stores) {
    if (getAlong())
      return emitOpError("takes 'along' only when one side is a tensor");
    if (failed(verifyCompatibleShape(source.getShape(), dest.getShape())))
      return emitOpError("needs tiles of one shape, found ")
             << source << " and " << dest;
    return success();
  }
  MemRefType tensor = getTensor().getType();
  return failure(
      failed(verifyIndices(*this, tensor, getOrigin())) ||
      failed(verifyPad(*this, getPadAttr(), source)) ||
      failed(verifyAlong(*this, getTensorDims(), getTile().getType().getRank(),
                         tensor.getRank())));
}

//===----------------------------------------------------------------------===//
// GemmOp
//===----------------------------------------------------------------------===//

void GemmOp::getEffects(Effects &effects) {
  addRead(effects, getAMutable());
  addRead(effects, getBMutable());
  if (!getClear())
    addRead(effects, getAccumulatorMutable());
  addWrite(effects, getAccumulatorMutable(), /*isWhole=*/true);
}

static LogicalResult verifyInstruction(GemmOp gemm, InstructionAttr choice) {
  const Chip &chip = getChip(gemm);
  const MatrixInstruction *instruction =
      chip.findMatrixInstruction(choice.getName());
  if (!instruction)
    return gemm.emitOpError("uses '")
           << choice.getName() << "', which " << chip.name << " does not have";
  auto divides = [](int64_t part, int64_t whole) {
    return part >= 1 && whole >= 1 && whole % part == 0;
  };
  if (!divides(choice.getRows(), gemm.getM()) ||
      !divides(choice.getColumns(), gemm.getN()) ||
      !divides(instruction->getM(), gemm.getM() / choice.getRows()) ||
      !divides(choice.getN(), gemm.getN() / choice.getColumns()) ||
      !divides(instruction->getMinN(), choice.getN()) ||
      !divides(instruction->k, gemm.getK()) ||
      choice.getN() > instruction->maxN)
    return gemm.emitOpError("is not covered exactly by ") << choice;
  Type operand = gemm.getA().getType().getElementType();
  if (!llvm::is_contained(instruction->operandTypes, llvm::to_string(operand)))
    return gemm.emitOpError("uses '")
           << choice.getName() << "', which takes no " << operand;
  return verifyThreadCount(gemm, choice.getRows() * choice.getColumns() *
                                     instruction->getThreadCount());
}

LogicalResult GemmOp::verify() {
  ShapedType a = getA().getType();
  ShapedType b = getB().getType();
  FragmentType sum = getAccumulator().getType();
  for (ShapedType type : {a, b, ShapedType(sum)})
    if (type.getRank() != 2)
      return emitOpError("needs tiles of rank 2, found ") << type;
  if (a.getElementType() != b.getElementType() ||
      !isa<FloatType>(a.getElementType()))
    return emitOpError("needs operands that are both f16, bf16 or f32, found ")
           << a.getElementType() << " and " << b.getElementType();
  if (!sum.getElementType().isF32())
    return emitOpError("needs an f32 accumulator, found ")
           << sum.getElementType();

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
  if (getInstructionAttr())
    return verifyInstruction(*this, getInstructionAttr());
  if (getAsync())
    return emitOpError("can only be 'async' when it is 'using' an instruction");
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
// LoadOp and StoreOp
//===----------------------------------------------------------------------===//

LogicalResult LoadOp::verify() {
  ShapedType type = getArray().getType();
  return failure(failed(verifyIndices(*this, type, getIndices())) ||
                 failed(verifyPad(*this, getPadAttr(), type)));
}

LogicalResult StoreOp::verify() {
  return verifyIndices(*this, getArray().getType(), getIndices());
}
