//===- Waves.cpp - ROCDL ops as calls -------------------------------------===//

#include "Calls.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Simulator/Simulation.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Which memory a fence or a barrier orders.
enum class Reach : uint8_t { Nothing, Shared, All };

/// Each `replace` emits the calls for an op and takes over its uses. It returns
/// false if the op has a form that the simulator does not model.
class WaveReplacer {
public:
  WaveReplacer(Operation *op, SimulatorCalls &calls) : op(op), calls(calls) {}

  bool dispatch() {
    using namespace ROCDL;
    using enum sim::Number;
    return TypeSwitch<Operation *, bool>(op)
        .Case([&](ThreadIdXOp) { return call("threadId", {}); })
        .Case([&](BlockIdXOp) { return call("blockId", {0}); })
        .Case([&](BlockIdYOp) { return call("blockId", {1}); })
        .Case([&](BlockIdZOp) { return call("blockId", {2}); })
        .Case([&](ROCDL::BarrierOp) { return meet(Reach::All); })
        .Case([&](SBarrierOp) { return meet(findReach(op, op)); })
        .Case([&](BarrierSignalOp) {
          auto wait = dyn_cast<BarrierWaitOp>(op->getNextNode());
          return wait && meet(findReach(op, wait));
        })
        .Case([&](BarrierWaitOp) {
          auto last = dyn_cast_if_present<LLVM::CallOp>(op->getPrevNode());
          return last && last.getCallee() == "sim.barrier";
        })
        .Case([&](ROCDL::BallotOp ballot) {
          if (findReach(op, op) == Reach::All) {
            calls.emit(op, "fenceProxy", {true, true});
            calls.emit(op, "syncWarp", {-1});
          }
          return call("ballot", {-1, ballot.getPred()});
        })
        .Case<SWaitcntOp, DPPUpdateOp, LoadToLDSOp>(
            [&](auto known) { return replace(known); })
        .Case<DsSwizzleOp, DsBpermuteOp>([&](auto) {
          return call(isa<DsSwizzleOp>(op) ? "swizzleLanes" : "permuteBackward",
                      {op->getOperand(0), op->getOperand(1)});
        })
        .Case<SchedBarrier, SchedGroupBarrier, SetPrioOp, IglpOpt>(
            [](auto) { return true; })
        .Case([&](mfma_f32_16x16x4f32) { return multiply(4, F32); })
        .Case([&](mfma_f32_16x16x8_xf32) { return multiply(8, TF32); })
        .Case<mfma_f32_16x16x16f16, wmma_f32_16x16x16_f16>(
            [&](auto) { return multiply(16, F16); })
        .Case<mfma_f32_16x16x16bf16_1k, wmma_f32_16x16x16_bf16>(
            [&](auto) { return multiply(16, BF16); })
        .Case([&](mfma_f32_16x16x32_f16) { return multiply(32, F16); })
        .Case([&](mfma_f32_16x16x32_bf16) { return multiply(32, BF16); })
        .Case([&](mfma_i32_16x16x16i8) { return multiply(16, S8); })
        .Case([&](mfma_i32_16x16x32_i8) { return multiply(32, S8); })
        .Case([&](mfma_i32_16x16x64_i8) { return multiply(64, S8); })
        .Case([&](mfma_f32_16x16x32_fp8_fp8) { return multiply(32, E4M3); })
        .Case([&](mfma_f32_16x16x32_bf8_bf8) { return multiply(32, E5M2); })
        .Case([&](wmma_f32_16x16x16_fp8_fp8) { return multiply(16, E4M3); })
        .Case([&](wmma_f32_16x16x16_bf8_bf8) { return multiply(16, E5M2); })
        .Case([&](wmma_i32_16x16x16_iu8 wmma) {
          return wmma.getSignA() && wmma.getSignB() && !wmma.getClamp() &&
                 multiply(16, S8);
        })
        .Default(false);
  }

private:
  bool call(StringRef function, ArrayRef<SimulatorCalls::Operand> operands) {
    return calls.replace(op, function, operands);
  }

  /// A fence that carries a tag is for LDS alone.
  static Reach getReach(Operation *neighbour, LLVM::AtomicOrdering ordering) {
    auto fence = dyn_cast_if_present<LLVM::FenceOp>(neighbour);
    if (!fence || fence.getOrdering() != ordering)
      return Reach::Nothing;
    return fence->hasAttr(LLVM::LLVMDialect::getMmraAttrName()) ? Reach::Shared
                                                                : Reach::All;
  }

  static Reach findReach(Operation *first, Operation *last) {
    return std::min(
        getReach(first->getPrevNode(), LLVM::AtomicOrdering::release),
        getReach(last->getNextNode(), LLVM::AtomicOrdering::acquire));
  }

  bool meet(Reach reach) {
    return call("fenceProxy", {reach >= Reach::Shared, reach == Reach::All}) &&
           call("barrier", {0, 0, true});
  }

  /// On the chips that load to LDS, vmcnt is bits 0 to 3, 14 and 15.
  bool replace(ROCDL::SWaitcntOp wait) {
    constexpr uint32_t kVmcnt = 0xC00F;
    return (wait.getBitfield() & kVmcnt) == 0 && call("copyCommit", {}) &&
           call("copyWait", {0});
  }

  bool replace(ROCDL::DPPUpdateOp move) {
    return move.getType().isInteger(32) && move.getRowMask() == 0xF &&
           move.getBankMask() == 0xF &&
           call("moveByDpp", {move.getSrc(), move.getDppCtrl()});
  }

  bool replace(ROCDL::LoadToLDSOp load) {
    auto global = load.getGlobalPtr().getDefiningOp<LLVM::AddrSpaceCastOp>();
    return global && load.getOffset() == 0 &&
           call("loadToLds",
                {load.getLdsPtr(), global.getArg(), load.getSize(),
                 countTensorBytes(op, global.getArg(), load.getSize())});
  }

  /// Further operands would broadcast between lanes.
  bool multiply(int64_t k, sim::Number factor) {
    if (op->getNumOperands() < 3 ||
        !llvm::all_of(op->getOperands().drop_front(3),
                      [](Value each) { return isZeroInteger(each); }))
      return false;
    auto places = llvm::map_to_vector(
        op->getOperands().take_front(3), [&](Value operand) {
          return SimulatorCalls::spill(op, operand.getType(), operand);
        });
    calls.emit(
        op, "multiplyInMatrixCore",
        {places[0], places[1], places[2], k, static_cast<int64_t>(factor)});
    OpBuilder b(op);
    op->replaceAllUsesWith(LLVM::LoadOp::create(
        b, op->getLoc(), op->getResultTypes().front(), places[2]));
    return true;
  }

  Operation *op;
  SimulatorCalls &calls;
};
} // namespace

bool tile::replaceWaveInstruction(Operation *op, SimulatorCalls &calls) {
  return WaveReplacer(op, calls).dispatch();
}
