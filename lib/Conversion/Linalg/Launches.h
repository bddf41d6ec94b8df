//===- Launches.h - A group as a launch -------------------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALG_LAUNCHES_H
#define TILE_LIB_CONVERSION_LINALG_LAUNCHES_H

#include "Groups.h"

namespace mlir::tile {

/// Replaces the group's ops by a launch, and by assertions on their sizes.
void replaceByLaunch(Group &group);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_LINALG_LAUNCHES_H
