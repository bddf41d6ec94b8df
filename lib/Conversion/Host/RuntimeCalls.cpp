//===- RuntimeCalls.cpp - Emitting calls of the runtime -------------------===//

#include "Tile/Conversion/Host/RuntimeCalls.h"

#include "Tile/Analysis/Signature.h"
#include "Tile/Dialect/ElementTypes.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Runtime/Calls.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace mlir::tile;

/// What the CUDA driver asks of a binary's image, and no less than text needs.
static constexpr unsigned kGlobalAlignment = 8;

ModuleOp HostBuilder::getModule() {
  return getBlock()->getParent()->getParentOfType<ModuleOp>();
}

LLVM::CallOp HostBuilder::call(StringRef function, ValueRange arguments,
                               Type result) {
  auto callee = getModule().lookupSymbol<LLVM::LLVMFuncOp>(function);
  if (!callee) {
    auto top = OpBuilder::atBlockBegin(getModule().getBody());
    auto type = LLVM::LLVMFunctionType::get(
        result ? result : LLVM::LLVMVoidType::get(getContext()),
        llvm::to_vector(arguments.getTypes()));
    callee = LLVM::LLVMFuncOp::create(top, getLoc(), function, type);
  }
  return LLVM::CallOp::create(*this, callee, arguments);
}

void HostBuilder::require(Value condition, StringRef message) {
  call("tileCheckAssertion", {text(describePlace(getLoc())), text(message),
                              convertElements(condition, getI64Type())});
}

Value HostBuilder::global(StringRef name, Type type, Attribute value,
                          bool isConstant) {
  OpBuilder detached(getContext());
  auto op = LLVM::GlobalOp::create(detached, getLoc(), type, isConstant,
                                   LLVM::Linkage::Private, name, value,
                                   kGlobalAlignment);
  SymbolTable(getModule()).insert(op, getModule().getBody()->begin());
  return LLVM::AddressOfOp::create(*this, op);
}

Value HostBuilder::text(StringRef bytes) {
  StringAttr value = getStringAttr(bytes.str() + '\0');
  for (auto known : getModule().getOps<LLVM::GlobalOp>())
    if (known.getConstant() && known.getValueOrNull() == value)
      return LLVM::AddressOfOp::create(*this, known);
  return global("tile_text",
                LLVM::LLVMArrayType::get(getI8Type(), value.size()), value,
                /*isConstant=*/true);
}

Value HostBuilder::allocate(Type type, unsigned alignment) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(
      &getBlock()->getParent()->getParentOfType<FunctionOpInterface>().front());
  return LLVM::AllocaOp::create(*this, getPointerType(), type, i64(1),
                                alignment);
}

Value HostBuilder::array(ValueRange values) {
  if (values.empty())
    return LLVM::ZeroOp::create(*this, getPointerType());
  Type element = values.front().getType();
  Value address = allocate(LLVM::LLVMArrayType::get(element, values.size()));
  for (auto [index, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(
        *this, value,
        LLVM::GEPOp::create(
            *this, getPointerType(), element, address,
            ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(index)}));
  return address;
}

Value HostBuilder::array(ArrayRef<int64_t> numbers) {
  return array(llvm::map_to_vector(
      numbers, [&](int64_t number) { return i64(number); }));
}

Value HostBuilder::offset(Value address, size_t bytes) {
  return LLVM::GEPOp::create(
      *this, getPointerType(), getI8Type(), address,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(bytes)});
}

Value HostBuilder::toLLVM(Value value) {
  if (isa<MemRefType>(value.getType()))
    return LLVM::IntToPtrOp::create(*this, getPointerType(),
                                    toLLVM(locate(value).address));
  if (isFloat8(value.getType()))
    return bitcast(value, getI8Type());
  return value.getType().isIndex() ? castIndex(value, getI64Type()) : value;
}

Value HostBuilder::encode(TensorMapOp map) {
  Value tensor = map.getTensor();
  Placement place = locate(tensor);
  auto words = [&](ValueRange indices) {
    return array(
        llvm::map_to_vector(indices, [&](Value each) { return toLLVM(each); }));
  };
  Value address =
      allocate(LLVM::LLVMArrayType::get(getI8Type(), sizeof(TileTensorMap)),
               alignof(TileTensorMap));
  call("tileEncodeTensorMap",
       {address, toLLVM(tensor),
        i64(findTypeInfo(map.getType().getElementType())->type),
        i64(map.getTensor().getType().getRank()), words(place.sizes),
        words(place.strides), array(map.getType().getBox()),
        i64(map.getType().getSwizzle())});
  return address;
}

Value HostBuilder::describeTensor(MemRefType type, Value data, ValueRange sizes,
                                  ValueRange strides) {
  auto [known, offset] = type.getStridesAndOffset();
  if (ShapedType::isDynamic(offset))
    offset = 0;
  Location loc = getLoc();
  Value base = LLVM::GEPOp::create(*this, getPointerType(), getI8Type(), data,
                                   i64(-bytesOf(type, offset)));
  auto descriptor = MemRefDescriptor::poison(
      *this, loc, LLVMTypeConverter(getContext()).convertType(type));
  descriptor.setAllocatedPtr(*this, loc, base);
  descriptor.setAlignedPtr(*this, loc, base);
  descriptor.setOffset(*this, loc, i64(offset));

  Value dense = i64(1);
  for (int64_t dim = type.getRank() - 1; dim >= 0; --dim) {
    Value stride = dense;
    if (!type.getLayout().isIdentity())
      stride =
          ShapedType::isStatic(known[dim]) ? i64(known[dim]) : strides[dim];
    descriptor.setSize(*this, loc, dim, sizes[dim]);
    descriptor.setStride(*this, loc, dim, stride);
    dense = mul(dense, sizes[dim]);
  }
  return UnrealizedConversionCastOp::create(*this, type, Value(descriptor))
      .getResult(0);
}

static LogicalResult checkHostOp(Operation *op) {
  if (isa<LaunchOp>(op))
    return op->emitOpError(
        "is not lowered yet; run --tile-pipeline until llvm or binary first");
  if (isa<WorkspaceOp>(op) && (!op->getParentRegion()->hasOneBlock() ||
                               !op->getBlock()->mightHaveTerminator()))
    return op->emitOpError("must stand in a region of one block");
  if (auto launch = dyn_cast<LaunchKernelOp>(op))
    for (Value argument : launch.getArguments())
      if (!argument.getDefiningOp<TensorMapOp>() &&
          !argument.getType().isIntOrIndexOrFloat() &&
          !isTensorType(argument.getType()))
        return op->emitOpError("cannot pass ")
               << argument.getType() << " unless 'tile.tensor_map' makes it";
  return success();
}

LogicalResult tile::checkHostOps(ModuleOp module) {
  auto visit = [](Operation *op) { return WalkResult(checkHostOp(op)); };
  return failure(module.walk(visit).wasInterrupted());
}

void tile::dropLeftovers(ModuleOp module) {
  for (TensorMapOp map : collect<TensorMapOp>(module))
    if (map.use_empty())
      map.erase();
  for (auto function : module.getOps<FunctionOpInterface>()) {
    function->removeAttr(kDefaultsAttr);
    function->removeAttr(kCalledAttr);
    for (unsigned index = 0; index < function.getNumArguments(); ++index)
      for (StringRef name :
           {kNameAttr, kDimsAttr, kAlignmentAttr, kReadAttr, kWrittenAttr})
        function.removeArgAttr(index, name);
  }
}
