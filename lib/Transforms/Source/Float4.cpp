//===- Float4.cpp - Conversions of f4E2M1FN -------------------------------===//

#include "Float4.h"

#include "Tile/Dialect/Builder.h"
#include "mlir/IR/PatternMatch.h"

#include <bit>

using namespace mlir;
using namespace mlir::tile;

static int64_t getBits(float number) { return std::bit_cast<int32_t>(number); }

/// The sign stays in an f32's top bit, and the three bits of the size go to the
/// low end of its exponent. They are then scaled by the difference of the
/// biases.
static Value emitWidened(tile::Builder &b, Value value) {
  Value top = b.shiftLeft(b.resize(b.bitcast(value, b.getI4Type()), 32), 28);
  Value word = b.bitAnd(b.apply<arith::ShRSIOp>(top, 6), INT32_MIN | 7 << 22);
  return arith::MulFOp::create(b, b.bitcast(word, b.getF32Type()),
                               b.constant(b.getF32FloatAttr(0x1p126F)));
}

/// Between 2^e and 2^(e+1), and for e = 0 also below, the sizes are multiples
/// of 2^(e-1). Adding 2^(e+22) rounds to such a multiple n, with ties to even,
/// and leaves n in the lowest bits. The code is n + 2e. NaN becomes the largest
/// number, as in PTX.
static Value emitNarrowed(tile::Builder &b, Value value, Type type) {
  constexpr int64_t kExponentBits = 0x7F800000;
  constexpr int64_t kExponentOfSum = 127 + 22;
  auto toFloat = [&](Value bits) { return b.bitcast(bits, b.getF32Type()); };
  Value bits = b.bitcast(value, b.getI32Type());
  Value size = b.min(b.bitAnd(bits, INT32_MAX), getBits(6));
  Value power = b.bitAnd(b.max(size, getBits(1)), kExponentBits);
  Value sum = b.bitcast(b.multiplyAdd(toFloat(power),
                                      b.constant(b.getF32FloatAttr(0x1p22F)),
                                      toFloat(size)),
                        b.getI32Type());
  Value code =
      b.bitAnd(b.sub(b.add(sum, b.shiftRight(sum, 22)), 2 * kExponentOfSum), 7);
  Value sign = b.select(math::IsNaNOp::create(b, value), b.i32(0),
                        b.bitAnd(b.shiftRight(bits, 28), 8));
  return b.bitcast(b.resize(b.bitOr(code, sign), 4), type);
}

void tile::expandFloat4Conversion(Operation *op) {
  if (!isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(
          op))
    return;
  Builder b(op);
  Value from = op->getOperand(0);
  Type to = op->getResultTypes().front();
  if (isa<Float4E2M1FNType>(from.getType())) {
    IRRewriter(b).replaceOp(op, b.convertElements(emitWidened(b, from), to));
  } else if (isa<Float4E2M1FNType>(to)) {
    Value wide = isa<arith::UIToFPOp>(op)
                     ? arith::UIToFPOp::create(b, b.getF32Type(), from)
                     : b.convertElements(from, b.getF32Type());
    IRRewriter(b).replaceOp(op, emitNarrowed(b, wide, to));
  }
}
