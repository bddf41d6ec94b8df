//===- Assert.h - The compiler's own invariants -----------------*- C++ -*-===//
//
// `assert` does not serve: NDEBUG must stay as LLVM was built, and a release
// build of LLVM defines it.
//
// No input may reach an assertion, not even partly lowered IR that was written
// by hand. What an input can get wrong needs a verifier or a diagnostic.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SUPPORT_ASSERT_H
#define TILE_SUPPORT_ASSERT_H

namespace mlir::tile {
[[noreturn]] void failAssertion(const char *file, int line,
                                const char *condition, const char *message);
} // namespace mlir::tile

/// Aborts unless `condition` holds, if TILE_ENABLE_ASSERTIONS is on. If it is
/// off, the condition is compiled but not evaluated.
#define TILE_ASSERT(condition, message)                                        \
  (!TILE_ENABLE_ASSERTIONS || (condition)                                      \
       ? void()                                                                \
       : ::mlir::tile::failAssertion(__FILE__, __LINE__, #condition, message))

#endif // TILE_SUPPORT_ASSERT_H
