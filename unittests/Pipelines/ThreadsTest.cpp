//===- ThreadsTest.cpp - Several contexts at once -------------------------===//

#include "Tile/Pipelines/AheadOfTime.h"
#include "Tile/Pipelines/Source.h"

#include <gtest/gtest.h>

#include <future>

using namespace mlir;
using namespace mlir::tile;

static std::string compile(const char *target) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  StringRef text = R"mlir(
    !matrix = memref<64x64xf16>
    func.func @square(%A: !matrix, %C: !matrix) {
      linalg.matmul ins(%A, %A : !matrix, !matrix) outs(%C : !matrix)
      return
    })mlir";
  OwningOpRef<ModuleOp> module = parseSource({text, "square"}, context);
  return translateToObject(*module, PipelineOptions{target, {}, {}})
      .value_or("");
}

// The threads come first, so that they also race to set LLVM up.
TEST(Threads, GiveWhatOneThreadGives) {
  std::array targets = {"sm_90a", "gfx942", "sm_80", "gfx1201"};
  std::vector<std::future<std::string>> objects;
  objects.reserve(targets.size());
  for (const char *target : targets)
    objects.push_back(std::async(std::launch::async, compile, target));
  for (auto [target, object] : llvm::zip_equal(targets, objects)) {
    std::string found = object.get();
    EXPECT_FALSE(found.empty()) << target;
    EXPECT_TRUE(found == compile(target)) << target;
  }
}
