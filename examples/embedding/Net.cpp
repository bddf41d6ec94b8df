//===- Net.cpp - A dialect of one op --------------------------------------===//

#include "Net.h"

#include "mlir/IR/Builders.h"

#include "Net-dialect-defs.inc"
#define GET_OP_CLASSES
#include "Net-op-defs.inc"

void net::NetDialect::initialize() { addOperations<LayerOp>(); }
