//===- Net.h - A dialect of one op, and its lowering ------------*- C++ -*-===//

#ifndef NET_H
#define NET_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Pass/Pass.h"

#include "Net-dialect-decls.inc"
#define GET_OP_CLASSES
#include "Net-op-decls.inc"

namespace net {

std::unique_ptr<mlir::Pass> createNetToTilePass();

} // namespace net

#endif // NET_H
