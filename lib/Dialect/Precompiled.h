//===- Precompiled.h - Headers that the dialect's files share ---*- C++ -*-===//

#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
