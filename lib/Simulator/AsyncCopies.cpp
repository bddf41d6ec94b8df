//===- AsyncCopies.cpp - cp.async -----------------------------------------===//

#include "Groups.h"
#include "Instructions.h"
#include "Memory.h"

using namespace mlir::tile;
using namespace mlir::tile::sim;

namespace {
/// The copies of one thread.
struct Copies {
  Agent agent = Block::get().addAgent();
  Groups groups;
};
} // namespace

static Copies &getCopies(Block &block) {
  return block.getPart<std::map<unsigned, Copies>>()[block.getThread().number];
}

/// The bytes move at once, but count as in flight until they are awaited.
void sim::copyAsync(Site site, int64_t to, uintptr_t from, int64_t bytes,
                    int64_t sourceBytes) {
  Block &block = Block::get();
  Memory &memory = Memory::get();
  if (sourceBytes < 0 || sourceBytes > bytes)
    block.fail(site, "out of range: cp.async reads more bytes than it writes");
  Copies &copies = getCopies(block);
  Access access{{copies.agent, copies.groups.issue()},
                site,
                static_cast<uint16_t>(block.getThread().number),
                Unit::Copy,
                Mode::Write};
  memory.requireAligned(site, "cp.async a shared address", to, bytes);
  std::byte *dest = memory.accessShared(access, to, bytes);
  std::fill_n(dest, bytes, std::byte{});
  if (sourceBytes == 0)
    return;
  memory.requireAligned(site, "cp.async a global address", from, bytes);
  access.mode = Mode::Read;
  std::copy_n(memory.accessGlobal(access, from, sourceBytes), sourceBytes,
              dest);
}

void sim::copyCommit(Site) { getCopies(Block::get()).groups.commit(); }

void sim::copyWait(Site, int64_t pending) {
  Block &block = Block::get();
  Copies &copies = getCopies(block);
  block.getThread().known.done.learn(
      Step{copies.agent, copies.groups.getLastAwaited(pending)});
}
