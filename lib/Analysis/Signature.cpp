//===- Signature.cpp - What a host function takes -------------------------===//

#include "Tile/Analysis/Signature.h"

#include "Tile/Analysis/Alignment.h"
#include "Tile/Dialect/ElementTypes.h"
#include "Tile/Dialect/Tile.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::tile;

static_assert(kMaxRank == TILE_MAX_RANK);

static void describeTensor(func::FuncOp function, BlockArgument value,
                           Argument &argument) {
  auto type = cast<MemRefType>(value.getType());
  auto open = [](int64_t number) {
    return ShapedType::isDynamic(number) ? Argument::kAny : number;
  };
  argument.sizes = llvm::map_to_vector(type.getShape(), open);
  if (!type.getLayout().isIdentity())
    argument.strides =
        llvm::map_to_vector(type.getStridesAndOffset().first, open);

  unsigned index = value.getArgNumber();
  argument.dims.resize(type.getRank());
  if (auto dims = function.getArgAttrOfType<ArrayAttr>(index, kDimsAttr))
    llvm::copy(dims.getAsValueRange<StringAttr>(), argument.dims.begin());
  argument.alignment = getAlignment(value);
  argument.isRead = static_cast<bool>(function.getArgAttr(index, kReadAttr));
  argument.isWritten =
      static_cast<bool>(function.getArgAttr(index, kWrittenAttr));
}

static std::string findDefault(func::FuncOp function, StringRef name) {
  auto defaults = function->getAttrOfType<DictionaryAttr>(kDefaultsAttr);
  Attribute value = defaults ? defaults.get(name) : nullptr;
  SmallString<32> text;
  if (auto whole = dyn_cast_if_present<IntegerAttr>(value))
    whole.getValue().toString(text, 10, !whole.getType().isInteger(1));
  else if (auto real = dyn_cast_if_present<FloatAttr>(value))
    real.getValue().toString(text);
  return std::string(text);
}

static bool hasNegativeStride(MemRefType type) {
  return llvm::any_of(type.getStridesAndOffset().first, [](int64_t stride) {
    return ShapedType::isStatic(stride) && stride < 0;
  });
}

FailureOr<Signature> tile::getSignature(func::FuncOp function) {
  if (function.getNumResults() != 0)
    return function.emitOpError(
        "cannot return values to its caller; write them to a tensor argument");
  Signature signature;
  llvm::StringSet<> names;
  for (BlockArgument value : function.getArguments()) {
    Type type = value.getType();
    bool isTensor =
        isTensorType(type) && !hasNegativeStride(cast<MemRefType>(type));
    const TypeInfo *passed =
        findTypeInfo(isTensor ? getElementTypeOrSelf(type) : type);
    if (isFloat8(type))
      return emitError(value.getLoc())
             << "a scalar argument cannot be " << type << "; pass an f32";
    if (!passed)
      return emitError(value.getLoc())
             << "an argument must be a scalar, or a memref that 'tile.copy' "
                "takes with no negative stride; found "
             << type;

    Argument &argument = signature.emplace_back();
    auto name =
        function.getArgAttrOfType<StringAttr>(value.getArgNumber(), kNameAttr);
    argument.name =
        name ? name.str() : "arg" + llvm::utostr(value.getArgNumber());
    argument.type = passed->type;
    if (!names.insert(argument.name).second)
      return emitError(value.getLoc())
             << "two arguments are named '" << argument.name << "'";
    if (isTensor)
      describeTensor(function, value, argument);
    for (StringRef key :
         isTensor ? ArrayRef(argument.dims) : ArrayRef(argument.name))
      argument.defaults.push_back(findDefault(function, key));
  }
  return signature;
}
