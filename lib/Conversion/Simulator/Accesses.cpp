//===- Accesses.cpp - Checks round loads and stores -----------------------===//

#include "Calls.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Simulator/Simulation.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;

/// The thread's own array that `address` points into, if any.
static LLVM::AllocaOp findRegisters(Value address) {
  while (auto element = address.getDefiningOp<LLVM::GEPOp>())
    address = element.getBase();
  return address.getDefiningOp<LLVM::AllocaOp>();
}

/// Two f16 travel to and from a wgmma as one word.
static Operation *findOrigin(Value value) {
  while (isa_and_present<LLVM::BitcastOp, LLVM::ExtractElementOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value.getDefiningOp();
}

static bool comesFromWgmma(Value value) {
  auto element = dyn_cast_if_present<LLVM::ExtractValueOp>(findOrigin(value));
  return element && element.getContainer().getDefiningOp<WgmmaOp>();
}

static bool onlyFeedsWgmma(Operation *op) {
  return llvm::all_of(op->getUsers(), [](Operation *user) {
    return isa<PinOp, LLVM::InsertValueOp>(user) ||
           (isa<LLVM::BitcastOp, LLVM::InsertElementOp>(user) &&
            onlyFeedsWgmma(user));
  });
}

/// An access that only pins a register or feeds a wgmma emits no instruction.
static bool emitsNoInstruction(Operation *access) {
  if (auto store = dyn_cast<LLVM::StoreOp>(access))
    return isa_and_present<PinOp>(findOrigin(store.getValue()));
  return onlyFeedsWgmma(access);
}

SimulatorCalls::Operand tile::countTensorBytes(Operation *load, Value address,
                                               int64_t bytes) {
  auto choice = address.getDefiningOp<LLVM::SelectOp>();
  if (!choice || !choice.getFalseValue().getDefiningOp<LLVM::AddressOfOp>())
    return bytes;
  OpBuilder b(load);
  Value all = SimulatorCalls::widen(b, load->getLoc(), bytes);
  Value none = SimulatorCalls::widen(b, load->getLoc(), int64_t{0});
  return LLVM::SelectOp::create(b, load->getLoc(), choice.getCondition(), all,
                                none)
      .getResult();
}

static bool isShared(Value address) {
  auto space = static_cast<NVVM::NVVMMemorySpace>(
      cast<LLVM::LLVMPointerType>(address.getType()).getAddressSpace());
  return space == NVVM::NVVMMemorySpace::Shared ||
         space == NVVM::NVVMMemorySpace::SharedCluster;
}

/// The GPU's atomic f32 add flushes subnormals, which the CPU's would keep.
static void replaceSum(LLVM::AtomicRMWOp atomic, SimulatorCalls &calls) {
  IRRewriter b(atomic);
  Value term = LLVM::BitcastOp::create(b, atomic.getLoc(), b.getI32Type(),
                                       atomic.getVal());
  Value old = calls.emit(atomic, "addInGlobal", {atomic.getPtr(), term},
                         b.getI32Type());
  b.replaceOpWithNewOp<LLVM::BitcastOp>(atomic, atomic.getType(), old);
}

/// An atomic on a vector, whose result is not used, is one on each element.
static SmallVector<LLVM::AtomicRMWOp>
splitIntoElements(LLVM::AtomicRMWOp atomic) {
  auto type = dyn_cast<VectorType>(atomic.getType());
  if (!type || !atomic.use_empty())
    return {atomic};
  ImplicitLocOpBuilder b(atomic.getLoc(), atomic);
  SmallVector<LLVM::AtomicRMWOp> elements;
  for (int64_t number : llvm::seq(type.getNumElements())) {
    Value at = LLVM::ConstantOp::create(b, b.getI64Type(), number);
    Value term = LLVM::ExtractElementOp::create(b, atomic.getVal(), at);
    Value address = LLVM::GEPOp::create(b, atomic.getPtr().getType(),
                                        term.getType(), atomic.getPtr(), at);
    elements.push_back(LLVM::AtomicRMWOp::create(b, atomic.getBinOp(), address,
                                                 term, atomic.getOrdering()));
  }
  atomic.erase();
  return elements;
}

template <typename Op>
static void instrument(Op op, OpOperand &pointer, Value data, sim::Mode mode,
                       const DenseSet<Operation *> &accumulators,
                       SimulatorCalls &calls) {
  Value address = pointer.get();
  if (LLVM::AllocaOp registers = findRegisters(address)) {
    if (accumulators.contains(registers) && !emitsNoInstruction(op))
      calls.emit(op, comesFromWgmma(data) ? "claimRegister" : "touchRegister",
                 {address});
    return;
  }
  auto bytes = static_cast<int64_t>(DataLayout().getTypeSize(data.getType()));
  auto generic = LLVM::LLVMPointerType::get(op.getContext());
  if (OpBuilder b(op); !isShared(address) && address.getType() != generic)
    address = LLVM::AddrSpaceCastOp::create(b, op.getLoc(), generic, address);
  // The hardware demands natural alignment, and the host need not assume any.
  pointer.set(calls.emit(
      op, isShared(address) ? "accessShared" : "accessGlobal",
      {address,
       mode == sim::Mode::Read ? countTensorBytes(op, address, bytes) : bytes,
       static_cast<int64_t>(op.getAlignment().value_or(bytes)),
       static_cast<int64_t>(mode)},
      generic));
  if (mode != sim::Mode::Update)
    op.setAlignment(1);
}

void tile::instrumentAccesses(LLVM::LLVMFuncOp kernel, SimulatorCalls &calls) {
  DenseSet<Operation *> accumulators;
  kernel.walk([&](LLVM::StoreOp store) {
    if (comesFromWgmma(store.getValue()))
      accumulators.insert(findRegisters(store.getAddr()));
  });
  for (LLVM::IntToPtrOp pointer : collect<LLVM::IntToPtrOp>(kernel))
    if (cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace() == 0)
      calls.emit(pointer, "trustAddresses");
  for (LLVM::LoadOp load : collect<LLVM::LoadOp>(kernel))
    instrument(load, load.getAddrMutable(), load.getResult(), sim::Mode::Read,
               accumulators, calls);
  for (LLVM::StoreOp store : collect<LLVM::StoreOp>(kernel))
    instrument(store, store.getAddrMutable(), store.getValue(),
               sim::Mode::Write, accumulators, calls);
  for (LLVM::AtomicRMWOp atomic : collect<LLVM::AtomicRMWOp>(kernel)) {
    bool isGlobal = !isShared(atomic.getPtr());
    instrument(atomic, atomic.getPtrMutable(), atomic.getVal(),
               sim::Mode::Update, accumulators, calls);
    atomic.removeSyncscopeAttr();
    for (LLVM::AtomicRMWOp each : splitIntoElements(atomic))
      if (isGlobal && each.getBinOp() == LLVM::AtomicBinOp::fadd &&
          each.getType().isF32())
        replaceSum(each, calls);
  }
}
