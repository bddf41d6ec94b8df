//===- TileToAMDGCN.cpp - What only LLVM's back end needs -----------------===//

#include "Tile/Conversion/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Dialect/Internals.h"
#include <numbers>

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOAMDGCNPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static constexpr unsigned kPrivateAddressSpace = 5;

static StringRef getIntrinsic(Approximation function) {
  switch (function) {
  case Approximation::Exp2:
    return "llvm.amdgcn.exp2";
  case Approximation::Log2:
    return "llvm.amdgcn.log";
  case Approximation::Rsqrt:
    return "llvm.amdgcn.rsq";
  case Approximation::Sin:
    return "llvm.amdgcn.sin";
  case Approximation::Cos:
    return "llvm.amdgcn.cos";
  case Approximation::Tanh:
    return {};
  }
  llvm_unreachable("the verifier knows no other");
}

static LogicalResult replace(ApproximateOp op) {
  StringRef intrinsic = getIntrinsic(op.getFunction());
  if (intrinsic.empty())
    return op.emitOpError("has no instruction on ") << getChip(op).name;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value operand = op.getOperand();
  // AMD's sin and cos take the angle in revolutions, not radians.
  if (llvm::is_contained({Approximation::Sin, Approximation::Cos},
                         op.getFunction()))
    operand = LLVM::FMulOp::create(
        b, operand,
        LLVM::ConstantOp::create(
            b, b.getF32FloatAttr(std::numbers::inv_pi_v<float> / 2)));
  IRRewriter(b).replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
      op, op.getType(), b.getStringAttr(intrinsic), operand);
  return success();
}

/// Gives a pointer its address space. Its users go on seeing a flat one.
static void moveTo(unsigned space, Value pointer) {
  Type flat = pointer.getType();
  pointer.setType(LLVM::LLVMPointerType::get(pointer.getContext(), space));
  OpBuilder b(pointer.getContext());
  b.setInsertionPointAfterValue(pointer);
  auto cast = LLVM::AddrSpaceCastOp::create(b, pointer.getLoc(), flat, pointer);
  pointer.replaceAllUsesExcept(cast, cast);
}

static bool isFlat(Value value) {
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(value.getType());
  return pointer && pointer.getAddressSpace() == 0;
}

static void assignAddressSpaces(gpu::GPUModuleOp module) {
  constexpr unsigned kGlobal = ROCDL::ROCDLDialect::kGlobalMemoryAddressSpace;
  for (LLVM::GlobalOp variable : module.getOps<LLVM::GlobalOp>())
    if (variable.getAddrSpace() == 0)
      variable.setAddrSpace(kGlobal);
  for (Operation *op : collect<Operation *>(module))
    if (isa<LLVM::AllocaOp, LLVM::AddressOfOp>(op) && isFlat(op->getResult(0)))
      moveTo(isa<LLVM::AllocaOp>(op) ? kPrivateAddressSpace : kGlobal,
             op->getResult(0));
  for (LLVM::LLVMFuncOp kernel : module.getOps<LLVM::LLVMFuncOp>()) {
    if (!kernel->hasAttr(gpu::GPUDialect::getKernelFuncAttrName()))
      continue;
    for (Value parameter : kernel.getArguments())
      if (isFlat(parameter))
        moveTo(kGlobal, parameter);
    kernel.setFunctionType(LLVM::LLVMFunctionType::get(
        kernel.getFunctionType().getReturnType(),
        llvm::to_vector(kernel.front().getArgumentTypes())));
  }
}

/// LLVM would make every read of LDS wait for the loads to LDS that are in
/// flight. Waits and barriers already cover the real hazards.
static void separateLoadsToLds(gpu::GPUModuleOp module) {
  auto copies = collect<ROCDL::LoadToLDSOp>(module);
  if (copies.empty())
    return;
  mlir::Builder b(module);
  ArrayAttr scopes = b.getArrayAttr(
      LLVM::AliasScopeAttr::get(LLVM::AliasScopeDomainAttr::get(b.getContext()),
                                b.getStringAttr("loads to LDS")));
  for (ROCDL::LoadToLDSOp copy : copies)
    copy.setAliasScopes(scopes);
  module.walk([&](LLVM::LoadOp load) {
    if (load.getAddr().getType().getAddressSpace() ==
        ROCDL::ROCDLDialect::kSharedMemoryAddressSpace)
      load.setNoAliasScopes(scopes);
  });
}

namespace {
struct TileToAMDGCNPass : tile::impl::TileToAMDGCNPassBase<TileToAMDGCNPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    if (getChip(module).vendor != Vendor::Amd)
      return;
    for (ApproximateOp op : collect<ApproximateOp>(module))
      if (failed(replace(op)))
        return signalPassFailure();
    dropAssumptions(module);
    assignAddressSpaces(module);
    separateLoadsToLds(module);
  }
};
} // namespace
