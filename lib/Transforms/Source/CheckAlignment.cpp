//===- CheckAlignment.cpp - Assert what kernels assume --------------------===//

#include "Tile/Analysis/Alignment.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKALIGNMENTPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether `tileGetAlignment` would find at least `bytes`.
static Value emitIsAligned(tile::Builder &b, Value tensor, int64_t bytes) {
  auto [address, sizes, strides] = b.locate(tensor);
  int64_t elements = elementsIn(tensor.getType(), bytes);
  Value rowLength = sizes.back();
  Value holds = b.equal(b.rem(address, bytes), 0);
  auto require = [&](Value condition) { holds = b.bitAnd(holds, condition); };
  require(b.equal(strides.back(), 1));
  require(b.equal(b.rem(rowLength, elements), 0));
  for (Value size : sizes)
    require(b.less(b.sub(size, 1), kMaxMappedSize));
  for (Value stride : ArrayRef(strides).drop_back()) {
    require(b.equal(b.rem(stride, elements), 0));
    require(b.compare(arith::CmpIPredicate::sge, stride, rowLength));
    require(b.compare(arith::CmpIPredicate::sle, stride, INT32_MAX));
  }
  return holds;
}

static void addAssertions(FunctionOpInterface function) {
  tile::Builder b(&function.front().front());
  for (BlockArgument tensor : function.getArguments()) {
    if (!isTensorType(tensor.getType()))
      continue;
    int64_t bytes = getAlignment(tensor);
    int64_t least = getAddressUnit(tensor.getType());
    if (bytes == least)
      continue;
    b.setLoc(tensor.getLoc());
    AssertOp::create(
        b, emitIsAligned(b, tensor, bytes),
        llvm::formatv("argument {0} of {1} must have elements, in dense rows "
                      "that start and end at multiples of {2} bytes; to take "
                      "any tensor, give it tile.alignment = {3}",
                      tensor.getArgNumber(), function.getName(), bytes, least)
            .str());
  }
}

namespace {
struct CheckAlignmentPass
    : tile::impl::CheckAlignmentPassBase<CheckAlignmentPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      if (holdsLaunch(function))
        addAssertions(function);
  }
};
} // namespace
