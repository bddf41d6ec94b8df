//===- Instructions.cpp - What each line has become -----------------------===//

#include "Instructions.h"

#include "Tile/Analysis/Runs.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::formatv;

/// ldmatrix and stmatrix take a row of a matrix from each of 8 lanes.
static constexpr int64_t kMatrixRows = 8;
static constexpr int64_t kMatrixRowBytes = 16;

static int64_t getBytes(Type type) {
  return static_cast<int64_t>(DataLayout().getTypeSize(type));
}

/// Nothing for a fragment's registers.
static std::optional<MemoryAccess> describe(StringRef name, bool isWrite,
                                            Value memory, ValueRange indices,
                                            int64_t elements) {
  if (memory.getDefiningOp<memref::AllocaOp>())
    return std::nullopt;
  auto type = cast<MemRefType>(memory.getType());
  bool isShared = gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type);
  int64_t unit = getAddressUnit(type);
  Value index = isShared ? indices.back() : Value();
  return MemoryAccess{name, isShared, isWrite, elements * unit, index, unit};
}

/// Nothing unless the pointer is an address in the block's own shared memory.
static std::optional<MemoryAccess> describe(StringRef name, bool isWrite,
                                            Value pointer, int64_t bytes,
                                            int64_t lanes = INT64_MAX) {
  auto made = pointer.getDefiningOp<LLVM::IntToPtrOp>();
  if (!made ||
      cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace() !=
          llvm::to_underlying(NVVM::NVVMMemorySpace::Shared))
    return std::nullopt;
  return MemoryAccess{name, true, isWrite, bytes, made.getArg(), 1, lanes};
}

std::optional<MemoryAccess> MemoryAccess::match(Operation *op) {
  return TypeSwitch<Operation *, std::optional<MemoryAccess>>(op)
      .Case([](memref::LoadOp op) {
        return describe("load", false, op.getMemRef(), op.getIndices(), 1);
      })
      .Case([](memref::StoreOp op) {
        return describe("store", true, op.getMemRef(), op.getIndices(), 1);
      })
      .Case([](memref::AtomicRMWOp op) {
        return describe("atomic", true, op.getMemref(), op.getIndices(), 1);
      })
      .Case([](vector::LoadOp op) {
        return describe("load", false, op.getBase(), op.getIndices(),
                        op.getVectorType().getNumElements());
      })
      .Case([](vector::StoreOp op) {
        return describe("store", true, op.getBase(), op.getIndices(),
                        op.getVectorType().getNumElements());
      })
      .Case([](nvgpu::DeviceAsyncCopyOp op) {
        return describe("cp.async", true, op.getDst(), op.getDstIndices(),
                        op.getDstElementsAttr().getInt());
      })
      .Case([](nvgpu::LdMatrixOp op) {
        return MemoryAccess{"ldmatrix",
                            true,
                            false,
                            kMatrixRowBytes,
                            op.getIndices().back(),
                            getAddressUnit(op.getSrcMemref().getType()),
                            kMatrixRows * op.getNumTiles()};
      })
      .Case([](NVVM::StMatrixOp op) {
        return describe("stmatrix", true, op.getPtr(), kMatrixRowBytes,
                        kMatrixRows * std::ssize(op.getSources()));
      })
      .Case([](LLVM::StoreOp op) {
        return describe("store", true, op.getAddr(),
                        getBytes(op.getValue().getType()));
      })
      .Case([](LLVM::LoadOp op) -> std::optional<MemoryAccess> {
        if (op.getAddr().getType().getAddressSpace() != 0)
          return std::nullopt;
        return MemoryAccess{"load", false, false, getBytes(op.getType()),
                            {},     1};
      })
      .Default(std::nullopt);
}

static StringRef nameInstruction(Operation *op) {
  return TypeSwitch<Operation *, StringRef>(op)
      .Case([](nvgpu::TmaAsyncLoadOp load) {
        return load.getMulticastMask() ? "TMA load, multicast" : "TMA load";
      })
      .Case([](nvgpu::TmaAsyncStoreOp) { return "TMA store"; })
      .Case([](NVVM::CpAsyncBulkTensorReduceOp) { return "TMA addition"; })
      .Case([](LLVM::LoadOp load) {
        return load.getAddr().getType().getAddressSpace() ==
                       llvm::to_underlying(NVVM::NVVMMemorySpace::SharedCluster)
                   ? "load from another block's shared memory"
                   : "";
      })
      .Case([](ROCDL::LoadToLDSOp) { return "load straight to LDS"; })
      .Case<gpu::ShuffleOp, ROCDL::DPPUpdateOp, ROCDL::DsBpermuteOp,
            ROCDL::DsSwizzleOp>([](auto) { return "shuffle"; })
      .Case<gpu::BarrierOp, amdgpu::LDSBarrierOp>(
          [](auto) { return "barrier"; })
      .Case([](NamedBarrierOp barrier) {
        return barrier.getPlus() ? "ping-pong barrier" : "barrier";
      })
      .Case([](ApproximateOp) { return "the hardware's approximation"; })
      .Default(StringRef());
}

void tile::noteInstructions(gpu::GPUFuncOp kernel, Listing &listing) {
  kernel.walk([&](Operation *op) {
    if (std::optional<MemoryAccess> access = MemoryAccess::match(op))
      listing.add(op->getLoc(),
                  formatv("{0} of {1} byte{2} a thread {3} {4} memory",
                          access->name, access->bytes,
                          access->bytes == 1 ? "" : "s",
                          access->isWrite ? "to" : "from",
                          access->isShared ? "shared" : "global"));
    else if (StringRef name = nameInstruction(op); !name.empty())
      listing.add(op->getLoc(), name);
  });
}

static std::string nameAccess(Operation *access) {
  bool isLoad = isa<LoadOp>(access);
  auto function = access->getParentOfType<FunctionOpInterface>();
  auto tensor = dyn_cast<BlockArgument>(getArrayOperand(access).get());
  if (tensor && tensor.getOwner() == &function.front())
    if (auto name = function.getArgAttrOfType<StringAttr>(tensor.getArgNumber(),
                                                          kNameAttr))
      return (isLoad ? "the load from " : "the store to ") + name.str();
  return isLoad ? "the load" : "the store";
}

void tile::noteNarrowAccesses(LaunchOp launch, Listing &listing) {
  for (Operation *op : collect<Operation *>(launch))
    if (isa<LoadOp, StoreOp>(op) && isa<MemRefType>(getArrayType(op)))
      if (std::string reason = explainShortRun(op); !reason.empty())
        listing.add(op->getLoc(),
                    nameAccess(op) + " is no wider, because " + reason);
}
