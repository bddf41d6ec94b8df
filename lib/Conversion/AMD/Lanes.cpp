//===- Lanes.cpp - Exchanges between the lanes of a wave ------------------===//

#include "Lowerings.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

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

LogicalResult tile::lowerShuffles(gpu::GPUFuncOp kernel) {
  for (gpu::ShuffleOp shuffle : collect<gpu::ShuffleOp>(kernel)) {
    Builder b(shuffle);
    Type type = shuffle.getValue().getType();
    int64_t bit = getConstantIntValue(shuffle.getOffset()).value_or(0);
    if (shuffle.getMode() != gpu::ShuffleMode::XOR ||
        !llvm::isPowerOf2_64(bit) || bit >= getWaveSize(b) ||
        !isConstantIntValue(shuffle.getWidth(), getWaveSize(b)) ||
        (!type.isF32() && !type.isInteger(32)))
      return shuffle.emitOpError("must exchange 32 bits across one bit of the "
                                 "lane, in the whole wave");
    Value word =
        emitLaneExchange(b, b.bitcast(shuffle.getValue(), b.getI32Type()), bit);
    Value result = b.bitcast(word, type);
    IRRewriter(b).replaceOp(shuffle, {result, b.boolean(true)});
  }
  return success();
}
