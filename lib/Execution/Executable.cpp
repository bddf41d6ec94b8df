//===- Executable.cpp - Host code, compiled in this process ---------------===//

#include "Tile/Execution/Executable.h"

#include "Tile/Conversion/Passes.h"
#include "Tile/Execution/Interruption.h"
#include "Tile/Pipelines/Errors.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Target/LLVMModule.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
namespace orc = llvm::orc;

static thread_local Rounding *observer = nullptr;

static void observeGemm(const float *a, const float *b, const float *sum,
                        int64_t m, int64_t n, int64_t k, int64_t terms,
                        int64_t sumBits, int64_t maxTerms, int64_t isTf32) {
  observer->observeGemm(a, b, sum, m, n, k, terms, sumBits, maxTerms, isTf32);
}

static void observeTerm(uintptr_t address, float old, float term, float result,
                        int64_t sumBits) {
  observer->observeTerm(address, old, term, result, sumBits);
}

/// What LLVM calls where the host has no instruction. The process may not have
/// loaded the library that defines it.
template <typename From, typename To>
static To convert(From number) {
  return static_cast<To>(number);
}

static llvm::Error defineRuntime(orc::LLJIT &jit, bool isReference,
                                 bool isSimulated) {
  orc::SymbolMap symbols;
  auto add = [&](StringRef name, auto *function) {
    symbols[jit.mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(function),
                                          llvm::JITSymbolFlags::Exported};
  };
  add("tileBegin", tileBegin);
  add("tileSelectVendor", tileSelectVendor);
  add("tileOpenLog", tileOpenLog);
  add("tileCloseLog", tileCloseLog);
  add("tileGetStatus", tileGetStatus);
  add("tileCheckTensor", tileCheckTensor);
  add("tileCheckEqualSizes", tileCheckEqualSizes);
  add("tileCheckWritable", tileCheckWritable);
  add("tileCheckDisjoint", tileCheckDisjoint);
  add("tileCheckAlignment", tileCheckAlignment);
  add("tileCheckDivision", tileCheckDivision);
  add("tileEncodeTensorMap", tileEncodeTensorMap);
  add("tileLaunchKernel", tileLaunchKernel);
  add("tileCheckAssertion", tileCheckAssertion);
  add("tilePrint", tilePrint);
  add("tileAllocate", isReference ? allocateOnHost : tileAllocate);
  add("tileFree", isReference ? freeOnHost : tileFree);
  add("malloc", mallocOnHost);
  add("free", freeOnHost);
  add(kPollFunction, poll);
  add(kGemmObserver, observeGemm);
  add(kTermObserver, observeTerm);
  add("__truncsfbf2", tileTruncateFloatToBF16);
  add("__truncdfbf2", tileTruncateDoubleToBF16);
  add("__truncsfhf2", convert<float, _Float16>);
  add("__truncdfhf2", convert<double, _Float16>);
  add("__extendhfsf2", convert<_Float16, float>);
  if (isSimulated)
    for (const sim::Symbol &symbol : sim::getSymbols())
      add(symbol.name, symbol.address);
  return jit.getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols)));
}

static llvm::Expected<orc::JITTargetMachineBuilder>
describeHost(bool optimize) {
  initializeHostTarget();
  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host;
  host->setCodeGenOptLevel(optimize ? llvm::CodeGenOptLevel::Default
                                    : llvm::CodeGenOptLevel::None);
  host->getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  // Their conversions to bf16 flush subnormals to zero, as no GPU's do.
  if (host->getTargetTriple().isX86())
    host->addFeatures({"-avx512bf16", "-avxneconvert"});
  return host;
}

static llvm::Expected<std::string> compileObject(Operation *module,
                                                 bool optimize) {
  auto host = describeHost(optimize);
  if (!host)
    return host.takeError();
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translateFor(**machine, module, context);
  if (!code)
    return llvm::createStringError("it has no LLVM IR");
  if (optimize)
    optimizeFor(**machine, *code, {});
  auto object = orc::SimpleCompiler(**machine)(*code);
  if (!object)
    return object.takeError();
  return (*object)->getBuffer().str();
}

FailureOr<Executable::Code>
Executable::compile(ModuleOp module, bool isReference, Operation *kernels) {
  Code code;
  code.sites = kernels
                   ? cast<ArrayAttr>(kernels->removeAttr(kSimulatorSitesAttr))
                   : ArrayAttr::get(module.getContext(), {});
  llvm::Error error = compileObject(module, isReference).moveInto(code.host);
  if (!error && kernels)
    error = compileObject(kernels, isReference).moveInto(code.simulatedKernels);
  if (error)
    return emitError(module.getLoc())
           << "cannot compile the host code: " << toString(std::move(error));
  return code;
}

llvm::Error Executable::link(const Code &code, bool isReference) {
  auto host = describeHost(/*optimize=*/isReference);
  if (!host)
    return host.takeError();
  if (llvm::Error error = orc::LLJITBuilder()
                              .setJITTargetMachineBuilder(std::move(*host))
                              .setPlatformSetUp(orc::setUpInactivePlatform)
                              .create()
                              .moveInto(jit))
    return error;
  if (llvm::Error error =
          defineRuntime(*jit, isReference, !code.simulatedKernels.empty()))
    return error;
  sites = code.sites;
  for (StringRef object : {code.host, code.simulatedKernels})
    if (!object.empty())
      if (llvm::Error error =
              jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)))
        return error;
  auto entry = jit->lookup(kFunction.str() + "_entry");
  if (!entry)
    return entry.takeError();
  entryFunction = entry->toPtr<decltype(entryFunction)>();
  checkFunction = llvm::cantFail(jit->lookup(kFunction.str() + "_check"))
                      .toPtr<decltype(checkFunction)>();
  return llvm::Error::success();
}

std::unique_ptr<Executable> Executable::create(const Code &code,
                                               bool isReference, Location loc) {
  std::unique_ptr<Executable> executable(new Executable);
  if (llvm::Error error = executable->link(code, isReference)) {
    emitError(loc) << "cannot link the host code: "
                   << toString(std::move(error));
    return nullptr;
  }
  return executable;
}

Executable::~Executable() = default;

sim::KernelEntry Executable::findKernel(StringRef name) const {
  return llvm::expectedToOptional(jit->lookup(name))
      .value_or(orc::ExecutorAddr())
      .toPtr<sim::KernelEntry>();
}

llvm::Error tile::takeRuntimeError() { return makeError(tileGetLastError()); }

llvm::Error Executable::check(const TileTensor *arguments) const {
  return checkFunction(arguments) == 0 ? llvm::Error::success()
                                       : takeRuntimeError();
}

llvm::Error Executable::run(const TileTensor *arguments, void *stream,
                            Rounding *rounding,
                            const std::atomic<bool> *isInterrupted) const {
  llvm::SaveAndRestore scope(observer, rounding);
  llvm::SaveAndRestore owner(ModuleOwner::getCurrent(), &modules);
  int32_t status = 0;
  if (!runUntil(isInterrupted,
                [&] { status = entryFunction(stream, arguments); }))
    return makeError("interrupted");
  return status == 0 ? llvm::Error::success() : takeRuntimeError();
}
