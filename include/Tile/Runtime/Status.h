//===- Status.h - The state of a thread's current call ----------*- C++ -*-===//

#ifndef TILE_RUNTIME_STATUS_H
#define TILE_RUNTIME_STATUS_H

#include "Tile/Runtime/Vendor.h"

#include <string>

namespace mlir::tile {

/// Records the call's first failure for `tileGetLastError`. Returns false.
bool fail(std::string message);
bool hasFailed();
/// Moves any failure to the end of a list, so that the call can try another
/// way.
void collectFailure(std::string &reasons);
/// The stream that `tileBegin` was given.
void *getCurrentStream();
Vendor getCurrentVendor();

} // namespace mlir::tile

#endif // TILE_RUNTIME_STATUS_H
