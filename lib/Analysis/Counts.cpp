//===- Counts.cpp - How often each op runs in one call --------------------===//

#include "Tile/Analysis/Counts.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr double kUnknownIterations = 16;

static int64_t readInteger(const TileTensor &scalar, Type type) {
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  uint64_t bits = 0;
  std::memcpy(&bits, scalar.data, llvm::divideCeil(width, 8));
  return llvm::SignExtend64(bits, width);
}

/// The loops of a persistent kernel over the points of its grid.
static SmallVector<scf::ForOp> findLoopsOverPoints(Operation *root) {
  SmallVector<scf::ForOp> loops;
  root->walk([&](scf::ForOp loop) {
    if (loop->hasAttr(kPersistentAttr))
      loops.push_back(loop);
  });
  return loops;
}

Counts::Counts(func::FuncOp function, ArrayRef<TileTensor> arguments)
    : arguments(arguments) {
  for (auto [value, given] :
       llvm::zip_equal(function.getArguments(), arguments))
    if (value.getType().isIntOrIndex())
      evaluator.bind(value, readInteger(given, value.getType()));
  visit(function.getBody(), 1);
}

SmallVector<int64_t> Counts::getSizes(Value tensor) {
  if (auto map = tensor.getDefiningOp<TensorMapOp>())
    return getSizes(map.getTensor());
  if (auto cast = tensor.getDefiningOp<memref::CastOp>();
      cast && isa<MemRefType>(cast.getSource().getType()))
    return getSizes(cast.getSource());
  if (auto argument = dyn_cast<BlockArgument>(tensor);
      argument && isa<func::FuncOp>(argument.getOwner()->getParentOp())) {
    const TileTensor &given = arguments[argument.getArgNumber()];
    return {given.sizes, given.sizes + given.rank};
  }
  ValueRange open;
  if (auto workspace = tensor.getDefiningOp<WorkspaceOp>())
    open = workspace.getDynamicSizes();
  else if (auto view = tensor.getDefiningOp<OffsetSizeAndStrideOpInterface>())
    open = view.getSizes();
  auto type = cast<MemRefType>(tensor.getType());
  SmallVector<int64_t> sizes(type.getShape());
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (ShapedType::isDynamic(size))
      size = open.size() == type.getNumDynamicDims()
                 ? evaluator.getInteger(open[type.getDynamicDimIndex(dim)])
                       .value_or(INT64_MAX)
                 : INT64_MAX;
  return sizes;
}

SmallVector<int64_t, 3> Counts::getGrid(LaunchOp launch) {
  return llvm::map_to_vector<3>(launch.getGrid(), [&](Value side) {
    return std::max<int64_t>(evaluator.getInteger(side).value_or(1), 0);
  });
}

double Counts::countBlocks(LaunchOp launch) {
  return llvm::product_of(getGrid(launch), 1.0);
}

void Counts::selectBlock(LaunchOp launch, int64_t number) {
  for (scf::ForOp loop : findLoopsOverPoints(launch))
    evaluator.bind(loop.getInductionVar(), number);
  for (auto [index, side] :
       llvm::zip_equal(launch.getBody()->getArguments(), getGrid(launch)))
    evaluator.bind(index, std::exchange(number, number / side) % side);
}

double Counts::countIterations(LoopLikeOpInterface loop) {
  if (!findLoopsOverPoints(loop).empty())
    return 1;
  auto read = [&](std::optional<OpFoldResult> bound) {
    return bound ? evaluator.getInteger(*bound) : std::nullopt;
  };
  std::optional<int64_t> first = read(loop.getSingleLowerBound());
  std::optional<int64_t> end = read(loop.getSingleUpperBound());
  std::optional<int64_t> step = read(loop.getSingleStep());
  if (!first || !end || !step || *step <= 0)
    return kUnknownIterations;
  uint64_t span = *end > *first ? static_cast<uint64_t>(*end) - *first : 0;
  uint64_t iterations = llvm::divideCeil(span, static_cast<uint64_t>(*step));
  evaluator.bind(*loop.getSingleInductionVar(),
                 *first + iterations / 2 * *step);
  return static_cast<double>(iterations);
}

void Counts::visit(Region &region, double count) {
  for (Operation &op : region.getOps()) {
    runs[&op] = count;
    double inner = count;
    Region *skipped = nullptr;
    if (auto size = dyn_cast<memref::DimOp>(op);
        size && size.getConstantIndex() &&
        isa<MemRefType>(size.getSource().getType())) {
      SmallVector<int64_t> sizes = getSizes(size.getSource());
      if (uint64_t dim = *size.getConstantIndex();
          dim < sizes.size() && sizes[dim] != INT64_MAX)
        evaluator.bind(size, sizes[dim]);
    } else if (auto launch = dyn_cast<LaunchOp>(op)) {
      for (auto [index, side] :
           llvm::zip_equal(launch.getBody()->getArguments(), getGrid(launch)))
        evaluator.bind(index, side / 2);
      for (scf::ForOp loop : findLoopsOverPoints(launch))
        evaluator.bind(loop.getInductionVar(),
                       static_cast<int64_t>(countBlocks(launch) / 2));
      inner = 1;
    } else if (isa<scf::ForOp, scf::WhileOp, PipelinedOp>(op)) {
      inner *= countIterations(cast<LoopLikeOpInterface>(op));
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      if (auto holds = evaluator.getInteger(branch.getCondition()))
        skipped = *holds ? &branch.getElseRegion() : &branch.getThenRegion();
    }
    for (Region &each : op.getRegions())
      if (&each != skipped)
        visit(each, inner);
  }
}

double Counts::getPoints(Operation *op) const {
  if (auto loop = op->getParentOfType<ParallelOp>())
    return getRuns(op) * llvm::product_of(loop.getExtents(), 1.0);
  int64_t elements = 1;
  for (Type type : op->getOperandTypes())
    if (isa<SharedType, FragmentType>(type) && !isElementAccess(op))
      elements = std::max(elements, cast<ShapedType>(type).getNumElements());
  return getRuns(op) * elements;
}
