//===- Print.cpp - Printing from kernels that run on the CPU --------------===//

#include "Tile/Runtime/Calls.h"

#include <bit>
#include <cstdio>
#include <string_view>

void mlir::tile::tilePrint(const char *format, const int64_t *words) {
  std::string_view rest = format;
  auto take = [&](std::string_view prefix) {
    bool isThere = rest.starts_with(prefix);
    rest.remove_prefix(isThere ? prefix.size() : 0);
    return isThere;
  };
  while (!rest.empty()) {
    if (take("%lld"))
      std::printf("%lld", static_cast<long long>(*words++));
    else if (take("%.9g"))
      std::printf("%.9g", std::bit_cast<double>(*words++));
    else if (take("%.17g"))
      std::printf("%.17g", std::bit_cast<double>(*words++));
    else if (char letter = rest.front(); take("%%") || take(rest.substr(0, 1)))
      std::putchar(letter);
  }
  std::fflush(stdout);
}
