//===- Inputs.cpp - Arguments from a command line -------------------------===//

#include "Inputs.h"

#include "Npy.h"
#include "Tile/Runtime/Tensor.h"
#include "Tile/Transforms/Utils/Assignment.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

static std::string listNames(ArrayRef<std::string> names) {
  if (names.empty())
    return "none";
  return llvm::join(names, ", ") +
         (llvm::any_of(names,
                       [](StringRef name) { return name.starts_with("arg"); })
              ? "; bytecode and tile-opt keep an argument's name only as "
                "'tile.name'"
              : "");
}

Expected<Assignments> tile::parseAssignments(StringRef flag,
                                             ArrayRef<std::string> values,
                                             ArrayRef<std::string> known) {
  Assignments assignments;
  for (StringRef text : values) {
    auto [name, value] = Assignment(text);
    if (value.empty())
      return makeError(flag + " needs name=value, found '" + text + "'");
    if (!llvm::is_contained(known, name))
      return makeError(flag + " names '" + name + "', but the program has " +
                       listNames(known));
    if (!assignments.try_emplace(name, value).second)
      return makeError(flag + " gives '" + name + "' twice");
  }
  return assignments;
}

/// A size with no name of its own is called like "A.0".
static std::string getSizeName(const Argument &argument, size_t dim) {
  return argument.dims[dim].empty() ? argument.name + "." + llvm::utostr(dim)
                                    : argument.dims[dim];
}

namespace {
/// The named sizes that are known so far.
class Sizes {
public:
  Error parse(const Signature &signature, ArrayRef<std::string> dims) {
    std::vector<std::string> names;
    for (const Argument &argument : signature)
      for (auto [dim, size] : llvm::enumerate(argument.sizes))
        if (size == Argument::kAny &&
            !llvm::is_contained(names, getSizeName(argument, dim)))
          names.push_back(getSizeName(argument, dim));
    Expected<Assignments> given = parseAssignments("--dim", dims, names);
    if (!given)
      return given.takeError();
    for (const auto &[name, text] : *given) {
      Size &size = known[name] = {0, "--dim"};
      if (StringRef(text).getAsInteger(10, size.value) || size.value < 0)
        return makeError("--dim " + name + " needs a count, found '" + text +
                         "'");
    }
    return Error::success();
  }

  Error learn(const Argument &argument, ArrayRef<int64_t> sizes) {
    for (auto [dim, size] : llvm::enumerate(sizes)) {
      if (size == Argument::kAny)
        continue;
      std::string name = getSizeName(argument, dim);
      const Size &first =
          known.try_emplace(name, Size{size, "'" + argument.name + "'"})
              .first->second;
      if (first.value != size)
        return makeError("sizes disagree: " + name + " is " +
                         Twine(first.value) + " in " + first.origin + " but " +
                         Twine(size) + " in '" + argument.name + "'");
    }
    return Error::success();
  }

  /// One that is given, or else its default.
  std::optional<int64_t> find(const Argument &argument, size_t dim) const {
    int64_t size = argument.sizes[dim];
    if (size != Argument::kAny)
      return size;
    if (auto given = known.find(getSizeName(argument, dim));
        given != known.end())
      return given->second.value;
    if (StringRef(argument.defaults[dim]).getAsInteger(10, size) || size < 0)
      return std::nullopt;
    return size;
  }

  Expected<HostTensor> allocate(const Argument &argument) const {
    SmallVector<int64_t> sizes;
    for (size_t dim : llvm::seq(argument.sizes.size())) {
      std::optional<int64_t> size = find(argument, dim);
      if (!size)
        return makeError(
            llvm::formatv("size {0} is not known; give --dim {0}=<count>",
                          getSizeName(argument, dim)));
      sizes.push_back(*size);
    }
    return HostTensor::allocate(layOut(argument, sizes));
  }

private:
  struct Size {
    int64_t value;
    std::string origin;
  };
  llvm::StringMap<Size> known;
};
} // namespace

static Expected<HostTensor> parseScalar(const Argument &argument,
                                        StringRef text) {
  Expected<HostTensor> scalar = HostTensor::allocate(layOut(argument, {}));
  if (!scalar)
    return scalar;
  double real = 0;
  int64_t whole = 0;
  if (scalar->holdsFloats() && !text.getAsDouble(real))
    scalar->setBits(0, scalar->encode(real));
  else if (!text.getAsInteger(10, whole) &&
           (argument.type == TILE_BOOL
                ? llvm::isUInt<1>(whole)
                : llvm::isIntN(8 * getTypeBytes(argument.type), whole)))
    scalar->setBits(0, whole);
  else
    return makeError("'" + argument.name + "' needs a number of type " +
                     getTypeName(argument.type) + ", found '" + text + "'");
  return scalar;
}

/// Leaves the arguments that have no input empty, and tells `sizes` of all.
static Expected<std::vector<HostTensor>>
readInputs(const Signature &signature, ArrayRef<std::string> inputs,
           ArrayRef<std::string> dims, Sizes &sizes) {
  Expected<Assignments> given = parseAssignments(
      "--input", inputs,
      llvm::map_to_vector(signature, std::mem_fn(&Argument::name)));
  if (!given)
    return given.takeError();
  if (Error error = sizes.parse(signature, dims))
    return error;

  std::vector<HostTensor> tensors(signature.size());
  for (auto [argument, tensor] : llvm::zip_equal(signature, tensors)) {
    std::string input = given->lookup(argument.name);
    if (input.empty() && argument.isScalar())
      input = argument.defaults.front();
    if (!input.empty())
      if (Error error = (argument.isScalar() ? parseScalar(argument, input)
                                             : readNpy(input, argument))
                            .moveInto(tensor))
        return error;
    if (Error error = sizes.learn(argument, input.empty() ? argument.sizes
                                                          : tensor.getShape()))
      return error;
  }
  return tensors;
}

Expected<std::vector<HostTensor>>
tile::makeArguments(const Signature &signature, ArrayRef<std::string> inputs,
                    ArrayRef<std::string> dims, Filling filling) {
  Sizes sizes;
  std::vector<HostTensor> tensors;
  if (Error error =
          readInputs(signature, inputs, dims, sizes).moveInto(tensors))
    return error;
  for (auto [number, argument, tensor] : llvm::enumerate(signature, tensors)) {
    if (tensor)
      continue;
    if (argument.isScalar())
      return makeError("'" + argument.name + "' has no value; give --input " +
                       argument.name + "=<number>");
    if (Error error = sizes.allocate(argument).moveInto(tensor))
      return error;
    if (argument.isRead)
      tensor.fill(filling, number);
  }
  return tensors;
}

Expected<std::vector<TileTensor>>
tile::layOutArguments(const Signature &signature, ArrayRef<std::string> inputs,
                      ArrayRef<std::string> dims) {
  Sizes sizes;
  if (Error error = readInputs(signature, inputs, dims, sizes).takeError())
    return error;
  std::vector<TileTensor> layouts;
  for (const Argument &argument : signature) {
    int64_t aligned =
        llvm::divideCeilSigned(argument.alignment, getTypeBytes(argument.type));
    auto shape =
        llvm::map_to_vector(llvm::seq(argument.sizes.size()), [&](size_t dim) {
          return sizes.find(argument, dim).value_or(aligned);
        });
    layouts.push_back(layOut(argument, shape));
  }
  return layouts;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
tile::readSource(StringRef path) {
  if (path.ends_with(".py"))
    return makeError(path + " is Python; run it with `python -m tile_mlir`");
  auto source = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!source)
    return makeError("cannot read " + path + ": " +
                     source.getError().message());
  return std::move(*source);
}
