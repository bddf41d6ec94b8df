//===- Status.cpp - The state of a thread's current call ------------------===//

#include "Tile/Runtime/Status.h"

#include "Tile/Runtime/Calls.h"

using namespace mlir;

namespace {
struct Call {
  void *stream = nullptr;
  tile::Vendor vendor = tile::Vendor::Nvidia;
  std::string error;
};
} // namespace

static thread_local Call current;

bool tile::fail(std::string message) {
  if (!hasFailed())
    current.error = std::move(message);
  return false;
}

bool tile::hasFailed() { return !current.error.empty(); }
void *tile::getCurrentStream() { return current.stream; }
tile::Vendor tile::getCurrentVendor() { return current.vendor; }

void tile::collectFailure(std::string &reasons) {
  if (hasFailed())
    reasons += (reasons.empty() ? "" : "; ") + current.error;
  current.error.clear();
}

void tile::tileSelectVendor(int64_t vendor) {
  current.vendor = static_cast<Vendor>(vendor);
}

void tileBegin(void *stream) {
  current.stream = stream;
  current.error.clear();
}

int64_t tileGetStatus() { return tile::hasFailed() ? 1 : 0; }

const char *tileGetLastError() { return current.error.c_str(); }
