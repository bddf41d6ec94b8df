//===- OpBuilders.cpp - Creating ops from C++ -----------------------------===//

#include "Tile/Dialect/Tile.h"

using namespace mlir;
using namespace mlir::tile;

static SmallVector<int64_t> getNumbers(ArrayRef<Count> counts) {
  return llvm::map_to_vector(counts, std::mem_fn(&Count::number));
}

static SmallVector<Value> getValues(ArrayRef<Count> counts) {
  SmallVector<Value> values;
  for (const Count &count : counts)
    if (count.value)
      values.push_back(count.value);
  return values;
}

/// Calls `body`, if there is one, while `builder` inserts into the op's block.
static void addBody(OpBuilder &builder, OperationState &state, size_t variables,
                    function_ref<void(ValueRange)> body) {
  Block &block = state.regions.front()->emplaceBlock();
  for (size_t dim = 0; dim < variables; ++dim)
    block.addArgument(builder.getIndexType(), state.location);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(&block);
  if (body)
    body(block.getArguments());
}

void LaunchOp::build(OpBuilder &builder, OperationState &state, ValueRange grid,
                     Count threads, function_ref<void(ValueRange)> body) {
  build(builder, state, grid, threads.value, threads.number,
        /*dynamic_panel=*/Value(), /*static_panel=*/0, PanelOrder::Rows,
        /*dynamic_splits=*/Value(), /*static_splits=*/0, /*cluster=*/nullptr);
  addBody(builder, state, grid.size(), body);
}

void ParallelOp::build(OpBuilder &builder, OperationState &state,
                       ArrayRef<int64_t> extents, FragmentLayoutAttr layout) {
  build(builder, state, ValueRange(), extents, layout);
  addBody(builder, state, extents.size(), nullptr);
}

void ParallelOp::build(OpBuilder &builder, OperationState &state,
                       ArrayRef<Count> extents,
                       function_ref<void(ValueRange)> body) {
  build(builder, state, getValues(extents), getNumbers(extents),
        FragmentLayoutAttr());
  addBody(builder, state, extents.size(), body);
}

void PipelinedOp::build(OpBuilder &builder, OperationState &state,
                        Value lowerBound, Value upperBound, Value step,
                        Count stages, function_ref<void(Value)> body) {
  build(builder, state, lowerBound, upperBound, step, stages.value,
        builder.getI64IntegerAttr(stages.number));
  addBody(builder, state, 1, [&](ValueRange counter) {
    if (body)
      body(counter.front());
  });
}

void SharedOp::build(OpBuilder &builder, OperationState &state,
                     ArrayRef<Count> extents, Type element) {
  build(builder, state, SharedType::get(getNumbers(extents), element),
        getValues(extents), IntegerAttr());
}

void FragmentOp::build(OpBuilder &builder, OperationState &state,
                       ArrayRef<Count> extents, Type element) {
  build(builder, state, FragmentType::get(getNumbers(extents), element),
        getValues(extents));
}

void CopyOp::build(OpBuilder &builder, OperationState &state, Value source,
                   Value dest, ValueRange origin, ArrayRef<int64_t> along) {
  bool isLoad = isa<MemRefType>(source.getType());
  build(builder, state, source, isLoad ? origin : ValueRange(), dest,
        isLoad ? ValueRange() : origin,
        along.empty() ? nullptr : builder.getDenseI64ArrayAttr(along),
        TypedAttr(), UnitAttr(), CombinerAttr(), /*barriers=*/Value(),
        /*barrier_index=*/Value());
}
