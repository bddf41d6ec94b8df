//===- Float8.cpp - Conversions of 8-bit floats ---------------------------===//

#include "Float8.h"

#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr int64_t kNaN = 0x7F;
static constexpr int64_t kSign = 0x80;

/// FNUZ types have no -0 and no infinity, and the bits of -0 are their one NaN.
static bool isFnuz(Type type) {
  return isa<Float8E4M3FNUZType, Float8E5M2FNUZType>(type);
}

/// The bits are placed at the low end of an f32's exponent, and then scaled by
/// the difference of the biases.
static Value emitWidenedFnuz(tile::Builder &b, Value value) {
  const llvm::fltSemantics &semantics =
      cast<FloatType>(value.getType()).getFloatSemantics();
  Value bits = arith::ExtUIOp::create(b, b.getI32Type(),
                                      b.bitcast(value, b.getI8Type()));
  Value size = b.apply<arith::ShLIOp>(
      b.bitAnd(bits, kSign - 1),
      int64_t{24} - APFloat::semanticsPrecision(semantics));
  Value sign = b.apply<arith::ShLIOp>(b.bitAnd(bits, kSign), 24);
  Value small = b.bitcast(b.add(size, sign), b.getF32Type());
  float scale =
      std::ldexp(1.0F, 126 + APFloat::semanticsMinExponent(semantics));
  Value wide =
      arith::MulFOp::create(b, small, b.constant(b.getF32FloatAttr(scale)));
  Value isNaN = b.equal(bits, kSign);
  return b.select(isNaN, b.constant(b.getF32FloatAttr(NAN)), wide);
}

/// An f8E8M0FNU is an f32's exponent, but 0 stands for 2^-127, and 255 for NaN.
static Value emitWidenedScale(tile::Builder &b, Value value) {
  Value bits = b.resize(b.bitcast(value, b.getI8Type()), 32);
  Value isAtEnd = b.bitOr(b.equal(bits, 0), b.equal(bits, UINT8_MAX));
  Value word =
      b.bitOr(b.shiftLeft(bits, 23), b.shiftLeft(b.resize(isAtEnd, 32), 22));
  return b.bitcast(word, b.getF32Type());
}

/// A scale rounds its size up, so that what it divides does not overflow.
static Value emitNarrowedScale(tile::Builder &b, Value value, FloatType type) {
  constexpr int64_t kLeast = 1 << 22;
  Value size = b.bitAnd(b.bitcast(value, b.getI32Type()), int64_t{INT32_MAX});
  Value exponent =
      b.shiftRight(b.add(b.min(size, int64_t{254} << 23), (1 << 23) - 1), 23);
  exponent = b.select(b.less(size, kLeast + 1), b.i32(0), exponent);
  exponent =
      b.select(math::IsNaNOp::create(b, value), b.i32(UINT8_MAX), exponent);
  return b.bitcast(b.resize(exponent, 8), type);
}

/// An f8E5M2 is the upper half of an f16. An f8E4M3FN is one too, a bit further
/// right and with a bias that is 8 less, except for its one NaN.
static Value emitWidened(tile::Builder &b, Value value) {
  if (isa<Float8E8M0FNUType>(value.getType()))
    return emitWidenedScale(b, value);
  if (isFnuz(value.getType()))
    return emitWidenedFnuz(b, value);
  Value bits = arith::ExtUIOp::create(b, b.getI16Type(),
                                      b.bitcast(value, b.getI8Type()));
  auto asHalf = [&](Value half) {
    return b.convertElements(b.bitcast(half, b.getF16Type()), b.getF32Type());
  };
  if (isa<Float8E5M2Type>(value.getType()))
    return asHalf(b.apply<arith::ShLIOp>(bits, 8));
  Value size = b.bitAnd(bits, kNaN);
  Value half = b.apply<arith::ShLIOp>(b.add(bits, b.bitAnd(bits, kSign)), 7);
  Value isNaN = b.equal(size, kNaN);
  Value wide = asHalf(b.select(isNaN, b.integer(b.getI16Type(), 0x7FFF), half));
  return arith::MulFOp::create(b, wide, b.constant(b.getF32FloatAttr(256)));
}

static Value emitNarrowed(tile::Builder &b, Value value, FloatType type) {
  if (isa<Float8E8M0FNUType>(type))
    return emitNarrowedScale(b, value, type);
  const llvm::fltSemantics &semantics = type.getFloatSemantics();
  int fractionBits =
      static_cast<int>(APFloat::semanticsPrecision(semantics)) - 1;
  int minExponent = APFloat::semanticsMinExponent(semantics);
  int dropped = 23 - fractionBits;
  auto getBits = [](float number) {
    return int64_t{std::bit_cast<int32_t>(number)};
  };
  Value bits = b.bitcast(value, b.getI32Type());
  Value unlimited = b.bitAnd(bits, int64_t{INT32_MAX});
  Value size = b.min(unlimited,
                     getBits(APFloat::getLargest(semantics).convertToFloat()));

  // A carry out of the fraction goes on into the exponent, as it should.
  Value isOdd = b.bitAnd(b.apply<arith::ShRUIOp>(size, dropped), 1);
  Value rounded = b.add(b.add(size, (int64_t{1} << (dropped - 1)) - 1), isOdd);
  Value normal = b.apply<arith::ShRUIOp>(
      b.sub(rounded, getBits(std::ldexp(1.0F, minExponent - 1))), dropped);
  // Adding `rounder` rounds to the spacing of the subnormals, and leaves their
  // count in the low bits.
  float rounder = std::ldexp(1.0F, minExponent + dropped);
  Value sum = arith::AddFOp::create(b, b.bitcast(size, b.getF32Type()),
                                    b.constant(b.getF32FloatAttr(rounder)));
  Value subnormal = b.sub(b.bitcast(sum, b.getI32Type()), getBits(rounder));

  Value isSubnormal = b.less(size, getBits(std::ldexp(1.0F, minExponent)));
  Value result = b.select(isSubnormal, subnormal, normal);
  Value sign = b.bitAnd(b.apply<arith::ShRUIOp>(bits, 24), kSign);
  if (isFnuz(type))
    sign = b.mul(sign, b.min(result, 1));
  result = b.add(result, sign);
  Value isNumber = b.less(unlimited, getBits(INFINITY) + 1);
  result = b.select(isNumber, result, b.i32(isFnuz(type) ? kSign : kNaN));
  return b.bitcast(b.convertElements(result, b.getI8Type()), type);
}

void tile::expandFloat8Conversions(Operation *root) {
  for (Operation *op : collect<Operation *>(root)) {
    if (!isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(
            op))
      continue;
    Builder b(op);
    Value from = op->getOperand(0);
    Type to = op->getResult(0).getType();
    if (isFloat8(from.getType())) {
      IRRewriter(b).replaceOp(op, b.convertElements(emitWidened(b, from), to));
    } else if (isFloat8(to)) {
      Value wide = isa<arith::UIToFPOp>(op)
                       ? arith::UIToFPOp::create(b, b.getF32Type(), from)
                       : b.convertElements(from, b.getF32Type());
      IRRewriter(b).replaceOp(op, emitNarrowed(b, wide, cast<FloatType>(to)));
    }
  }
}
