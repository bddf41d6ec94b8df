//===- Types.cpp - Tiles, rings and tensor maps ---------------------------===//

#include "Tile/Dialect/ElementTypes.h"
#include "Verifiers.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

static ParseResult parseShape(AsmParser &parser, SmallVector<int64_t> &shape,
                              Type &elementType) {
  return failure(parser.parseDimensionList(shape) ||
                 parser.parseType(elementType));
}

static void printShape(AsmPrinter &printer, ArrayRef<int64_t> shape,
                       Type elementType) {
  if (!shape.empty()) {
    printer.printDimensionList(shape);
    printer << "x";
  }
  printer << elementType;
}

#define GET_TYPEDEF_CLASSES
#include "Tile/Dialect/TileTypes.cpp.inc"

void TileDialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "Tile/Dialect/TileTypes.cpp.inc"
      >();
}

bool tile::isTensorType(Type type) {
  auto tensor = dyn_cast<MemRefType>(type);
  return tensor && tensor.getRank() >= 1 && tensor.getRank() <= kMaxRank &&
         tensor.isStrided() && !tensor.getMemorySpace() &&
         isElementType(tensor.getElementType());
}

LogicalResult tile::verifyExtents(function_ref<InFlightDiagnostic()> emitError,
                                  ArrayRef<int64_t> extents) {
  if (extents.empty() || std::ssize(extents) > kMaxRank)
    return emitError() << "expected 1 to " << kMaxRank << " extents, found "
                       << extents.size();
  int64_t elements = 1;
  for (int64_t extent :
       llvm::make_filter_range(extents, ShapedType::isStatic)) {
    if (extent < 1)
      return emitError() << "extents must be positive, found " << extent;
    if (extent > kMaxTileElements / elements)
      return emitError() << "extents may multiply to at most "
                         << kMaxTileElements;
    elements *= extent;
  }
  return success();
}

LogicalResult tile::verifySwizzle(function_ref<InFlightDiagnostic()> emitError,
                                  int64_t bytes) {
  if (!SharedLayout::isSwizzle(bytes))
    return emitError() << "a swizzle is 0, 32, 64 or 128 bytes, not " << bytes;
  return success();
}

static LogicalResult verifyArray(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int64_t> shape, Type elementType) {
  if (!isElementType(elementType))
    return emitError() << "a tile holds " << listTypes(/*withScalars=*/false)
                       << ", not " << elementType;
  return verifyExtents(emitError, shape);
}

LogicalResult LocalType::verify(function_ref<InFlightDiagnostic()> emitError,
                                ArrayRef<int64_t> shape, Type elementType) {
  // A mutable scalar follows the rules of an array of one element.
  const int64_t one = 1;
  ArrayRef<int64_t> extents = shape.empty() ? ArrayRef(one) : shape;
  return elementType.isSignlessInteger(1)
             ? verifyExtents(emitError, extents)
             : verifyArray(emitError, extents, elementType);
}

template <typename LayoutAttr>
static LogicalResult verifyTile(function_ref<InFlightDiagnostic()> emitError,
                                ArrayRef<int64_t> shape, Type elementType,
                                LayoutAttr layout) {
  if (failed(verifyArray(emitError, shape, elementType)))
    return failure();
  if (layout && (ShapedType::isDynamicShape(shape) ||
                 !layout.getValue().isValidFor(shape)))
    return emitError() << "the layout must hold each element of the tile once";
  return success();
}

LogicalResult SharedType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int64_t> shape, Type elementType,
                                 SharedLayoutAttr layout) {
  if (failed(verifyTile(emitError, shape, elementType, layout)))
    return failure();
  int64_t span = layout ? layout.getValue().getSwizzleBytes() : 0;
  if (span != 0 && countOf(layout.getValue().getDigits()) *
                           elementType.getIntOrFloatBitWidth() % (8 * span) !=
                       0)
    return emitError() << "a swizzled tile must fill whole spans of " << span
                       << " bytes";
  return success();
}

LogicalResult FragmentType::verify(function_ref<InFlightDiagnostic()> emitError,
                                   ArrayRef<int64_t> shape, Type elementType,
                                   FragmentLayoutAttr layout) {
  return verifyTile(emitError, shape, elementType, layout);
}

LogicalResult
TensorMapType::verify(function_ref<InFlightDiagnostic()> emitError,
                      ArrayRef<int64_t> box, Type elementType,
                      int64_t swizzle) {
  if (ShapedType::isDynamicShape(box) || !isElementType(elementType))
    return emitError() << "a box has known extents and the elements of a tile";
  return failure(failed(verifyExtents(emitError, box)) ||
                 failed(verifySwizzle(emitError, swizzle)));
}

LogicalResult RingType::verify(function_ref<InFlightDiagnostic()> emitError,
                               int64_t slots, ArrayRef<Type> tiles) {
  if (slots < 1 || slots > kMaxStages)
    return emitError() << "a ring has 1 to " << kMaxStages << " slots, not "
                       << slots;
  if (!llvm::all_of(tiles, llvm::IsaPred<SharedType>))
    return emitError() << "a ring holds shared tiles";
  return success();
}
