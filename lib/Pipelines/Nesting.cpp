//===- Nesting.cpp - How deep a text nests --------------------------------===//

#include "Nesting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::StringRef;

static constexpr llvm::StringLiteral kOpening = "([{<";
static constexpr llvm::StringLiteral kClosing = ")]}>";

static bool isAlias(StringRef token) {
  return token.starts_with("#") || token.starts_with("!");
}

/// MLIR's lexer takes a null byte for a space.
static bool isSkipped(StringRef token) {
  return llvm::isSpace(token.front()) || token.front() == '\0' ||
         token.starts_with("//");
}

/// The length of the string, comment, name or sign that `text` begins with.
static size_t measureToken(StringRef text) {
  if (text.starts_with("//"))
    return text.find_first_of("\r\n");
  if (text.starts_with("->") || text.starts_with("<="))
    return 2;
  if (text.front() == '"') {
    size_t at = 1;
    while (at < text.size() && text[at] != '"')
      at += text[at] == '\\' ? 2 : 1;
    return at + 1;
  }
  if (!llvm::isAlpha(text.front()) && !StringRef("#!_").contains(text.front()))
    return 1;
  StringRef signs = isAlias(text) ? "_$.-" : "_$.";
  return text.find_if_not(
      [&](char c) { return llvm::isAlnum(c) || signs.contains(c); }, 1);
}

namespace {
/// The size of a piece of text, with its aliases expanded.
struct Size {
  int64_t depth = 0;
  int64_t aliasUses = 0;
};

/// Measures a text token by token. Spaces and comments are not passed in.
class Sizes {
public:
  /// Returns the size so far of the definition or op that `token` belongs to.
  Size pass(StringRef token) {
    // `memref.global @g : !known = ...` defines nothing.
    if (open.empty() && token == "=" && isAlias(previous) &&
        !aliases.contains(previous))
      define(previous);
    else if (open.empty() && beginsOp(token))
      define("");
    previous = token;

    if (kOpening.contains(token))
      open.push_back(kClosing[kOpening.find(token)]);
    else if (!open.empty() && token.front() == open.back())
      open.pop_back();
    int64_t depth = std::ssize(open);
    if (auto alias = aliases.find(token); alias != aliases.end()) {
      // An alias is at least one level down, as `() -> !t` nests without
      // brackets.
      depth = std::max<int64_t>(depth, 1) + alias->second.depth;
      if (!defined.empty())
        size.aliasUses += 1 + alias->second.aliasUses;
    }
    size.depth = std::max(size.depth, depth);
    return size;
  }

private:
  /// Outside brackets, no attribute or type has such a token.
  bool beginsOp(StringRef token) const {
    return token == "module" ||
           (llvm::isAlpha(token.front()) && token.contains('.')) ||
           (token == "(" && previous.starts_with("\""));
  }

  /// Ends one definition and begins the next.
  void define(StringRef alias) {
    aliases[std::exchange(defined, alias)] = std::exchange(size, {});
  }

  StringRef previous;
  /// The closing brackets that are still expected.
  std::string open;
  llvm::StringMap<Size> aliases;
  /// The alias whose definition this is, if any.
  StringRef defined;
  Size size;
};
} // namespace

llvm::Error mlir::tile::checkNesting(StringRef text) {
  Sizes sizes;
  int64_t operators = 0;
  for (StringRef rest = text; !rest.empty();) {
    StringRef token = rest.take_front(measureToken(rest));
    rest = rest.drop_front(token.size());
    if (isSkipped(token))
      continue;
    auto refuse = [&](const char *format, int64_t limit) {
      return llvm::createStringError(llvm::formatv(
          format, limit, 1 + text.drop_back(rest.size()).count('\n')));
    };
    Size size = sizes.pass(token);
    if (size.depth > kMaxBrackets)
      return refuse("nests more than {0} brackets deep, on line {1}",
                    kMaxBrackets);
    if (size.aliasUses > kMaxAliasUses)
      return refuse("has an alias that stands for more than {0} others, on "
                    "line {1}",
                    kMaxAliasUses);
    if (llvm::is_contained<StringRef>({",", "=", ":"}, token))
      operators = 0;
    operators += llvm::is_contained<StringRef>(
        {"+", "-", "*", "mod", "floordiv", "ceildiv"}, token);
    if (operators > kMaxOperators)
      return refuse("has more than {0} operators in an expression, on line {1}",
                    kMaxOperators);
  }
  return llvm::Error::success();
}
