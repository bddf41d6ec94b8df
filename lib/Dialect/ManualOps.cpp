//===- ManualOps.cpp - Warp specialization and mbarriers ------------------===//

#include "Tile/Dialect/Internals.h"
#include "Verifiers.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isInManualLaunch(Operation *op) {
  auto launch = op->getParentOfType<LaunchOp>();
  return launch && launch.getManual();
}

bool tile::isManual(Operation *op) {
  auto gemm = dyn_cast<GemmOp>(op);
  auto copy = dyn_cast<CopyOp>(op);
  return op->hasTrait<Manual>() || (gemm && gemm.getAsync()) ||
         (copy && !copy.getMulticast().empty()) ||
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MbarriersType>);
}

//===----------------------------------------------------------------------===//
// Roles
//===----------------------------------------------------------------------===//

RolesOp tile::getRoles(LaunchOp launch) {
  Block &body = *launch.getBody();
  return body.empty() ? nullptr : dyn_cast<RolesOp>(body.back());
}

Region *tile::findRole(Region *region) {
  while (region && !isa<RolesOp>(region->getParentOp()))
    region = region->getParentRegion();
  return region;
}

bool tile::isInProducer(Operation *op) {
  Region *role = findRole(op->getParentRegion());
  return role &&
         cast<RolesOp>(role->getParentOp()).getKind(role->getRegionNumber()) ==
             RoleKind::Producer;
}

Block *tile::getTeamBody(Operation *op) {
  if (auto selection = op->getParentOfType<OnThreadsOp>())
    return selection.getBody();
  Region *role = findRole(op->getParentRegion());
  return role ? &role->front() : op->getParentOfType<LaunchOp>().getBody();
}

int64_t tile::countThreads(Operation *op) {
  if (auto selection = op->getParentOfType<OnThreadsOp>()) {
    auto [first, end] = selection.getThreadRange();
    return end - first;
  }
  if (Region *role = findRole(op->getParentRegion()))
    return cast<RolesOp>(role->getParentOp())
        .getThreads()[role->getRegionNumber()];
  return op->getParentOfType<LaunchOp>().getThreads();
}

int64_t tile::countBlockThreads(LaunchOp launch) {
  RolesOp roles = getRoles(launch);
  return roles ? roles.getFirstThread(roles.getNumRegions())
               : launch.getThreads();
}

int64_t tile::getFirstThread(Region *region) {
  Region *role = findRole(region);
  return role ? cast<RolesOp>(role->getParentOp())
                    .getFirstThread(role->getRegionNumber())
              : 0;
}

int64_t RolesOp::getFirstThread(unsigned role) {
  int64_t group = getChip(*this).registerExchange->groupThreads;
  ArrayRef<int64_t> threads = getThreads();
  int64_t first = 0;
  for (size_t next = 1; next <= role; ++next) {
    first += threads[next - 1];
    // `setmaxnreg` and wgmma are run by whole warpgroups.
    bool hasNext = next < threads.size();
    bool sharesBudget =
        getRegisters() && hasNext &&
        getRegistersAttr()[next] == getRegistersAttr()[next - 1] &&
        first % group + threads[next] <= group;
    if (getRegisters() ? !sharesBudget : hasNext && threads[next] % group == 0)
      first = llvm::divideCeilSigned(first, group) * group;
  }
  return first;
}

LogicalResult RolesOp::verify() {
  const Chip &chip = getChip(*this);
  if (!chip.registerExchange)
    return reportLack(*this, "warp roles");
  Operation *next = (*this)->getNextNode();
  if (!(*this)->getParentOp()->hasAttr("gpu.kernel") &&
      !isa<LaunchOp>((*this)->getParentOp()))
    return emitOpError("must stand directly in a kernel");
  if (next && !next->hasTrait<OpTrait::IsTerminator>())
    return emitOpError("must be the last op of its kernel");
  if (getRoles().empty() || getThreads().size() != getRoles().size() ||
      getRegisters().value_or(getThreads()).size() != getRoles().size())
    return emitOpError("needs one count for each of its roles");
  if (getNumRegions() > kMaxRoles)
    return emitOpError("may have at most ") << kMaxRoles << " roles";
  for (int64_t own : getThreads())
    if (own < 1 || own > chip.maxThreadsPerBlock || own % chip.warpSize != 0)
      return emitOpError("needs whole warps for each role, up to ")
             << chip.maxThreadsPerBlock << " threads, found " << own;
  int64_t threads = getFirstThread(getNumRegions());
  if (threads > chip.maxThreadsPerBlock)
    return emitOpError("needs ")
           << threads << " threads in all, but a block has at most "
           << chip.maxThreadsPerBlock;
  if (failed(verifyThreadCount(*this, getThreads().front())))
    return failure();
  if (!getRegisters())
    return getBlocksPerSm() == 1
               ? success()
               : emitOpError("takes 'blocks_per_sm' only with 'registers'");

  if (int64_t blocks = getBlocksPerSmAttr().getInt();
      blocks < 1 || blocks > chip.maxThreadsPerSM / threads)
    return emitOpError("needs 'blocks_per_sm' from 1 to ")
           << chip.maxThreadsPerSM / threads << ", found " << blocks;
  int64_t fewest = chip.registerExchange->producerRegisters.back();
  for (int64_t count : getRegistersAttr().asArrayRef())
    if (count < fewest || count > chip.maxRegistersPerThread ||
        count % chip.registerGranule != 0)
      return emitOpError("needs register counts that are multiples of ")
             << chip.registerGranule << " from " << fewest << " to "
             << chip.maxRegistersPerThread << ", found " << count;
  int64_t wanted = 0;
  for (auto [role, count] : llvm::enumerate(getRegistersAttr().asArrayRef()))
    wanted += count * (getFirstThread(role + 1) - getFirstThread(role));
  int64_t pool =
      threads * chip.getRegisterBudget(threads, getBlocksPerSmAttr().getInt());
  if (wanted > pool)
    return emitOpError("asks for ")
           << wanted << " registers, but the block has " << pool;
  return success();
}

LogicalResult OnThreadsOp::verify() {
  const Chip &chip = getChip(*this);
  if (!chip.registerExchange)
    return reportLack(*this, "warp roles");
  auto simt = (*this)->getParentOfType<SimtOp>();
  auto launch = simt ? dyn_cast<LaunchOp>(simt->getParentOp()) : nullptr;
  if (!launch || simt->getNextNode())
    return emitOpError(
        "must be inside a 'tile.simt' that is the last op of its launch");
  if (getRegion().getNumArguments() != 0)
    return emitOpError("has no variables");
  auto [first, end] = getThreadRange();
  int64_t threads = launch.getDynamicThreads() ? chip.maxThreadsPerBlock
                                               : launch.getThreads();
  if (first < 0 || first >= end || end > threads ||
      first % chip.warpSize != 0 || end % chip.warpSize != 0)
    return emitOpError("needs whole warps of the launch's ")
           << threads << " threads, found " << first << " to " << end;
  return success();
}

LogicalResult RegisterBudgetOp::verify() {
  if (!(*this)->getParentOfType<SimtOp>())
    return emitOpError("must be inside a 'tile.simt'; a 'tile.roles' takes "
                       "'registers'");
  return success();
}

static LogicalResult verifyProducer(Region &role) {
  WalkResult result = role.walk([](Operation *op) -> WalkResult {
    if (isa<ConsumeOp, MatrixOpInterface>(op))
      return op->emitOpError("cannot be in a producer, which only fills rings");
    return success();
  });
  return failure(result.wasInterrupted());
}

LogicalResult RolesOp::verifyRegions() {
  auto launch = dyn_cast<LaunchOp>((*this)->getParentOp());
  if (getKinds().empty())
    return !launch || launch.getManual()
               ? success()
               : emitOpError("needs a launch that is 'manual', or else 'kinds' "
                             "from the compiler");
  if (launch && launch.getManual())
    return emitOpError(
        "takes no 'kinds' in a manual launch, whose roles may do anything");
  if (getKinds().size() != getNumRegions() ||
      getKind(0) != RoleKind::Consumer ||
      llvm::is_contained(getKinds(), RoleKind::Manual))
    return emitOpError(
        "needs 'consumer' or 'producer' for each role, and a consumer first");
  for (Region &role : getRoles())
    if (getKind(role.getRegionNumber()) == RoleKind::Producer &&
        failed(verifyProducer(role)))
      return failure();
  return success();
}

LogicalResult SyncRolesOp::verify() {
  if (!(*this)->getParentOfType<RolesOp>())
    return emitOpError("must be inside a 'tile.roles'");
  return success();
}

//===----------------------------------------------------------------------===//
// Barriers, waits and fences
//===----------------------------------------------------------------------===//

LogicalResult MbarriersOp::verify() {
  const std::optional<TmaUnit> &tma = getChip(*this).tma;
  if (!tma)
    return reportLack(*this, "mbarriers that count bytes");
  if (getArrivals().empty() || std::ssize(getArrivals()) > kMaxMbarriers)
    return emitOpError("allocates 1 to ")
           << kMaxMbarriers << " barriers, found " << getArrivals().size();
  for (int64_t count : getArrivals())
    if (count < 1 || count > tma->maxArrivals)
      return emitOpError("needs 1 to ")
             << tma->maxArrivals << " arrivals for each phase, found " << count;
  for (Operation *user : (*this)->getUsers())
    if (!user->hasTrait<InKernel>())
      return user->emitOpError(
          "lets mbarriers escape; choose one by its index");
  return success();
}

LogicalResult tile::verifyNotify(Operation *op, Value barriers, Value index) {
  if (static_cast<bool>(barriers) != static_cast<bool>(index))
    return op->emitOpError("needs both mbarriers and an index to notify one");
  return success();
}

LogicalResult tile::verifyAsyncGemms(Operation *op) {
  if (llvm::none_of(getChip(op).matrixInstructions,
                    std::mem_fn(&MatrixInstruction::isAsync)))
    return reportLack(op, "asynchronous gemms");
  return success();
}

LogicalResult AwaitGemmOp::verify() { return verifyAsyncGemms(*this); }

LogicalResult ProxyFenceOp::verify() {
  return getChip(*this).tma ? success() : reportLack(*this, "an async proxy");
}
