//===- Wgmma.cpp - wgmma, and the registers that it holds -----------------===//

#include "Groups.h"
#include "Instructions.h"
#include "Memory.h"
#include "TensorCore.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir::tile;
using namespace mlir::tile::sim;

static constexpr int64_t kCore = TensorCore::kCore;
static constexpr int64_t kCoreBytes = TensorCore::kCoreBytes;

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
  int64_t getAddress(int64_t position, int64_t k, int64_t elementBytes) const {
    auto [row, column] =
        isTransposed ? std::pair(k, position) : std::pair(position, k);
    int64_t byte = column * elementBytes;
    if (swizzleBytes == 0)
      return start + position / kCore * strideBytes +
             k * elementBytes / kCoreBytes * leadingBytes +
             row % kCore * kCoreBytes + byte % kCoreBytes;
    int64_t offset = row / kCore * strideBytes + row % kCore * swizzleBytes;
    offset += isTransposed
                  ? byte / swizzleBytes * leadingBytes + byte % swizzleBytes
                  : byte;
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
  uint32_t *registers;
  uint32_t *registersOfA;
  std::pair<uint64_t, uint64_t> descriptors;
};
} // namespace

static ThreadState &getState(Block &block) {
  return block.getPart<Queues>().threads[block.getThread().number];
}

static Step getStep(Block &block, uint32_t number) {
  return {block.getPart<Queues>().agents[block.getThread().getWarp()], number};
}

static void readOperand(const Access &access, const Descriptor &descriptor,
                        TensorCore::Side side, int64_t first, int64_t count) {
  Memory &memory = Memory::get();
  TensorCore &core = TensorCore::get();
  int64_t elementBytes = core.getElementBytes();
  int64_t run = kCoreBytes / elementBytes;
  bool isAcross = descriptor.runsAlongPosition();
  for (int64_t k = 0; k < core.getDepth(); k += isAcross ? 1 : run)
    for (int64_t position = 0; position < count;
         position += isAcross ? run : 1) {
      int64_t address =
          descriptor.getAddress(first + position, k, elementBytes);
      core.setElements(
          side, position, k, isAcross,
          {memory.accessShared(access, address, kCoreBytes), kCoreBytes});
    }
}

static std::array<uint32_t *, kWarpSize> gather(llvm::ArrayRef<Lane *> lanes,
                                                uint32_t *Lane::*member) {
  std::array<uint32_t *, kWarpSize> registers;
  std::ranges::transform(lanes, registers.begin(), std::mem_fn(member));
  return registers;
}

void sim::wgmma(Site site, uint32_t *registers, uint32_t *registersOfA,
                uint64_t descriptorA, uint64_t descriptorB, int64_t n,
                int64_t factor, int64_t sum, int64_t transposeA,
                int64_t transposeB, int64_t scaleD) {
  Block &block = Block::get();
  Thread &thread = block.getThread();
  ThreadState &state = getState(block);
  if (state.fences == 0)
    block.fail(site, "missing fence: no wgmma.fence comes before this wgmma");
  if (Descriptor::hasBaseOffset(descriptorA | descriptorB))
    block.fail(site, "the simulator has no descriptors with a base offset");
  state.lastSite = site;
  Step step = getStep(block, state.groups.issue());

  Lane own{registers, registersOfA, {descriptorA, descriptorB}};
  block.converge(site, own, [&](const auto &lanes) {
    if (!std::ranges::all_of(lanes, [&](Lane *lane) {
          return lane->descriptors == own.descriptors;
        }))
      block.fail(
          site,
          "divergence: the lanes of a warp give wgmma different descriptors");
    block.agreeInWarpgroup(site, {descriptorA, descriptorB});
    Access access{step, site, static_cast<uint16_t>(thread.number), Unit::Wgmma,
                  Mode::Read};
    TensorCore &core = TensorCore::get();
    core.start(static_cast<Number>(factor));
    if (registersOfA)
      core.setA(gather(lanes, &Lane::registersOfA));
    else
      readOperand(access, {descriptorA, transposeA != 0}, TensorCore::A,
                  thread.getWarp() % kWarpsPerGroup * TensorCore::kRows,
                  TensorCore::kRows);
    readOperand(access, {descriptorB, transposeB != 0}, TensorCore::B, 0, n);
    core.accumulate(gather(lanes, &Lane::registers), 0, n,
                    static_cast<Number>(sum), scaleD);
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
