//===- Integers.h - What is known of an integer -----------------*- C++ -*-===//
//
// Every pass asks here for the range, the divisibility, the slope and the
// contiguity of an integer. The answers depend on the place: they use the
// conditions round it, and the assumptions and assertions before it.
//
// An analysis computes only what it is asked for, and is cheap to make. So a
// pass makes one for each question, and may change the IR in between. MLIR's
// sparse data-flow solver would need a run over the function after each change,
// and has only one answer for each value. The arithmetic of ranges is LLVM's.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_INTEGERS_H
#define TILE_ANALYSIS_INTEGERS_H

#include "mlir/IR/Value.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/ConstantRange.h"

#include <optional>

namespace mlir::tile {

/// Of an integer or an index.
unsigned getWidth(Value value);

/// The values `first`, `first + step` and so on, below `end`.
struct Counter {
  /// Nothing unless `value` is the counter of an `scf.for` or a pipelined loop,
  /// a variable of a parallel loop, or the index of a block or a thread.
  static std::optional<Counter> of(Value value);

  OpFoldResult first;
  OpFoldResult end;
  OpFoldResult step;
};

/// The `scf.for` or pipelined loop whose counter `value` is, if any.
LoopLikeOpInterface getCountedLoop(Value value);

/// `x - floor(x / n) * n`, which is how `arith` spells the remainder that has
/// the sign of `n`.
struct FloorRemainder {
  static std::optional<FloorRemainder> match(Operation *op);

  Value dividend;
  Value divisor;
};

/// A constant plus multiples of signed values, modulo the width of the integer
/// that it describes.
struct LinearForm {
  /// Adds `factor` times `other`. Fails if a coefficient overflows.
  LogicalResult add(const LinearForm &other, int64_t factor);

  llvm::SmallMapVector<Value, int64_t, 4> terms;
  int64_t constant = 0;
};

/// What an answer may rest on. Each level includes those before it.
enum class Trust : uint8_t {
  /// Enclosing conditions, and assertions that the host makes before the
  /// launch. Only this may remove the bounds test of a store.
  Checked,
  /// Also each `tile.assume` that has run.
  Assumptions,
  /// Also that no arithmetic on indices overflows.
  NoOverflow,
};

/// Ranges, divisors and linear forms, as they hold when `at` runs.
class IntegerAnalysis {
public:
  explicit IntegerAnalysis(Operation *at, Trust trust = Trust::Assumptions)
      : at(at), trust(trust) {}

  /// Never empty.
  llvm::ConstantRange getRange(Value value) { return getFacts(value).range; }
  /// Of the sum itself, in so many bits that it does not wrap round.
  llvm::ConstantRange getRange(const LinearForm &form);
  bool isNonNegative(Value value) { return getRange(value).isAllNonNegative(); }
  /// Whether `value` lies in [0, `limit`).
  bool isBelow(Value value, int64_t limit);
  /// The same for a run-time limit. It sees that `x * 64 + i` stays below `n`
  /// if `x` counts to `n / 64` and `i` to 64, or if a condition says so.
  bool isBelow(Value value, Value limit);
  /// The largest power of two, up to `limit`, that divides `value`.
  int64_t getDivisor(Value value, int64_t limit);
  /// It looks through sums, constant factors, and casts that keep the value.
  LinearForm getLinearForm(Value value);

private:
  friend class SlopeAnalysis;

  struct Facts {
    static Facts unknown(unsigned width);
    static Facts exactly(const APInt &number);
    /// What holds for a value that has these facts or the others.
    Facts join(const Facts &other) const;
    /// Adds a range that also holds.
    void narrow(const llvm::ConstantRange &other);

    llvm::ConstantRange range;
    /// How many of its lowest bits are 0.
    unsigned zeros;
  };

  /// It bounds the stack. Of what lies deeper in an expression, nothing is
  /// known.
  static constexpr int kMaxDepth = 128;

  Facts getFacts(OpFoldResult value);
  Facts inferFromDefinition(Value value);
  Facts inferCounter(Value value, const Counter &counter);
  Facts inferResult(OpResult result);
  Facts inferBinary(Operation *op, const Facts &lhs, const Facts &rhs);
  static Facts inferCast(Operation *op, const Facts &source);

  /// What a value may be compared with.
  enum class Others : uint8_t { Constants, Variables };
  void learnFromUses(Value value, Others others, Facts &facts);
  void learnFromComparison(OpOperand &use, Others others, Facts &facts);
  void learnFromCast(Operation *op, Others others, Facts &facts);
  void learnFromRemainder(Operation *op, Value value, Facts &facts);
  std::optional<bool> findTruth(Value condition);
  std::optional<bool> findTruthFromUse(OpOperand &use);
  bool isBelieved(Operation *claim) const;
  bool isComparedBelow(const LinearForm &index, const LinearForm &size,
                       Value limit);

  std::optional<LinearForm> decompose(Operation *op);
  bool isExactExtension(Operation *op, const LinearForm &source);

  Operation *at;
  Trust trust;
  int depth = 0;
  /// Divisors are found for the values of this variable that have so many low
  /// zeros.
  std::pair<Value, unsigned> alignedVariable;
  DenseMap<Value, Facts> known;
  DenseMap<Value, std::optional<bool>> truths;
  DenseMap<Value, LinearForm> forms;
};

/// Only `Constant` is a proof. The next two take it that nothing overflows, and
/// that no factor or divisor is negative.
enum class Trend : uint8_t { Constant, Rising, Falling, Unknown };

/// How values change with one counter, in the same iteration of every loop
/// inside it. The tensors that are read are taken to stay as they are.
class SlopeAnalysis {
public:
  /// With a `runLength`, which is a power of two, the answers hold within each
  /// aligned run of so many of the variable's values. Those lie `stride` apart,
  /// which is a power of two as well.
  SlopeAnalysis(Operation *at, Value variable, int64_t runLength = 0,
                Trust trust = Trust::Assumptions, int64_t stride = 1);

  /// How much `value` grows when the variable grows by the stride, modulo its
  /// width, if that is a constant.
  std::optional<int64_t> getSlope(Value value) {
    return getChange(value).slope;
  }
  /// Whether each run of the variable gives an aligned run of `value`.
  bool isContiguous(Value value);
  Trend getTrend(Value value) { return getChange(value).trend; }
  /// That of a counted loop's iteration count, or of a branch's condition.
  Trend getTrendOfControl(Operation *op);
  /// Its divisors are those at the start of a run.
  IntegerAnalysis &getIntegers() { return integers; }

private:
  struct Change {
    static Change by(std::optional<int64_t> slope);

    std::optional<int64_t> slope;
    Trend trend;
  };

  Change getChange(Value value);
  Change followArgument(BlockArgument argument);
  Change followSum(const LinearForm &form);
  Change followOp(Operation *op);
  bool isRepeatable(Operation *op);
  std::optional<int64_t> findSlopeInRun(Operation *op);
  std::optional<int64_t> findSlopeOfScaled(Operation *op);
  Trend findTrend(Operation *op);
  bool isAlignedConstant(Value value);

  IntegerAnalysis integers;
  Value variable;
  int64_t runLength;
  int64_t stride;
  DenseMap<Value, Change> changes;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_INTEGERS_H
