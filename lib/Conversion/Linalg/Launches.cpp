//===- Launches.cpp - A group as a launch ---------------------------------===//

#include "Launches.h"

#include "Points.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "Tiling.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using namespace mlir::tile;

/// Takes a workspace's size from its operands, so that an unneeded workspace
/// can still be erased.
static Value getSize(tile::Builder &b, Value buffer, int64_t dim) {
  auto type = cast<MemRefType>(buffer.getType());
  auto workspace = buffer.getDefiningOp<WorkspaceOp>();
  if (workspace && type.isDynamicDim(dim))
    return workspace.getDynamicSizes()[type.getDynamicDimIndex(dim)];
  return b.createOrFold<memref::DimOp>(buffer, dim);
}

/// Whether nothing reads from `buffer` what the group has written.
static bool isTemporary(Value buffer, Group &group) {
  auto isMember = [&](Operation *user) {
    return llvm::any_of(group.statements,
                        [&](Statement &each) { return each.op == user; });
  };
  auto workspace = buffer.getDefiningOp<WorkspaceOp>();
  // In an inner loop, the next iteration could read the buffer.
  return workspace && llvm::all_of(buffer.getUsers(), isMember) &&
         workspace->getBlock() == group.statements.front().op->getBlock();
}

namespace {
class Launcher {
public:
  explicit Launcher(Group &group)
      : group(group), core(group.findCore()), tiling(chooseTiling(group)),
        b(group.statements.back().op) {
    for (Statement &statement : group.statements)
      if (!isTemporary(statement.getOutput().get(), group))
        outputs.insert(statement.getOutput().get());
  }

  void emit() {
    if (outputs.empty())
      return;
    for (Statement &statement : group.statements)
      assertEqualSizes(statement);
    Statement &main = core ? *core : group.statements.front();
    b.setLoc(main.op.getLoc());
    findSizes(main);
    declareTile();

    SmallVector<Value> counts(sizes.begin(),
                              sizes.begin() + main.getSummedAxis());
    for (auto [axis, extent] : llvm::zip_equal(tiling.axes, extents))
      counts[axis] = b.apply<arith::CeilDivUIOp>(counts[axis], valueOf(extent));
    Value blocks = b.index(1);
    for (Value count : counts)
      blocks = b.mul(blocks, count);
    // Only the first dimension of a grid has room for any count.
    LaunchOp::create(b, blocks, threads, [&](ValueRange block) {
      findOrigin(block[0], counts);
      Value totals;
      if (core)
        totals = core->kind == Statement::Kind::Product ? multiply() : reduce();
      finish(totals);
    });
  }

private:
  Value valueOf(const Count &count) {
    return count.value ? count.value : b.index(count.number);
  }

  /// linalg leaves unequal sizes undefined, and Tile would pad with zeros.
  void assertEqualSizes(Statement &statement) {
    b.setLoc(statement.op.getLoc());
    for (unsigned loop = 0; loop < statement.op.getNumLoops(); ++loop) {
      SmallVector<std::pair<Value, unsigned>> dims;
      statement.op.mapIterationSpaceDimToAllOperandDims(loop, dims);
      for (auto [buffer, dim] : llvm::drop_begin(dims)) {
        Value isEqual = b.equal(getSize(b, dims[0].first, dims[0].second),
                                getSize(b, buffer, dim));
        if (!matchPattern(isEqual, m_One()))
          AssertOp::create(
              b, isEqual,
              llvm::formatv("the operands of {0} must have one size along its "
                            "loop {1}",
                            statement.op->getName().getStringRef(), loop)
                  .str());
      }
    }
  }

  void findSizes(Statement &main) {
    sizes.resize(main.getSummedAxis() + 1);
    for (int64_t axis = 0; axis < main.getSummedAxis(); ++axis)
      sizes[axis] = getSize(b, main.getOutput().get(), axis);
    for (OpOperand *input : main.op.getDpsInputOperands())
      for (auto [dim, axis] : llvm::enumerate(main.getAxes(*input)))
        if (axis == main.getSummedAxis())
          sizes[axis] = getSize(b, input->get(), static_cast<int64_t>(dim));
  }

  /// A product's choices are parameters, so that users can set them.
  void declareTile() {
    extents.assign(tiling.extents.begin(), tiling.extents.end());
    if (!core || core->kind != Statement::Kind::Product)
      return;
    llvm::StringSet<> taken;
    for (ParamOp other :
         collect<ParamOp>(core->op->getParentOfType<ModuleOp>()))
      taken.insert(other.getName());
    auto declare = [&](StringRef wish, int64_t GemmTile::*field) -> Value {
      std::string name(wish);
      for (int number = 2; taken.contains(name); ++number)
        name = (wish + "_" + Twine(number)).str();
      std::set<int64_t> values;
      for (const GemmTile &rival : tiling.rivals)
        values.insert(rival.*field);
      return ParamOp::create(b, name, tiling.rivals.front().*field,
                             b.getDenseI64ArrayAttr(llvm::to_vector(values)));
    };
    extents[0] = declare("block_M", &GemmTile::m);
    extents[1] = declare("block_N", &GemmTile::n);
    step = declare("block_K", &GemmTile::k);
    stages = declare("stages", &GemmTile::stages);
    threads = declare("threads", &GemmTile::threads);
    panel = declare("panel", &GemmTile::panel);
  }

  void findOrigin(Value block, ArrayRef<Value> counts) {
    origin.assign(counts.size(), nullptr);
    SmallVector<int64_t> axes =
        llvm::to_vector(llvm::seq<int64_t>(counts.size()));
    // Block swizzling: a product's blocks cover one matrix of the batch, in
    // panels, before the next.
    if (panel) {
      int64_t rows = tiling.axes[0];
      int64_t columns = tiling.axes[1];
      llvm::erase_if(
          axes, [&](int64_t axis) { return axis == rows || axis == columns; });
      Value area = b.mul(counts[rows], counts[columns]);
      Value number = axes.empty() ? block : b.rem(block, area);
      Value breadth = b.max(panel, 1);
      Value first =
          b.mul(b.div(number, b.mul(counts[columns], breadth)), breadth);
      auto [row, column] =
          b.placeInPanel(number, first, breadth, counts[rows], counts[columns]);
      // A TMA store needs indices that are provably non-negative.
      origin[rows] = b.max(row, 0);
      origin[columns] = b.max(column, 0);
      block = axes.empty() ? block : b.div(block, area);
    }
    for (int64_t axis : llvm::reverse(axes)) {
      origin[axis] = axis == axes.front() ? block : b.rem(block, counts[axis]);
      block = axis == axes.front() ? block : b.div(block, counts[axis]);
    }
    for (auto [axis, extent] : llvm::zip_equal(tiling.axes, extents))
      origin[axis] = b.mul(origin[axis], valueOf(extent));
  }

  /// A point of the block's tile, with `summed` along the summed axis.
  SmallVector<Value> locate(ValueRange offsets, Value summed = nullptr) {
    SmallVector<Value> indices = origin;
    for (auto [axis, offset] : llvm::zip(tiling.axes, offsets))
      indices[axis] = b.add(indices[axis], offset);
    indices.push_back(summed);
    return indices;
  }

  Value isInside(ArrayRef<Value> indices) {
    Value holds = b.boolean(true);
    for (int64_t axis : tiling.axes)
      holds = b.bitAnd(holds, b.less(indices[axis], sizes[axis]));
    return holds;
  }

  Value multiply() {
    Type sumType =
        core->factorType.isInteger() ? Type(b.getI32Type()) : b.getF32Type();
    Value sum = FragmentOp::create(b, extents, sumType);
    FillOp::create(b, sum, b.zero(sumType));
    PipelinedOp::create(b, b.index(0), sizes.back(), step.value, stages,
                        [&](Value k) {
                          Value left = loadFactor(0, k);
                          GemmOp::create(b, left, loadFactor(1, k), sum,
                                         /*transposeA=*/!isKMajor(*core, 0),
                                         /*transposeB=*/isKMajor(*core, 1));
                        });
    return sum;
  }

  Value loadFactor(size_t factor, Value k) {
    OpOperand &operand = *core->factors[factor];
    SmallVector<Value> indices = locate({}, k);
    SmallVector<Value> start;
    SmallVector<Count> shape;
    SmallVector<int64_t> along;
    for (auto [dim, axis] : llvm::enumerate(core->getAxes(operand))) {
      start.push_back(indices[axis]);
      if (axis != core->getSummedAxis() && axis != core->matrixAxes[factor])
        continue;
      shape.push_back(axis == core->getSummedAxis() ? step : extents[factor]);
      along.push_back(static_cast<int64_t>(dim));
    }
    Value tile = SharedOp::create(b, shape, core->factorType);
    CopyOp::create(b, operand.get(), tile, start, along);
    return tile;
  }

  /// Each thread combines its own terms over all iterations, and the block then
  /// combines those once.
  Value reduce() {
    Combiner combiner = core->combiner;
    Type type = getWorkingType(core->getDomain());
    int64_t summedDim = tiling.sumsAlongRows ? 1 : 0;
    SmallVector<Count> shape = extents;
    shape.insert(shape.begin() + summedDim, step);
    Value partial = FragmentOp::create(b, shape, type);
    Value neutral = b.identity(combiner, type);
    FillOp::create(b, partial, neutral);
    PipelinedOp::create(
        b, b.index(0), sizes.back(), valueOf(step), 0, [&](Value k) {
          ParallelOp::create(b, shape, [&](ValueRange at) {
            SmallVector<Value> indices =
                locate(at[1 - summedDim], b.add(k, at[summedDim]));
            Value counts = b.less(indices.back(), sizes.back());
            Value term = b.when(
                needsGuard(*core) ? b.bitAnd(counts, isInside(indices))
                                  : b.boolean(true),
                [&] {
                  return SmallVector{b.convertElements(
                      Point(b, indices).getTerm(*core), type)};
                },
                neutral)[0];
            Value old = LoadOp::create(b, partial, at);
            StoreOp::create(
                b, b.combine(combiner, old, b.select(counts, term, neutral)),
                partial, at);
          });
        });
    Value totals = FragmentOp::create(b, extents, type);
    ReduceOp::create(b, combiner, partial, summedDim, totals, /*clear=*/true);
    return totals;
  }

  SmallVector<Value> runStatements(ArrayRef<Value> indices, Value total) {
    Point point(b, SmallVector<Value>(indices));
    for (Statement &statement : group.statements)
      if (&statement == core)
        point.finish(statement, total);
      else
        point.run(statement);
    return llvm::map_to_vector(
        outputs, [&](Value buffer) { return point.getWritten(buffer); });
  }

  void finish(Value totals) {
    SmallVector<Value> results;
    SmallVector<Value> zeros;
    for (Value buffer : outputs) {
      Type element = getElementTypeOrSelf(buffer);
      results.push_back(FragmentOp::create(b, extents, element));
      zeros.push_back(b.zero(element));
    }
    ParallelOp::create(b, extents, [&](ValueRange at) {
      SmallVector<Value> indices = locate(at);
      Value total = totals ? LoadOp::create(b, totals, at) : Value();
      SmallVector<Value> values = b.when(
          llvm::any_of(group.statements, needsGuard) ? isInside(indices)
                                                     : b.boolean(true),
          [&] { return runStatements(indices, total); }, zeros);
      for (auto [value, result] : llvm::zip_equal(values, results))
        StoreOp::create(b, value, result, at);
    });
    for (auto [result, buffer] : llvm::zip_equal(results, outputs))
      CopyOp::create(b, result, buffer, origin, tiling.axes);
  }

  Group &group;
  Statement *core;
  Tiling tiling;
  tile::Builder b;
  SetVector<Value> outputs;
  /// The problem's size along each axis, and then along any summed axis.
  SmallVector<Value> sizes;
  SmallVector<Count> extents;
  Count step = tiling.step;
  Count stages = tiling.stages;
  Count threads = tiling.threads;
  /// The panel size for block swizzling. Null except for a product.
  Value panel;
  /// Where the block's tile starts along each axis.
  SmallVector<Value> origin;
};
} // namespace

void tile::replaceByLaunch(Group &group) {
  Launcher(group).emit();
  for (Statement &statement : group.statements)
    statement.op.erase();
}
