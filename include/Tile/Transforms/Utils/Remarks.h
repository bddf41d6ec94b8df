//===- Remarks.h - Saying what was done -------------------------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_UTILS_REMARKS_H
#define TILE_TRANSFORMS_UTILS_REMARKS_H

#include "mlir/IR/Location.h"

namespace mlir::tile {

/// Tell MLIR's remark engine, which is silent unless asked, that the
/// optimisation with that switch or clause has applied or backed off. This
/// suits those that many good kernels do without. What costs a kernel much, or
/// was asked for, gets a plain remark, which is always shown.
void remarkApplied(Location loc, StringRef optimization, const Twine &what);
void remarkMissed(Location loc, StringRef optimization, const Twine &why);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_REMARKS_H
