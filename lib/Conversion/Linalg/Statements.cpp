//===- Statements.cpp - A linalg op, seen from its result -----------------===//

#include "Statements.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Source/Language.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

/// Why an op cannot be converted. Empty if it can.
using Obstacle = std::string;

SmallVector<int64_t> Statement::getAxes(OpOperand &operand) {
  return llvm::map_to_vector(
      op.getMatchingIndexingMap(&operand).getResults(), [&](AffineExpr index) {
        auto loop = dyn_cast<AffineDimExpr>(index);
        return loop ? axisOfLoop[loop.getPosition()] : kNoAxis;
      });
}

bool Statement::isPointwise(OpOperand &operand) {
  return op.getMatchingIndexingMap(&operand) ==
             op.getMatchingIndexingMap(&getOutput()) &&
         (kind == Kind::Elementwise || &operand == &getOutput()) &&
         !verifyCompatibleShape(op.getShape(&operand), getDomain().getShape())
              .failed();
}

TypedAttr tile::findSplat(Value buffer) {
  auto use = buffer.getDefiningOp<memref::GetGlobalOp>();
  auto global = use ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                          use, use.getNameAttr())
                    : nullptr;
  auto splat = dyn_cast_if_present<SplatElementsAttr>(
      global ? global.getConstantInitValue() : nullptr);
  return splat ? splat.getSplatValue<TypedAttr>() : nullptr;
}

static Obstacle checkOperand(Statement &statement, OpOperand &operand) {
  Value buffer = operand.get();
  if (!isa<ShapedType>(buffer.getType()) ||
      (statement.op.isDpsInput(&operand) && findSplat(buffer)))
    return {};
  if (isa<TensorType>(buffer.getType()))
    return "it works on tensors; bufferise it first";
  if (!isTensorType(buffer.getType()))
    return "Tile's tensors cannot be " + llvm::to_string(buffer.getType());
  // Sums are taken in f32, and only a kernel can have a tensor of 4-bit
  // elements.
  if (Type element = getElementTypeOrSelf(buffer);
      element.isF64() || isPacked(element))
    return "Tile does not convert linalg ops on " + llvm::to_string(element);
  Memory memory = Memory::of(buffer);
  unsigned number = operand.getOperandNumber();
  if (isa_and_present<memref::GetGlobalOp, memref::AllocaOp>(
          memory.root.getDefiningOp()))
    return llvm::formatv(
        "operand #{0} lies in the host's memory; pass it as an argument",
        number);
  if (!llvm::all_of(statement.op.getMatchingIndexingMap(&operand).getResults(),
                    llvm::IsaPred<AffineDimExpr, AffineConstantExpr>))
    return llvm::formatv(
        "an index of operand #{0} is computed from the loops' variables",
        number);
  Value output = statement.getOutput().get();
  if (memory == Memory::of(output) &&
      (buffer != output || !statement.isPointwise(operand)))
    return llvm::formatv(
        "through operand #{0} it may read elements that it writes", number);
  return {};
}

static Obstacle findAxes(Statement &statement) {
  linalg::LinalgOp op = statement.op;
  statement.axisOfLoop.assign(op.getNumLoops(), statement.getSummedAxis());
  SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
  unsigned found = 0;
  for (auto [axis, index] : llvm::enumerate(
           op.getMatchingIndexingMap(&statement.getOutput()).getResults())) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (!loop && statement.getDomain().getDimSize(axis) == 1)
      continue;
    if (!loop || kinds[loop.getPosition()] != utils::IteratorType::parallel ||
        statement.axisOfLoop[loop.getPosition()] != statement.getSummedAxis())
      return llvm::formatv(
          "dimension {0} of its result has no parallel loop of its own", axis);
    statement.axisOfLoop[loop.getPosition()] = static_cast<int64_t>(axis);
    ++found;
  }
  if (found != op.getNumParallelLoops())
    return "a parallel loop writes an element more than once";
  if (op.getNumReductionLoops() > 1)
    return llvm::formatv(
        "it reduces along {0} dimensions; collapse them to one",
        op.getNumReductionLoops());
  if (op.getNumReductionLoops() == 1)
    statement.kind = Statement::Kind::Reduction;
  return {};
}

static Obstacle checkBody(linalg::LinalgOp op) {
  for (Operation &each : op.getBlock()->without_terminator())
    for (Operation *inner : collect<Operation *>(&each))
      if (!isa<linalg::IndexOp>(inner) && !canRunInKernel(inner))
        return "a kernel cannot run its '" +
               inner->getName().getStringRef().str() + "'";
  return {};
}

static Obstacle findCombiner(Statement &statement) {
  BlockArgument old =
      statement.op.getMatchingBlockArgument(&statement.getOutput());
  Operation *last =
      statement.op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  if (!old.hasOneUse())
    return llvm::formatv(
        "its body uses the old value {0} times, and a reduction uses it once",
        old.getNumUses());
  if (*old.user_begin() != last || !last->hasOneUse())
    return "its body does not end by combining the old value with another";
  std::optional<Combiner> combiner = findCombiner(last);
  if (!combiner)
    return llvm::formatv(
        "it reduces by '{0}'; sums and signed maxima and minima convert",
        last->getName());
  statement.combination = last;
  statement.combiner = *combiner;
  return {};
}

/// The input that `value` is, as it is or converted as `tile.copy` would.
static OpOperand *findFactor(Statement &statement, Value value) {
  if (Operation *cast = value.getDefiningOp();
      isa_and_present<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp>(cast))
    value = cast->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || argument.getOwner() != statement.op.getBlock())
    return nullptr;
  OpOperand *operand = statement.op.getMatchingOpOperand(argument);
  SmallVector<int64_t> axes = statement.getAxes(*operand);
  return llvm::is_contained(axes, statement.getSummedAxis()) &&
                 statement.op.getMatchingIndexingMap(operand)
                     .isProjectedPermutation() &&
                 !findSplat(operand->get())
             ? operand
             : nullptr;
}

/// The operand type for an equivalent `tile.gemm`, or null.
static Type chooseFactorType(Type left, Type right, Type sum) {
  if (sum.isInteger())
    return sum.isInteger(32) && left.isInteger(8) && left == right ? left
                                                                   : nullptr;
  bool isWidened = left.getIntOrFloatBitWidth() < sum.getIntOrFloatBitWidth();
  return left == right && isWidened ? left : sum;
}

/// The last axis that only `own` has.
static int64_t findMatrixAxis(Statement &statement, OpOperand &own,
                              OpOperand &other) {
  int64_t last = Statement::kNoAxis;
  for (int64_t axis : statement.getAxes(own))
    if (!llvm::is_contained(statement.getAxes(other), axis))
      last = std::max(last, axis);
  return last;
}

static void recogniseProduct(Statement &statement) {
  Operation *sum = statement.combination;
  Value old = statement.op.getMatchingBlockArgument(&statement.getOutput());
  Operation *product =
      sum->getOperand(sum->getOperand(0) == old).getDefiningOp();
  if (statement.combiner != Combiner::Add ||
      !isa_and_present<arith::MulFOp, arith::MulIOp>(product))
    return;
  OpOperand *left = findFactor(statement, product->getOperand(0));
  OpOperand *right = findFactor(statement, product->getOperand(1));
  if (!left || !right)
    return;
  int64_t rows = findMatrixAxis(statement, *left, *right);
  int64_t columns = findMatrixAxis(statement, *right, *left);
  if (rows > columns) {
    std::swap(rows, columns);
    std::swap(left, right);
  }
  Type type =
      chooseFactorType(getElementTypeOrSelf(left->get()),
                       getElementTypeOrSelf(right->get()), old.getType());
  if (rows == Statement::kNoAxis)
    return;
  if (!type) {
    remarkMissed(
        statement.op.getLoc(), topic::kLinalg,
        llvm::formatv("the product is computed as a reduction, because no gemm "
                      "multiplies {0} by {1} to {2}; one does signed i8 to i32",
                      getElementTypeOrSelf(left->get()),
                      getElementTypeOrSelf(right->get()), old.getType()));
    return;
  }
  statement.kind = Statement::Kind::Product;
  statement.factors = {left, right};
  statement.matrixAxes = {rows, columns};
  statement.factorType = type;
}

static Obstacle analyse(Statement &statement) {
  linalg::LinalgOp op = statement.op;
  if (op.getNumDpsInits() != 1)
    return llvm::formatv("it has {0} results, not one", op.getNumDpsInits());
  if (Obstacle found = checkOperand(statement, statement.getOutput());
      !found.empty())
    return found;
  if (Obstacle found = findAxes(statement); !found.empty())
    return found;
  for (OpOperand *input : op.getDpsInputOperands())
    if (Obstacle found = checkOperand(statement, *input); !found.empty())
      return found;
  if (Obstacle found = checkBody(op);
      !found.empty() || statement.kind == Statement::Kind::Elementwise)
    return found;
  Obstacle found = findCombiner(statement);
  if (found.empty())
    recogniseProduct(statement);
  return found;
}

std::optional<Statement> Statement::read(linalg::LinalgOp op) {
  Statement statement;
  statement.op = op;
  Obstacle obstacle = analyse(statement);
  if (obstacle.empty())
    return statement;
  remarkMissed(op.getLoc(), topic::kLinalg,
               op->getName().getStringRef() + " stays as it is, because " +
                   obstacle);
  return std::nullopt;
}
