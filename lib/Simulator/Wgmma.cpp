//===- Wgmma.cpp - wgmma, and the registers that it holds -----------------===//

#include "Groups.h"
#include "Instructions.h"
#include "Memory.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace mlir::tile;
using namespace mlir::tile::sim;

static constexpr int64_t kDepth = 16;
static constexpr int64_t kRowsPerWarp = 16;
static constexpr int64_t kMaxColumns = 256;
/// A core matrix has 8 rows of 16 bytes, which are 8 elements.
static constexpr int64_t kCore = 8;
static constexpr int64_t kElementBytes = 2;

namespace {
/// A matrix descriptor. `position` counts along M for A, and along N for B.
class Descriptor {
public:
  Descriptor(uint64_t bits, bool isTransposed)
      : start(getField(bits, 0)), leadingBytes(getField(bits, 16)),
        strideBytes(getField(bits, 32)),
        swizzleBytes(std::array{0, 128, 64, 32}[bits >> 62]),
        isTransposed(isTransposed) {}

  static bool hasBaseOffset(uint64_t bits) { return (bits >> 49 & 7) != 0; }
  /// Whether neighbours in memory differ in position, and not in k.
  bool runsAlongPosition() const { return isTransposed; }

  /// The ISA's "canonical layouts".
  int64_t getAddress(int64_t position, int64_t k) const {
    if (swizzleBytes == 0) {
      auto [row, column] =
          isTransposed ? std::pair(k, position) : std::pair(position, k);
      return start + position / kCore * strideBytes + k / kCore * leadingBytes +
             (row % kCore * kCore + column % kCore) * kElementBytes;
    }
    int64_t width = swizzleBytes / kElementBytes;
    int64_t offset =
        isTransposed ? position / width * leadingBytes +
                           position % width * kElementBytes +
                           k / kCore * strideBytes + k % kCore * swizzleBytes
                     : position / kCore * strideBytes +
                           position % kCore * swizzleBytes + k * kElementBytes;
    return swizzle(start + offset, swizzleBytes);
  }

private:
  static int64_t getField(uint64_t bits, int shift) {
    return static_cast<int64_t>(bits >> shift & 0x3FFF) << 4;
  }

  int64_t start;
  int64_t leadingBytes;
  int64_t strideBytes;
  int64_t swizzleBytes;
  bool isTransposed;
};

/// Indexed by k, and then by position.
using Operand = std::array<std::array<float, kMaxColumns>, kDepth>;

/// Too large for the stack of every fiber.
struct Operands {
  Operand a;
  Operand b;
};

struct Register {
  /// The last wgmma that accumulates in it.
  uint32_t owner = 0;
  Site ownerSite = 0;
  /// How many fences the thread had run at its last ordinary use.
  int64_t fencesAtTouch = -1;
  Site touchSite = 0;
};

struct ThreadState {
  Groups groups;
  Site lastSite = 0;
  int64_t fences = 0;
  llvm::DenseMap<const void *, Register> registers;
};

/// Each warp computes and awaits its own 16 rows, so each has its own queue.
struct Queues {
  Queues()
      : threads(Block::get().getLaunch().threads),
        agents(threads.size() / kWarpSize) {
    std::ranges::generate(agents, [] { return Block::get().addAgent(); });
  }

  std::vector<ThreadState> threads;
  std::vector<Agent> agents;
};

struct Lane {
  float *registers;
  std::pair<uint64_t, uint64_t> descriptors;
};
} // namespace

static ThreadState &getState(Block &block) {
  return block.getPart<Queues>().threads[block.getThread().number];
}

static Step getStep(Block &block, uint32_t number) {
  return {block.getPart<Queues>().agents[block.getThread().getWarp()], number};
}

static const std::vector<float> &getValues(bool isBF16) {
  auto tabulate = [](const llvm::fltSemantics &type) {
    std::vector<float> values(1 << 16);
    for (size_t bits = 0; bits < values.size(); ++bits)
      values[bits] =
          llvm::APFloat(type, llvm::APInt(16, bits)).convertToFloat();
    return values;
  };
  static const std::array tables = {tabulate(llvm::APFloat::IEEEhalf()),
                                    tabulate(llvm::APFloat::BFloat())};
  return tables[isBF16];
}

static void readOperand(const Access &access, const Descriptor &descriptor,
                        int64_t first, int64_t count, bool isBF16,
                        Operand &operand) {
  Memory &memory = Memory::get();
  const std::vector<float> &values = getValues(isBF16);
  bool across = descriptor.runsAlongPosition();
  for (int64_t k = 0; k < kDepth; k += across ? 1 : kCore)
    for (int64_t position = 0; position < count;
         position += across ? kCore : 1) {
      std::array<uint16_t, kCore> row{};
      std::memcpy(
          row.data(),
          memory.accessShared(
              access, descriptor.getAddress(first + position, k), sizeof(row)),
          sizeof(row));
      for (int64_t step = 0; step < kCore; ++step)
        (across ? operand[k][position + step] : operand[k + step][position]) =
            values[row[step]];
    }
}

/// Register j of lane t holds row t / 4 + 8 (j / 2 % 2) and column
/// 8 (j / 4) + 2 (t % 4) + j % 2 of the warp's part.
static void accumulate(const std::array<Lane *, kWarpSize> &lanes,
                       const Operand &a, const Operand &b, int64_t n,
                       bool scaleD) {
  for (int64_t row = 0; row < kRowsPerWarp; ++row) {
    auto element = [&](int64_t column) -> float & {
      return lanes[row % 8 * 4 + column % 8 / 2]
          ->registers[column / 8 * 4 + row / 8 * 2 + column % 2];
    };
    std::array<float, kMaxColumns> sums;
    for (int64_t column = 0; column < n; ++column)
      sums[column] = scaleD ? element(column) : 0;
    for (int64_t k = 0; k < kDepth; ++k)
      for (int64_t column = 0; column < n; ++column)
        sums[column] += a[k][row] * b[k][column];
    for (int64_t column = 0; column < n; ++column)
      element(column) = sums[column];
  }
}

void sim::wgmma(Site site, float *registers, uint64_t descriptorA,
                uint64_t descriptorB, int64_t n, int64_t isBF16,
                int64_t transposeA, int64_t transposeB, int64_t scaleD) {
  Block &block = Block::get();
  Thread &thread = block.getThread();
  ThreadState &state = getState(block);
  if (state.fences == 0)
    block.fail(site, "missing fence: no wgmma.fence comes before this wgmma");
  if (Descriptor::hasBaseOffset(descriptorA | descriptorB))
    block.fail(site, "the simulator has no descriptors with a base offset");
  state.lastSite = site;
  Step step = getStep(block, state.groups.issue());

  Lane own{registers, {descriptorA, descriptorB}};
  block.converge(site, own, [&](const auto &lanes) {
    if (!std::ranges::all_of(lanes, [&](Lane *lane) {
          return lane->descriptors == own.descriptors;
        }))
      block.fail(
          site,
          "divergence: the lanes of a warp give wgmma different descriptors");
    block.agreeInWarpgroup(site, {descriptorA, descriptorB});
    Access access{step, site, static_cast<uint16_t>(thread.number), Unit::Wgmma,
                  /*isWrite=*/false};
    auto &[a, b] = block.getPart<Operands>();
    readOperand(access, {descriptorA, transposeA != 0},
                thread.getWarp() % kWarpsPerGroup * kRowsPerWarp, kRowsPerWarp,
                isBF16, a);
    readOperand(access, {descriptorB, transposeB != 0}, 0, n, isBF16, b);
    accumulate(lanes, a, b, n, scaleD);
    block.requireBeforeEnd(step, site, "wgmma");
  });
}

void sim::wgmmaFence(Site site) {
  Block &block = Block::get();
  block.convergeInWarpgroup(site);
  ++getState(block).fences;
}

void sim::wgmmaCommit(Site site) {
  Block &block = Block::get();
  block.convergeInWarpgroup(site);
  getState(block).groups.commit();
}

void sim::wgmmaWait(Site site, int64_t pending) {
  Block &block = Block::get();
  block.convergeInWarpgroup(site);
  block.getThread().known.done.learn(
      getStep(block, getState(block).groups.getLastAwaited(pending)));
}

void sim::claimRegister(Site, const void *address) {
  Block &block = Block::get();
  ThreadState &state = getState(block);
  Register &own = state.registers[address];
  if (own.fencesAtTouch == state.fences)
    block.fail(state.lastSite,
               "missing fence: no wgmma.fence stands between an ordinary use "
               "of the accumulator and this wgmma",
               {{own.touchSite, "it is used here"}});
  own.owner = state.groups.getIssued();
  own.ownerSite = state.lastSite;
}

void sim::touchRegister(Site site, const void *address) {
  Block &block = Block::get();
  ThreadState &state = getState(block);
  Register &own = state.registers[address];
  if (!block.getThread().known.done.knows(getStep(block, own.owner)))
    block.fail(site,
               llvm::formatv("in flight: thread {0} uses an accumulator before "
                             "it has awaited the wgmma",
                             block.getThread().number),
               {{own.ownerSite, "the wgmma starts here"}});
  own.fencesAtTouch = state.fences;
  own.touchSite = site;
}
