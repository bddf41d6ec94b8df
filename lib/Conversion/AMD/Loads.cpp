//===- Loads.cpp - Loads of tensors, with no branches ---------------------===//
//
// A branch would end the block within which LLVM schedules and counts loads in
// flight. Buffer loads need none, but reach only 4 GiB. So a load that is out
// of range reads zeros from elsewhere.
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Emits addresses in the LLVM dialect, which casts join to the code around.
class Addresses : public tile::Builder {
public:
  Addresses(Operation *op, const AmdTypeConverter &converter)
      : Builder(op), converter(converter) {}

  Value cast(Value value, Type type) {
    if (value.getType() == type)
      return value;
    return UnrealizedConversionCastOp::create(*this, type, value).getResult(0);
  }

  Value of(Value memory, ValueRange indices) {
    auto lower = [&](Value value) {
      return cast(value, converter.convertType(value.getType()));
    };
    Value descriptor = lower(memory);
    return LLVM::getStridedElementPtr(
        *this, getLoc(), converter, llvm::cast<MemRefType>(memory.getType()),
        descriptor, llvm::map_to_vector(indices, lower));
  }

  /// The element's address if it is in range, and else that of zeros.
  Value orZeros(Value isInRange, Value tensor, ValueRange indices) {
    Value element = of(tensor, indices);
    return LLVM::SelectOp::create(*this, isInRange, element, getZeros());
  }

private:
  Value getZeros() {
    constexpr StringLiteral kName = "tile.zeros";
    auto module = getBlock()->getParent()->getParentOfType<gpu::GPUModuleOp>();
    auto zeros = module.lookupSymbol<LLVM::GlobalOp>(kName);
    if (!zeros) {
      int64_t bytes = getChip(module).maxVectorBytes;
      auto top = OpBuilder::atBlockBegin(module.getBody());
      zeros = LLVM::GlobalOp::create(
          top, module.getLoc(), LLVM::LLVMArrayType::get(getI8Type(), bytes),
          /*isConstant=*/true, LLVM::Linkage::Internal, kName,
          getStringAttr(std::string(bytes, '\0')), /*alignment=*/bytes);
    }
    return LLVM::AddressOfOp::create(*this, zeros);
  }

  const AmdTypeConverter &converter;
};
} // namespace

/// The load of a tensor, if `branch` gives either that or zeros.
static Operation *matchGuardedLoad(scf::IfOp branch) {
  if (branch.getNumResults() != 1 || !llvm::hasNItems(*branch.thenBlock(), 2) ||
      !llvm::hasSingleElement(*branch.elseBlock()))
    return nullptr;
  Operation *load = &branch.thenBlock()->front();
  Value pad = branch.elseYield().getOperand(0);
  if (!isa<memref::LoadOp, vector::LoadOp>(load) ||
      branch.thenYield().getOperand(0) != load->getResult(0) ||
      (!matchPattern(pad, m_Zero()) && !matchPattern(pad, m_PosZeroFloat())))
    return nullptr;
  Value memory = load->getOperand(0);
  return cast<MemRefType>(memory.getType()).getMemorySpace() ||
                 memory.getDefiningOp<memref::AllocaOp>()
             ? nullptr
             : load;
}

static void replaceBranch(scf::IfOp branch, Operation *load,
                          const AmdTypeConverter &converter) {
  Addresses b(branch, converter);
  b.setLoc(load->getLoc());
  Type type = load->getResultTypes().front();
  Type lowered = converter.convertType(type);
  Value address = b.orZeros(branch.getCondition(), load->getOperand(0),
                            load->getOperands().drop_front());
  Value value = LLVM::LoadOp::create(b, lowered, address,
                                     DataLayout().getTypeSize(lowered));
  IRRewriter(b).replaceOp(branch, b.cast(value, type));
}

/// A direct load to LDS takes the LDS address of the first lane's bytes.
static void lowerAsyncCopy(AsyncCopyOp copy,
                           const AmdTypeConverter &converter) {
  Addresses b(copy, converter);
  int64_t length = copy.getLengthAttr().getInt();
  Value from =
      b.orZeros(copy.getInRange(), copy.getSource(), copy.getSourceIndices());
  Value first = b.sub(copy.getDestIndices().front(),
                      b.toIndex(b.mul(emitLane(b), length)));
  Value to = b.of(copy.getDest(), first);
  from = LLVM::AddrSpaceCastOp::create(
      b,
      LLVM::LLVMPointerType::get(
          b.getContext(), ROCDL::ROCDLDialect::kGlobalMemoryAddressSpace),
      from);
  ROCDL::LoadToLDSOp::create(
      b, from, to, bytesOf(copy.getSource().getType(), length),
      /*offset=*/0, /*aux=*/0, ArrayAttr(), ArrayAttr(), ArrayAttr());
  copy.erase();
}

void tile::lowerLoads(gpu::GPUFuncOp kernel) {
  AmdTypeConverter converter(kernel.getContext());
  for (scf::IfOp branch : collect<scf::IfOp>(kernel))
    if (Operation *load = matchGuardedLoad(branch))
      replaceBranch(branch, load, converter);
  for (AsyncCopyOp copy : collect<AsyncCopyOp>(kernel))
    lowerAsyncCopy(copy, converter);
}
