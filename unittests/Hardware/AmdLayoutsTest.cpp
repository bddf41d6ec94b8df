//===- AmdLayoutsTest.cpp - Our layouts against AMD's tables --------------===//
//
// TILE_AMD_LAYOUTS names a folder of tables from AMD's Matrix Instruction
// Calculator. docs/amd.md gives their format.
//
//===----------------------------------------------------------------------===//

#include "../../lib/Simulator/MatrixCore.h"
#include "Tile/Hardware/Chip.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <gtest/gtest.h>
#include <map>

using namespace mlir;
using namespace mlir::tile;

namespace {
struct Entry {
  int64_t lane, element, row, column;
};

struct Case {
  const char *table, *chip, *name, *factor, *sum;
  int64_t factorBytes;
};

/// A function that is learnt from pairs, and must be one to one.
class Bijection {
public:
  void add(int64_t from, int64_t to) {
    EXPECT_EQ(forth.try_emplace(from, to).first->second, to);
    EXPECT_EQ(back.try_emplace(to, from).first->second, from);
  }
  int64_t operator()(int64_t from) const { return forth.at(from); }
  int64_t size() const { return std::ssize(forth); }

private:
  std::map<int64_t, int64_t> forth, back;
};

class AmdLayouts : public testing::TestWithParam<Case> {
protected:
  void SetUp() override {
    const char *folder = std::getenv("TILE_AMD_LAYOUTS");
    if (!folder)
      GTEST_SKIP() << "TILE_AMD_LAYOUTS names no folder of tables";
    std::string stem = std::string(folder) + "/" + GetParam().table;
    read(stem + "_A.csv", a);
    read(stem + "_B.csv", b);
    read(stem + "_CD.csv", d);
    instruction = findChip(GetParam().chip)
                      ->findMatrixInstruction(
                          GetParam().name, GetParam().factor, GetParam().sum);
    ASSERT_NE(instruction, nullptr);
  }

  std::vector<Entry> a, b, d;
  const MatrixInstruction *instruction = nullptr;

private:
  static void read(const std::string &path, std::vector<Entry> &entries) {
    auto file = llvm::MemoryBuffer::getFile(path);
    ASSERT_TRUE(file) << path;
    for (StringRef line :
         llvm::drop_begin(llvm::split((*file)->getBuffer().trim(), '\n'))) {
      SmallVector<int64_t> numbers;
      for (StringRef field : llvm::split(line, ','))
        ASSERT_FALSE(field.trim().getAsInteger(10, numbers.emplace_back()));
      ASSERT_EQ(numbers.size(), 4U);
      entries.push_back({numbers[0], numbers[1], numbers[2], numbers[3]});
    }
  }
};
} // namespace

TEST_P(AmdLayouts, AreTheSimulators) {
  const sim::Machine &machine = sim::Machine::get(GetParam().chip);
  sim::MatrixCore core(machine, instruction->k, GetParam().factorBytes);
  ASSERT_EQ(std::ssize(a), machine.warpSize * core.countFactors());
  ASSERT_EQ(std::ssize(b), machine.warpSize * core.countFactors());
  ASSERT_EQ(std::ssize(d), machine.warpSize * core.countSums());
  for (auto [lane, element, row, column] : a)
    ASSERT_EQ(std::pair(row, column),
              std::pair(lane % 16, core.getK(lane, element)));
  for (auto [lane, element, row, column] : b)
    ASSERT_EQ(std::pair(row, column),
              std::pair(core.getK(lane, element), lane % 16));
  for (auto [lane, element, row, column] : d)
    ASSERT_EQ(std::pair(row, column),
              std::pair(core.getRow(lane, element), lane % 16));
}

static Coordinates locate(const FragmentLayout &layout, int64_t lane,
                          int64_t element) {
  Coordinates at = decode(layout.getThreads(), lane, 2);
  Coordinates offset = decode(layout.getRegisters(), element, 2);
  return {at[0] + offset[0], at[1] + offset[1]};
}

/// The compiler gives its B as the instruction's A, and renumbers M, N and K.
TEST_P(AmdLayouts, MakeTheCompilersProduct) {
  int64_t each = instruction->operandA.getRegisterCount();
  auto find = [&](const FragmentLayout &layout, const Entry &entry) {
    int64_t owner = instruction->repeatsOperands
                        ? entry.lane % 16 + 16 * (entry.element / each)
                        : entry.lane;
    return locate(layout, owner, entry.element % each);
  };
  Bijection m, n, k;
  for (const Entry &entry : a) {
    Coordinates ours = find(*instruction->operandB, entry);
    k.add(entry.column, ours[0]);
    n.add(entry.row, ours[1]);
  }
  for (const Entry &entry : b) {
    Coordinates ours = find(instruction->operandA, entry);
    m.add(entry.column, ours[0]);
    k.add(entry.row, ours[1]);
  }
  ASSERT_EQ(k.size(), instruction->k);
  for (auto [lane, element, row, column] : d)
    ASSERT_EQ(locate(instruction->atom, lane, element),
              (Coordinates{m(column), n(row)}));
}

INSTANTIATE_TEST_SUITE_P(
    , AmdLayouts,
    testing::Values(
        Case{"cdna3_v_mfma_f32_16x16x16_f16", "gfx942", "mfma", "f16", "f32",
             2},
        Case{"cdna3_v_mfma_f32_16x16x16_bf16", "gfx942", "mfma", "bf16", "f32",
             2},
        Case{"cdna3_v_mfma_f32_16x16x32_fp8_fp8", "gfx942", "mfma",
             "f8E4M3FNUZ", "f32", 1},
        Case{"cdna3_v_mfma_f32_16x16x4_f32", "gfx942", "mfma", "f32", "f32", 4},
        Case{"cdna3_v_mfma_i32_16x16x32_i8", "gfx942", "mfma", "i8", "i32", 1},
        Case{"rdna3_v_wmma_f32_16x16x16_f16", "gfx1100", "wmma", "f16", "f32",
             2},
        Case{"rdna4_v_wmma_f32_16x16x16_f16", "gfx1201", "wmma", "f16", "f32",
             2}),
    [](const auto &info) { return info.param.table; });
