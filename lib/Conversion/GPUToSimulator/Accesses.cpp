//===- Accesses.cpp - Checks round loads and stores -----------------------===//

#include "Calls.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;

/// The thread's own array that `address` points into, if any.
static LLVM::AllocaOp findRegisters(Value address) {
  while (auto element = address.getDefiningOp<LLVM::GEPOp>())
    address = element.getBase();
  return address.getDefiningOp<LLVM::AllocaOp>();
}

static bool comesFromWgmma(Value value) {
  auto element = value.getDefiningOp<LLVM::ExtractValueOp>();
  return element &&
         element.getContainer().getDefiningOp<NVVM::WgmmaMmaAsyncOp>();
}

/// A pin, and the way into a wgmma, are no instructions of the thread.
static bool emitsNoInstruction(Operation *access) {
  if (auto store = dyn_cast<LLVM::StoreOp>(access))
    return store.getValue().getDefiningOp<PinOp>();
  return llvm::all_of(access->getUsers(),
                      llvm::IsaPred<PinOp, LLVM::InsertValueOp>);
}

template <typename Op>
static void instrument(Op op, Value data,
                       const DenseSet<Operation *> &accumulators,
                       SimulatorCalls &calls) {
  Value address = op.getAddr();
  if (LLVM::AllocaOp registers = findRegisters(address)) {
    if (accumulators.contains(registers) && !emitsNoInstruction(op))
      calls.emit(op, comesFromWgmma(data) ? "claimRegister" : "touchRegister",
                 {address});
    return;
  }
  auto bytes = static_cast<int64_t>(DataLayout().getTypeSize(data.getType()));
  bool isShared =
      cast<LLVM::LLVMPointerType>(address.getType()).getAddressSpace() ==
      static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared);
  // The hardware demands natural alignment, and the host need not assume any.
  op.getAddrMutable().set(calls.emit(
      op, isShared ? "accessShared" : "accessGlobal",
      {address, bytes, static_cast<int64_t>(op.getAlignment().value_or(bytes)),
       int64_t{std::is_same_v<Op, LLVM::StoreOp>}},
      LLVM::LLVMPointerType::get(op.getContext())));
  op.setAlignment(1);
}

void tile::instrumentAccesses(LLVM::LLVMFuncOp kernel, SimulatorCalls &calls) {
  DenseSet<Operation *> accumulators;
  kernel.walk([&](LLVM::StoreOp store) {
    if (comesFromWgmma(store.getValue()))
      accumulators.insert(findRegisters(store.getAddr()));
  });
  for (LLVM::LoadOp load : collect<LLVM::LoadOp>(kernel))
    instrument(load, load.getResult(), accumulators, calls);
  for (LLVM::StoreOp store : collect<LLVM::StoreOp>(kernel))
    instrument(store, store.getValue(), accumulators, calls);
}
