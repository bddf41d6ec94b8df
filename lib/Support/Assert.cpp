//===- Assert.cpp - The compiler's own invariants -------------------------===//

#include "Tile/Support/Assert.h"

#include <cstdio>
#include <cstdlib>

void mlir::tile::failAssertion(const char *file, int line,
                               const char *condition, const char *message) {
  std::fprintf(stderr, "%s:%d: internal error in Tile: %s\n  failed: %s\n",
               file, line, message, condition);
  std::abort();
}
