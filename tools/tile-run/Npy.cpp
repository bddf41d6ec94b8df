//===- Npy.cpp - NumPy's .npy files ---------------------------------------===//

#include "Npy.h"

#include "Tile/Pipelines/Files.h"
#include "Tile/Runtime/Tensor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr StringLiteral kMagic = "\x93NUMPY";
static constexpr size_t kHeaderAlignment = 64;

/// NumPy has only IEEE 754's floats, so the others are stored as float32.
static std::string getCode(int32_t type) {
  const TypeInfo &row = kTypes[type];
  if (row.isFloat && type != TILE_F16 && row.bits < 32)
    return "f4";
  StringRef kind = row.isFloat ? "f" : type == TILE_BOOL ? "b" : "i";
  return kind.str() + llvm::itostr(row.getBytes());
}

static bool isWidened(int32_t type) {
  return getCode(type).back() - '0' != getTypeBytes(type);
}

/// Like "float16" for "f2".
static std::string getNumPyName(StringRef code) {
  int bytes = 0;
  for (auto [letter, word] :
       {std::pair("f", "float"), std::pair("i", "int"), std::pair("u", "uint")})
    if (code.starts_with(letter) && !code.drop_front().getAsInteger(10, bytes))
      return word + llvm::itostr(8 * int64_t{bytes});
  return "'" + code.str() + "'";
}

namespace {
struct Contents {
  StringRef code;
  bool isBigEndian;
  bool isColumnMajor;
  SmallVector<int64_t> shape;
  StringRef data;
};
} // namespace

static std::optional<StringRef> findField(StringRef header, StringRef key,
                                          StringRef pattern) {
  SmallVector<StringRef> groups;
  if (!llvm::Regex(("['\"]" + key + "['\"] *: *" + pattern).str())
           .match(header, &groups))
    return std::nullopt;
  return groups[1];
}

static std::optional<Contents> parse(StringRef file) {
  using namespace llvm::support::endian;
  if (!file.consume_front(kMagic) || file.size() < 6 || file[0] < 1 ||
      file[0] > 3)
    return std::nullopt;
  bool isShort = file[0] == 1;
  size_t length = isShort ? read16le(file.drop_front(2).data())
                          : read32le(file.drop_front(2).data());
  file = file.drop_front(isShort ? 4 : 6);
  StringRef header = file.take_front(length);
  std::optional<StringRef> type =
      findField(header, "descr", "['\"]([<>|=][^'\"]+)");
  std::optional<StringRef> order =
      findField(header, "fortran_order", "(True|False)");
  std::optional<StringRef> shape =
      findField(header, "shape", "\\(([0-9L, ]*)\\)");
  if (!type || !order || !shape)
    return std::nullopt;

  Contents contents{type->drop_front(),
                    type->front() == '>',
                    *order == "True",
                    {},
                    file.substr(length)};
  SmallVector<StringRef> sizes;
  llvm::SplitString(*shape, sizes, "L, ");
  for (StringRef size : sizes)
    if (size.getAsInteger(10, contents.shape.emplace_back()))
      return std::nullopt;
  return contents;
}

llvm::Expected<HostTensor> tile::readNpy(StringRef path,
                                         const Argument &argument) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return makeError("cannot read " + path + ": " + file.getError().message());
  std::optional<Contents> contents = parse((*file)->getBuffer());
  if (!contents)
    return makeError(
        path +
        " is not a .npy file of plain numbers; write it with numpy.save");
  // This is how ml_dtypes saves them.
  bool isRaw =
      isWidened(argument.type) &&
      contents->code == (argument.type == TILE_F8E5M2
                             ? "f1"
                             : "V" + llvm::itostr(getTypeBytes(argument.type)));
  if (!isRaw && contents->code != getCode(argument.type))
    return makeError(path + " holds " + getNumPyName(contents->code) +
                     ", but '" + argument.name + "' needs " +
                     getNumPyName(getCode(argument.type)));
  if (contents->shape.size() != argument.sizes.size())
    return makeError(path + " has rank " + Twine(contents->shape.size()) +
                     ", but '" + argument.name + "' has rank " +
                     Twine(argument.sizes.size()));

  size_t bytes = contents->code.back() - '0';
  uint64_t total = bytes;
  for (int64_t size : contents->shape)
    total = llvm::SaturatingMultiply<uint64_t>(total, size);
  if (total != contents->data.size())
    return makeError(path + " has " + Twine(contents->data.size()) +
                     " bytes of data, but its header promises " + Twine(total));

  llvm::Expected<HostTensor> tensor =
      HostTensor::allocate(layOut(argument, contents->shape));
  if (!tensor)
    return tensor;
  const char *next = contents->data.data();
  bool isExact = true;
  tensor->forEach(
      [&](int64_t offset) {
        uint64_t bits = 0;
        std::memcpy(&bits, std::exchange(next, next + bytes), bytes);
        if (contents->isBigEndian)
          bits = llvm::byteswap(bits) >> (64 - 8 * bytes);
        if (isWidened(argument.type) && !isRaw) {
          auto value = std::bit_cast<float>(static_cast<uint32_t>(bits));
          bits = tensor->encode(value);
          isExact &= std::isnan(value) || tensor->decode(bits) == value;
        }
        tensor->setBits(offset, bits);
      },
      contents->isColumnMajor);
  if (!isExact)
    return makeError(path + " holds values that are not " +
                     getTypeName(argument.type) + ", as '" + argument.name +
                     "' needs; round them first");
  return tensor;
}

llvm::Error tile::writeNpy(StringRef path, const HostTensor &tensor) {
  std::string code = getCode(tensor.get().type);
  std::string header =
      "{'descr': '<" + code + "', 'fortran_order': False, 'shape': (";
  for (int64_t size : tensor.getShape())
    header += llvm::itostr(size) + ", ";
  header += ")}";
  size_t prefix = kMagic.size() + 4;
  header.resize(llvm::alignTo(prefix + header.size() + 1, kHeaderAlignment) -
                    prefix,
                ' ');
  header.back() = '\n';

  size_t bytes = code.back() - '0';
  llvm::Error error = writeFile(path, [&](raw_ostream &file) {
    file << kMagic << '\1' << '\0';
    llvm::support::endian::write(file, static_cast<uint16_t>(header.size()),
                                 llvm::endianness::little);
    file << header;
    tensor.forEach([&](int64_t offset) {
      uint64_t bits = tensor.getBits(offset);
      if (isWidened(tensor.get().type))
        bits = std::bit_cast<uint32_t>(static_cast<float>(tensor.decode(bits)));
      file.write(reinterpret_cast<const char *>(&bits), bytes);
    });
    return llvm::Error::success();
  });
  return error ? makeError("cannot write " + toString(std::move(error)))
               : llvm::Error::success();
}
