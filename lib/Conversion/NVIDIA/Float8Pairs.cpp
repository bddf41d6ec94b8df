//===- Float8Pairs.cpp - Conversions of 8-bit floats by cvt ---------------===//

#include "Kernel.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

/// The 8-bit float that `op` converts to or from, if `cvt` has it.
static FloatType findFloat8(Operation *op) {
  if (!isa_and_present<arith::ExtFOp, arith::TruncFOp>(op))
    return {};
  Type type = isa<arith::ExtFOp>(op) ? op->getOperand(0).getType()
                                     : op->getResult(0).getType();
  return isa<Float8E4M3FNType, Float8E5M2Type>(type) ? cast<FloatType>(type)
                                                     : FloatType();
}

/// `value` without the last step of a clamp to `bound`, which `satfinite` makes
/// too.
template <typename Op>
static Value skipClamp(Value value, float bound) {
  auto clamp = value.getDefiningOp<Op>();
  APFloat constant(bound);
  return clamp && matchPattern(clamp.getRhs(), m_ConstantFloat(&constant)) &&
                 constant.convertToFloat() == bound
             ? clamp.getLhs()
             : value;
}

static SmallVector<Value>
emitNarrowed(tile::Builder &b, SmallVector<Value> pair, FloatType type) {
  float largest =
      APFloat::getLargest(type.getFloatSemantics()).convertToFloat();
  for (Value &value : pair) {
    value = skipClamp<arith::MaximumFOp>(
        b.convertElements(value, b.getF32Type()), -largest);
    // One that nothing uses may be poison, and must not spoil the other.
    value =
        LLVM::FreezeOp::create(b, skipClamp<arith::MinimumFOp>(value, largest));
  }
  // The first operand gives the upper byte.
  return emitElements(b, NVVM::ConvertF32x2ToF8x2Op::create(
                             b, VectorType::get(2, b.getI8Type()), pair[1],
                             pair[0], NVVM::FPRoundingMode::RN,
                             NVVM::SaturationMode::SATFINITE, /*relu=*/false,
                             type));
}

static SmallVector<Value> emitWidened(tile::Builder &b, SmallVector<Value> pair,
                                      FloatType type) {
  for (Value &value : pair)
    value = LLVM::FreezeOp::create(b, b.bitcast(value, b.getI8Type()));
  return emitElements(b, NVVM::ConvertF8x2ToF16x2Op::create(
                             b, VectorType::get(2, b.getF16Type()),
                             emitVector(b, pair), /*relu=*/false, type));
}

/// Replaces one conversion, or two alike.
static void convertTogether(ArrayRef<Operation *> ops) {
  tile::Builder b(ops.back());
  FloatType type = findFloat8(ops.front());
  SmallVector<Value> pair = {ops.front()->getOperand(0),
                             ops.back()->getOperand(0)};
  bool widens = isa<arith::ExtFOp>(ops.front());
  for (auto [op, result] :
       llvm::zip(ops, (widens ? emitWidened : emitNarrowed)(b, pair, type))) {
    Type wanted = op->getResult(0).getType();
    op->getResult(0).replaceAllUsesWith(
        widens ? b.convertElements(result, wanted) : b.bitcast(result, wanted));
  }
  for (Operation *op : ops)
    op->erase();
}

/// Moves what uses `first` behind `second`, if that is only arithmetic and
/// stores to registers that nothing else touches in between.
static LogicalResult clearWay(Operation *first, Operation *second) {
  constexpr int kMaxDistance = 64;
  SetVector<Operation *> moved;
  DenseSet<Value> written;
  int distance = 0;
  for (Operation *op = first->getNextNode(); op != second->getNextNode();
       op = op->getNextNode()) {
    bool isUser = false;
    bool seesWrite = false;
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands()) {
        isUser |= operand.getDefiningOp() == first ||
                  moved.contains(operand.getDefiningOp());
        seesWrite |= written.contains(operand);
      }
    });
    auto store = dyn_cast<memref::StoreOp>(op);
    bool isToRegister =
        store && store.getMemref().getDefiningOp<memref::AllocaOp>();
    if (++distance > kMaxDistance ||
        (isUser ? op == second || !(isToRegister || isPure(op)) : seesWrite))
      return failure();
    if (isUser)
      moved.insert(op);
    if (isUser && isToRegister)
      written.insert(store.getMemref());
  }
  for (Operation *op : llvm::reverse(moved))
    op->moveAfter(second);
  return success();
}

/// The conversions of a thread's neighbouring elements come one after another.
void tile::lowerFloat8Pairs(gpu::GPUFuncOp function) {
  if (!getChip(function).convertsFloat8)
    return;
  SmallVector<Operation *> all =
      llvm::filter_to_vector(collect<Operation *>(function), findFloat8);
  for (ArrayRef<Operation *> rest = all; !rest.empty();) {
    bool isPair = rest.size() > 1 &&
                  rest[1]->getBlock() == rest[0]->getBlock() &&
                  rest[0]->isBeforeInBlock(rest[1]) &&
                  rest[1]->getName() == rest[0]->getName() &&
                  findFloat8(rest[1]) == findFloat8(rest[0]) &&
                  succeeded(clearWay(rest[0], rest[1]));
    convertTogether(rest.take_front(isPair ? 2 : 1));
    rest = rest.drop_front(isPair ? 2 : 1);
  }
}
