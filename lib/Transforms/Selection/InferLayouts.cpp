//===- InferLayouts.cpp - Give every tile and loop a layout ---------------===//

#include "BankConflicts.h"
#include "FragmentLayouts.h"
#include "LayoutConversions.h"
#include "Reductions.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Slices.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Support/Debug.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Selection/PackedOperands.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_INFERLAYOUTSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-infer-layouts"

/// The columns at whose multiples something starts to read `tile` in whole
/// boxes, or 0 if nothing does.
static int64_t findColumnStep(Value tile) {
  int64_t step = 0;
  for (OpOperand &use : tile.getUses()) {
    if (auto gemm = dyn_cast<GemmOp>(use.getOwner()); gemm && isAsyncGemm(gemm))
      step = std::gcd(step, getColumnStep(gemm, use));
    if (auto slice = dyn_cast<SliceOp>(use.getOwner()))
      step = std::gcd(
          std::gcd(step, findColumnStep(slice)),
          IntegerAnalysis(slice, Trust::Checked)
              .getDivisor(slice.getOrigin().back(), SharedLayout::kLineBytes));
  }
  return step;
}

static void setLayout(Value tile, const SharedLayout &layout) {
  auto type = cast<SharedType>(tile.getType());
  tile.setType(
      SharedType::get(type.getShape(), type.getElementType(),
                      SharedLayoutAttr::get(type.getContext(), layout)));
  TILE_LOG(tile.getLoc()) << nameOf(tile) << " becomes " << tile.getType();
}

/// For a tile that nothing reads in boxes.
static void layOutFreely(SharedOp tile) {
  if (std::optional<SharedLayout> packed = getPackedLayout(tile))
    return setLayout(tile, *packed);
  SharedType type = tile.getType();
  SharedLayout plain =
      getPlainSharedLayout(type.getShape(), type.getElementType()).getValue();
  std::optional<SharedLayout> interleaved = interleaveRows(tile, plain);
  setLayout(tile, interleaved.value_or(plain));
  // TMA cannot interleave rows. The author can do no better, so gets no remark.
  for (Operation *user : tile->getUsers())
    if (auto copy = dyn_cast<CopyOp>(user);
        interleaved && copy && copy.getTensor())
      copy.setDisableTma(true);
}

static void layOut(SharedOp tile) {
  SharedType type = tile.getType();
  if (type.getLayout())
    return;
  ArrayRef<int64_t> shape = type.getShape();
  if (llvm::any_of(tile->getUsers(), isRowSlice)) {
    for (Operation *slice :
         llvm::make_filter_range(tile->getUsers(), isRowSlice))
      setLayout(slice->getResult(0),
                SharedLayout::boxed(shape.back(), shape.back(), 0));
    return setLayout(tile, SharedLayout::boxed(shape, shape.back(), 0));
  }
  int64_t step = findColumnStep(tile);
  if (step == 0)
    return layOutFreely(tile);

  step = std::gcd(step, shape.back());
  setLayout(tile, SharedLayout::swizzled(shape, getElementBits(type), step));
  // A slice sees the same boxes, from another row and column on.
  Coordinates matrix = {llvm::product_of(shape.drop_back()), shape.back()};
  for (Operation *user : tile->getUsers())
    if (auto slice = dyn_cast<SliceOp>(user))
      setLayout(slice,
                SharedLayout::swizzled(matrix, getElementBits(type), step));
}

/// Drops the iterations that fail a condition round the whole body, if only the
/// others stay inside the fragments that they index, as with `x[i + 16]` under
/// `i < 16`.
static void trimToCondition(ParallelOp loop) {
  auto actions = llvm::filter_to_vector(
      llvm::make_pointer_range(*loop.getBody()),
      [](Operation *op) { return !wouldOpBeTriviallyDead(op); });
  auto branch = actions.size() == 1 ? dyn_cast<scf::IfOp>(actions[0]) : nullptr;
  auto hasAllMaps = [&] {
    return llvm::all_of(getFragmentUses(loop), [](const auto &entry) {
      return llvm::all_of(entry.second, [](Operation *access) {
        return IndexMap::of(access).has_value();
      });
    });
  };
  if (!branch || branch.elseBlock() || loop.getLayout() || hasAllMaps())
    return;
  const SmallVector<int64_t> whole(loop.getExtents());
  IntegerAnalysis integers(branch.thenYield(), Trust::Checked);
  loop.setExtents(llvm::map_to_vector(
      loop.getBody()->getArguments(), [&](BlockArgument variable) {
        return std::clamp<int64_t>(
            integers.getRange(variable).getSignedMax().getSExtValue() + 1, 1,
            whole[variable.getArgNumber()]);
      }));
  if (!hasAllMaps())
    loop.setExtents(whole);
}

/// Copies between fragments become loops, which pass layouts on like any other,
/// and reductions get their source in registers.
static void prepare(LaunchOp launch) {
  llvm::for_each(collect<ParallelOp>(launch), trimToCondition);
  for (CopyOp copy : collect<CopyOp>(launch))
    if (llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<FragmentType>))
      expandToLoop(copy);
  for (ReduceOp reduce : collect<ReduceOp>(launch))
    if (auto type = dyn_cast<SharedType>(reduce.getSource().getType())) {
      tile::Builder b(reduce);
      Value fragment = allocateFragment(reduce, b.getLoc(), type.getShape(),
                                        type.getElementType());
      CopyOp::create(b, reduce.getSource(), fragment);
      reduce.getSourceMutable().set(fragment);
    }
}

static LogicalResult inferLayouts(LaunchOp launch) {
  for (Operation *op : collect<Operation *>(launch))
    if (StringRef pass = findExpandingPass(op); !pass.empty())
      return reportMissingPass(op, pass);
  prepare(launch);
  chooseFragmentLayouts(launch);
  for (FragmentOp fragment : collect<FragmentOp>(launch)) {
    int64_t count =
        fragment.getType().getLayout().getValue().getRegisterCount();
    if (count > kMaxElementsPerThread)
      return emitError(fragment.getLoc(), "this gives each thread ")
             << count << " elements in registers, but the limit is "
             << kMaxElementsPerThread << "; use a smaller tile or more threads";
  }
  llvm::for_each(collect<ReduceOp>(launch), deferReduction);
  llvm::for_each(collect<ReduceOp>(launch), splitReduction);
  if (failed(addLayoutConversions(launch)))
    return failure();
  for (SharedOp tile : collect<SharedOp>(launch)) {
    std::string obstacle = findPackingObstacle(tile);
    layOut(tile);
    remarkOnUnpackedReads(tile, obstacle);
  }
  return success();
}

namespace {
struct InferLayoutsPass : tile::impl::InferLayoutsPassBase<InferLayoutsPass> {
  void runOnOperation() override {
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, inferLayouts)))
      signalPassFailure();
  }
};
} // namespace
