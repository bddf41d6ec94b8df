//===- Fission.cpp - Loop fission at barriers -----------------------------===//

#include "Fission.h"

#include "Tile/Analysis/Uniformity.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult Fission::reportObstacle(Value value, Operation *barrier) {
  InFlightDiagnostic error = barrier->emitOpError(
      "is a barrier, so neither it nor the control flow round it may depend "
      "on a value that ");
  (error << explainObstacle()).attachNote(value.getLoc()) << "this is one";
  return error;
}

LogicalResult Fission::keepOutside(Value value, Operation *barrier) {
  Operation *op = value.getDefiningOp();
  Operation *owner = value.getParentBlock()->getParentOp();
  if (!whole->isAncestor(owner))
    return success();
  if (Value source = findDivergence(value))
    return reportObstacle(source, barrier);
  if (outside.contains(op ? op : owner))
    return success();
  if (!op)
    return reportObstacle(value, barrier);
  auto cannotLeave = [&](Operation *inner) {
    return WalkResult(success(canRunOutside(inner)));
  };
  if (op->walk(cannotLeave).wasInterrupted())
    return op->getNumRegions() != 0 && canCutWithoutBarrier()
               ? keepControlOutside(op, barrier)
               : reportObstacle(value, barrier);
  outside.insert(op);
  return success(llvm::all_of(getInputs(op), [&](Value input) {
    return succeeded(keepOutside(input, barrier));
  }));
}

LogicalResult Fission::keepControlOutside(Operation *op, Operation *barrier) {
  if (!control.insert(op))
    return success();
  RegionBranchSuccessorMapping forwarded = getForwarded(op);
  SmallVector<Operation *> branches = listBranches(op);
  outside.insert_range(branches);
  for (Operation *branch : branches)
    for (OpOperand &operand : branch->getOpOperands()) {
      bool goesToCell =
          forwarded.contains(&operand) && findDivergence(operand.get());
      if (!goesToCell && failed(keepOutside(operand.get(), barrier)))
        return failure();
    }
  return success();
}

LogicalResult Fission::keepOutside(Operation *barrier) {
  for (Value input : getInputs(barrier))
    if (failed(keepOutside(input, barrier)))
      return failure();
  for (Operation *op = barrier->getParentOp(); op != whole;
       op = op->getParentOp())
    if (failed(keepControlOutside(op, barrier)))
      return failure();
  return success();
}

/// Moves to cells the divergent values that the loops and branches between the
/// pieces carry. Those ops carry zeros instead.
void Fission::carryInCells() {
  Block &body = whole->getRegion(0).front();
  llvm::MapVector<Value, Value> arrays;
  Builder b(whole);
  auto storeInCells = [&](OpOperand &operand, ArrayRef<Value> inputs) {
    Value value = operand.get();
    Type stored = getStoredType(value.getType());
    b.setInsertionPoint(operand.getOwner());
    for (Value input : inputs) {
      if (!findDivergence(input))
        continue;
      Value &array = arrays[input];
      if (!array)
        array = allocateCells(whole->getLoc(), stored);
      Value at = emitMemberIndex(b, body);
      StoreOp::create(b, convertForStorage(b, value, stored), array, at);
    }
    if (findDivergence(value))
      operand.set(Builder(whole).zero(value.getType()));
  };
  for (Operation *op : control) {
    RegionBranchSuccessorMapping forwarded = getForwarded(op);
    for (Operation *branch : listBranches(op))
      for (OpOperand &operand : branch->getOpOperands())
        storeInCells(operand, forwarded.lookup(&operand));
  }
  for (auto [input, array] : arrays) {
    b.setInsertionPointAfterValue(input);
    Value stored = LoadOp::create(b, array, emitMemberIndex(b, body));
    input.replaceAllUsesWith(convertForStorage(b, stored, input.getType()));
  }
}

void Fission::cut(Block &block) {
  Operation *piece = nullptr;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!outside.contains(&op)) {
      if (!piece) {
        Builder b(whole->getLoc(), &op);
        piece = pieces.emplace_back(createPiece(b));
      }
      Block &body = piece->getRegion(0).front();
      op.moveBefore(&body, body.end());
    } else if (piece && isMemoryEffectFree(&op) &&
               !op.hasTrait<OpTrait::IsTerminator>()) {
      op.moveBefore(piece);
    } else {
      piece = nullptr;
    }
  }
}

Type tile::getStoredType(Type type) {
  if (isElementType(type))
    return type;
  return IntegerType::get(type.getContext(), type.isInteger(1) ? 8 : 64);
}

Value tile::convertForStorage(Builder &b, Value value, Type type) {
  if (value.getType().isIndex() || type.isIndex())
    return b.castIndex(value, type);
  if (value.getType().isInteger(1) || type.isInteger(1))
    return b.convertElements(value, type);
  return b.bitcast(value, type);
}

Value Fission::getCells(Value value) {
  if (Value known = cells.lookup(value))
    return known;
  Type stored = getStoredType(value.getType());
  Value array = allocateCells(value.getLoc(), stored);
  Builder b(value.getDefiningOp());
  b.setInsertionPointAfterValue(value);
  Value at = emitMemberIndex(b, *value.getParentBlock());
  StoreOp::create(b, convertForStorage(b, value, stored), array, at);
  return cells[value] = array;
}

Value Fission::import(Builder &b, Operation *piece, Value value) {
  Block &body = piece->getRegion(0).front();
  Operation *owner = value.getParentBlock()->getParentOp();
  Operation *op = value.getDefiningOp();
  bool isInPiece = imports.contains(owner);
  if (!op && (owner == whole || isInPiece))
    return body.getArgument(cast<BlockArgument>(value).getArgNumber());
  IRMapping &known = imports[piece];
  if (!isInPiece || known.contains(value))
    return known.lookupOrDefault(value);

  if (isa<SharedOp, FragmentOp>(op) ||
      (isMemoryEffectFree(op) && op->getNumRegions() == 0)) {
    for (Value operand : op->getOperands())
      known.map(operand, import(b, piece, operand));
    b.clone(*op, known);
  } else {
    Value array = getCells(value);
    Value stored = LoadOp::create(b, array, emitMemberIndex(b, body));
    known.map(value, convertForStorage(b, stored, value.getType()));
  }
  return known.lookup(value);
}

LogicalResult Fission::run() {
  SmallVector<Operation *> barriers;
  whole->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isBarrier(op))
      return WalkResult::advance();
    barriers.push_back(op);
    for (Operation *parent = op->getParentOp(); parent != whole;
         parent = parent->getParentOp())
      outside.insert(parent);
    return WalkResult::skip();
  });
  outside.insert_range(barriers);
  for (Operation *barrier : barriers)
    if (failed(keepOutside(barrier)))
      return failure();
  carryInCells();

  Block &body = whole->getRegion(0).front();
  cut(body);
  for (Operation *op : control)
    for (Region &region : op->getRegions())
      for (Block &block : region)
        cut(block);

  for (Operation *piece : pieces)
    imports.try_emplace(piece);
  for (Operation *piece : pieces) {
    Region &region = piece->getRegion(0);
    Builder b(piece->getLoc(), &region.front().front());
    SetVector<Value> inputs;
    region.walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (!region.isAncestor(operand.getParentRegion()))
          inputs.insert(operand);
    });
    for (Value input : inputs)
      replaceAllUsesInRegionWith(input, import(b, piece, input), region);
  }
  finish();

  for (Operation *piece : pieces)
    if (llvm::all_of(piece->getRegion(0).getOps(),
                     [](Operation &op) { return wouldOpBeTriviallyDead(&op); }))
      piece->erase();
  whole->getBlock()->getOperations().splice(whole->getIterator(),
                                            body.getOperations());
  whole->erase();
  return success();
}
