//===- Precompiled.h - Headers that most files share ------------*- C++ -*-===//
//
// Parsing these takes many times as long as compiling a typical file. Much
// of clang-tidy's time on each file goes with their size, so the dialects that
// only lowerings need are in PrecompiledLowering.h.
//
//===----------------------------------------------------------------------===//

#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
