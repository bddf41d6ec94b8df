//===- Tma.cpp - cp.async.bulk.tensor -------------------------------------===//

#include "Groups.h"
#include "Instructions.h"
#include "Mbarriers.h"
#include "Memory.h"
#include "TensorMap.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>
#include <set>

using namespace mlir::tile;
using namespace mlir::tile::sim;

static constexpr int64_t kChunkBytes = 16;
static constexpr int64_t kBoxAlignment = 128;

namespace {
/// Sixteen bytes of a box.
struct Chunk {
  int64_t sharedAddress;
  uintptr_t globalAddress;
  /// How many of them lie inside the tensor.
  int64_t bytesInside;
};

struct Transfer {
  std::byte *to;
  const std::byte *from;
  int64_t bytes;
};

/// The stores of one thread. Each first reads shared memory and then writes.
struct Stores {
  Agent reads = Block::get().addAgent();
  Agent writes = Block::get().addAgent();
  Groups groups;
  std::set<uint32_t> inFlight;
};
using AllStores = std::map<unsigned, Stores>;
} // namespace

/// The box is dense in shared memory, innermost dimension first, and then
/// swizzled.
static std::vector<Chunk> cutIntoChunks(Site site, const void *opaque,
                                        int64_t address, const int64_t *origin,
                                        int64_t rank) {
  TensorMap map{};
  std::memcpy(&map, opaque, sizeof(map));
  if (rank != map.rank)
    Block::get().fail(
        site, llvm::formatv(
                  "out of range: {0} coordinates for a tensor map of rank {1}",
                  rank, map.rank));
  Memory::get().requireAligned(site, "TMA a shared address", address,
                               kBoxAlignment);
  Memory::get().requireAligned(site, "TMA a first column",
                               origin[0] * map.elementBytes, kChunkBytes);

  int64_t elements = 1;
  for (int dim = 0; dim < rank; ++dim)
    elements *= map.box[dim];
  std::vector<Chunk> chunks;
  for (int64_t element = 0; element < elements;
       element += kChunkBytes / map.elementBytes) {
    Chunk chunk{swizzle(address + element * map.elementBytes, map.swizzleBytes),
                map.data, kChunkBytes};
    int64_t rest = element;
    for (int dim = 0; dim < rank; rest /= map.box[dim++]) {
      int64_t coordinate = origin[dim] + rest % map.box[dim];
      if (coordinate < 0 || coordinate >= map.sizes[dim])
        chunk.bytesInside = 0;
      else if (dim == 0)
        chunk.bytesInside = std::min(kChunkBytes, (map.sizes[0] - coordinate) *
                                                      map.elementBytes);
      chunk.globalAddress +=
          static_cast<uintptr_t>(coordinate) * map.strideBytes[dim];
    }
    chunks.push_back(chunk);
  }
  return chunks;
}

static Access makeAccess(Site site, Step step, Mode mode) {
  return {step, site, static_cast<uint16_t>(Block::get().getThread().number),
          Unit::Tma, mode};
}

/// What a transfer does not bring is zero.
static void perform(const std::vector<Transfer> &transfers) {
  for (const Transfer &transfer : transfers)
    std::fill(std::copy_n(transfer.from, transfer.bytes, transfer.to),
              transfer.to + kChunkBytes, std::byte{});
}

static void add(const std::vector<Transfer> &transfers) {
  for (const Transfer &transfer : transfers)
    for (int64_t byte = 0; byte < transfer.bytes; byte += sizeof(float)) {
      float sum = 0;
      float term = 0;
      std::memcpy(&sum, transfer.to + byte, sizeof(float));
      std::memcpy(&term, transfer.from + byte, sizeof(float));
      sum += term;
      std::memcpy(transfer.to + byte, &sum, sizeof(float));
    }
}

static void loadInto(Block &block, Site site, const std::vector<Chunk> &chunks,
                     int64_t mbarrier) {
  Mbarrier &landed = Mbarrier::find(site, block, mbarrier);
  Memory &memory = Memory::get(block);
  Step step = landed.startCopy(site);
  std::vector<Transfer> transfers;
  transfers.reserve(chunks.size());
  for (const Chunk &chunk : chunks)
    transfers.push_back(
        {memory.accessShared(makeAccess(site, step, Mode::Write),
                             chunk.sharedAddress, kChunkBytes),
         chunk.bytesInside == 0 ? nullptr
                                : Memory::get().accessGlobal(
                                      makeAccess(site, step, Mode::Read),
                                      chunk.globalAddress, chunk.bytesInside),
         chunk.bytesInside});

  block.requireBeforeEnd(step, site, "TMA load");
  Cluster::get().runEarlyOrLate([&landed, transfers = std::move(transfers)] {
    perform(transfers);
    landed.finishCopy(std::ssize(transfers) * kChunkBytes);
  });
}

void sim::tmaLoad(Site site, const void *map, int64_t address,
                  const int64_t *coordinates, int64_t rank, int64_t mbarrier,
                  int64_t blocks) {
  std::vector<Chunk> chunks =
      cutIntoChunks(site, map, address, coordinates, rank);
  if (blocks == -1)
    return loadInto(Block::get(), site, chunks, mbarrier);
  Cluster &cluster = Cluster::get();
  for (int64_t other = 0; blocks >> other > 0; ++other)
    if (blocks >> other & 1) {
      int64_t barrier = cluster.map(site, mbarrier, other);
      Block &block = cluster.unmap(barrier);
      loadInto(block, site, chunks, barrier);
    }
}

static Stores &getStores() {
  return Block::get().getPart<AllStores>()[Block::get().getThread().number];
}

void sim::tmaStore(Site site, const void *map, int64_t address,
                   const int64_t *coordinates, int64_t rank, int64_t adds) {
  Block &block = Block::get();
  if (adds && static_cast<const TensorMap *>(map)->type != TILE_F32)
    block.fail(site, "the simulator has TMA add only f32");
  if (std::any_of(coordinates, coordinates + rank,
                  [](int64_t each) { return each < 0; }))
    block.fail(site,
               "out of range: a TMA store starts at a negative coordinate");
  Memory &memory = Memory::get();
  Stores &stores = getStores();
  uint32_t number = stores.groups.issue();
  // A chunk that a row ends in is written whole.
  std::vector<Transfer> transfers;
  for (const Chunk &chunk :
       cutIntoChunks(site, map, address, coordinates, rank)) {
    memory.requireShared(site, chunk.sharedAddress, kChunkBytes);
    if (chunk.bytesInside != 0)
      transfers.push_back(
          {memory.accessGlobal(makeAccess(site, {stores.writes, number},
                                          adds ? Mode::Update : Mode::Write),
                               chunk.globalAddress, kChunkBytes),
           memory.accessShared(
               makeAccess(site, {stores.reads, number}, Mode::Read),
               chunk.sharedAddress, kChunkBytes),
           kChunkBytes});
  }

  block.requireBeforeEnd({stores.reads, number}, site, "TMA store");
  stores.inFlight.insert(number);
  Cluster::get().runEarlyOrLate(
      [&stores, number, adds, transfers = std::move(transfers)] {
        adds ? add(transfers) : perform(transfers);
        stores.inFlight.erase(number);
      });
}

void sim::bulkCommit(Site) { getStores().groups.commit(); }

void sim::bulkWait(Site site, int64_t pending, int64_t onlyReads) {
  Block &block = Block::get();
  Thread &thread = block.getThread();
  if (!block.getPart<AllStores>().contains(thread.number))
    return;
  Stores &stores = getStores();
  uint32_t last = stores.groups.getLastAwaited(pending);
  block.wait(
      site,
      [&] {
        return stores.inFlight.empty() || *stores.inFlight.begin() > last;
      },
      [] { return std::string("TMA stores"); });
  thread.known.done.learn(Step{stores.reads, last});
  if (!onlyReads)
    thread.known.done.learn(Step{stores.writes, last});
}
