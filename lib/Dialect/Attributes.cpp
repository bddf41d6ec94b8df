//===- Attributes.cpp - Layouts as text -----------------------------------===//

#include "Verifiers.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

#include "Tile/Dialect/TileEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Tile/Dialect/TileAttrs.cpp.inc"

void TileDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Tile/Dialect/TileAttrs.cpp.inc"
      >();
}

/// A layout may reach past the largest tile, but not so far that sums overflow.
static constexpr int64_t kMaxCount = 64 * kMaxTileElements;

/// digit ::= extent `:` (`replica` | `d`dim `*` stride)
static ParseResult parseDigit(AsmParser &parser, Digit &digit) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef word;
  digit = Digit::replica(0);
  if (parser.parseInteger(digit.extent) || parser.parseColon() ||
      parser.parseKeyword(&word))
    return failure();
  if (word != "replica") {
    if (!word.consume_front("d") || word.getAsInteger(10, digit.dim))
      return parser.emitError(loc,
                              "expected 'replica' or a dimension like 'd0'");
    if (parser.parseStar() || parser.parseInteger(digit.stride))
      return failure();
  }
  auto inRange = [](int64_t n) { return n >= 1 && n <= kMaxTileElements; };
  if (!inRange(digit.extent) || !(digit.isReplica() || inRange(digit.stride)))
    return parser.emitError(loc, "a digit's extent and stride run from 1 to ")
           << kMaxTileElements;
  return success();
}

static ParseResult parseDigits(AsmParser &parser, Digits &digits) {
  int64_t count = 1;
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::Square, [&]() -> ParseResult {
        if (parseDigit(parser, digits.emplace_back()))
          return failure();
        count *= digits.back().extent;
        if (count > kMaxCount)
          return parser.emitError(parser.getNameLoc(),
                                  "a layout's extents may multiply to at most ")
                 << kMaxCount;
        return success();
      });
}

static void printDigits(AsmPrinter &printer, ArrayRef<Digit> digits) {
  printer << "[";
  llvm::interleaveComma(digits, printer, [&](const Digit &digit) {
    if (digit.isReplica())
      printer << digit.extent << ":replica";
    else
      printer << digit.extent << ":d" << digit.dim << "*" << digit.stride;
  });
  printer << "]";
}

Attribute FragmentLayoutAttr::parse(AsmParser &parser, Type) {
  Digits registers;
  Digits threads;
  if (parser.parseLess() || parser.parseKeyword("registers") ||
      parser.parseEqual() || parseDigits(parser, registers) ||
      parser.parseComma() || parser.parseKeyword("threads") ||
      parser.parseEqual() || parseDigits(parser, threads) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), FragmentLayout(registers, threads));
}

void FragmentLayoutAttr::print(AsmPrinter &printer) const {
  printer << "<registers = ";
  printDigits(printer, getValue().getRegisters());
  printer << ", threads = ";
  printDigits(printer, getValue().getThreads());
  printer << ">";
}

Attribute SharedLayoutAttr::parse(AsmParser &parser, Type) {
  Digits digits;
  int64_t swizzle = 0;
  if (parser.parseLess() || parseDigits(parser, digits) ||
      parser.parseComma() || parser.parseKeyword("swizzle") ||
      parser.parseEqual() || parser.parseInteger(swizzle) ||
      failed(verifySwizzle(
          [&] { return parser.emitError(parser.getNameLoc()); }, swizzle)) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), SharedLayout(digits, swizzle));
}

void SharedLayoutAttr::print(AsmPrinter &printer) const {
  printer << "<";
  printDigits(printer, getValue().getDigits());
  printer << ", swizzle = " << getValue().getSwizzleBytes() << ">";
}
