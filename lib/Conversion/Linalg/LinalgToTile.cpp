//===- LinalgToTile.cpp - Bufferised linalg as launches -------------------===//

#include "Launches.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Source/Language.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LINALGTOTILEPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

using Statements = DenseMap<Operation *, Statement>;

/// Bufferisation copies with `memref.copy`, which can join a launch as well.
static void readCopy(memref::CopyOp copy, Statements &statements) {
  if (!isa<MemRefType>(copy.getSource().getType()) ||
      !isTensorType(copy.getTarget().getType()))
    return;
  if (copy.getSource() == copy.getTarget())
    return copy.erase();
  OpBuilder b(copy);
  auto twin = linalg::CopyOp::create(b, copy.getLoc(), copy.getSource(),
                                     copy.getTarget());
  std::optional<Statement> statement = Statement::read(twin);
  if (!statement)
    return twin.erase();
  statements.insert({twin, std::move(*statement)});
  copy.erase();
}

static Statements readStatements(Operation *function) {
  Statements statements;
  SmallVector<Operation *> ops = collect<Operation *>(function);
  llvm::erase_if(ops, [](Operation *op) {
    return op->getParentOfType<LaunchOp>() ||
           op->getParentOfType<gpu::LaunchOp>();
  });
  for (Operation *op : ops) {
    if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
      if (std::optional<Statement> statement = Statement::read(structured))
        statements.insert({op, std::move(*statement)});
    } else if (isa_and_present<linalg::LinalgDialect>(op->getDialect()) &&
               !isa<linalg::YieldOp, linalg::IndexOp>(op)) {
      remarkMissed(op->getLoc(), topic::kLinalg,
                   op->getName().getStringRef() +
                       " stays as it is, because it is not a nest of loops; "
                       "decompose it");
    }
  }
  if (statements.empty())
    return statements;
  for (Operation *op : ops)
    if (auto copy = dyn_cast<memref::CopyOp>(op))
      readCopy(copy, statements);
  return statements;
}

/// The ops that take `buffer`, or anything that may be a view of it.
static SetVector<Operation *> findUsers(Value buffer) {
  SetVector<Operation *> users;
  auto add = [&](ValueRange values) {
    for (Value value : values)
      if (isa<BaseMemRefType>(value.getType()))
        users.insert_range(value.getUsers());
  };
  add(buffer);
  for (size_t next = 0; next < users.size(); ++next) {
    Operation *user = users[next];
    if (user->hasTrait<OpTrait::IsTerminator>()) {
      for (Block *successor : user->getSuccessors())
        add(successor->getArguments());
      user = user->getParentOp();
    }
    add(user->getResults());
    if (!isa<FunctionOpInterface>(user))
      for (Region &region : user->getRegions())
        add(region.getArguments());
  }
  return users;
}

static bool canBeWorkspace(memref::AllocOp alloc,
                           const Statements &statements) {
  auto isHarmless = [&](Operation *user) {
    if (user->hasTrait<OpTrait::IsTerminator>())
      return user->getParentRegion() != alloc->getParentRegion();
    if (isa<memref::DeallocOp>(user))
      return user->getOperand(0) == alloc;
    return statements.contains(user) || user->getParentOfType<LaunchOp>() ||
           isa<ViewLikeOpInterface, memref::DimOp, arith::SelectOp, scf::ForOp,
               scf::WhileOp>(user);
  };
  return isTensorType(alloc.getType()) &&
         alloc.getType().getLayout().isIdentity() &&
         alloc->getParentRegion()->hasOneBlock() &&
         llvm::all_of(findUsers(alloc), isHarmless);
}

static void makeWorkspace(memref::AllocOp alloc) {
  IRRewriter rewriter(alloc);
  for (Operation *user : llvm::make_early_inc_range(alloc->getUsers())) {
    if (isa<memref::DeallocOp>(user))
      user->erase();
    else if (auto size = dyn_cast<memref::DimOp>(user);
             size && size.getConstantIndex())
      rewriter.replaceOp(
          size, rewriter.createOrFold<memref::DimOp>(size.getLoc(), alloc,
                                                     *size.getConstantIndex()));
  }
  rewriter.replaceOpWithNewOp<WorkspaceOp>(alloc, alloc.getType(),
                                           alloc.getDynamicSizes());
}

static void placeBuffer(Operation *allocation, const Statements &statements) {
  if (llvm::none_of(findUsers(allocation->getResult(0)),
                    [&](Operation *user) { return statements.contains(user); }))
    return;
  if (auto alloc = dyn_cast<memref::AllocOp>(allocation);
      alloc && canBeWorkspace(alloc, statements))
    return makeWorkspace(alloc);
  emitWarning(allocation->getLoc(),
              "kernels use this buffer, but it cannot become a workspace, "
              "which only kernels see and which ends with its region; give it "
              "memory that the GPU can reach, and wait for the kernels before "
              "other code uses it");
}

static LogicalResult convert(Operation *function) {
  Statements statements = readStatements(function);
  if (statements.empty())
    return success();
  if (failed(checkDimensions(function)))
    return failure();
  for (Operation *op :
       llvm::filter_to_vector(collect<Operation *>(function),
                              llvm::IsaPred<memref::AllocOp, memref::AllocaOp>))
    placeBuffer(op, statements);
  llvm::MapVector<Block *, SmallVector<Statement>> byBlock;
  for (Operation *op : collect<Operation *>(function))
    if (statements.contains(op))
      byBlock[op->getBlock()].push_back(statements[op]);
  for (auto &[block, list] : byBlock)
    for (Group &group : formGroups(std::move(list)))
      replaceByLaunch(group);
  for (Operation *op : collect<Operation *>(function))
    if (isa<WorkspaceOp, memref::GetGlobalOp>(op) && op->use_empty())
      op->erase();
  return success();
}

namespace {
struct LinalgToTilePass : tile::impl::LinalgToTilePassBase<LinalgToTilePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!target.empty() && failed(recordTarget(module, target)))
      return signalPassFailure();
    for (auto function : collect<FunctionOpInterface>(module))
      if (!function->getParentOfType<gpu::GPUModuleOp>() &&
          failed(convert(function)))
        return signalPassFailure();
  }
};
} // namespace
