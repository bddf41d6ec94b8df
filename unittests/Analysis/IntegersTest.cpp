//===- IntegersTest.cpp - The integer analysis against enumeration --------===//

#include "Tile/Analysis/Integers.h"

#include "Tile/Analysis/Evaluator.h"
#include "Tile/Dialect/Builder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/ScopedPrinter.h"
#include "gtest/gtest.h"

#include <random>

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Random arithmetic on a narrow argument and a loop's counter, with an
/// assumption.
class Program {
public:
  static constexpr int64_t kEnd = 16;

  Program(MLIRContext &context, unsigned seed)
      : random(seed), b(UnknownLoc::get(&context), &context) {
    function = func::FuncOp::create(
        b, "f", b.getFunctionType({b.getIntegerType(4)}, {}));
    b.setInsertionPointToStart(function->addEntryBlock());
    Type type = b.getIntegerType(6);
    auto loop = scf::ForOp::create(b, b.integer(type, 0), b.integer(type, kEnd),
                                   b.integer(type, 1));
    func::ReturnOp::create(b);
    end = loop.getBody()->getTerminator();
    b.setInsertionPoint(end);
    values = {argument = function->getArgument(0),
              counter = loop.getInductionVar()};
    for (int count = 0; count < 7; ++count)
      values.push_back(emitOp());
    assumed = emitCondition();
    AssumeOp::create(b, assumed);
  }

  /// Each value's number. Nothing if an op is undefined or the assumption
  /// false.
  std::optional<DenseMap<Value, int64_t>> evaluate(int64_t given,
                                                   int64_t iteration) const {
    Evaluator evaluator;
    evaluator.bind(argument, given);
    evaluator.bind(counter, iteration);
    DenseMap<Value, int64_t> numbers;
    for (Value value : values) {
      std::optional<int64_t> number = evaluator.getInteger(value);
      if (!number)
        return std::nullopt;
      numbers[value] = *number;
    }
    return evaluator.getInteger(assumed).value_or(0) ? std::optional(numbers)
                                                     : std::nullopt;
  }

private:
  template <typename Range>
  auto pick(const Range &choices) {
    return *std::next(std::begin(choices), random() % std::size(choices));
  }

  Value pickInteger() {
    Value value = pick(values);
    return getWidth(value) > 1 ? value : pickInteger();
  }

  Value pickLike(Value other) {
    if (Value value = pick(values);
        value.getType() == other.getType() && random() % 3 != 0)
      return value;
    return keep(b.integer(other.getType(), pick(std::array{-8, -4, -1, 0, 1, 2,
                                                           2, 3, 4, 4, 6, 7})));
  }

  Value keep(Value value) { return values.emplace_back(value); }

  Value emitComparison() {
    Value lhs = pickInteger();
    return arith::CmpIOp::create(
        b, static_cast<arith::CmpIPredicate>(random() % 10), lhs,
        pickLike(lhs));
  }

  Value emitCondition() {
    switch (random() % 6) {
    case 0:
      return b.boolean(true);
    case 1: {
      Value whole = pickInteger();
      Value rest = emit(pick(std::array{"remsi", "remui", "andi"}), whole,
                        pickLike(whole));
      return b.equal(keep(rest), pickLike(whole));
    }
    case 2:
      return emit(pick(std::array{"andi", "ori"}), emitComparison(),
                  emitComparison());
    case 3:
      return emit("xori", emit("ori", emitComparison(), emitComparison()),
                  b.boolean(true));
    default:
      return emitComparison();
    }
  }

  Value emit(StringRef name, Value lhs, Value rhs) {
    return b
        .OpBuilder::create(b.getLoc(), b.getStringAttr("arith." + name),
                           {lhs, rhs}, lhs.getType())
        ->getResult(0);
  }

  Value emitOp() {
    Value lhs = pickInteger();
    Type type = b.getIntegerType(pick(std::array{4, 6, 8}));
    unsigned kind = random() % 12;
    if (kind < 3 && type.getIntOrFloatBitWidth() > getWidth(lhs))
      return kind == 0 ? Value(arith::ExtUIOp::create(b, type, lhs))
                       : arith::ExtSIOp::create(b, type, lhs);
    if (kind < 3 && type != lhs.getType())
      return arith::TruncIOp::create(b, type, lhs);
    Value rhs = pickLike(lhs);
    if (kind == 3)
      return arith::SelectOp::create(b, keep(emitComparison()), lhs, rhs);
    if (kind == 4)
      return emit("subi", lhs,
                  keep(emit("muli", keep(emit("floordivsi", lhs, rhs)), rhs)));
    return emit(pick(std::array{"addi",      "addi",  "subi",       "muli",
                                "muli",      "shli",  "shrsi",      "shrui",
                                "divsi",     "divui", "floordivsi", "ceildivsi",
                                "ceildivui", "remsi", "remui",      "minsi",
                                "minui",     "maxsi", "maxui",      "andi",
                                "ori",       "xori"}),
                lhs, rhs);
  }

  std::mt19937 random;
  tile::Builder b;

public:
  OwningOpRef<func::FuncOp> function;
  Operation *end;
  Value argument;
  Value counter;
  Value assumed;
  SmallVector<Value> values;
};

/// What the analysis says of one value.
struct Claims {
  Claims(const Program &program, Value value, int64_t runLength)
      : value(value), range(IntegerAnalysis(program.end).getRange(value)),
        divisor(IntegerAnalysis(program.end).getDivisor(value, 8)),
        form(IntegerAnalysis(program.end).getLinearForm(value)),
        slope(SlopeAnalysis(program.end, program.counter, runLength)
                  .getSlope(value)) {}

  APInt wrap(int64_t number) const {
    return {getWidth(value), static_cast<uint64_t>(number), true,
            /*implicitTrunc=*/true};
  }

  Value value;
  llvm::ConstantRange range;
  int64_t divisor;
  LinearForm form;
  std::optional<int64_t> slope;
};
} // namespace

static void checkPoint(const Claims &claims,
                       const DenseMap<Value, int64_t> &numbers) {
  int64_t number = numbers.at(claims.value);
  ASSERT_TRUE(claims.range.contains(claims.wrap(number))) << number;
  ASSERT_EQ(number % claims.divisor, 0);
  int64_t sum = claims.form.constant;
  for (auto [term, coefficient] : claims.form.terms)
    sum += numbers.at(term) * coefficient;
  ASSERT_EQ(claims.wrap(sum), claims.wrap(number));
}

TEST(Integers, EveryAnswerHoldsAtEveryPoint) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<TileDialect, func::FuncDialect, scf::SCFDialect>();
  int64_t bounded = 0;
  int64_t aligned = 0;
  int64_t sloped = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    Program program(context, seed);
    SCOPED_TRACE(llvm::to_string(*program.function));
    int64_t runLength = std::array{0, 2, 4}[seed % 3];
    std::vector<Claims> all;
    for (Value value : program.values)
      if (!value.getDefiningOp<arith::ConstantOp>()) {
        const Claims &claims = all.emplace_back(program, value, runLength);
        bounded += !claims.range.isFullSet();
        aligned += claims.divisor > 1;
        sloped += claims.slope.value_or(0) != 0;
      }

    for (int64_t given = -8; given < 8; ++given) {
      int64_t length = runLength ? runLength : Program::kEnd;
      for (int64_t first = 0; first < Program::kEnd; first += length) {
        std::vector<DenseMap<Value, int64_t>> run;
        for (int64_t iteration : llvm::seq(first, first + length))
          if (auto numbers = program.evaluate(given, iteration))
            run.push_back(std::move(*numbers));
        for (const Claims &claims : all)
          for (auto [offset, numbers] : llvm::enumerate(run)) {
            ASSERT_NO_FATAL_FAILURE(checkPoint(claims, numbers))
                << llvm::to_string(claims.value);
            if (claims.slope && std::ssize(run) == length)
              ASSERT_EQ(claims.wrap(numbers.at(claims.value) -
                                    run[0].at(claims.value)),
                        claims.wrap(*claims.slope * offset))
                  << llvm::to_string(claims.value);
          }
      }
    }
  }
  // An analysis that knew nothing would pass the rest.
  EXPECT_GT(bounded, 8000);
  EXPECT_GT(aligned, 1500);
  EXPECT_GT(sloped, 2000);
}
