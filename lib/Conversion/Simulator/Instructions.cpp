//===- Instructions.cpp - NVVM ops as calls -------------------------------===//

#include "Calls.h"
#include "Products.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Each `replace` emits the calls for an op and takes over its uses. It returns
/// false if the op has a form that the simulator does not model.
class Replacer {
public:
  explicit Replacer(SimulatorCalls &calls) : calls(calls) {}

  bool dispatch(Operation *op) {
    using namespace NVVM;
    return TypeSwitch<Operation *, bool>(op)
        .Case<
            ApproximateOp, ShflOp, ReduxOp, FenceProxyOp, LdMatrixOp,
            StMatrixOp, MBarrierInitOp, MBarrierArriveOp,
            MBarrierArriveExpectTxOp, CpAsyncBulkTensorGlobalToSharedClusterOp,
            CpAsyncBulkTensorSharedCTAToGlobalOp, CpAsyncBulkTensorReduceOp,
            MapaOp, NamedBarrierOp, ConvertF32x2ToF8x2Op, ConvertF8x2ToF16x2Op>(
            [&](auto known) { return replace(known); })
        .Case([&](ThreadIdXOp) { return call(op, "threadId"); })
        .Case([&](BlockIdXOp) { return call(op, "blockId", {0}); })
        .Case([&](BlockIdYOp) { return call(op, "blockId", {1}); })
        .Case([&](BlockIdZOp) { return call(op, "blockId", {2}); })
        .Case([&](GridDimXOp) { return call(op, "blockCount", {0}); })
        .Case([&](ClusterId) { return call(op, "clusterRank"); })
        .Case([&](ClusterDim) { return call(op, "clusterSize"); })
        .Case([&](NVVM::ClusterArriveOp) {
          return call(op, "clusterArrive", {false});
        })
        .Case([&](ClusterArriveRelaxedOp) {
          return call(op, "clusterArrive", {true});
        })
        .Case([&](NVVM::ClusterWaitOp) { return call(op, "clusterWait"); })
        .Case([&](GriddepcontrolOp control) {
          return control.getKind() != GridDepActionKind::wait ||
                 call(op, "awaitLaunch");
        })
        .Case([&](ElectSyncOp elect) {
          return !elect.getMembermask() && call(op, "elect");
        })
        .Case([&](VoteSyncOp vote) {
          return vote.getKind() == VoteSyncKind::ballot &&
                 call(op, "ballot", {vote.getMask(), vote.getPred()});
        })
        .Case([&](MatchSyncOp match) {
          return match.getKind() == MatchSyncKind::any &&
                 call(op, "match", {match.getThreadMask(), match.getVal()});
        })
        .Case([&](NVVM::SyncWarpOp sync) {
          return call(op, "syncWarp", {sync.getMask()});
        })
        .Case([&](Barrier0Op) { return call(op, "barrier", {0, 0, true}); })
        .Case([&](SetMaxRegisterOp set) {
          return call(op, "setMaxRegisters",
                      {set.getRegCount(),
                       set.getAction() == SetMaxRegisterAction::increase});
        })
        .Case(
            [&](FenceMbarrierInitOp) { return call(op, "fenceMbarrierInit"); })
        .Case([&](MBarrierExpectTxOp expect) {
          return isShared(expect.getAddr()) &&
                 call(op, "mbarrierExpect",
                      {expect.getAddr(), expect.getTxcount()});
        })
        .Case([&](MBarrierTryWaitParityOp wait) {
          return isShared(wait.getAddr()) &&
                 call(op, "mbarrierWait", {wait.getAddr(), wait.getPhase()});
        })
        .Case([&](CpAsyncBulkCommitGroupOp) { return call(op, "bulkCommit"); })
        .Case([&](CpAsyncBulkWaitGroupOp wait) {
          return call(op, "bulkWait",
                      {wait.getGroup(), wait.getRead().has_value()});
        })
        .Case([&](CpAsyncOp copy) {
          return call(op, "copyAsync",
                      {copy.getDst(), copy.getSrc(), copy.getSize(),
                       valueOr(copy.getCpSize(), copy.getSize())});
        })
        .Case([&](CpAsyncCommitGroupOp) { return call(op, "copyCommit"); })
        .Case([&](CpAsyncWaitGroupOp wait) {
          return call(op, "copyWait", {wait.getN()});
        })
        .Case<MmaOp, MmaSyncOp, WgmmaOp>(
            [&](auto product) { return products.replace(product); })
        .Case([&](WgmmaFenceAlignedOp) { return call(op, "wgmmaFence"); })
        .Case([&](WgmmaGroupSyncAlignedOp) { return call(op, "wgmmaCommit"); })
        .Case([&](WgmmaWaitGroupSyncOp wait) {
          return call(op, "wgmmaWait", {wait.getGroupAttr().getInt()});
        })
        .Case([&](AssumeOp assumption) {
          return call(op, "checkAssumption", {assumption.getCondition()});
        })
        .Case([](PrefetchOp) { return true; })
        .Case([](PinOp pin) {
          pin.replaceAllUsesWith(pin.getValue());
          return true;
        })
        .Default(
            [&](Operation *) { return replaceWaveInstruction(op, calls); });
  }

private:
  using Operands = ArrayRef<SimulatorCalls::Operand>;

  bool call(Operation *op, StringRef function, Operands operands = {}) {
    return calls.replace(op, function, operands);
  }

  static bool isShared(Value address) {
    return cast<LLVM::LLVMPointerType>(address.getType()).getAddressSpace() !=
           0;
  }

  static SimulatorCalls::Operand valueOr(Value value, int64_t otherwise) {
    return value ? SimulatorCalls::Operand(value) : otherwise;
  }

  /// The bits of a 32-bit operand, since the simulator takes no floats.
  static Value getBits(Operation *op, Value operand) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    return LLVM::BitcastOp::create(b, b.getI32Type(), operand);
  }

  /// Like `call`, for a function that gives such bits.
  bool callForBits(Operation *op, StringRef function, Operands operands) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value result = op->getResult(0);
    Value bits = calls.emit(op, function, operands, b.getI32Type());
    result.replaceAllUsesWith(
        LLVM::BitcastOp::create(b, result.getType(), bits));
    return true;
  }

  bool replace(ApproximateOp op) {
    return callForBits(op, stringifyApproximation(op.getFunction()),
                       {getBits(op, op.getOperand())});
  }

  bool replace(NVVM::ConvertF32x2ToF8x2Op op) {
    OpBuilder b(op);
    Value bytes = calls.emit(op, "narrowPair",
                             {getBits(op, op.getA()), getBits(op, op.getB()),
                              isa<Float8E5M2Type>(op.getDstTy())},
                             b.getI16Type());
    op.getDst().replaceAllUsesWith(
        LLVM::BitcastOp::create(b, op.getLoc(), op.getType(), bytes));
    return !op.getRelu() && !isa<Float8E8M0FNUType>(op.getDstTy());
  }

  bool replace(NVVM::ConvertF8x2ToF16x2Op op) {
    OpBuilder b(op);
    Value bytes =
        LLVM::BitcastOp::create(b, op.getLoc(), b.getI16Type(), op.getSrc());
    return !op.getRelu() &&
           callForBits(op, "widenPair",
                       {bytes, isa<Float8E5M2Type>(op.getSrcType())});
  }

  bool replace(NamedBarrierOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value id = LLVM::ConstantOp::create(b, op.getIdAttr());
    if (op.getPlus())
      id = LLVM::AddOp::create(b, id, op.getPlus());
    return call(op, "barrier", {id, op.getThreads(), !op.getArrive()});
  }

  bool replace(NVVM::MapaOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value address =
        calls.emit(op, "mapShared", {op.getA(), op.getB()}, b.getI64Type());
    op.replaceAllUsesWith(
        LLVM::IntToPtrOp::create(b, op.getType(), address).getResult());
    return isShared(op.getA());
  }

  bool replace(NVVM::ReduxOp op) {
    using enum NVVM::ReduxKind;
    // In the order of `sim::Redux`.
    constexpr std::array kKinds = {ADD, AND, OR, XOR, MIN, MAX, UMIN, UMAX};
    const auto *kind = llvm::find(kKinds, op.getKind());
    return kind != kKinds.end() &&
           call(op, "redux",
                {kind - kKinds.begin(), op.getMaskAndClamp(), op.getVal()});
  }

  bool replace(NVVM::ShflOp op) {
    // In the order of the simulator's enum Shuffle.
    constexpr std::array kModes = {NVVM::ShflKind::bfly, NVVM::ShflKind::up,
                                   NVVM::ShflKind::down, NVVM::ShflKind::idx};
    int64_t mode = llvm::find(kModes, op.getKind()) - kModes.begin();
    return !op.getReturnValueAndIsValid() &&
           callForBits(op, "shuffle",
                       {mode, op.getThreadMask(), getBits(op, op.getVal()),
                        op.getOffset(), op.getMaskAndClamp()});
  }

  bool replace(NVVM::FenceProxyOp op) {
    NVVM::ProxyKind kind = op.getKind();
    bool coversShared =
        kind == NVVM::ProxyKind::async || kind == NVVM::ProxyKind::async_shared;
    bool coversGlobal =
        kind == NVVM::ProxyKind::async || kind == NVVM::ProxyKind::async_global;
    return (coversShared || coversGlobal) &&
           call(op, "fenceProxy", {coversShared, coversGlobal});
  }

  template <typename Op>
  bool moveMatrices(Op op, Value registers, int64_t count) {
    calls.emit(op, "moveMatrices",
               {op.getPtr(), registers, count,
                op.getLayout() == NVVM::MMALayout::col,
                std::is_same_v<Op, NVVM::StMatrixOp>});
    return op.getShape().getM() == 8 && op.getShape().getN() == 8;
  }

  bool replace(NVVM::StMatrixOp op) {
    Value registers = SimulatorCalls::spill(
        op, op.getSources().front().getType(), op.getSources());
    return moveMatrices(op, registers, std::ssize(op.getSources()));
  }

  bool replace(NVVM::LdMatrixOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value registers = SimulatorCalls::allocate(op, b.getI32Type(), op.getNum());
    bool isKnown = moveMatrices(op, registers, op.getNum());
    op.replaceAllUsesWith(
        LLVM::LoadOp::create(b, op.getType(), registers).getResult());
    return isKnown;
  }

  bool replace(NVVM::MBarrierInitOp op) {
    return !op.getPredicate() && isShared(op.getAddr()) &&
           call(op, "mbarrierInit", {op.getAddr(), op.getCount()});
  }

  template <typename Op>
  bool arrive(Op op, SimulatorCalls::Operand count,
              SimulatorCalls::Operand bytes) {
    calls.emit(op, "mbarrierArrive", {op.getAddr(), count, bytes});
    return op->use_empty() && !op.getRelaxed() && isShared(op.getAddr());
  }
  bool replace(NVVM::MBarrierArriveOp op) {
    return arrive(op, valueOr(op.getCount(), 1), 0);
  }
  bool replace(NVVM::MBarrierArriveExpectTxOp op) {
    return !op.getPredicate() && arrive(op, 1, op.getTxcount());
  }

  template <typename Op>
  static Value spillCoordinates(Op op) {
    OpBuilder b(op);
    auto wide = llvm::map_to_vector(op.getCoordinates(), [&](Value each) {
      return SimulatorCalls::widen(b, op.getLoc(), each);
    });
    return SimulatorCalls::spill(op, b.getI64Type(), wide);
  }

  bool replace(NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp op) {
    return op.getMode() == NVVM::TMALoadMode::TILE && !op.getPredicate() &&
           call(op, "tmaLoad",
                {op.getTmaDescriptor(), op.getDstMem(), spillCoordinates(op),
                 std::ssize(op.getCoordinates()), op.getMbar(),
                 valueOr(op.getMulticastMask(), -1)});
  }

  bool replace(NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp op) {
    return op.getMode() == NVVM::TMAStoreMode::TILE && !op.getPredicate() &&
           call(op, "tmaStore",
                {op.getTmaDescriptor(), op.getSrcMem(), spillCoordinates(op),
                 std::ssize(op.getCoordinates()), /*adds=*/false});
  }

  bool replace(NVVM::CpAsyncBulkTensorReduceOp op) {
    return op.getMode() == NVVM::TMAStoreMode::TILE &&
           op.getRedKind() == NVVM::TMAReduxKind::ADD &&
           call(op, "tmaStore",
                {op.getTmaDescriptor(), op.getSrcMem(), spillCoordinates(op),
                 std::ssize(op.getCoordinates()), /*adds=*/true});
  }

  SimulatorCalls &calls;
  ProductReplacer products{calls};
};
} // namespace

LogicalResult tile::replaceInstructions(LLVM::LLVMFuncOp kernel,
                                        SimulatorCalls &calls) {
  SmallVector<Operation *> instructions = collect<Operation *>(kernel);
  llvm::erase_if(instructions, [](Operation *op) {
    return isa_and_present<LLVM::LLVMDialect>(op->getDialect());
  });
  Replacer replacer(calls);
  for (Operation *op : instructions) {
    if (!replacer.dispatch(op))
      return op->emitOpError("is an instruction, or a form of one, that the "
                             "simulator does not model");
    op->erase();
  }
  // A fence beside a barrier has been folded into that barrier's calls.
  for (LLVM::FenceOp fence : collect<LLVM::FenceOp>(kernel))
    fence.erase();
  return success();
}
