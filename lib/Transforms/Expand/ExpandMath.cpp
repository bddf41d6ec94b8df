//===- ExpandMath.cpp - Math functions without a library ------------------===//

#include "MathBuilder.h"
#include "Tile/Analysis/Functions.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static Value emitAccurate(MathBuilder &b, Operation *op, ValueRange operands) {
  Value x = operands.front();
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) { return b.exp(x); })
      .Case([&](math::Exp2Op) { return b.exp2(x); })
      .Case([&](math::ExpM1Op) { return b.expm1(x); })
      .Case([&](math::LogOp) { return b.log(x); })
      .Case([&](math::Log2Op) { return b.log2(x); })
      .Case([&](math::Log10Op) { return b.log10(x); })
      .Case([&](math::Log1pOp) { return b.log1p(x); })
      .Case([&](math::PowFOp) { return b.pow(x, operands.back()); })
      .Case([&](arith::RemFOp) { return b.remainder(x, operands.back()); })
      .Case([&](math::RsqrtOp) { return b.rsqrt(x); })
      .Case([&](math::SinOp) { return b.sin(x); })
      .Case([&](math::CosOp) { return b.cos(x); })
      .Case([&](math::TanOp) { return b.tan(x); })
      .Case([&](math::TanhOp) { return b.tanh(x); })
      .Case([&](math::SinhOp) { return b.sinh(x); })
      .Case([&](math::CoshOp) { return b.cosh(x); })
      .Case([&](math::AsinOp) { return b.asin(x); })
      .Case([&](math::AcosOp) { return b.acos(x); })
      .Case([&](math::AsinhOp) { return b.asinh(x); })
      .Case([&](math::AcoshOp) { return b.acosh(x); })
      .Case([&](math::AtanhOp) { return b.atanh(x); })
      .Case([&](math::AtanOp) { return b.atan2(x, b.real(x, 1)); })
      .Case([&](math::Atan2Op) { return b.atan2(x, operands.back()); })
      .Default([&](Operation *) { return b.erf(x); });
}

static Value emitNative(MathBuilder &b, Operation *op, ValueRange operands) {
  Value x = operands.front();
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) { return b.nativeExp(x); })
      .Case([&](math::Exp2Op) { return b.nativeExp2(x); })
      .Case([&](math::RsqrtOp) { return b.nativeRsqrt(x); })
      .Case([&](math::ExpM1Op) { return b.narrowExpm1(x); })
      .Case([&](math::Log1pOp) { return b.narrowLog1p(x); })
      .Default([&](Operation *) { return emitAccurate(b, op, operands); });
}

/// The hardware's error grows with the angle, so this brings it within ±π.
static Value emitLeastAngle(MathBuilder &b, Value x) {
  constexpr double kTurn = 2 * std::numbers::pi;
  return b.fma(math::RoundEvenOp::create(b, b.product(x, 1 / kTurn)), -kTurn,
               x);
}

static Value emitApproximate(MathBuilder &b, Operation *op,
                             ValueRange operands) {
  using enum Approximation;
  using namespace std::numbers;
  Value x = operands.front();
  return TypeSwitch<Operation *, Value>(op)
      .Case(
          [&](math::ExpOp) { return b.approximate(Exp2, b.product(x, log2e)); })
      .Case([&](math::Exp2Op) { return b.approximate(Exp2, x); })
      .Case([&](math::LogOp) { return b.product(b.approximate(Log2, x), ln2); })
      .Case([&](math::Log2Op) { return b.approximate(Log2, x); })
      .Case([&](math::Log10Op) {
        return b.product(b.approximate(Log2, x), ln2 / ln10);
      })
      .Case([&](math::PowFOp) {
        Value y = operands.back();
        return b.finishPower(
            x, y,
            b.approximate(Exp2,
                          b.product(b.approximate(Log2, b.magnitude(x)), y)));
      })
      .Case([&](math::RsqrtOp) { return b.approximate(Rsqrt, x); })
      .Case(
          [&](math::SinOp) { return b.approximate(Sin, emitLeastAngle(b, x)); })
      .Case(
          [&](math::CosOp) { return b.approximate(Cos, emitLeastAngle(b, x)); })
      .Case([&](math::TanhOp) {
        return getChip(op).hasApproximateTanh ? b.approximate(Tanh, x)
                                              : b.tanh(x);
      })
      .Default([&](Operation *) { return emitNative(b, op, operands); });
}

/// The flag `reassoc` is only for `tile-defer-sums`. LLVM would use it to undo
/// what an author has arranged for fused multiply-adds.
static void dropReassociation(Operation *op) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  if (arith::FastMathFlagsAttr flags =
          flagged ? flagged.getFastMathFlagsAttr() : nullptr)
    op->setAttr(
        flagged.getFastMathAttrName(),
        arith::FastMathFlagsAttr::get(
            op->getContext(),
            bitEnumClear(flags.getValue(), arith::FastMathFlags::reassoc)));
}

namespace {
struct ExpandMathPass : tile::impl::ExpandMathPassBase<ExpandMathPass> {
  using Base::Base;

  void runOnOperation() override {
    for (Operation *op : collect<Operation *>(getOperation())) {
      if (!op->getParentOfType<LaunchOp>())
        continue;
      if (auto philox = dyn_cast<PhiloxOp>(op)) {
        expandPhilox(philox);
        continue;
      }
      dropReassociation(op);
      if (!isExpandedFunction(op) && !isa<arith::RemFOp>(op))
        continue;
      MathBuilder b(op->getLoc(), op);
      auto operands = llvm::map_to_vector(op->getOperands(), [&](Value each) {
        return each.getType().isF64() ? each
                                      : b.convertElements(each, b.getF32Type());
      });
      auto *emit = emitAccurate;
      if (approximate && allowsApproximation(op))
        emit = emitApproximate;
      else if (approximate && allows(op, arith::FastMathFlags::contract))
        emit = emitNative;
      Value result = emit(b, op, operands);
      op->getResult(0).replaceAllUsesWith(
          b.convertElements(result, op->getResultTypes().front()));
      op->erase();
    }
  }
};
} // namespace
