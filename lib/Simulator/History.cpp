//===- History.cpp - The accesses that later ones may race with -----------===//

#include "History.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir::tile::sim;

static unsigned bit(Mode mode) { return 1U << static_cast<unsigned>(mode); }

const Access *History::findConflict(const Access &access, Mask bytes,
                                    const Knowledge &known, Space space,
                                    bool needsFences) const {
  auto find = [&](const auto &records) -> const Access * {
    for (const Record &earlier : records) {
      bool needsFence =
          needsFences
              ? earlier.access.step.agent != access.step.agent
              : !earlier.access.usesAsyncProxy() && access.usesAsyncProxy();
      bool commutes =
          access.mode != Mode::Write && access.mode == earlier.access.mode;
      if ((earlier.bytes & bytes) != 0 && !commutes &&
          !(needsFence ? known.getFenced(space) : known.done)
               .knows(earlier.access.step))
        return &earlier.access;
    }
    return nullptr;
  };
  const Access *write = find(writes);
  return write || (access.mode != Mode::Write &&
                   (modes & ~bit(access.mode)) == 0)
             ? write
             : find(reads);
}

void History::record(const Access &access, Mask bytes) {
  if (access.mode == Mode::Write) {
    // Whatever is ordered after this is ordered after what it has replaced.
    auto replace = [&](auto &records) {
      for (Record &record : records)
        record.bytes &= ~bytes;
      llvm::erase_if(records,
                     [](const Record &record) { return record.bytes == 0; });
    };
    replace(writes);
    replace(reads);
    modes = reads.empty() ? 0 : modes;
    writes.push_back({access, bytes});
    written |= bytes;
    return;
  }

  modes |= bit(access.mode);
  if (!reads.empty()) {
    Record &last = reads.back();
    if (last.access.step.agent == access.step.agent &&
        last.access.step.number == access.step.number &&
        last.access.site == access.site) {
      last.bytes |= bytes;
      return;
    }
  }
  constexpr size_t kWorthPruning = 64;
  if (reads.size() == reads.capacity() && reads.size() >= kWorthPruning) {
    dropSupersededReads();
    reads.reserve(2 * reads.size());
  }
  reads.push_back({access, bytes});
}

/// Of an agent's reads of the same bytes, the last stands for all.
void History::dropSupersededReads() {
  auto key = [](const Record &record) {
    return std::tuple(record.access.step.agent, record.bytes,
                      record.access.mode);
  };
  llvm::sort(reads, [&](const Record &lhs, const Record &rhs) {
    return std::pair(key(lhs), rhs.access.step.number) <
           std::pair(key(rhs), lhs.access.step.number);
  });
  reads.erase(llvm::unique(reads,
                           [&](const Record &lhs, const Record &rhs) {
                             return key(lhs) == key(rhs);
                           }),
              reads.end());
}
