//===- Compiler.cpp - The compiled forms of one function ------------------===//

#include "Tile/Execution/Compiler.h"

#include "Tile/Conversion/Passes.h"
#include "Tile/Execution/Devices.h"
#include "Tile/Execution/Interruption.h"
#include "Tile/Execution/Precision.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Pipelines/DebugFlags.h"
#include "Tile/Pipelines/Source.h"
#include "Tile/Pipelines/Standalone.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Target/Kernels.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

Compiler::Variant::Variant(const Signature &signature, Form form,
                           ArrayRef<TileTensor> arguments)
    : form(form), alignments(llvm::map_range(
                      signature, std::mem_fn(&Argument::alignment))) {
  for (auto [bytes, argument] : llvm::zip(alignments, arguments))
    bytes = std::min(bytes, tileGetAlignment(&argument));
}

Compiler::Compiler(llvm::MemoryBufferRef source, PipelineOptions options,
                   CacheOptions cacheOptions)
    : options(std::move(options)), cacheOptions(std::move(cacheOptions)) {
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(source.getBuffer(),
                                           source.getBufferIdentifier()),
      SMLoc());
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

void Compiler::addRemark(const std::string &text) {
  newRemarks.push_back(text);
  if (!StringRef(remarks).contains(text))
    remarks += text;
}

llvm::Error Compiler::diagnose(function_ref<LogicalResult()> work) {
  std::scoped_lock lock(mutex);
  newRemarks.clear();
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
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
      addRemark(text);
    else if (!StringRef(errors).contains(text))
      errors += text;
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
  return runStages(module, options, firstStage, last);
}

llvm::Error Compiler::load(std::string &functionName, Signature &signature,
                           function_ref<const GpuFacts *()> findGpu,
                           function_ref<void(func::FuncOp)> look) {
  llvm::Error error = diagnose([&] {
    ScopedDiagnosticHandler recorder(&context, [&](Diagnostic &said) {
      sourceRemarks.push_back(LocatedRemark::of(said));
      return failure();
    });
    specialized = parseSource(getSource(), context);
    if (!specialized)
      return failure();
    bool hasTarget =
        !options.target.empty() || (*specialized)->hasAttr(kTargetAttr);
    const GpuFacts *gpu = hasTarget ? nullptr : findGpu();
    if (const Chip *own = gpu ? findOwnChip(*gpu) : nullptr)
      (*specialized)
          ->setAttr(kTargetAttr, StringAttr::get(&context, own->name));
    if (failed(convertLinalg(*specialized, options)))
      return failure();
    auto function = findFunction(*specialized, functionName).value_or(nullptr);
    if (!function)
      return failure();
    keepOnly(*specialized, function);
    if (look)
      look(function);
    FailureOr<Stage> next = findNextStage(*specialized, options);
    firstStage = next.value_or(Stage::Source);
    if (failed(next) || failed(checkHostCode(function)) ||
        failed(lower(*specialized, Stage::Source)))
      return failure();
    options.settings.clear();
    options.tuned.clear();
    functionName = function.getName();
    FailureOr<Signature> found = tile::getSignature(function);
    signature = found.value_or(Signature());
    return LogicalResult(found);
  });
  if (!error)
    return error;
  // A remark says why a linalg op is left.
  return llvm::createStringError(
      StringRef(toString(std::move(error)) + "\n" + getRemarks()).rtrim());
}

Compiler::Form Compiler::getFormFor(const GpuFacts *gpu) const {
  return !gpu || gpu->computeCapability == getTarget().computeCapability
             ? Form::Assembled
             : Form::Portable;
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

llvm::Expected<Explanation> Compiler::explain(const Variant &variant) {
  FailureOr<Explanation> explanation = failure();
  if (llvm::Error error = diagnose([&]() -> LogicalResult {
        if (firstStage != Stage::Source)
          return emitError(getFunction(*specialized).getLoc(),
                           "the function is lowered already, so its choices "
                           "cannot be explained; give its source");
        OwningOpRef<ModuleOp> module = cloneFor(variant);
        return explanation =
                   tile::explain(*module, options, sourceRemarks, sources);
      }))
    return error;
  return std::move(*explanation);
}

LogicalResult Compiler::lowerHostCode(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      function.setName(Executable::kFunction);
  return runPasses(module, buildHostPipeline);
}

FailureOr<Executable::Code> Compiler::compileForGpu(ModuleOp module,
                                                    Form form) {
  if (failed(lower(module, Stage::Llvm)) ||
      failed(serializeKernels(module, form == Form::Assembled)) ||
      failed(lowerHostCode(module)))
    return failure();
  return Executable::compile(module, /*isReference=*/false);
}

FailureOr<Executable::Code> Compiler::compileForSimulator(ModuleOp module) {
  auto convert = [](OpPassManager &pm) {
    pm.addNestedPass<gpu::GPUModuleOp>(createGPUToSimulatorPass());
  };
  if (failed(lower(module, Stage::Instructions)) ||
      failed(runPasses(module, convert)))
    return failure();
  OwningOpRef<Operation *> kernels;
  for (auto each :
       llvm::make_early_inc_range(module.getOps<gpu::GPUModuleOp>())) {
    if (kernels)
      return each.emitOpError(
          "is a second module of kernels, but one file holds only one");
    kernels = each->clone();
    replaceByBinary(each, "");
  }
  addPolls(module);
  if (failed(lowerHostCode(module)))
    return failure();
  return Executable::compile(module, /*isReference=*/false, kernels.get());
}

OwningOpRef<ModuleOp> Compiler::cloneFor(const Variant &variant) {
  OwningOpRef<ModuleOp> module = specialized->clone();
  func::FuncOp function = getFunction(*module);
  // Lowered kernels keep their assumptions, and the entry point holds callers
  // to them.
  for (auto [index, bytes] : llvm::enumerate(variant.alignments))
    if (firstStage == Stage::Source &&
        function.getArgAttr(index, kAlignmentAttr))
      function.setArgAttr(index, kAlignmentAttr,
                          mlir::Builder(&context).getI64IntegerAttr(bytes));
  return module;
}

llvm::Error Compiler::inspect(const Variant &variant, Stage last,
                              function_ref<void(func::FuncOp)> look) {
  return diagnose([&] {
    OwningOpRef<ModuleOp> module = cloneFor(variant);
    if (failed(lower(*module, last)))
      return failure();
    look(getFunction(*module));
    return success();
  });
}

FailureOr<Executable::Code> Compiler::compile(const Variant &variant) {
  OwningOpRef<ModuleOp> module = cloneFor(variant);
  return variant.form == Form::Simulated ? compileForSimulator(*module)
                                         : compileForGpu(*module, variant.form);
}

/// The specialised module stands for the source, the function and the
/// parameters. Its locations count, since messages hold them.
Cache Compiler::openCache(const Variant &variant) {
  std::string module;
  llvm::raw_string_ostream stream(module);
  specialized->print(stream,
                     OpPrintingFlags().enableDebugInfo().assumeVerified());
  Cache::Strings key = {module, getTarget().name.str(),
                        std::to_string(llvm::to_underlying(variant.form))};
  for (int64_t bytes : variant.alignments)
    key.push_back(std::to_string(bytes));
  for (Optimization disabled : options.disabled)
    key.push_back("-" + std::to_string(llvm::to_underlying(disabled)));
  return {cacheOptions, std::move(key)};
}

/// An entry holds the three parts of the code, and then the remarks.
FailureOr<Executable::Code> Compiler::loadOrCompile(const Variant &variant) {
  // A hit would skip the passes that debug flags are to show.
  if (cacheOptions.folder.empty() || hasDebugFlags())
    return compile(variant);
  Cache cache = openCache(variant);
  if (std::optional<Cache::Strings> entry = cache.load()) {
    auto part = entry->begin();
    Executable::Code code;
    code.host = *part++;
    code.simulatedKernels = *part++;
    code.sites = cast<ArrayAttr>(parseAttribute(*part++, &context));
    for (const std::string &remark : llvm::make_range(part, entry->end()))
      addRemark(remark);
    return code;
  }
  FailureOr<Executable::Code> code = compile(variant);
  if (failed(code))
    return code;
  Cache::Strings entry = {code->host, code->simulatedKernels,
                          llvm::to_string(code->sites)};
  llvm::append_range(entry, newRemarks);
  if (llvm::Error error = cache.store(entry))
    remarkMissed(getFunction(*specialized).getLoc(), topic::kCache,
                 "the cache cannot be written: " + toString(std::move(error)));
  return code;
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
        if (auto code = loadOrCompile(variant); succeeded(code))
          executable = Executable::create(*code, /*isReference=*/false,
                                          specialized->getLoc());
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
        if (failed(runPasses(*module, build)))
          return failure();
        addPolls(*module);
        if (succeeded(lowerHostCode(*module)))
          if (auto code = Executable::compile(*module, /*isReference=*/true);
              succeeded(code))
            reference = Executable::create(*code, /*isReference=*/true,
                                           module->getLoc());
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
      remarkAnalysis(loc, topic::kBankConflicts,
                     llvm::formatv("warps access shared memory {0} times here, "
                                   "and lose {1} cycles to bank conflicts",
                                   use.accesses, use.conflicts));
    return success();
  }));
}
