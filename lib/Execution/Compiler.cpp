//===- Compiler.cpp - The compiled forms of one function ------------------===//

#include "Compiler.h"

#include "Tile/Pipelines/Source.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

Compiler::Compiler(llvm::MemoryBufferRef source, PipelineOptions options)
    : options(std::move(options)) {
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(source.getBuffer(),
                                           source.getBufferIdentifier()),
      SMLoc());
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

llvm::Error Compiler::diagnose(function_ref<LogicalResult()> work) {
  std::scoped_lock lock(mutex);
  std::string text;
  std::string errors;
  llvm::raw_string_ostream stream(text);
  struct Printer : SourceMgrDiagnosticHandler {
    using SourceMgrDiagnosticHandler::emitDiagnostic;
    using SourceMgrDiagnosticHandler::SourceMgrDiagnosticHandler;
  } printer(sources, &context, stream);
  ScopedDiagnosticHandler sorter(&context, [&](Diagnostic &diagnostic) {
    text.clear();
    printer.emitDiagnostic(diagnostic);
    std::string &kept = diagnostic.getSeverity() == DiagnosticSeverity::Error
                            ? errors
                            : remarks;
    if (!StringRef(kept).contains(text))
      kept += text;
  });
  return succeeded(work()) ? llvm::Error::success()
                           : llvm::createStringError(StringRef(errors).rtrim());
}

LogicalResult Compiler::runPasses(ModuleOp module,
                                  function_ref<void(OpPassManager &)> build) {
  PassManager pm(&context);
  build(pm);
  return pm.run(module);
}

static func::FuncOp getFunction(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

static LogicalResult keepOnly(ModuleOp module, StringRef name) {
  SmallVector<StringRef> names;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      names.push_back(function.getName());
  if (names.empty())
    return emitError(module.getLoc(), "there is no public 'func.func' to run");
  if (name.empty() && names.size() == 1)
    name = names.front();
  if (!llvm::is_contained(names, name))
    return emitError(module.getLoc())
           << "choose the function to run, from " << llvm::join(names, ", ");

  auto function = module.lookupSymbol<func::FuncOp>(name);
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (&op != function)
      op.erase();
  return success();
}

/// Tensors may lie in a GPU's memory, where the host cannot reach them.
static LogicalResult checkHostCode(func::FuncOp function) {
  WalkResult result = function.getBody().walk<WalkOrder::PreOrder>(
      [](Operation *op) -> WalkResult {
        if (isa<LaunchOp>(op))
          return WalkResult::skip();
        // Upstream's lowering crashes on these.
        if (auto expand = dyn_cast<memref::ExpandShapeOp>(op))
          for (const ReassociationIndices &group :
               expand.getReassociationIndices())
            if (llvm::count_if(group, [&](int64_t dim) {
                  return expand.getResultType().isDynamicDim(dim);
                }) > 1)
              return op->emitOpError(
                  "can split a dimension into only one dynamic size; use "
                  "'memref.reinterpret_cast'");
        bool isKnown = !isa<memref::GetGlobalOp>(op) &&
                       llvm::is_contained({"tile", "func", "arith", "math",
                                           "scf", "affine", "memref"},
                                          op->getName().getDialectNamespace());
        if (isKnown && (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
                        isMemoryEffectFree(op)))
          return success();
        return op->emitOpError("cannot run in host code, which may only "
                               "compute scalars, take views and launch");
      });
  return failure(result.wasInterrupted());
}

llvm::Error Compiler::load(std::string &functionName, Signature &signature) {
  return diagnose([&] {
    specialized =
        parseSource(*sources.getMemoryBuffer(sources.getMainFileID()), context);
    if (!specialized || failed(keepOnly(*specialized, functionName)))
      return failure();
    func::FuncOp function = getFunction(*specialized);
    auto prepare = [&](OpPassManager &pm) {
      buildTilePipeline(pm, options, Stage::Source);
    };
    auto isLowered = [](Operation *op) {
      return op->hasTrait<Unstable>() ? WalkResult::interrupt()
                                      : WalkResult::advance();
    };
    if (function.walk(isLowered).wasInterrupted())
      return LogicalResult(
          emitError(function.getLoc(),
                    "the function is lowered already; give its source"));
    if (failed(checkHostCode(function)) ||
        failed(runPasses(*specialized, prepare)))
      return failure();
    options.settings.clear();
    functionName = function.getName();
    FailureOr<Signature> found = tile::getSignature(function);
    signature = found.value_or(Signature());
    return LogicalResult(found);
  });
}

Rounding Compiler::getRounding() const {
  Rounding rounding;
  auto note = [&](Type type) {
    if (auto real = dyn_cast<FloatType>(getElementTypeOrSelf(type)))
      rounding.epsilon = std::max(
          rounding.epsilon,
          std::ldexp(1.0, 1 - static_cast<int>(real.getFPMantissaWidth())));
  };
  specialized.get().walk([&](Operation *op) {
    if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op))
      if (arith::FastMathFlagsAttr flags = flagged.getFastMathFlagsAttr())
        rounding.isExact &= flags.getValue() == arith::FastMathFlags::none;
    if (auto copy = dyn_cast<CopyOp>(op)) {
      if (copy.getSource().getType().getElementType() !=
          copy.getDest().getType().getElementType())
        note(copy.getDest().getType());
    } else if (!isa<SharedOp, FragmentOp, LoadOp, arith::ConstantOp>(op)) {
      llvm::for_each(op->getResultTypes(), note);
    }
  });
  return rounding;
}

std::string Compiler::getRemarks() {
  std::scoped_lock lock(mutex);
  return remarks;
}

llvm::Expected<std::string> Compiler::getPtx() {
  FailureOr<std::string> ptx = failure();
  if (llvm::Error error = diagnose([&] {
        OwningOpRef<ModuleOp> module = specialized->clone();
        if (succeeded(runPasses(*module, [&](OpPassManager &pm) {
              buildTilePipeline(pm, options);
            })))
          ptx = translateToPtx(*module);
        return LogicalResult(ptx);
      }))
    return error;
  return *ptx;
}

LogicalResult Compiler::finish(ModuleOp module, bool optimize,
                               std::unique_ptr<Executable> &result) {
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      function.setName(Executable::kFunction);
  if (succeeded(runPasses(module, buildHostPipeline)))
    result = Executable::create(module, optimize);
  return success(result != nullptr);
}

const Executable *Compiler::findVariant(const Alignments &alignments) {
  std::scoped_lock lock(mutex);
  auto found = variants.find(alignments);
  return found == variants.end() ? nullptr : found->second.get();
}

llvm::Expected<const Executable &>
Compiler::getVariant(const Alignments &alignments) {
  if (const Executable *known = findVariant(alignments))
    return *known;
  if (llvm::Error error = diagnose([&] {
        std::unique_ptr<Executable> &variant = variants[alignments];
        if (variant)
          return success();
        OwningOpRef<ModuleOp> module = specialized->clone();
        func::FuncOp function = getFunction(*module);
        for (auto [index, bytes] : llvm::enumerate(alignments))
          if (function.getArgAttr(index, kAlignmentAttr))
            function.setArgAttr(
                index, kAlignmentAttr,
                mlir::Builder(&context).getI64IntegerAttr(bytes));
        return failure(failed(runPasses(*module,
                                        [&](OpPassManager &pm) {
                                          buildTilePipeline(pm, options);
                                        })) ||
                       failed(serializeKernels(*module)) ||
                       failed(finish(*module, /*optimize=*/false, variant)));
      }))
    return error;
  return *findVariant(alignments);
}

llvm::Expected<const Executable &> Compiler::getReference(bool isObserved) {
  std::unique_ptr<Executable> &reference = references[isObserved];
  if (llvm::Error error = diagnose([&] {
        if (reference)
          return success();
        OwningOpRef<ModuleOp> module = specialized->clone();
        func::FuncOp function = getFunction(*module);
        function.setName(Executable::kFunction);
        // The reference assumes nothing of its arguments.
        for (unsigned index = 0; index < function.getNumArguments(); ++index)
          function.removeArgAttr(index, kAlignmentAttr);
        auto build = [&](OpPassManager &pm) {
          buildReferencePipeline(pm, isObserved ? Executable::kObserver : "");
        };
        return failure(failed(runPasses(*module, build)) ||
                       failed(finish(*module, /*optimize=*/true, reference)));
      }))
    return error;
  return *reference;
}
