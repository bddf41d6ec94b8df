//===- AnnotateArguments.cpp - Record how kernels use each tensor ---------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>
#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_ANNOTATEARGUMENTSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The most that `tileGetAlignment` can find for a tensor of this type.
static int64_t getBestAlignment(MemRefType type, int64_t limit) {
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  int64_t innerStride = strides.pop_back_val();
  if (ShapedType::isStatic(innerStride) && innerStride != 1)
    return getAddressUnit(type);

  int64_t rowLength = type.getShape().back();
  int64_t elements = elementsIn(type, limit);
  if (ShapedType::isStatic(rowLength))
    elements = std::gcd(elements, rowLength);
  for (int64_t stride :
       llvm::make_filter_range(strides, ShapedType::isStatic)) {
    if (stride < std::max<int64_t>(rowLength, 1) || stride > INT32_MAX)
      return getAddressUnit(type);
    elements = std::gcd(elements, stride);
  }
  for (int64_t size : type.getShape())
    if (size == 0 || size > kMaxMappedSize)
      return getAddressUnit(type);
  return bytesOf(type, elements);
}

static void annotate(func::FuncOp function, BlockArgument tensor,
                     bool isCalled) {
  OpBuilder b(function.getContext());
  unsigned index = tensor.getArgNumber();
  for (Operation &op : function.getOps()) {
    if (mayRead(&op, Memory::of(tensor)))
      function.setArgAttr(index, kReadAttr, b.getUnitAttr());
    if (mayWrite(&op, Memory::of(tensor)))
      function.setArgAttr(index, kWrittenAttr, b.getUnitAttr());
  }

  auto type = cast<MemRefType>(tensor.getType());
  int64_t limit = getChip(function).maxVectorBytes;
  if (auto stated =
          function.getArgAttrOfType<IntegerAttr>(index, kAlignmentAttr))
    limit = stated.getInt();
  else if (isCalled)
    limit = getAddressUnit(type);
  function.setArgAttr(index, kAlignmentAttr,
                      b.getI64IntegerAttr(getBestAlignment(type, limit)));
}

/// The symbols in use. Nothing if an unknown op may hide some uses.
using Names = std::optional<DenseSet<StringAttr>>;

static Names findNamesInUse(Operation *module) {
  auto uses = SymbolTable::getSymbolUses(&module->getRegion(0));
  if (!uses)
    return std::nullopt;
  DenseSet<StringAttr> names;
  for (const SymbolTable::SymbolUse &use : *uses)
    names.insert(use.getSymbolRef().getRootReference());
  return names;
}

namespace {
struct AnnotateArgumentsPass
    : tile::impl::AnnotateArgumentsPassBase<AnnotateArgumentsPass> {
  void runOnOperation() override {
    std::map<Operation *, Names> namesInUse;
    for (func::FuncOp function : collect<func::FuncOp>(getOperation())) {
      if (collect<LaunchOp>(function).empty())
        continue;
      auto [entry, isNew] = namesInUse.try_emplace(function->getParentOp());
      Names &names = entry->second;
      if (isNew)
        names = findNamesInUse(entry->first);
      bool isCalled = !names || names->contains(function.getNameAttr());
      function->setAttr(kCalledAttr, BoolAttr::get(&getContext(), isCalled));
      for (BlockArgument argument : function.getArguments())
        if (isTensorType(argument.getType()))
          annotate(function, argument, isCalled);
    }
  }
};
} // namespace
