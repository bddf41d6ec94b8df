//===- Pictures.cpp - Layouts as SVG --------------------------------------===//

#include "Pictures.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::formatv;

static constexpr int64_t kMostCellsASide = 64;
/// A vector is folded into rows of this many.
static constexpr int64_t kVectorColumns = 16;
// In pixels.
static constexpr int64_t kLineHeight = 18;
static constexpr int64_t kCharacterWidth = 7;
static constexpr int64_t kMargin = 10;

namespace {
struct Cell {
  std::string label;
  /// The hue is in degrees, and the lightness in percent.
  int64_t hue;
  int64_t lightness;
};
} // namespace

/// Neighbouring lanes get hues far apart, and every other warp is darker.
static Cell describeCell(FragmentType type, ArrayRef<int64_t> at,
                         int64_t warpSize) {
  const FragmentLayout &layout = type.getLayout().getValue();
  int64_t thread = encode(layout.getThreads(), at);
  return {formatv("{0}:{1}", thread, encode(layout.getRegisters(), at)),
          thread % warpSize * 101 % 360, thread / warpSize % 2 ? 72 : 86};
}

static Cell describeCell(SharedType type, ArrayRef<int64_t> at) {
  const SharedLayout &layout = type.getLayout().getValue();
  int64_t offset = layout.getOffset(at, getElementBits(type));
  int64_t chunk = offset % SharedLayout::kLineBytes / SharedLayout::kChunkBytes;
  return {llvm::itostr(offset), chunk * 135 % 360, 82};
}

static SmallVector<std::string> writeCaption(const PlacedTile &tile) {
  if (auto shared = dyn_cast<SharedType>(tile.type))
    return {tile.title, llvm::to_string(shared.getLayout()),
            "A cell gives its offset in bytes. Cells of one colour lie in the "
            "same four banks."};
  FragmentLayoutAttr layout = cast<FragmentType>(tile.type).getLayout();
  return {tile.title, llvm::to_string(layout),
          layout.getValue().hasReplicas()
              ? "A cell gives thread:register, for the first of the threads "
                "that hold it."
              : "A cell gives thread:register. A lane has one colour, which "
                "is darker in odd warps."};
}

/// XML has no way to write most control characters, or U+FFFE and U+FFFF.
static std::string escape(StringRef text) {
  std::string plain =
      llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' '; }, ' ');
  for (StringRef banned : {"\uFFFE", "\uFFFF"})
    plain = llvm::join(llvm::split(plain, banned), " ");
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  llvm::printHTMLEscaped(plain, out);
  return escaped;
}

std::string tile::drawLayout(const PlacedTile &tile, int64_t warpSize) {
  ArrayRef<int64_t> shape = tile.type.getShape();
  int64_t count = tile.type.getNumElements();
  int64_t pitch = shape.size() > 1 ? shape.back() : kVectorColumns;
  int64_t columns = std::min({pitch, count, kMostCellsASide});
  int64_t rows =
      std::min(llvm::divideCeilSigned(count, pitch), kMostCellsASide);
  SmallVector<std::string> caption = writeCaption(tile);
  if (rows * columns < count)
    caption.push_back(formatv(
        "Only the first {0} rows and {1} columns are shown.", rows, columns));

  constexpr int64_t kCellWidth = 44;
  int64_t left =
      kMargin + kCellWidth * std::max<int64_t>(std::ssize(shape) - 1, 1);
  int64_t top = kMargin + (std::ssize(caption) + 1) * kLineHeight;
  int64_t width = left + columns * kCellWidth;
  std::string body;
  llvm::raw_string_ostream out(body);
  auto write = [&](int64_t x, int64_t y, StringRef text, StringRef style = "") {
    out << formatv("<text x=\"{0}\" y=\"{1}\"{2}>{3}</text>\n", x,
                   y + kLineHeight * 3 / 4, style, escape(text));
  };
  for (auto [number, line] : llvm::enumerate(caption)) {
    write(kMargin, kMargin + static_cast<int64_t>(number) * kLineHeight, line,
          R"( text-anchor="start")");
    width = std::max(width, kMargin + std::ssize(line) * kCharacterWidth);
  }
  for (int64_t column : llvm::seq(columns))
    write(left + column * kCellWidth + kCellWidth / 2, top - kLineHeight,
          llvm::itostr(column));

  SmallVector<int64_t> strides = computeStrides(shape);
  for (int64_t row : llvm::seq(rows)) {
    int64_t y = top + row * kLineHeight;
    SmallVector<int64_t> first = delinearize(row * pitch, strides);
    ArrayRef<int64_t> label = ArrayRef(first).drop_back(shape.size() > 1);
    write(left - kCharacterWidth, y,
          llvm::join(llvm::map_range(label, llvm::itostr), ","),
          R"( text-anchor="end")");
    for (int64_t column : llvm::seq(std::min(columns, count - row * pitch))) {
      SmallVector<int64_t> at = delinearize(row * pitch + column, strides);
      auto fragment = dyn_cast<FragmentType>(tile.type);
      Cell cell = fragment ? describeCell(fragment, at, warpSize)
                           : describeCell(cast<SharedType>(tile.type), at);
      int64_t x = left + column * kCellWidth;
      out << formatv(R"svg(<rect x="{0}" y="{1}" width="{2}" height="{3}" )svg"
                     R"svg(fill="hsl({4},70%,{5}%)"/>)svg",
                     x, y, kCellWidth - 1, kLineHeight - 1, cell.hue,
                     cell.lightness);
      write(x + kCellWidth / 2, y, cell.label);
    }
  }
  return formatv(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
      R"(font-family="monospace" font-size="10" text-anchor="middle">)"
      "\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{2}</svg>\n",
      width + kMargin, top + rows * kLineHeight + kMargin, body);
}
