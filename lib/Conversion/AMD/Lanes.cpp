//===- Lanes.cpp - Exchanges between the lanes of a wave ------------------===//

#include "Tile/Conversion/Common/Lanes.h"
#include "Lowerings.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

static int64_t getWaveSize(tile::Builder &b) {
  return getChip(b.getBlock()->getParentOp()).warpSize;
}

Value tile::emitLane(Builder &b) {
  return b.rem(emitThreadId(b), getWaveSize(b));
}

/// The DPP control that exchanges lanes across `bit`, if there is one. DPP is
/// free, since it folds into the instruction that uses the word.
static std::optional<uint32_t> findDppControl(int64_t bit) {
  constexpr uint32_t kQuadPerm1032 = 0xB1;
  constexpr uint32_t kQuadPerm2301 = 0x4E;
  constexpr uint32_t kRowRor8 = 0x128;
  if (bit == 8)
    return kRowRor8;
  if (bit > 2)
    return std::nullopt;
  return bit == 1 ? kQuadPerm1032 : kQuadPerm2301;
}

Value tile::emitLaneExchange(Builder &b, Value word, int64_t bit) {
  Type type = b.getI32Type();
  if (std::optional<uint32_t> control = findDppControl(bit))
    return ROCDL::DPPUpdateOp::create(b, type, b.i32(0), word, *control,
                                      /*rowMask=*/0xF, /*bankMask=*/0xF,
                                      /*boundCtrl=*/true);
  // ds_swizzle works within 32 lanes. It has masks for AND, OR and XOR.
  if (bit < 32)
    return ROCDL::DsSwizzleOp::create(b, type, word, b.i32(bit << 10 | 31));
  Value address = b.mul(b.bitXor(emitLane(b), bit), 4);
  return ROCDL::DsBpermuteOp::create(b, type, address, word);
}

static LogicalResult lower(gpu::ShuffleOp shuffle) {
  tile::Builder b(shuffle);
  Type type = shuffle.getValue().getType();
  int64_t bit = getConstantIntValue(shuffle.getOffset()).value_or(0);
  bool isButterfly = shuffle.getMode() == gpu::ShuffleMode::XOR;
  if ((!isButterfly && shuffle.getMode() != gpu::ShuffleMode::IDX) ||
      !isConstantIntValue(shuffle.getWidth(), getWaveSize(b)) ||
      (!type.isF32() && !type.isInteger(32)))
    return shuffle.emitOpError(
        "must move 32 bits by 'idx' or 'xor', in the whole wave");
  Value word = b.bitcast(shuffle.getValue(), b.getI32Type());
  if (isButterfly && llvm::isPowerOf2_64(bit) && bit < getWaveSize(b)) {
    word = emitLaneExchange(b, word, bit);
  } else {
    Value lane = isButterfly ? b.bitXor(emitLane(b), shuffle.getOffset())
                             : shuffle.getOffset();
    word = ROCDL::DsBpermuteOp::create(b, word.getType(), b.mul(lane, 4), word);
  }
  Value result = b.bitcast(word, type);
  IRRewriter(b).replaceOp(shuffle, {result, b.boolean(true)});
  return success();
}

static Value emitBallot(tile::Builder &b, Value condition) {
  return ROCDL::BallotOp::create(b, b.getIntegerType(getWaveSize(b)),
                                 condition);
}

/// No instruction does this, so each lane's value is compared in turn.
static Value emitMatch(tile::Builder &b, Value value) {
  Value first = b.i32(0);
  Value end = b.i32(getWaveSize(b));
  Value none = b.i64(0);
  auto loop = scf::ForOp::create(b, first, end, b.i32(1), none);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  Value lane = loop.getInductionVar();
  Value isSame =
      b.equal(emitShuffle(b, value, lane, gpu::ShuffleMode::IDX), value);
  Value bit = b.resize(isSame, 64);
  scf::YieldOp::create(b, b.bitOr(loop.getRegionIterArg(0),
                                  b.shiftLeft(bit, b.resize(lane, 64))));
  return loop.getResult(0);
}

/// A wave runs in lockstep, so only LLVM must keep the order. The vote between
/// the fences marks where the lanes meet.
static void emitWaveBarrier(tile::Builder &b) {
  Value always = b.boolean(true);
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::release, "wavefront");
  emitBallot(b, always);
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acquire, "wavefront");
}

LogicalResult tile::lowerWarpOps(gpu::GPUFuncOp kernel) {
  for (Operation *op : collect<Operation *>(kernel)) {
    Builder b(op);
    if (auto ballot = dyn_cast<BallotOp>(op)) {
      IRRewriter(b).replaceOp(
          op, b.resize(emitBallot(b, ballot.getCondition()), 64));
    } else if (auto match = dyn_cast<MatchOp>(op)) {
      IRRewriter(b).replaceOp(op, emitMatch(b, match.getValue()));
    } else if (isa<SyncWarpOp>(op)) {
      emitWaveBarrier(b);
      op->erase();
    }
  }
  return success(
      llvm::all_of(collect<gpu::ShuffleOp>(kernel), [](gpu::ShuffleOp shuffle) {
        return succeeded(lower(shuffle));
      }));
}
