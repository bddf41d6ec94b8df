//===- Header.cpp - Entry points as typed C functions ---------------------===//

#include "Tile/Runtime/Tensor.h"
#include "Tile/Target/Host.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::formatv;

/// The keywords of C and C++, and the macros of their usual headers and of GCC
/// that look like names.
static constexpr StringLiteral kReserved =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char class co_await co_return co_yield compl concept const const_cast "
    "consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto "
    "if inline int long mutable namespace new noexcept not not_eq nullptr "
    "operator or or_eq private protected public register reinterpret_cast "
    "requires restrict return short signed sizeof static static_assert "
    "static_cast struct switch template this thread_local throw true try "
    "typedef typeid typename typeof typeof_unqual union unsigned using virtual "
    "void volatile while xor xor_eq "
    "EOF I INFINITY NAN NULL complex errno linux main stderr stdin stdout unix";

static bool isLetter(char c) { return llvm::isAlnum(c) || c == '_'; }

static bool isNameInC(StringRef name) {
  bool isRuntimeName =
      name.starts_with("TILE_") || name.starts_with("Tile") ||
      (name.starts_with("tile") && name.size() > 4 && llvm::isUpper(name[4]));
  return !name.empty() && llvm::isAlpha(name.front()) &&
         llvm::all_of(name, isLetter) && !name.ends_with("_t") &&
         !isRuntimeName &&
         !llvm::is_contained(llvm::split(kReserved, ' '), name);
}

bool tile::isFunctionNameInC(StringRef name) {
  llvm::LibFunc known{};
  llvm::TargetLibraryInfoImpl library(llvm::Triple("x86_64-linux-gnu"));
  return isNameInC(name) && !library.getLibFunc(name, known);
}

static bool looksLikeMacro(StringRef name) {
  return name.contains('_') && llvm::none_of(name, llvm::isLower);
}

namespace {
class FunctionWriter {
public:
  explicit FunctionWriter(const HostFunction &function) : function(function) {
    taken.insert_range(
        ArrayRef<std::string>{"arguments", function.name + "_entry"});
  }

  std::string write() {
    addParameter("void *", "stream");
    auto names = llvm::map_to_vector(
        function.signature, [&](const Argument &each) { return pass(each); });
    for (auto [index, argument] : llvm::enumerate(function.signature))
      describe(argument, names[index], index);
    std::string array =
        function.signature.empty()
            ? "  const TileTensor *arguments = 0;\n"
            : "  TileTensor arguments[] = {\n" + rows + "  };\n";
    return formatv(
        "int32_t {0}_entry(void *stream, const TileTensor *arguments);\n\n"
        "/* Queues {0} on the stream, for the current GPU.\n{1} */\n"
        "static inline int32_t {0}(\n    {2}) {{\n{3}{4}"
        "  return {0}_entry(stream, arguments);\n}\n\n",
        function.name, comment, llvm::join(parameters, ",\n    "), array,
        strides);
  }

private:
  /// Returns the parameter's name, which is `wish` if C allows.
  std::string addParameter(const Twine &type, StringRef wish) {
    std::string name(wish);
    std::ranges::replace_if(name, std::not_fn(isLetter), '_');
    if (!isNameInC(name) || looksLikeMacro(name))
      name = "arg_" + name + (name.ends_with('t') ? "_" : "");
    std::string unique = name;
    for (int count = 2; !taken.insert(unique).second; ++count)
      unique = name + "_" + std::to_string(count);
    parameters.push_back((type + unique).str());
    return unique;
  }

  std::string pass(const Argument &argument) {
    StringRef type = kTypes[argument.type].cType;
    if (argument.isScalar())
      return addParameter(Twine(type.empty() ? "uint16_t" : type) + " ",
                          argument.name);
    return addParameter(Twine(argument.isWritten ? "" : "const ") +
                            (type.empty() ? "void" : type) + " *",
                        argument.name);
  }

  std::string getSize(const Argument &argument, StringRef name, size_t dim) {
    if (argument.sizes[dim] != Argument::kAny)
      return std::to_string(argument.sizes[dim]);
    const std::string &shared = argument.dims[dim];
    if (shared.empty())
      return addParameter("int64_t ", formatv("{0}_size{1}", name, dim).str());
    auto [known, isNew] = namedSizes.try_emplace(shared);
    if (isNew)
      known->second = addParameter("int64_t ", shared);
    return known->second;
  }

  void describe(const Argument &argument, StringRef name, size_t index) {
    std::string type = kTypes[argument.type].enumerator;
    if (argument.isScalar()) {
      rows += formatv("      {{&{0}, {1}, 0, {{0}, {{0}},\n", name, type);
      if (StringRef(kTypes[argument.type].cType).empty())
        comment += formatv("   {0}: the bits of one {1}\n", name,
                           getTypeName(argument.type));
      return;
    }
    SmallVector<std::string> sizes;
    for (size_t dim = 0; dim < argument.sizes.size(); ++dim)
      sizes.push_back(getSize(argument, name, dim));
    SmallVector<std::string> steps;
    for (auto [dim, stride] : llvm::enumerate(argument.strides))
      steps.push_back(
          stride == Argument::kAny
              ? addParameter("int64_t ",
                             formatv("{0}_stride{1}", name, dim).str())
              : std::to_string(stride));
    std::string layout = llvm::join(steps, ", ");
    comment += formatv(
        "   {0}: {1} of {2}, {3}\n", name, llvm::join(sizes, " x "),
        getTypeName(argument.type),
        steps.empty() ? "dense" : "with strides of " + layout + " elements");
    rows += formatv("      {{(void *){0}, {1}, {2}, {3}, {4}},\n", name, type,
                    sizes.size(), "{" + llvm::join(sizes, ", ") + "}",
                    "{" + (steps.empty() ? "0" : layout) + "}");
    if (steps.empty())
      strides += formatv("  tileSetDenseStrides(&arguments[{0}]);\n", index);
  }

  const HostFunction &function;
  llvm::StringSet<> taken;
  llvm::StringMap<std::string> namedSizes;
  SmallVector<std::string> parameters;
  std::string comment;
  std::string rows;
  std::string strides;
};
} // namespace

std::string tile::writeHeader(ArrayRef<HostFunction> functions) {
  std::string text =
      "/* Written by tile-translate. Each function returns 0, or else leaves "
      "a\n"
      "   message in tileGetLastError(). */\n\n"
      "#pragma once\n\n#include <Tile-c/Runtime.h>\n#include <stdbool.h>\n\n"
      "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
  for (const HostFunction &function : functions)
    text += FunctionWriter(function).write();
  return text + "#ifdef __cplusplus\n}\n#endif\n";
}
