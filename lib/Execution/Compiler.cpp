//===- Compiler.cpp - The compiled forms of one function ------------------===//

#include "Compiler.h"

#include "Precision.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Pipelines/Source.h"
#include "Tile/Pipelines/Standalone.h"
#include "Tile/Target/Kernels.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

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

/// The public function `name`, which may be empty if there is one.
static FailureOr<func::FuncOp> findFunction(ModuleOp module, StringRef name) {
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
  return module.lookupSymbol<func::FuncOp>(name);
}

static func::FuncOp getFunction(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

LogicalResult Compiler::lower(ModuleOp module, Stage last) {
  return runPasses(module, [&](OpPassManager &pm) {
    buildTilePipeline(pm, options, firstStage, last);
  });
}

static const Chip *findOwnChip(const GpuFacts &gpu) {
  return gpu.architecture.empty()
             ? findChipFor(gpu.computeCapability, gpu.sharedBytesPerBlock)
             : findChip(gpu.architecture);
}

llvm::Error Compiler::load(std::string &functionName, Signature &signature,
                           const Gpu *gpu) {
  return diagnose([&] {
    specialized =
        parseSource(*sources.getMemoryBuffer(sources.getMainFileID()), context);
    if (!specialized)
      return failure();
    if (const Chip *own = gpu ? findOwnChip(gpu->getFacts()) : nullptr;
        own && !(*specialized)->hasAttr(kTargetAttr))
      (*specialized)
          ->setAttr(kTargetAttr, StringAttr::get(&context, own->name));
    if (failed(convertLinalg(*specialized, options)))
      return failure();
    auto function = findFunction(*specialized, functionName).value_or(nullptr);
    if (!function)
      return failure();
    keepOnly(*specialized, function);
    FailureOr<Stage> next = findNextStage(*specialized, options);
    firstStage = next.value_or(Stage::Source);
    if (failed(next) || failed(checkHostCode(function)) ||
        failed(lower(*specialized, Stage::Source)))
      return failure();
    options.settings.clear();
    mayAssemble = !gpu || gpu->getFacts().computeCapability ==
                              getTarget().computeCapability;
    functionName = function.getName();
    FailureOr<Signature> found = tile::getSignature(function);
    signature = found.value_or(Signature());
    return LogicalResult(found);
  });
}

Rounding Compiler::getRounding() const { return findRounding(*specialized); }

std::string Compiler::getRemarks() {
  std::scoped_lock lock(mutex);
  return remarks;
}

llvm::Expected<std::string> Compiler::getAssembly() {
  FailureOr<std::string> text = failure();
  if (llvm::Error error = diagnose([&] {
        OwningOpRef<ModuleOp> module = specialized->clone();
        if (succeeded(lower(*module, Stage::Llvm)))
          text = translateToAssembly(*module);
        return LogicalResult(text);
      }))
    return error;
  return *text;
}

LogicalResult Compiler::lowerHostCode(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      function.setName(Executable::kFunction);
  return runPasses(module, buildHostPipeline);
}

std::unique_ptr<Executable> Compiler::compileForGpu(ModuleOp module) {
  if (failed(lower(module, Stage::Llvm)) ||
      failed(serializeKernels(module, mayAssemble)) ||
      failed(lowerHostCode(module)))
    return nullptr;
  return Executable::create(module, /*isReference=*/false);
}

std::unique_ptr<Executable> Compiler::compileForSimulator(ModuleOp module) {
  auto convert = [](OpPassManager &pm) {
    pm.addNestedPass<gpu::GPUModuleOp>(createGPUToSimulatorPass());
  };
  if (failed(lower(module, Stage::Instructions)) ||
      failed(runPasses(module, convert)))
    return nullptr;
  OwningOpRef<Operation *> kernels;
  for (auto each :
       llvm::make_early_inc_range(module.getOps<gpu::GPUModuleOp>())) {
    if (kernels) {
      each.emitOpError(
          "is a second module of kernels, but one file holds only one");
      return nullptr;
    }
    kernels = each->clone();
    replaceByBinary(each, "");
  }
  if (failed(lowerHostCode(module)))
    return nullptr;
  return Executable::create(module, /*isReference=*/false, kernels.get());
}

const Executable *Compiler::findVariant(const Variant &variant) {
  std::scoped_lock lock(mutex);
  auto found = variants.find(variant);
  return found == variants.end() ? nullptr : found->second.get();
}

llvm::Expected<const Executable &>
Compiler::getVariant(const Variant &variant) {
  if (const Executable *known = findVariant(variant))
    return *known;
  if (llvm::Error error = diagnose([&] {
        std::unique_ptr<Executable> &executable = variants[variant];
        if (executable)
          return success();
        OwningOpRef<ModuleOp> module = specialized->clone();
        func::FuncOp function = getFunction(*module);
        // Lowered kernels keep their assumptions, and the entry point holds
        // callers to them.
        for (auto [index, bytes] : llvm::enumerate(variant.alignments))
          if (firstStage == Stage::Source &&
              function.getArgAttr(index, kAlignmentAttr))
            function.setArgAttr(
                index, kAlignmentAttr,
                mlir::Builder(&context).getI64IntegerAttr(bytes));
        executable = variant.isSimulated ? compileForSimulator(*module)
                                         : compileForGpu(*module);
        return success(executable != nullptr);
      }))
    return error;
  return *findVariant(variant);
}

llvm::Expected<const Executable &> Compiler::getReference(bool isObserved) {
  std::unique_ptr<Executable> &reference = references[isObserved];
  if (llvm::Error error = diagnose([&]() -> LogicalResult {
        if (reference)
          return success();
        OwningOpRef<ModuleOp> module = specialized->clone();
        func::FuncOp function = getFunction(*module);
        if (firstStage != Stage::Source)
          return emitError(function.getLoc(),
                           "the function is lowered already, so it has no "
                           "reference; give its source");
        function.setName(Executable::kFunction);
        // The reference assumes nothing of its arguments.
        for (unsigned index = 0; index < function.getNumArguments(); ++index)
          function.removeArgAttr(index, kAlignmentAttr);
        auto build = [&](OpPassManager &pm) {
          buildReferencePipeline(pm, isObserved);
        };
        if (succeeded(runPasses(*module, build)) &&
            succeeded(lowerHostCode(*module)))
          reference = Executable::create(*module, /*isReference=*/true);
        return success(reference != nullptr);
      }))
    return error;
  return *reference;
}

llvm::Error Compiler::report(const Executable &executable,
                             const sim::Fault &fault, StringRef where) {
  return diagnose([&]() -> LogicalResult {
    InFlightDiagnostic error =
        emitError(executable.getLocation(fault.error.site))
        << fault.error.text << " (" << where << ")";
    for (const sim::Fault::Remark &note : fault.notes)
      error.attachNote(executable.getLocation(note.site)) << note.text;
    return error;
  });
}

void Compiler::remarkOnBanks(const Executable &executable,
                             const std::map<sim::Site, sim::BankUse> &uses) {
  llvm::MapVector<Location, sim::BankUse> byLine;
  for (auto [site, use] : uses)
    byLine[executable.getLocation(site)] += use;
  llvm::cantFail(diagnose([&] {
    for (auto [loc, use] : byLine)
      emitRemark(loc) << "warps access shared memory " << use.accesses
                      << " times here, and lose " << use.conflicts
                      << " cycles to bank conflicts";
    return success();
  }));
}
