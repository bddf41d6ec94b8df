//===- Memory.cpp - Shared and global memory, with every access checked ---===//

#include "Memory.h"

#include "Banks.h"
#include "Instructions.h"
#include "Tile/Runtime/Tensor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir::tile;
using namespace mlir::tile::sim;

void Memory::setSharedEnd(int64_t end) {
  shared.resize(end);
  sharedHistory.resize(llvm::divideCeil(end, History::kBytes));
}

void Memory::requireAligned(Site site, const char *what, uint64_t address,
                            int64_t alignment) const {
  if (address % alignment != 0)
    block.fail(site, llvm::formatv("misaligned: thread {0} gives {1} that is "
                                   "{2} bytes past a multiple of {3}",
                                   block.getThread().number, what,
                                   address % alignment, alignment));
}

void Memory::requireShared(Site site, int64_t address, int64_t bytes) const {
  if (shared.empty() && &block != &Block::get())
    block.fail(
        site,
        llvm::formatv("race: thread {0} reaches the shared memory of a block "
                      "that may not have started",
                      block.getThread().number));
  if (address < kReservedSharedBytes || address > std::ssize(shared) - bytes)
    block.fail(site,
               llvm::formatv("out of range: thread {0} reaches {1} bytes at "
                             "shared address {2}, but the block's "
                             "addresses run from {3} to {4}",
                             block.getThread().number, bytes, address,
                             kReservedSharedBytes, std::ssize(shared) - 1));
}

/// Like "a wgmma of warp 2 reads".
static std::string describe(const Access &access) {
  const char *verb = std::array{"reads", "writes",
                                "updates"}[static_cast<size_t>(access.mode)];
  if (access.unit == Unit::Wgmma)
    return llvm::formatv("a wgmma of warp {0} {1}", access.thread / kWarpSize,
                         verb);
  return llvm::formatv(
      "{0}thread {1} {2}",
      std::array{"", "an asynchronous copy of ",
                 "a TMA copy of "}[static_cast<size_t>(access.unit)],
      access.thread, verb);
}

void Memory::reportConflict(const Access &access, const Access &earlier,
                            Space space, uint64_t address) const {
  std::string what =
      describe(access) + (space == Space::Shared
                              ? " shared address " + std::to_string(address)
                              : " global memory");
  auto report = [&](const char *kind, const char *reason) {
    block.fail(access.site, llvm::Twine(kind) + ": " + what + reason,
               {{earlier.site, describe(earlier) + " it here"}});
  };
  bool hasBarrier = block.getThread().known.done.knows(earlier.step);
  if (hasBarrier && block.getMachine().isAmd())
    report("missing fence", ", but no barrier since another access has fences "
                            "for that memory");
  if (hasBarrier)
    report("missing proxy fence", ", but no fence.proxy.async stands between "
                                  "an ordinary access and this one");
  if (earlier.unit != Unit::Thread)
    report("in flight",
           " before it can know that asynchronous work has finished with it");
  report("race", ", but nothing orders that after another thread's access");
  llvm_unreachable("a fault does not return");
}

template <typename Lookup>
void Memory::check(const Access &access, Space space, uint64_t address,
                   int64_t bytes, Lookup lookup) {
  const Knowledge &known = block.getThread().known;
  for (uint64_t end = address + bytes; address < end;) {
    uint64_t offset = address % History::kBytes;
    uint64_t count = std::min(History::kBytes - offset, end - address);
    auto mask = static_cast<History::Mask>(((1U << count) - 1) << offset);
    History &history = lookup(address / History::kBytes);
    if (const Access *earlier = history.findConflict(
            access, mask, known, space, block.getMachine().isAmd()))
      reportConflict(access, *earlier, space, address);
    if (space == Space::Shared && access.mode != Mode::Write &&
        !history.isWritten(mask))
      block.fail(access.site,
                 llvm::formatv("unwritten: {0} shared address {1}, which "
                               "nothing has written yet",
                               describe(access), address));
    history.record(access, mask);
    address += count;
  }
}

std::byte *Memory::accessShared(const Access &access, int64_t address,
                                int64_t bytes) {
  requireShared(access.site, address, bytes);
  if (auto next = mbarriers.upper_bound(address - kMbarrierBytes);
      next != mbarriers.end() && next->first < address + bytes)
    block.fail(
        access.site,
        llvm::formatv(
            "out of range: {0} shared address {1}, which holds an mbarrier",
            describe(access), next->first),
        {{next->second, "it is initialised here"}});
  check(access, Space::Shared, address, bytes,
        [&](uint64_t cell) -> History & { return sharedHistory[cell]; });
  if (countsBankConflicts && !access.usesAsyncProxy())
    block.getPart<Banks>().record(access.site, address, bytes,
                                  access.mode != Mode::Read);
  return &shared[address];
}

void Memory::placeMbarrier(Site site, int64_t address) {
  requireAligned(site, "an mbarrier an address", address, kMbarrierBytes);
  accessShared(block.getThread().makeAccess(site, Mode::Write), address,
               kMbarrierBytes);
  mbarriers[address] = site;
}

/// Whether the byte is part of an element, and not of a gap between rows. The
/// elements of a written tensor do not overlap, so the widest stride goes
/// first.
static bool isInElement(const TileTensor &tensor, uintptr_t address) {
  auto offset =
      static_cast<int64_t>(address - reinterpret_cast<uintptr_t>(tensor.data)) /
      getTypeBytes(tensor.type);
  std::array<std::pair<int64_t, int64_t>, TILE_MAX_RANK> dims{};
  for (int dim = 0; dim < tensor.rank; ++dim)
    dims[dim] = {tensor.strides[dim], tensor.sizes[dim]};
  std::sort(dims.begin(), dims.begin() + tensor.rank, std::greater<>());
  for (auto [stride, size] : dims)
    if (size > 1)
      offset -= std::min(offset / stride, size - 1) * stride;
  return offset == 0;
}

std::byte *Memory::accessGlobal(const Access &access, uintptr_t address,
                                int64_t bytes) {
  if (block.getLaunch().isEarly && !block.getThread().hasAwaitedLaunch)
    block.fail(access.site,
               "race: " + describe(access) +
                   " global memory, but the launch before may not have ended");
  const std::vector<GlobalTensor> &tensors = Simulation::get().memory;
  auto range = std::ranges::find_if(tensors, [&](const GlobalTensor &each) {
    return bytes <= each.spanBytes &&
           address - reinterpret_cast<uintptr_t>(each.tensor.data) <=
               static_cast<uintptr_t>(each.spanBytes - bytes) &&
           (each.isWritten ? isInElement(each.tensor, address) &&
                                 isInElement(each.tensor, address + bytes - 1)
                           : access.mode == Mode::Read);
  });
  if (range == tensors.end() && !trustsAddresses)
    block.fail(
        access.site,
        llvm::formatv("out of range: {0} {1} bytes of global memory "
                      "outside every tensor{2}",
                      describe(access), bytes,
                      access.mode == Mode::Read ? "" : " that is written"));
  if (range == tensors.end() || range->isWritten)
    check(access, Space::Global, address, bytes,
          [&](uint64_t cell) -> History & { return globalHistory[cell]; });
  return std::bit_cast<std::byte *>(address);
}

void sim::trustAddresses(Site) { Memory::get().trustAddresses(); }

void *sim::accessShared(Site site, int64_t address, int64_t bytes,
                        int64_t alignment, int64_t mode) {
  Block &owner = Cluster::get().unmap(address);
  if (&owner != &Block::get())
    owner.requireBeforeEnd(owner.getThread().getStep(), site,
                           "access of another block");
  Memory &memory = Memory::get(owner);
  memory.requireAligned(site, "a shared address", address, alignment);
  return memory.accessShared(
      Block::get().getThread().makeAccess(site, static_cast<Mode>(mode)),
      address, bytes);
}

void *sim::accessGlobal(Site site, void *address, int64_t bytes,
                        int64_t alignment, int64_t mode) {
  Memory &memory = Memory::get();
  if (bytes == 0)
    return address;
  auto number = reinterpret_cast<uintptr_t>(address);
  memory.requireAligned(site, "a global address", number, alignment);
  return memory.accessGlobal(
      Block::get().getThread().makeAccess(site, static_cast<Mode>(mode)),
      number, bytes);
}

void sim::fenceProxy(Site, int64_t coversShared, int64_t coversGlobal) {
  Thread &thread = Block::get().getThread();
  if (coversShared)
    thread.known.getFenced(Space::Shared).learn(thread.known.done);
  if (coversGlobal)
    thread.known.getFenced(Space::Global).learn(thread.known.done);
  thread.startStep();
}
