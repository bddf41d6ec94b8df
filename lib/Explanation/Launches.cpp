//===- Launches.cpp - What each launch takes of the chip ------------------===//

#include "Launches.h"

#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::formatv;

static std::string count(int64_t number, StringRef noun) {
  return formatv("{0} {1}{2}", number, noun, number == 1 ? "" : "s");
}

static SmallVector<std::string> describeRoles(LaunchOp launch) {
  RolesOp roles = getRoles(launch);
  if (!roles)
    return {count(launch.getThreads(), "thread")};
  SmallVector<std::string> lines;
  for (auto [role, threads] : llvm::enumerate(roles.getThreads())) {
    RoleKind kind = roles.getKind(role);
    std::string job =
        kind == RoleKind::Manual
            ? ""
            : formatv(" (the {0})", stringifyRoleKind(kind)).str();
    lines.push_back(formatv("role {0}{1}: {2} threads", role, job, threads));
    if (DenseI64ArrayAttr registers = roles.getRegistersAttr())
      lines.back() += formatv(" of {0} registers", registers[role]);
  }
  if (int64_t idle =
          countBlockThreads(launch) - llvm::sum_of(roles.getThreads()))
    lines.push_back(formatv(
        "{0} idle threads, which round it up to whole warpgroups", idle));
  return lines;
}

static std::string describeGrid(LaunchOp launch) {
  std::string grid = launch->hasAttr(kPersistentAttr)
                         ? "persistent"
                         : "a block for each point";
  if (std::optional<ArrayRef<int64_t>> cluster = launch.getCluster())
    grid += ", in clusters of " +
            llvm::join(llvm::map_range(*cluster, llvm::itostr), "x");
  return grid;
}

static void noteGemm(GemmOp gemm, Listing &listing) {
  const MatrixInstruction *instruction = gemm.getMatrixInstruction();
  // A remark has already said that the gemm is scalar, and why.
  if (!instruction)
    return;
  InstructionAttr split = gemm.getInstructionAttr();
  bool isWarp = instruction->getThreadCount() == getChip(gemm).warpSize;
  listing.add(gemm.getLoc(),
              formatv("{0} m{1}n{2}k{3} on {4}x{5} {6}, with A in {7}",
                      instruction->name, instruction->getM(), split.getN(),
                      instruction->k, split.getRows(), split.getColumns(),
                      isWarp ? "warps" : "warpgroups",
                      isa<FragmentType>(gemm.getA().getType())
                          ? "registers"
                          : "shared memory"));
}

static void noteStages(ProduceOp produce, Listing &listing) {
  std::string note =
      formatv("{0}fills {1}", isInProducer(produce) ? "the producer " : "",
              count(produce.getRing().getType().getSlots(), "stage"));
  for (Operation *op : collect<Operation *>(produce))
    if (isa<TmaLoadOp, CopyOp, ParallelOp>(op))
      listing.add(op->getLoc(), note);
}

LaunchSummary::LaunchSummary(LaunchOp launch, Listing &listing)
    : chip(getChip(launch)), place(describePlace(launch.getLoc())),
      roles(describeRoles(launch)), grid(describeGrid(launch)),
      estimatedRegisters(estimateRegisters(launch)),
      barrierBytes(planSharedMemory(launch, /*reuse=*/true).barrierBytes),
      sharedBytes(
          barrierBytes +
          launch->getAttrOfType<IntegerAttr>(kSharedBytesAttr).getInt()),
      tiles(listTiles(launch)) {
  threads = countBlockThreads(launch);
  for (GemmOp gemm : collect<GemmOp>(launch))
    noteGemm(gemm, listing);
  for (ProduceOp produce : collect<ProduceOp>(launch))
    noteStages(produce, listing);
}

void LaunchSummary::printOccupancy(raw_ostream &out, int64_t registers) const {
  int64_t blocks = chip.countResidentBlocks(threads, sharedBytes, registers);
  SmallVector<StringRef> limits;
  for (auto [resource, most] :
       chip.listBlockLimits(threads, sharedBytes, registers))
    if (most == blocks)
      limits.push_back(resource);
  out << formatv("  Occupancy  {0} on an SM, which is {1} of {2} warps; "
                 "limited by {3}\n",
                 count(blocks, "block"), blocks * threads / chip.warpSize,
                 chip.maxThreadsPerSM / chip.warpSize,
                 llvm::join(limits, " and "));
}

void LaunchSummary::printTiles(raw_ostream &out) const {
  out << formatv("  Shared     {0} of {1} bytes", sharedBytes,
                 chip.sharedBytesPerBlock);
  if (barrierBytes != 0)
    out << formatv(", {0} of them for mbarriers", barrierBytes);
  out << "\n";
  for (const PlacedTile &tile : tiles) {
    if (auto shared = dyn_cast<SharedType>(tile.type)) {
      int64_t swizzle = shared.getLayout().getValue().getSwizzleBytes();
      out << formatv("    at {0,6}  {1,6} bytes  {2}", tile.offset,
                     tile.stages * getSharedBytes(shared), tile.title);
      if (tile.stages > 1)
        out << ", " << count(tile.stages, "stage");
      out << (swizzle ? ", swizzle " + llvm::itostr(swizzle) : "") << "\n";
    }
  }
  StringRef heading =
      "  Fragments  each thread's share, counted in registers\n";
  for (const PlacedTile &tile : tiles)
    if (auto fragment = dyn_cast<FragmentType>(tile.type))
      out << std::exchange(heading, "")
          << formatv("    {0,9}  {1}\n", countRegisters(fragment), tile.title);
}

void LaunchSummary::print(raw_ostream &out,
                          std::optional<RegisterUsage> usage) const {
  out << "\nThe launch at " << place << "\n";
  out << "  Block      " << llvm::join(roles, "\n             ") << "\n";
  out << "  Grid       " << grid << "\n";
  out << "  Registers  ";
  if (!usage)
    out << formatv("about {0} a thread; the count and the spills need ptxas\n",
                   estimatedRegisters);
  else
    out << formatv("{0} a thread at the start, and {1}\n", usage->registers,
                   usage->localBytes
                       ? count(usage->localBytes, "byte") +
                             " in local memory, for spills, printing or arrays "
                             "indexed at run time"
                       : "no spills");
  printOccupancy(out, usage ? usage->registers : estimatedRegisters);
  printTiles(out);
}
