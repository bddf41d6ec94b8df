//===- Log.cpp - Printing from kernels that cannot call -------------------===//

#include "Tile/Runtime/Log.h"

#include "Driver.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Status.h"

#include <cstdio>
#include <cstring>

using namespace mlir;
using namespace mlir::tile;

void tile::log::read(const int64_t *words) {
  for (int64_t at = kRecords; at < kWords && words[at] > 0; at += words[at]) {
    const auto *format = reinterpret_cast<const char *>(words + at + 1);
    size_t formatWords = std::strlen(format) / sizeof(int64_t) + 1;
    tilePrint(format, words + at + 1 + formatWords);
  }
  if (kRecords + words[kUsed] >= kWords)
    std::fputs("warning: the kernel has printed more than its log holds\n",
               stderr);
  const auto *place = reinterpret_cast<const char *>(words + kFailure);
  tileCheckAssertion(place, place + std::strlen(place) + 1,
                     words[kHasFailed] == 0);
}

void *tile::tileOpenLog() {
  void *words = tileAllocate(sizeof(int64_t), 1, &log::kWords);
  if (words)
    Driver::getCurrent()->memsetAsync(words, 0, log::kWords * sizeof(int64_t),
                                      getCurrentStream());
  return words;
}

void tile::tileCloseLog(void *words) {
  std::vector<int64_t> copy(log::kWords);
  const Driver *driver = Driver::getCurrent();
  if (!hasFailed() && driver->streamSynchronize(getCurrentStream()) &&
      driver->memcpyDtoH(copy.data(), words, copy.size() * sizeof(int64_t)))
    log::read(copy.data());
  tileFree(words);
}
