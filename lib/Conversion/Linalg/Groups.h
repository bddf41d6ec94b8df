//===- Groups.h - Statements that share a launch ----------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALG_GROUPS_H
#define TILE_LIB_CONVERSION_LINALG_GROUPS_H

#include "Statements.h"

namespace mlir::tile {

/// Neighbours that can run point by point, in their order:
///
/// 1. They have one domain.
/// 2. At most one is a product or a reduction.
/// 3. What one writes, all touch only through the same buffer, and pointwise.
struct Group {
  /// The product or the reduction, or null.
  Statement *findCore();

  std::vector<Statement> statements;
};

/// Groups the statements of one block, which are in order. The statement that
/// initialises a sum is moved next to that sum.
SmallVector<Group> formGroups(SmallVector<Statement> statements);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_LINALG_GROUPS_H
