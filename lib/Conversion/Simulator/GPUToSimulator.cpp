//===- GPUToSimulator.cpp - Kernels that run on the CPU -------------------===//

#include "Calls.h"
#include "Tile/Conversion/Common/ToLLVM.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Simulator/Simulation.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_GPUTOSIMULATORPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Constants, such as the strings of printing and assertions, stay as they are.
static bool isConstant(LLVM::GlobalOp variable) {
  return variable && variable.getConstant() && variable.getAddrSpace() == 0;
}

/// CUDA's own functions for printing and assertions.
static bool isSystemCall(StringRef name) {
  return name == "vprintf" || name == "__assertfail";
}

static void replaceSystemCalls(LLVM::LLVMFuncOp kernel, SimulatorCalls &calls) {
  for (LLVM::CallOp call : collect<LLVM::CallOp>(kernel)) {
    if (call.getCallee() == "vprintf")
      calls.emit(call, "print", {call.getOperand(0), call.getOperand(1)});
    else if (call.getCallee() == "__assertfail")
      calls.emit(call, "failAssertion", {call.getOperand(0)});
    else
      continue;
    call.erase();
  }
  // The values to print lie in an array that a loop would allocate anew.
  for (LLVM::AllocaOp array : collect<LLVM::AllocaOp>(kernel))
    if (std::optional<int64_t> count =
            getConstantIntValue(array.getArraySize());
        count && !array->getBlock()->isEntryBlock()) {
      array.replaceAllUsesWith(
          SimulatorCalls::allocate(array, array.getElemType(), *count));
      array.erase();
    }
}

/// Registers start as NaN or -1, so that a result shows a fragment which was
/// read before it was written.
static void poisonRegisters(LLVM::LLVMFuncOp kernel) {
  for (LLVM::AllocaOp array : collect<LLVM::AllocaOp>(kernel)) {
    std::optional<int64_t> count = getConstantIntValue(array.getArraySize());
    if (!count)
      continue;
    ImplicitLocOpBuilder b(array.getLoc(), array->getNextNode());
    auto each =
        static_cast<int64_t>(DataLayout().getTypeSize(array.getElemType()));
    Value ones = LLVM::ConstantOp::create(b, b.getI8Type(), -1);
    LLVM::MemsetOp::create(b, array, ones,
                           SimulatorCalls::widen(b, b.getLoc(), *count * each),
                           /*isVolatile=*/false);
  }
}

/// Gives the kernel's shared variables their addresses, and returns the address
/// of the dynamic shared memory, which follows them.
static FailureOr<int64_t> placeSharedVariables(LLVM::LLVMFuncOp kernel) {
  SymbolTableCollection symbols;
  DenseMap<Operation *, uint64_t> addresses;
  uint64_t end = sim::kReservedSharedBytes;
  SmallVector<LLVM::AddressOfOp> uses = collect<LLVM::AddressOfOp>(kernel);
  llvm::erase_if(uses, [&](LLVM::AddressOfOp use) {
    return isConstant(use.getGlobal(symbols));
  });
  for (bool isDynamic : {false, true})
    for (LLVM::AddressOfOp use : uses) {
      LLVM::GlobalOp variable = use.getGlobal(symbols);
      if (!variable || variable.getAddrSpace() !=
                           static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared))
        return use.emitOpError(
            "is not in shared memory, so the simulator cannot place it");
      uint64_t bytes = DataLayout().getTypeSize(variable.getType());
      if (isDynamic != (bytes == 0) || addresses.contains(variable))
        continue;
      addresses[variable] =
          llvm::alignTo(end, variable.getAlignment().value_or(1));
      end = addresses[variable] + bytes;
    }

  for (LLVM::AddressOfOp use : uses) {
    OpBuilder b(use);
    Value address = SimulatorCalls::widen(
        b, use.getLoc(),
        static_cast<int64_t>(addresses[use.getGlobal(symbols)]));
    IRRewriter(b).replaceOpWithNewOp<LLVM::IntToPtrOp>(use, use.getType(),
                                                       address);
  }
  return static_cast<int64_t>(end);
}

static void announceStart(LLVM::LLVMFuncOp kernel, int64_t dynamicStart,
                          SimulatorCalls &calls) {
  auto maxThreads = kernel->getAttrOfType<DenseI32ArrayAttr>(
      NVVM::NVVMDialect::getMaxntidAttrName());
  if (!maxThreads)
    maxThreads =
        kernel->getAttrOfType<DenseI32ArrayAttr>("rocdl.reqd_work_group_size");
  auto minBlocks = kernel->getAttrOfType<IntegerAttr>(
      NVVM::NVVMDialect::getMinctasmAttrName());
  auto b = OpBuilder::atBlockBegin(&kernel.front());
  Operation *anchor = LLVM::UndefOp::create(b, kernel.getLoc(), b.getI1Type());
  calls.emit(anchor, "start",
             {dynamicStart, maxThreads ? maxThreads[0] : 1024,
              minBlocks ? minBlocks.getInt() : 0});
}

/// Gives the kernel the signature that a launch calls: an array with the
/// address of each parameter.
static void takeParameterArray(LLVM::LLVMFuncOp kernel) {
  Block &entry = kernel.front();
  ImplicitLocOpBuilder b(kernel.getLoc(), &entry, entry.begin());
  Type pointer = LLVM::LLVMPointerType::get(b.getContext());
  unsigned count = entry.getNumArguments();
  Value array = entry.addArgument(pointer, b.getLoc());
  for (unsigned index = 0; index < count; ++index) {
    Value slot = LLVM::GEPOp::create(
        b, pointer, pointer, array,
        ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(index)});
    Value value = LLVM::LoadOp::create(b, pointer, slot);
    if (!kernel.getArgAttr(index, LLVM::LLVMDialect::getByValAttrName()))
      value =
          LLVM::LoadOp::create(b, entry.getArgument(index).getType(), value);
    entry.getArgument(index).replaceAllUsesWith(value);
  }
  entry.eraseArguments(0, count);
  kernel.removeArgAttrsAttr();
  kernel->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  kernel.setFunctionType(LLVM::LLVMFunctionType::get(
      LLVM::LLVMVoidType::get(b.getContext()), pointer));
}

/// Folds away the descriptors of memrefs, and drops what nothing uses.
static void simplify(LLVM::LLVMFuncOp kernel) {
  std::ignore = applyPatternsGreedily(
      kernel, FrozenRewritePatternSet(),
      GreedyRewriteConfig()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
          .setUseTopDownTraversal());
}

/// Ops of the LLVM dialect run natively, so none may reach memory without the
/// simulator's checks.
static LogicalResult refuseHiddenEffects(LLVM::LLVMFuncOp kernel) {
  for (Operation *op : collect<Operation *>(kernel)) {
    if (isa<LLVM::InlineAsmOp, LLVM::CallIntrinsicOp>(op))
      return op->emitOpError("hides its instruction from the simulator; stop "
                             "the pipeline with until=nvvm or until=rocdl");
    bool isSeen =
        TypeSwitch<Operation *, bool>(op)
            .Case<LLVM::LoadOp, LLVM::StoreOp>([](auto access) {
              return access.getOrdering() == LLVM::AtomicOrdering::not_atomic;
            })
            .Case<LLVM::AllocaOp, LLVM::AtomicRMWOp, LLVM::FenceOp,
                  LLVM::LLVMFuncOp>([](auto) { return true; })
            .Case([](LLVM::CallOp call) {
              return isSystemCall(call.getCallee().value_or("")) &&
                     call.getNumOperands() >= 2 && call->use_empty();
            })
            .Default(isMemoryEffectFree);
    if (!isSeen && isa_and_present<LLVM::LLVMDialect>(op->getDialect()))
      return op->emitOpError(
          "is an instruction that the simulator does not model");
  }
  return success();
}

/// Every loop has a branch to a block that is no later than its own.
static void addPolls(LLVM::LLVMFuncOp kernel, SimulatorCalls &calls) {
  DenseSet<Block *> earlier;
  for (Block &block : kernel) {
    earlier.insert(&block);
    if (block.isEntryBlock() ||
        llvm::any_of(block.getSuccessors(),
                     [&](Block *next) { return earlier.contains(next); }))
      calls.emit(block.getTerminator(), "poll");
  }
}

static LogicalResult convert(LLVM::LLVMFuncOp kernel, SimulatorCalls &calls) {
  simplify(kernel);
  FailureOr<int64_t> dynamicStart = placeSharedVariables(kernel);
  if (failed(dynamicStart) || failed(refuseHiddenEffects(kernel)))
    return failure();
  replaceSystemCalls(kernel, calls);
  poisonRegisters(kernel);
  instrumentAccesses(kernel, calls);
  if (failed(replaceInstructions(kernel, calls)))
    return failure();
  for (Operation *op : collect<Operation *>(kernel))
    guardDivision(op, [&](Value isUndefined) {
      calls.emit(op, "checkDivision", {isUndefined});
    });
  addPolls(kernel, calls);
  announceStart(kernel, *dynamicStart, calls);
  takeParameterArray(kernel);
  simplify(kernel);
  return success();
}

namespace {
struct GPUToSimulatorPass
    : tile::impl::GPUToSimulatorPassBase<GPUToSimulatorPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    SmallVector<Operation *> replaced;
    SmallVector<LLVM::LLVMFuncOp> kernels;
    for (Operation &op : *module.getBody()) {
      auto kernel = dyn_cast<LLVM::LLVMFuncOp>(op);
      if (isa<LLVM::GlobalOp>(op) ||
          (kernel && isSystemCall(kernel.getName()))) {
        if (!isConstant(dyn_cast<LLVM::GlobalOp>(op)))
          replaced.push_back(&op);
      } else if (kernel && !kernel.isExternal() && op.hasAttr("gpu.kernel")) {
        kernels.push_back(kernel);
      } else {
        op.emitOpError("is not a kernel in the llvm dialect; run "
                       "--convert-tile-to-nvvm first");
        return signalPassFailure();
      }
    }

    SimulatorCalls calls(module);
    for (LLVM::LLVMFuncOp kernel : kernels)
      if (failed(convert(kernel, calls)))
        return signalPassFailure();
    for (Operation *op : replaced)
      op->erase();
    module->setAttr(kSimulatorSitesAttr, calls.getSites());
  }
};
} // namespace
