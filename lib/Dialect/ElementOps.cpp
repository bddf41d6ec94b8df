//===- ElementOps.cpp - Accesses of one element ---------------------------===//

#include "Verifiers.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult LoadOp::verify() {
  ShapedType type = getArray().getType();
  return failure(failed(verifyIndices(*this, type, getIndices())) ||
                 failed(verifyPad(*this, getPadAttr(), type)));
}

LogicalResult StoreOp::verify() {
  return verifyIndices(*this, getArray().getType(), getIndices());
}

LogicalResult AtomicOp::verify() {
  ShapedType type = getArray().getType();
  return failure(failed(verifyIndices(*this, type, getIndices())) ||
                 failed(verifyAtomic(*this, getCombiner(), type)));
}
