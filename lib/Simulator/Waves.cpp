//===- Waves.cpp - AMD's instructions for whole waves ---------------------===//

#include "Block.h"
#include "Instructions.h"

using namespace mlir::tile;
using namespace mlir::tile::sim;

/// Gives each lane the `value` of its `source`.
static int64_t exchange(Site site, int64_t value, int64_t source) {
  struct Lane {
    int64_t value, source, result;
  } own{value, source, 0};
  Block::get().converge(site, own, [](const auto &lanes) {
    for (Lane *each : lanes)
      each->result = lanes[each->source % lanes.size()]->value;
  });
  return own.result;
}

/// Controls below 0x100 name a lane of the quad for each. 0x121 to 0x12F rotate
/// a row of 16 to the right.
int64_t sim::moveByDpp(Site site, int64_t value, int64_t control) {
  Block &block = Block::get();
  int64_t lane = block.getThread().getLane();
  if (control < 0x100)
    return exchange(site, value, (lane & ~3) + (control >> 2 * (lane % 4) & 3));
  if (control <= 0x120 || control > 0x12F)
    block.fail(site, "the simulator has no such DPP control");
  return exchange(site, value, (lane & ~15) + ((lane - control) & 15));
}

/// Within 32 lanes, by masks of five bits each for AND, OR and XOR.
int64_t sim::swizzleLanes(Site site, int64_t value, int64_t pattern) {
  Block &block = Block::get();
  int64_t lane = block.getThread().getLane();
  if (pattern >> 15 != 0)
    block.fail(site, "the simulator has no such mode of ds_swizzle");
  int64_t source = ((lane & pattern) | pattern >> 5) ^ pattern >> 10;
  return exchange(site, value, (lane & ~31) + (source & 31));
}

int64_t sim::permuteBackward(Site site, int64_t address, int64_t value) {
  return exchange(site, value, static_cast<uint32_t>(address) / 4);
}

/// The wave has one address in LDS, and each lane's bytes follow the last's.
void sim::loadToLds(Site site, int64_t to, uintptr_t from, int64_t bytes,
                    int64_t sourceBytes) {
  Block &block = Block::get();
  if (exchange(site, to, 0) != to)
    block.fail(site, "divergence: the lanes of a wave load to LDS at different "
                     "addresses");
  copyAsync(site, to + bytes * block.getThread().getLane(), from, bytes,
            sourceBytes);
}
