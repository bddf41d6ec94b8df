//===- Specialize.cpp - Fix the target and the parameters -----------------===//

#include "Tile/Analysis/Evaluator.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Assignment.h"
#include "Tile/Transforms/Utils/AsyncCopies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SPECIALIZEPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

using Parameters = llvm::MapVector<StringRef, int64_t>;

static FailureOr<Parameters> readDefaults(ModuleOp module) {
  Parameters values;
  for (ParamOp param : collect<ParamOp>(module)) {
    int64_t value = param.getDefaultValueAttr().getInt();
    int64_t earlier = values.try_emplace(param.getName(), value).first->second;
    if (earlier != value)
      return param.emitOpError("gives '")
             << param.getName() << "' the default " << value
             << ", but an earlier declaration gives " << earlier;
  }
  return values;
}

static LogicalResult applySetting(Location loc, StringRef setting,
                                  Parameters &values) {
  auto [name, text] = Assignment(setting);
  auto *entry = values.find(name);
  if (entry == values.end())
    return emitError(loc) << "unknown parameter '" << name
                          << "'; the program has "
                          << (values.empty() ? "none"
                                             : llvm::join(values.keys(), ", "));
  if (text.getAsInteger(10, entry->second))
    return emitError(loc) << "parameter '" << entry->first
                          << "' needs a whole number, found '" << text << "'";
  return success();
}

/// The value of an operand that its owner needs at compile time.
static FailureOr<int64_t> require(Evaluator &evaluator, OpOperand &operand) {
  Operation *user = operand.getOwner();
  std::optional<int64_t> number = evaluator.getInteger(operand.get());
  if (!number) {
    InFlightDiagnostic error = user->emitOpError(
        "needs a value that is known at compile time; compute it with "
        "'arith' from constants and 'tile.param'");
    error.attachNote(operand.get().getLoc()) << "this value is not known";
    return error;
  }
  if (*number < 0)
    return user->emitOpError("needs a count, found ") << *number;
  return *number;
}

/// Moves `operands` into the unknown places of `counts`.
static LogicalResult absorb(Evaluator &evaluator, MutableOperandRange operands,
                            MutableArrayRef<int64_t> counts) {
  for (OpOperand &operand : operands) {
    FailureOr<int64_t> number = require(evaluator, operand);
    if (failed(number))
      return failure();
    *llvm::find_if(counts, ShapedType::isDynamic) = *number;
  }
  operands.clear();
  return success();
}

template <typename Op>
static LogicalResult specializeTile(Evaluator &evaluator, Op op) {
  auto type = cast<ShapedType>(op.getType());
  SmallVector<int64_t> shape(type.getShape());
  // A type with a layout has no `?`, so the checks of a local array's type
  // suffice for every tile.
  if (failed(absorb(evaluator, op.getDynamicExtentsMutable(), shape)) ||
      failed(LocalType::verify([&] { return op.emitOpError(); }, shape,
                               type.getElementType())))
    return failure();
  op->getResult(0).setType(type.clone(shape));
  return success();
}

/// An extent that is known only at run time stays.
static LogicalResult specializeLoop(Evaluator &evaluator, ParallelOp loop) {
  SmallVector<int64_t> extents(loop.getExtents());
  SmallVector<Value> unknown;
  OpOperand *operand = loop.getDynamicExtentsMutable().begin();
  for (int64_t &extent : extents) {
    if (ShapedType::isStatic(extent))
      continue;
    OpOperand &given = *operand++;
    if (!evaluator.getInteger(given.get())) {
      unknown.push_back(given.get());
      continue;
    }
    FailureOr<int64_t> number = require(evaluator, given);
    if (failed(number))
      return failure();
    extent = *number;
  }
  loop.getDynamicExtentsMutable().assign(unknown);
  loop.setExtents(extents);
  return success();
}

static LogicalResult specializeBarriers(Evaluator &evaluator, MbarriersOp op) {
  int64_t repeat = op.getRepeat() ? ShapedType::kDynamic : 1;
  if (failed(absorb(evaluator, op.getRepeatMutable(), repeat)))
    return failure();
  if (repeat > kMaxMbarriers / std::ssize(op.getArrivals()))
    return op.emitOpError("allocates at most ") << kMaxMbarriers << " barriers";
  SmallVector<int64_t> arrivals;
  while (repeat-- > 0)
    llvm::append_range(arrivals, op.getArrivals());
  op.setArrivals(arrivals);
  return success();
}

static LogicalResult specialize(Evaluator &evaluator, Operation *op) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<SharedOp, FragmentOp, LocalOp, SliceOp, ViewOp>(
          [&](auto tile) { return specializeTile(evaluator, tile); })
      .Case([&](MbarriersOp barriers) {
        return specializeBarriers(evaluator, barriers);
      })
      .Case([&](ParallelOp loop) { return specializeLoop(evaluator, loop); })
      .Case([&](PipelinedOp loop) {
        int64_t stages = loop.getStages();
        if (failed(absorb(evaluator, loop.getDynamicStagesMutable(), stages)))
          return failure();
        loop.setStaticStages(stages);
        return success();
      })
      .Case([&](LaunchOp launch) {
        int64_t threads = launch.getThreads();
        int64_t panel = launch.getStaticPanelAttr().getInt();
        int64_t splits = launch.getStaticSplitsAttr().getInt();
        if (failed(absorb(evaluator, launch.getDynamicThreadsMutable(),
                          threads)) ||
            failed(absorb(evaluator, launch.getDynamicPanelMutable(), panel)) ||
            failed(absorb(evaluator, launch.getDynamicSplitsMutable(), splits)))
          return failure();
        launch.setStaticThreads(threads);
        launch.setStaticPanel(panel);
        launch.setStaticSplits(splits);
        return success();
      })
      .Default(success());
}

/// A tile starts undefined, so one allocation serves every iteration of a loop.
static void hoistAllocations(LaunchOp launch) {
  SmallVector<Operation *> ops = collect<Operation *>(launch);
  for (Operation *op : llvm::reverse(ops)) {
    if (!isa<SharedOp, FragmentOp, MbarriersOp>(op))
      continue;
    Block *body = isa<FragmentOp>(op) ? getTeamBody(op) : launch.getBody();
    if (op != &body->front())
      op->moveBefore(&body->front());
  }
}

namespace {
struct SpecializePass : tile::impl::SpecializePassBase<SpecializePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(recordTarget(getOperation(), target)) ||
        failed(replaceParameters()))
      return signalPassFailure();
    Evaluator evaluator;
    for (Operation *op : collect<Operation *>(getOperation()))
      if (failed(specialize(evaluator, op)))
        return signalPassFailure();
    getOperation().walk(hoistAllocations);
    llvm::for_each(collect<LaunchOp>(getOperation()),
                   finishCopiesUnlessAwaitable);
  }

  LogicalResult replaceParameters() {
    FailureOr<Parameters> values = readDefaults(getOperation());
    if (failed(values))
      return failure();
    for (const std::string &setting : settings)
      if (failed(applySetting(getOperation().getLoc(), setting, *values)))
        return failure();
    for (ParamOp param : collect<ParamOp>(getOperation())) {
      param.replaceAllUsesWith(
          tile::Builder(param).index(values->lookup(param.getName())));
      param.erase();
    }
    for (WarpSizeOp size : collect<WarpSizeOp>(getOperation()))
      IRRewriter(size).replaceOp(
          size, tile::Builder(size).index(getChip(size).warpSize));
    return success();
  }
};
} // namespace
