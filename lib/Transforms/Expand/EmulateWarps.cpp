//===- EmulateWarps.cpp - The serial meaning of warp ops ------------------===//

#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Predication.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EMULATEWARPSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Replaces one warp op. Each thread publishes its operands, and after a
/// barrier computes its own results from those of its warp.
class Emulator {
public:
  Emulator(Operation *op, Value thread)
      : op(op), b(op), thread(thread), warpSize(getChip(op).warpSize),
        lane(b.rem(thread, warpSize)) {}

  void run() {
    for (Value operand : op->getOperands())
      publish(operand);
    SyncThreadsOp::create(b);
    SmallVector<Value> results =
        TypeSwitch<Operation *, SmallVector<Value>>(op)
            .Case<ShuffleOp, BallotOp, MatchOp, MmaSyncOp>(
                [&](auto known) { return emit(known); })
            .Default(SmallVector<Value>());
    SyncThreadsOp::create(b);
    IRRewriter(b).replaceOp(op, results);
  }

private:
  void publish(Value operand) {
    if (operand.getType().isIndex())
      return;
    Value bits = b.bitcast(operand, getBitsType(operand));
    Value &own = cells[operand];
    own = allocateFragment(op, b.getLoc(), {countThreads(op)}, b.getI64Type());
    StoreOp::create(b, b.resize(bits, 64), own, thread);
  }

  Type getBitsType(Value value) {
    return b.getIntegerType(value.getType().getIntOrFloatBitWidth());
  }

  /// The operand as lane `source` of this warp has it.
  Value read(Value operand, Value source) {
    Value at = b.add(b.sub(thread, lane), b.rem(source, warpSize));
    Value bits = LoadOp::create(b, cells.at(operand), at);
    return b.bitcast(b.convertElements(bits, getBitsType(operand)),
                     operand.getType());
  }

  /// Folds `step` over the numbers below `count`.
  Value fold(int64_t count, Value start,
             function_ref<Value(Value, Value)> step) {
    auto body = [&](OpBuilder &, Location, Value number, ValueRange carried) {
      scf::YieldOp::create(b, step(number, carried.front()));
    };
    Value first = b.index(0);
    Value end = b.index(count);
    return scf::ForOp::create(b, first, end, b.index(1), start, body)
        .getResult(0);
  }

  Value collectBits(function_ref<Value(Value)> test) {
    return fold(warpSize, b.i64(0), [&](Value source, Value bits) {
      Value bit = b.resize(test(source), 64);
      return b.bitOr(bits,
                     b.shiftLeft(bit, b.castIndex(source, b.getI64Type())));
    });
  }

  SmallVector<Value> emit(ShuffleOp shuffle) {
    Value source = shuffle.getButterfly() ? b.bitXor(lane, shuffle.getLane())
                                          : shuffle.getLane();
    return {read(shuffle.getValue(), source)};
  }

  SmallVector<Value> emit(BallotOp ballot) {
    return {collectBits(
        [&](Value source) { return read(ballot.getCondition(), source); })};
  }

  SmallVector<Value> emit(MatchOp match) {
    return {collectBits([&](Value source) {
      return b.equal(read(match.getValue(), source), match.getValue());
    })};
  }

  /// Element `part` of a word of A or B, in the type of the sum.
  Value unpack(MmaSyncOp mma, Value word, int64_t part, int64_t bits) {
    constexpr int64_t kTf32Mask = ~0x1FFF;
    Type factor = mma.getFactor();
    if (factor.isTF32())
      return b.bitcast(b.bitAnd(word, kTf32Mask), b.getF32Type());
    Value element =
        b.bitcast(b.resize(b.shiftRight(word, part * bits), bits), factor);
    return b.convertElements(element, mma.getC0().getType());
  }

  /// A quad of lanes holds 16 bytes of a row of A, or of a column of B, in each
  /// word. Words 0 and 2 of A are the two halves of K for the upper 8 rows.
  SmallVector<Value> emit(MmaSyncOp mma) {
    constexpr int64_t kQuad = 4;
    int64_t bits = 256 / mma.getInstruction()->k;
    ValueRange words = mma->getOperands();
    Value row = b.div(lane, kQuad);
    SmallVector<Value> sums = words.take_back(4);
    for (auto [number, sum] : llvm::enumerate(sums)) {
      Value column =
          b.add(b.mul(b.rem(lane, kQuad), 2), static_cast<int64_t>(number % 2));
      for (size_t half : {0, 1})
        sum = fold(kQuad, sum, [&](Value member, Value total) {
          Value left = read(words[2 * half + number / 2],
                            b.add(b.mul(row, kQuad), member));
          Value right =
              read(words[4 + half], b.add(b.mul(column, kQuad), member));
          for (int64_t part : llvm::seq(32 / bits))
            total = b.multiplyAdd(unpack(mma, left, part, bits),
                                  unpack(mma, right, part, bits), total);
          return total;
        });
    }
    return sums;
  }

  Operation *op;
  tile::Builder b;
  Value thread;
  int64_t warpSize;
  Value lane;
  DenseMap<Value, Value> cells;
};
} // namespace

/// Both lanes of a pair combine the same two values, so all get the same bits.
static void expandToShuffles(ReduceLanesOp reduce) {
  tile::Builder b(reduce);
  Value total = reduce.getValue();
  for (int64_t bit = getChip(reduce).warpSize / 2; bit != 0; bit /= 2)
    total = b.combine(
        reduce.getCombiner(), total,
        ShuffleOp::create(b, /*butterfly=*/true, total, b.index(bit)));
  IRRewriter(b).replaceOp(reduce, total);
}

static LogicalResult emulateWarps(LaunchOp launch) {
  for (ParallelOp loop : collect<ParallelOp>(launch)) {
    if (!holdsWarpOp(loop))
      continue;
    tile::Builder b(loop);
    auto threads = ThreadsOp::create(b);
    threads.getRegion().takeBody(loop.getRegion());
    loop.erase();
    llvm::for_each(collect<ReduceLanesOp>(threads), expandToShuffles);
    convergeWarpOps(threads, Uniformity::Block);
    expandCounts(threads);
    for (Operation *op : collect<Operation *>(threads))
      if (op->hasTrait<WarpCollective>())
        Emulator(op, threads.getBody()->getArgument(0)).run();
  }
  return success();
}

namespace {
struct EmulateWarpsPass : tile::impl::EmulateWarpsPassBase<EmulateWarpsPass> {
  void runOnOperation() override {
    if (!holdsWarpOp(getOperation()))
      return markAllAnalysesPreserved();
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, emulateWarps)))
      signalPassFailure();
  }
};
} // namespace
