//===- Dependences.cpp - Loop-carried dependence tests --------------------===//

#include "Dependences.h"

#include "LoopAccess.h"
#include "Tile/Analysis/Integers.h"
#include "llvm/ADT/MapVector.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using llvm::SmallBitVector;
using Binding = IterationSpace::Binding;
using Point = IterationSpace::Point;
using Table = IterationSpace::Table;
using enum IterationSpace::Fidelity;

namespace {
/// The values `first + step * k` of a counter, for `k` below `count`.
struct Progression {
  int64_t first;
  int64_t step;
  int64_t count;
};
} // namespace

static LinearForm decompose(ParallelOp loop, Value index) {
  return IntegerAnalysis(loop, Trust::NoOverflow).getLinearForm(index);
}

/// The progression of a variable of `loop`, or of a counter with constant
/// bounds.
static std::optional<Progression> getProgression(ParallelOp loop, Value value) {
  std::optional<Counter> counter = Counter::of(value);
  if (!counter ||
      (!getCountedLoop(value) && value.getParentBlock() != loop.getBody()))
    return std::nullopt;
  std::optional<int64_t> first = getConstantIntValue(counter->first);
  std::optional<int64_t> end = getConstantIntValue(counter->end);
  std::optional<int64_t> step = getConstantIntValue(counter->step);
  if (!first || !end || !step || *step <= 0 || *end <= *first)
    return std::nullopt;
  return Progression{*first, *step,
                     llvm::divideCeilSigned(*end - *first, *step)};
}

static bool isInvariant(ParallelOp loop, Value value) {
  if (!loop->isAncestor(value.getParentBlock()->getParentOp()))
    return true;
  Operation *op = value.getDefiningOp();
  return op && isa<arith::ArithDialect>(op->getDialect()) &&
         llvm::all_of(op->getOperands(),
                      [&](Value each) { return isInvariant(loop, each); });
}

/// The counters whose values can be read back from `index`, as digits can from
/// a number: each stride exceeds all that the smaller ones add up to.
static SmallVector<Value> getDigits(ParallelOp loop, Value index) {
  SmallVector<Value> digits;
  SmallVector<std::pair<double, int64_t>> strides;
  for (auto [term, factor] : decompose(loop, index).terms) {
    if (isInvariant(loop, term))
      continue;
    std::optional<Progression> range = getProgression(loop, term);
    if (!range)
      return {};
    digits.push_back(term);
    strides.emplace_back(std::abs(static_cast<double>(factor) *
                                  static_cast<double>(range->step)),
                         range->count);
  }
  llvm::sort(strides);
  double span = 0;
  for (auto [stride, count] : strides) {
    if (count > 1 && stride <= span)
      return {};
    span += stride * static_cast<double>(count - 1);
  }
  return digits;
}

static bool shareIndex(ArrayRef<Operation *> accesses, size_t dim) {
  return llvm::all_of(accesses, [&](Operation *each) {
    return getIndices(each)[dim] == getIndices(accesses.front())[dim];
  });
}

bool tile::isAffineOneToOne(ParallelOp loop, ArrayRef<Operation *> accesses) {
  SmallVector<Value> digits;
  for (auto [dim, index] : llvm::enumerate(getIndices(accesses.front())))
    if (shareIndex(accesses, dim))
      digits.append(getDigits(loop, index));
  return llvm::all_of(loop.getBody()->getArguments(), [&](BlockArgument each) {
    return loop.getExtents()[each.getArgNumber()] == 1 ||
           llvm::is_contained(digits, each);
  });
}

namespace {
/// The GCD test, on enumerated iterations. An index is a known part plus
/// unknown terms, so two accesses of one element have known parts that are
/// congruent modulo the GCD of the coefficients of the unknown terms that do
/// not cancel.
class DependenceTest {
public:
  DependenceTest(ParallelOp loop, ArrayRef<Operation *> ops,
                 ArrayRef<Binding> bindings)
      : loop(loop), ops(ops),
        space(loop, ops, bindings, IterationSpace::LongLoops::Hash),
        carriers(loop.getExtents().size(), true) {
    for (Operation *op : ops)
      accesses.emplace_back(space, op);
  }

  SmallBitVector run() {
    // Once `i` is ruled out, `offset[i]` cancels, which may rule out more.
    for (SmallBitVector last;
         space.isWhole() && carriers.any() && last != carriers;) {
      last = carriers;
      carriers &= compareIterations(getSubscripts());
    }
    return carriers;
  }

private:
  /// A quantity that is equal in two accesses of one element.
  struct Subscript {
    int64_t evaluate(size_t access, const Point &point) const {
      uint64_t sum = constants[access];
      for (auto [table, factor] : known[access])
        sum += static_cast<uint64_t>((*table)[point]) * factor;
      auto number = static_cast<int64_t>(sum);
      return modulus ? llvm::mod(number, modulus) : number;
    }

    /// For each access, the known terms and their coefficients.
    SmallVector<SmallVector<std::pair<const Table *, int64_t>>> known;
    SmallVector<int64_t> constants;
    /// Zero if all unknown terms cancel.
    int64_t modulus = 0;
  };

  /// Whether `value` is the same in any two iterations that access one element.
  bool isFixed(Value value) {
    return llvm::all_of(space.tabulate(value).axes, [&](size_t axis) {
      return axis < carriers.size() && !carriers[axis];
    });
  }

  /// Removes `^ mask`, which keeps different values different.
  Value stripXor(Value index) {
    auto varying =
        llvm::filter_to_vector(decompose(loop, index).terms,
                               [&](auto term) { return !isFixed(term.first); });
    if (varying.size() == 1)
      if (auto op = varying.front().first.getDefiningOp<arith::XOrIOp>();
          op && (isFixed(op.getLhs()) || isFixed(op.getRhs())))
        return stripXor(isFixed(op.getLhs()) ? op.getRhs() : op.getLhs());
    return index;
  }

  Subscript makeSubscript(ArrayRef<LinearForm> forms) {
    Subscript subscript;
    for (const LinearForm &form : forms) {
      subscript.constants.push_back(form.constant);
      auto &known = subscript.known.emplace_back();
      for (auto [term, factor] : form.terms) {
        auto cancels = [&](const LinearForm &other) {
          return other.terms.lookup(term) == factor;
        };
        if (const Table &table = space.tabulate(term); table.fidelity == Exact)
          known.emplace_back(&table, factor);
        else if (!isFixed(term) || !llvm::all_of(forms, cancels))
          subscript.modulus = std::gcd(subscript.modulus, factor);
      }
    }
    return subscript;
  }

  /// One subscript for each dimension, and for each equality that guards all
  /// accesses.
  SmallVector<Subscript> getSubscripts() {
    SmallVector<Subscript> subscripts;
    for (size_t dim : llvm::seq(getIndices(ops.front()).size()))
      subscripts.push_back(
          makeSubscript(llvm::map_to_vector(ops, [&](Operation *op) {
            Value index = getIndices(op)[dim];
            return decompose(loop,
                             shareIndex(ops, dim) ? stripXor(index) : index);
          })));
    for (arith::CmpIOp test : accesses.front().guards.getEqualityTests())
      if (llvm::all_of(accesses, [&](const LoopAccess &each) {
            return llvm::is_contained(each.guards.getEqualityTests(), test);
          })) {
        LinearForm difference = decompose(loop, test.getLhs());
        if (succeeded(difference.add(decompose(loop, test.getRhs()), -1)))
          subscripts.push_back(makeSubscript(
              SmallVector<LinearForm, 2>(ops.size(), difference)));
      }
    return subscripts;
  }

  /// The variables that differ between iterations with equal subscripts.
  SmallBitVector compareIterations(ArrayRef<Subscript> subscripts) {
    SmallBitVector differing(carriers.size());
    DenseMap<uint64_t, Point> firsts;
    Point point = space.getOrigin();
    auto visit = [&](size_t number) {
      llvm::stable_hash key = 0;
      for (const Subscript &subscript : subscripts)
        key = llvm::stable_hash_combine(key, subscript.evaluate(number, point));
      for (size_t axis : llvm::seq(carriers.size()))
        if (!carriers[axis])
          key = llvm::stable_hash_combine(key, point[axis]);
      const Point &first = firsts.try_emplace(key >> 1, point).first->second;
      for (size_t axis : llvm::seq(carriers.size()))
        if (first[axis] != point[axis])
          differing.set(axis);
    };
    space.sweep(space.getParallelAxes(), point, [&] {
      for (auto [number, access] : llvm::enumerate(accesses))
        space.sweep(access.innerAxes, point, [&] {
          if (access.guards.evaluate(point) != Certainty::Never &&
              !access.isOutside(point))
            visit(number);
        });
    });
    return differing;
  }

  ParallelOp loop;
  ArrayRef<Operation *> ops;
  IterationSpace space;
  std::vector<LoopAccess> accesses;
  SmallBitVector carriers;
};

/// Loop-invariant scalars, each with all the values that matter.
using Parameters = SmallVector<std::pair<Value, Progression>>;
} // namespace

SmallBitVector tile::findCarriers(ParallelOp loop,
                                  ArrayRef<Operation *> accesses,
                                  ArrayRef<Binding> bindings) {
  return DependenceTest(loop, accesses, bindings).run();
}

static void addParameter(Parameters &found, Value value, Progression range) {
  if (!llvm::is_contained(llvm::make_first_range(found), value))
    found.emplace_back(value, range);
}

/// Adds the outer counters and the shift amounts in `value`. Returns whether
/// they and the loop's own counters determine it.
static bool collectParameters(ParallelOp loop, Value value, Parameters &found) {
  // A longer shift moves a bit past any tile, just as the last of these does.
  constexpr Progression kShifts{0, 1, 21};
  if (std::optional<Progression> range = getProgression(loop, value)) {
    if (isInvariant(loop, value))
      addParameter(found, value, *range);
    return true;
  }
  Operation *op = value.getDefiningOp();
  if (!op || !isa<arith::ArithDialect>(op->getDialect()))
    return false;
  bool isDetermined = true;
  for (OpOperand &operand : op->getOpOperands()) {
    size_t before = found.size();
    if (collectParameters(loop, operand.get(), found))
      continue;
    if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
        operand.getOperandNumber() == 1 && isInvariant(loop, operand.get())) {
      found.truncate(before);
      addParameter(found, operand.get(), kShifts);
    } else {
      isDetermined = false;
    }
  }
  return isDetermined;
}

/// In the index `i ^ mask`, all masks from the next power of two on give an
/// element outside the dimension.
static void collectMask(ParallelOp loop, Value index, int64_t size,
                        Parameters &found) {
  LinearForm form = decompose(loop, index);
  if (form.terms.size() != 1 || form.constant != 0)
    return;
  auto op = form.terms.front().first.getDefiningOp<arith::XOrIOp>();
  if (!op || ShapedType::isDynamic(size))
    return;
  for (Value mask : op.getOperands())
    if (isInvariant(loop, mask)) {
      int64_t extent = std::max(size, *llvm::max_element(loop.getExtents()));
      addParameter(
          found, mask,
          {0, 1, static_cast<int64_t>(llvm::PowerOf2Ceil(extent)) + 1});
    }
}

bool tile::areIndependent(ParallelOp loop, ArrayRef<Operation *> accesses) {
  if (findCarriers(loop, accesses).none())
    return true;
  Parameters parameters;
  for (Operation *access : accesses)
    for (auto [index, size] :
         llvm::zip_equal(getIndices(access), getArrayType(access).getShape()))
      if (!collectParameters(loop, index, parameters))
        collectMask(loop, index, size, parameters);

  double cases = 1;
  for (Progression range : llvm::make_second_range(parameters))
    cases *= static_cast<double>(range.count);
  if (parameters.empty() || cases * llvm::product_of(loop.getExtents(), 1.0) >
                                IterationSpace::kMaxPoints)
    return false;
  return llvm::all_of(
      llvm::seq(static_cast<int64_t>(cases)), [&](int64_t rest) {
        SmallVector<Binding> bindings;
        for (auto [value, range] : parameters) {
          bindings.emplace_back(value,
                                range.first + rest % range.count * range.step);
          rest /= range.count;
        }
        return findCarriers(loop, accesses, bindings).none();
      });
}
