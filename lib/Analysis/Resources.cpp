//===- Resources.cpp - The shared memory and registers of a launch --------===//

#include "Tile/Analysis/Resources.h"

#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr int64_t kMbarrierBytes = 8;
static constexpr int64_t kRegisterBytes = 4;
/// The scratch registers have room for some values of each of a thread's rows.
static constexpr int64_t kRegistersOfStatistic = 2;
static constexpr int64_t kStatisticsInScratch = 16;

static int64_t getSharedAlignment(Type type) {
  if (auto ring = dyn_cast<RingType>(type)) {
    int64_t alignment = 1;
    for (Type tile : ring.getTiles())
      alignment = std::max(alignment, getSharedAlignment(tile));
    return alignment;
  }
  SharedLayoutAttr layout = cast<SharedType>(type).getLayout();
  return layout ? layout.getValue().getAlignment() : kArenaAlignment;
}

int64_t tile::getSharedBytes(Type type) {
  if (auto ring = dyn_cast<RingType>(type))
    return ring.getSlots() * getOffsetInSlot(ring, ring.getTiles().size());
  auto tile = cast<SharedType>(type);
  SharedLayoutAttr layout = tile.getLayout();
  return bytesOf(tile, layout ? countOf(layout.getValue().getDigits())
                              : tile.getNumElements());
}

int64_t tile::getOffsetInSlot(RingType ring, size_t tile) {
  ArrayRef<Type> tiles = ring.getTiles();
  TILE_ASSERT(tile <= tiles.size(), "the ring has no such tile");
  int64_t offset = 0;
  for (Type earlier : tiles.take_front(tile))
    offset = llvm::alignTo(offset, getSharedAlignment(earlier)) +
             getSharedBytes(earlier);
  return llvm::alignTo(
      offset, getSharedAlignment(tile < tiles.size() ? tiles[tile] : ring));
}

std::optional<int64_t> tile::getPlacement(Value allocation) {
  if (auto tile = allocation.getDefiningOp<SharedOp>())
    return tile.getOffset();
  if (auto ring = allocation.getDefiningOp<RingOp>())
    return ring.getOffset();
  return std::nullopt;
}

/// A ring that TMA fills has a full and an empty barrier for each slot, and
/// a load that has no barrier yet gets a signal, or a ring of one slot.
static int64_t countMbarriers(LaunchOp launch) {
  int64_t count = 0;
  launch.walk([&](Operation *op) {
    if (auto ring = dyn_cast<RingOp>(op); ring && !ring.getByThreads())
      count += 2 * ring.getType().getSlots();
    else if (auto barriers = dyn_cast<MbarriersOp>(op))
      count += std::ssize(barriers.getArrivals());
    else if (isa<AsyncWorkOpInterface>(op) &&
             getCompletion(op) == Completion::Mbarrier &&
             !isa<ProduceOp>(op->getParentOp()) && !isManual(op))
      count += 2;
  });
  return count;
}

namespace {
struct Buffer {
  size_t number;
  LiveRange live;
  int64_t bytes;
  int64_t alignment;
  /// In a manual launch, the role that has it to itself.
  Block *role;
  int64_t offset = 0;

  /// Roles run side by side, so positions order only the buffers of one.
  bool isLiveWith(const Buffer &other) const {
    return role != other.role || live.overlaps(other.live);
  }
};
} // namespace

/// The role that alone uses `tile`, if no access outlasts its op. Otherwise
/// only the author knows when the tile is dead.
static Block *findOnlyRole(Value tile) {
  SmallVector<Operation *> users = getTileUsers(tile);
  Block *role = getTeamBody(users.front());
  return llvm::all_of(users,
                      [&](Operation *user) {
                        return getTeamBody(user) == role &&
                               getCompletion(user) == Completion::Immediate &&
                               !isa<RemoteCopyOp>(user);
                      })
             ? role
             : nullptr;
}

/// The lowest offset at which `buffer` overlaps no buffer of `placed` that is
/// live at the same time.
static int64_t findGap(const Buffer &buffer, SmallVector<Buffer> placed) {
  llvm::sort(placed, [](const Buffer &lhs, const Buffer &rhs) {
    return lhs.offset < rhs.offset;
  });
  int64_t offset = 0;
  for (const Buffer &other : placed)
    if (other.isLiveWith(buffer) && other.offset < offset + buffer.bytes)
      offset = std::max<int64_t>(
          offset, llvm::alignTo(other.offset + other.bytes, buffer.alignment));
  return offset;
}

SharedMemoryPlan tile::planSharedMemory(LaunchOp launch, bool reuse,
                                        ArrayRef<Value> liveFromStart) {
  SharedMemoryPlan plan;
  plan.barrierBytes =
      llvm::alignTo(countMbarriers(launch) * kMbarrierBytes, kArenaAlignment);

  LiveRanges ranges(launch);
  SmallVector<Buffer> buffers;
  launch.walk([&](Operation *op) {
    if (!isa<SharedOp, RingOp>(op))
      return;
    Value value = op->getResult(0);
    if (std::optional<LiveRange> live = ranges.get(value)) {
      Block *role = launch.getManual() ? findOnlyRole(value) : nullptr;
      if (!reuse || (launch.getManual() && !role) ||
          llvm::is_contained(liveFromStart, value))
        live->first = 0;
      buffers.push_back({plan.offsets.size(), *live,
                         getSharedBytes(value.getType()),
                         getSharedAlignment(value.getType()), role});
    }
    plan.offsets.emplace_back(value, 0);
  });

  // Large buffers go first, since small ones fill the gaps between them.
  llvm::sort(buffers, [](const Buffer &lhs, const Buffer &rhs) {
    return std::tie(rhs.bytes, lhs.number) < std::tie(lhs.bytes, rhs.number);
  });
  SmallVector<Buffer> placed;
  for (Buffer &buffer : buffers) {
    buffer.offset = findGap(buffer, placed);
    TILE_ASSERT(buffer.offset % buffer.alignment == 0 &&
                    kArenaAlignment % buffer.alignment == 0,
                "a tile is misaligned");
    TILE_ASSERT(
        llvm::none_of(placed,
                      [&](const Buffer &other) {
                        return other.isLiveWith(buffer) &&
                               other.offset < buffer.offset + buffer.bytes &&
                               buffer.offset < other.offset + other.bytes;
                      }),
        "tiles that are live together share bytes");
    placed.push_back(buffer);
    plan.offsets[buffer.number].second = buffer.offset;
    plan.arenaBytes = std::max(plan.arenaBytes, buffer.offset + buffer.bytes);
  }
  return plan;
}

std::string tile::findSharedMemoryObstacle(LaunchOp launch, int64_t bytes,
                                           int64_t budget) {
  const Chip &chip = getChip(launch);
  if (bytes > chip.sharedBytesPerBlock)
    return llvm::formatv(
        "the block would need {0} bytes of shared memory, and {1} has {2}",
        bytes, chip.name, chip.sharedBytesPerBlock);
  if (bytes > budget)
    return llvm::formatv("the block would need {0} bytes of shared memory, and "
                         "above {1} fewer blocks fit on an SM",
                         bytes, budget);
  return {};
}

static int64_t countRegistersFor(int64_t elements, FragmentType type) {
  return llvm::divideCeilSigned(bytesOf(type, elements), kRegisterBytes);
}

int64_t tile::countRegisters(FragmentType type) {
  return countRegistersFor(type.getLayout().getValue().getRegisterCount(),
                           type);
}

/// The registers for the results of a wgmma whose sums are promoted.
static int64_t countPartialSums(LaunchOp launch) {
  int64_t most = 0;
  launch.walk([&](GemmOp gemm) {
    if (!isAsyncGemm(gemm) || !gemm.promotesSums())
      return;
    const MatrixInstruction &instruction = *gemm.getMatrixInstruction();
    most = std::max(most, getPromotedWidth(gemm) * instruction.getM() /
                              instruction.getThreadCount());
  });
  return most;
}

int64_t tile::estimateRegisters(LaunchOp launch) {
  LiveRanges ranges(launch);
  // At one position the ends of live ranges sort before the starts: an op that
  // turns one fragment into another frees registers as it fills them.
  SmallVector<std::pair<int64_t, int64_t>> changes;
  int64_t inScratch = 0;
  launch.walk([&](FragmentOp fragment) {
    FragmentType type = fragment.getType();
    std::optional<LiveRange> live = ranges.get(fragment);
    if (!live)
      return;
    int64_t registers =
        type.getLayout()
            ? countRegisters(type)
            : countRegistersFor(type.getNumElements() / countThreads(fragment),
                                type);
    if (registers <= kRegistersOfStatistic &&
        inScratch + registers <= kStatisticsInScratch) {
      inScratch += registers;
      return;
    }
    changes.emplace_back(live->first, registers);
    changes.emplace_back(std::max(live->last, live->first + 1), -registers);
  });
  llvm::sort(changes);

  int64_t current = 0;
  int64_t peak = 0;
  for (auto [position, change] : changes) {
    current += change;
    peak = std::max(peak, current);
  }
  return peak + countPartialSums(launch) + kScratchRegisters;
}

std::optional<double> tile::countKnownBlocks(LaunchOp launch) {
  double blocks = 1;
  for (Value extent : launch.getGrid()) {
    std::optional<int64_t> count = getConstantIntValue(extent);
    if (!count)
      return std::nullopt;
    blocks *= static_cast<double>(*count);
  }
  return blocks;
}

int64_t tile::estimateBlocksPerSM(LaunchOp launch, bool reuse) {
  RolesOp roles = getRoles(launch);
  bool exchanges = roles && roles.getRegistersAttr();
  int64_t blocks = getChip(launch).countResidentBlocks(
      countBlockThreads(launch),
      planSharedMemory(launch, reuse).getTotalBytes(),
      exchanges ? 0 : estimateRegisters(launch));
  if (exchanges)
    blocks = std::min(blocks, roles.getBlocksPerSmAttr().getInt());
  return std::max<int64_t>(blocks, 1);
}

int64_t tile::getSharedBudget(LaunchOp launch, bool reuse) {
  const Chip &chip = getChip(launch);
  return std::min(chip.sharedBytesPerBlock,
                  chip.sharedBytesPerSM / estimateBlocksPerSM(launch, reuse) -
                      chip.reservedSharedBytesPerBlock);
}
