//===- BitFields.cpp - Unpacking bytes, two fields at a time --------------===//

#include "Kernel.h"
#include "Tile/Conversion/Common/Storage.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr int64_t kMantissaBits = 10;
static constexpr int64_t kExponentBias = 15;

namespace {
/// A conversion to f16 of `(byte >> shift & mask) + offset`.
struct Field {
  static std::optional<Field> match(Operation *conversion);

  Operation *conversion;
  Value byte;
  Value shift;
  int64_t mask = 0;
  int64_t offset = 0;
};
} // namespace

/// If `value` is an `Op` with a constant right operand, returns the constant
/// and sets `value` to the left operand.
template <typename Op>
static std::optional<int64_t> peel(Value &value) {
  auto op = value.getDefiningOp<Op>();
  std::optional<int64_t> constant =
      op ? getConstantIntValue(op.getRhs()) : std::nullopt;
  if (!constant || *constant < INT8_MIN || *constant > UINT8_MAX)
    return std::nullopt;
  value = op.getLhs();
  return constant;
}

std::optional<Field> Field::match(Operation *conversion) {
  if (!isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(conversion) ||
      !conversion->getResultTypes().front().isF16())
    return std::nullopt;
  Value value = conversion->getOperand(0);
  int64_t offset = peel<arith::AddIOp>(value).value_or(0);
  offset -= peel<arith::SubIOp>(value).value_or(0);
  int64_t mask = peel<arith::AndIOp>(value).value_or(-1);
  auto shift = value.getDefiningOp<arith::ShRUIOp>();
  // Within these bounds nothing wraps, even in a byte.
  int64_t least = isa<arith::SIToFPOp>(conversion) ? INT8_MIN : 0;
  if (!shift || mask < 0 || offset < least || mask + offset > INT8_MAX)
    return std::nullopt;
  Value byte = shift.getLhs();
  if (auto wide = byte.getDefiningOp<arith::ExtUIOp>())
    byte = wide.getIn();
  if (!byte.getType().isInteger(8))
    return std::nullopt;
  return Field{conversion, byte, shift.getRhs(), mask, offset};
}

/// A field that nothing uses may be poison, as after too long a shift. It must
/// not spoil the other one in its word.
static Value widen(tile::Builder &b, Value value) {
  Value frozen = LLVM::FreezeOp::create(b, value);
  return b.castIndex(b.toIndex(frozen), b.getI32Type());
}

/// A field need not be shifted. It stays where it is, in the mantissa of the
/// power of two that makes its lowest bit worth 1, and the power is then
/// subtracted. A word holds two of those. Where both come from one byte, they
/// take one multiply-add and one `and` between them.
///
/// For the byte 0xA3, with 4 bits at shifts 0 and 4:
///   the byte twice     0x00A3'00A3
///   plus the powers    0x54A3'64A3   which were 64 and 1024
///   and the masks      0x54A0'6403   which is 74 and 1027
///   less the powers    10 and 3
static void convertTogether(const Field &low, const Field &high) {
  tile::Builder b(high.conversion);
  Value powers = b.i32(0);
  Value masks = b.i32(0);
  SmallVector<Value> excesses;
  for (const Field &field : {high, low}) {
    auto append = [&](Value &word, Value half) {
      word = b.add(b.mul(word, 1 << 16), half);
    };
    // A shift by 8 leaves no bit of a byte, so a longer one is the same.
    Value shift = b.apply<arith::MinUIOp>(widen(b, field.shift), 8);
    Value exponent = b.sub(b.i32(kMantissaBits), shift);
    append(powers, b.mul(b.add(exponent, kExponentBias), 1 << kMantissaBits));
    append(masks, b.apply<arith::OrIOp>(
                      b.apply<arith::ShLIOp>(b.i32(field.mask), shift),
                      UINT16_MAX - UINT8_MAX));
    Value power = b.apply<arith::ShLIOp>(b.i32(1), exponent);
    excesses.insert(
        excesses.begin(),
        b.convertElements(b.sub(power, field.offset), b.getF16Type()));
  }
  // Both halves get the high field's byte, and the low half then gets the
  // difference, which LLVM drops if the bytes are the same. The factor is
  // pinned, or LLVM would turn the multiply-add into a shift and two adds.
  Value byte = widen(b, high.byte);
  Value twice = b.mul(byte, PinOp::create(b, b.i32((1 << 16) + 1)));
  Value bytes = b.add(twice, b.sub(widen(b, low.byte), byte));
  Value word = b.bitAnd(b.add(bytes, powers), masks);
  Value excess = emitVector(b, excesses);
  Value raised = LLVM::BitcastOp::create(b, excess.getType(), word);
  SmallVector<Value> halves =
      emitElements(b, arith::SubFOp::create(b, raised, excess));
  IRRewriter rewriter(b);
  rewriter.replaceOp(low.conversion, halves.front());
  rewriter.replaceOp(high.conversion, halves.back());
}

/// A thread's iterations run side by side, op by op, so the conversions of
/// neighbouring elements follow one another.
void tile::lowerBitFields(gpu::GPUFuncOp function) {
  function.walk([](Block *block) {
    for (Operation *op = block->empty() ? nullptr : &block->front(); op;) {
      std::optional<Field> low = Field::match(op);
      op = op->getNextNode();
      if (std::optional<Field> high = low ? Field::match(op) : std::nullopt) {
        op = op->getNextNode();
        convertTogether(*low, *high);
      }
    }
  });
}
