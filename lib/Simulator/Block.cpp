//===- Block.cpp - One block of a simulated launch ------------------------===//

#include "Block.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

using namespace mlir::tile::sim;

Block::Block(Cluster &cluster, unsigned rank, std::array<int64_t, 3> index)
    : cluster(cluster), rank(rank), index(index), threads(getLaunch().threads),
      statuses(threads.size()), meetings(threads.size() / getWarpSize()) {
  for (auto [number, thread] : llvm::enumerate(threads)) {
    thread.number = number;
    thread.warpSize = getWarpSize();
    thread.agent = rank * threads.size() + number;
    thread.known.done.learn(Step{thread.agent, 1});
  }
  for (Meeting &meeting : meetings)
    meeting.agent = addAgent();
}

bool Block::runWarp(size_t warp) {
  bool hasRun = false;
  size_t first = cluster.draw(getWarpSize());
  for (size_t lane = 0; lane < getWarpSize() && !cluster.hasFault(); ++lane) {
    size_t number = warp * getWarpSize() + (first + lane) % getWarpSize();
    Status &status = statuses[number];
    if (status.hasEnded || (status.isReady && !status.isReady()))
      continue;
    running = &threads[number];
    status.hasEnded = cluster.getFibers().resume(running->agent);
    hasRun = true;
  }
  return hasRun;
}

void Block::fail(Site site, const llvm::Twine &message,
                 std::vector<Fault::Remark> notes) {
  cluster.report({{site, message.str()}, std::move(notes)});
  cluster.getFibers().pause();
  llvm_unreachable("no thread is resumed after a fault");
}

void Block::wait(Site site, llvm::function_ref<bool()> isReady,
                 llvm::function_ref<std::string()> describe) {
  statuses[running->number] = {false, site, isReady, describe};
  cluster.getFibers().pause();
}

void Block::convergeUntyped(
    Site site, void *own,
    llvm::function_ref<void(llvm::ArrayRef<void *>)> action) {
  Meeting &meeting = meetings[running->getWarp()];
  if (meeting.arrivals != 0 && meeting.site != site)
    fail(site,
         "divergence: thread " + llvm::Twine(running->number) +
             " is at an instruction that its whole warp must run",
         {{meeting.site, "other lanes are here"}});
  meeting.site = site;
  meeting.lanes[running->getLane()] = own;
  if (++meeting.arrivals == getWarpSize()) {
    for (Thread &lane : llvm::MutableArrayRef(threads).slice(
             size_t{running->getWarp()} * getWarpSize(), getWarpSize()))
      lane.known.done.learn(getNextConvergence());
    action({meeting.lanes.data(), getWarpSize()});
    meeting.arrivals = 0;
    ++meeting.generation;
    return;
  }
  uint64_t generation = meeting.generation;
  wait(
      site, [&] { return meeting.generation != generation; },
      [] { return std::string("the rest of the warp"); });
}

void Block::agreeInWarpgroup(Site site, std::array<uint64_t, 2> operands) {
  unsigned warp = running->getWarp();
  Warpgroup &group = warpgroups[warp / kWarpsPerGroup];
  size_t position = group.counts[warp % kWarpsPerGroup]++;
  if (position == group.instructions.size())
    group.instructions.emplace_back(site, operands);
  else if (group.instructions[position] != std::pair(site, operands))
    fail(site,
         "divergence: warp " + llvm::Twine(warp) +
             " runs another instruction than the rest of its warpgroup, or "
             "with other operands",
         {{group.instructions[position].first, "another warp runs this"}});
}

std::optional<Fault> Block::findLaggingWarp() const {
  for (const auto &[number, group] : warpgroups)
    for (auto [warp, count] : llvm::enumerate(group.counts))
      if (count < group.instructions.size())
        return Fault{
            {group.instructions[count].first,
             "divergence: a whole warpgroup must run this, but warp " +
                 std::to_string(size_t{number} * kWarpsPerGroup + warp) +
                 " never does"},
            {}};
  return std::nullopt;
}

/// Like "threads 0 to 31, 64 wait".
static std::string describeWaiters(llvm::ArrayRef<size_t> numbers) {
  std::string text;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1)
      ++last;
    text += (first == 0 ? "" : ", ") + std::to_string(numbers[first]);
    if (last != first)
      text += " to " + std::to_string(numbers[last]);
  }
  return numbers.size() == 1 ? "thread " + text + " waits"
                             : "threads " + text + " wait";
}

std::optional<Fault> Block::findDeadlock() const {
  using Reason = std::pair<Site, std::string>;
  llvm::MapVector<Reason, std::vector<size_t>, std::map<Reason, unsigned>>
      groups;
  for (auto [number, status] : llvm::enumerate(statuses))
    if (!status.hasEnded)
      groups[{status.site, status.describe()}].push_back(number);
  if (groups.empty())
    return std::nullopt;

  std::vector<Fault::Remark> notes;
  for (const auto &[reason, numbers] : groups)
    notes.push_back({reason.first,
                     describeWaiters(numbers) + " here for " + reason.second});
  Fault deadlock{notes.front(), {notes.begin() + 1, notes.end()}};
  deadlock.error.text.insert(0, "deadlock: ");
  if (auto ended = llvm::count_if(statuses, std::mem_fn(&Status::hasEnded)))
    deadlock.error.text += "; " + std::to_string(ended) + " threads have ended";
  return deadlock;
}

std::optional<Fault> Block::findUnawaitedWork() const {
  for (const Obligation &obligation : llvm::make_second_range(obligations))
    if (llvm::none_of(threads, [&](const Thread &thread) {
          return thread.known.done.knows(obligation.step);
        }))
      return Fault{
          {obligation.site,
           std::string("in flight: the block ends without waiting for this ") +
               obligation.what + ", which uses its shared memory"},
          {}};
  return std::nullopt;
}
