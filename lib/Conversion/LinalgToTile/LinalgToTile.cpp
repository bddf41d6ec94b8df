//===- LinalgToTile.cpp - Bufferised linalg as launches -------------------===//

#include "Launches.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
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

using Statements = llvm::MapVector<Operation *, Statement>;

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
  auto isLinalg = [](Operation *op) {
    return isa_and_present<linalg::LinalgDialect>(op->getDialect()) &&
           !isa<linalg::YieldOp, linalg::IndexOp>(op);
  };
  if (llvm::none_of(ops, isLinalg))
    return statements;
  for (Operation *op : ops) {
    if (op->getParentOfType<LaunchOp>() || op->getParentOfType<gpu::LaunchOp>())
      continue;
    if (auto copy = dyn_cast<memref::CopyOp>(op)) {
      readCopy(copy, statements);
    } else if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
      if (std::optional<Statement> statement = Statement::read(structured))
        statements.insert({op, std::move(*statement)});
    } else if (isLinalg(op)) {
      emitRemark(op->getLoc())
          << op->getName()
          << " stays as it is, because it is no nest of loops; decompose it";
    }
  }
  return statements;
}

static bool isOnlyForKernels(Value buffer, const Statements &statements) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<ViewLikeOpInterface>(user) && user->getNumResults() == 1)
      return isOnlyForKernels(user->getResult(0), statements);
    return statements.contains(user) || user->getParentOfType<LaunchOp>() ||
           isa<memref::DimOp>(user) ||
           (isa<memref::DeallocOp>(user) &&
            buffer.getDefiningOp<memref::AllocOp>());
  });
}

static void makeWorkspace(memref::AllocOp alloc, const Statements &statements) {
  if (!isTensorType(alloc.getType()) ||
      !alloc.getType().getLayout().isIdentity() ||
      !alloc->getParentRegion()->hasOneBlock() ||
      !isOnlyForKernels(alloc, statements))
    return;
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

static void convert(Operation *function) {
  Statements statements = readStatements(function);
  if (statements.empty())
    return;
  for (memref::AllocOp alloc : collect<memref::AllocOp>(function))
    makeWorkspace(alloc, statements);
  llvm::MapVector<Block *, SmallVector<Statement>> byBlock;
  for (auto &[op, statement] : statements)
    byBlock[op->getBlock()].push_back(std::move(statement));
  for (auto &[block, list] : byBlock)
    for (Group &group : formGroups(std::move(list)))
      replaceByLaunch(group);
  for (Operation *op : collect<Operation *>(function))
    if (isa<WorkspaceOp, memref::GetGlobalOp>(op) && op->use_empty())
      op->erase();
}

namespace {
struct LinalgToTilePass : tile::impl::LinalgToTilePassBase<LinalgToTilePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!target.empty() && failed(recordTarget(module, target)))
      return signalPassFailure();
    for (auto function : module.getOps<FunctionOpInterface>())
      convert(function);
  }
};
} // namespace
