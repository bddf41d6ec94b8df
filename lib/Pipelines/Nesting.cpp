//===- Nesting.cpp - How deep a text nests --------------------------------===//

#include "Nesting.h"

using llvm::StringRef;

std::optional<int64_t> mlir::tile::findLineTooDeep(StringRef text,
                                                   int64_t limit) {
  std::string open;
  bool isQuoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef next = text.substr(at, 2);
    if (text[at] == '"')
      isQuoted = !isQuoted;
    else if (isQuoted)
      at += text[at] == '\\';
    else if (next == "//")
      at = std::min(text.find_first_of("\r\n", at), text.size());
    else if (next == "->" || next == "<=")
      ++at;
    else if (StringRef("([{<").contains(text[at]))
      open.push_back(text[at]);
    else if (!open.empty() &&
             text[at] == ")]}>"[StringRef("([{<").find(open.back())])
      open.pop_back();
    if (std::ssize(open) > limit)
      return 1 + text.take_front(at).count('\n');
  }
  return std::nullopt;
}
