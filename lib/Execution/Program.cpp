//===- Program.cpp - A source program that can be run ---------------------===//

#include "Tile/Execution/Program.h"

#include "Placement.h"
#include "Tile/Execution/GpuArguments.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Pipelines/Errors.h"
#include "Tile/Runtime/Gpu.h"
#include "Tile/Runtime/Tensor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

Expected<std::unique_ptr<Program>> Program::create(llvm::MemoryBufferRef source,
                                                   ProgramOptions options) {
  std::unique_ptr<Program> program(new Program);
  program->functionName = options.function;
  program->options = std::move(options);
  program->placement = std::make_unique<Placement>(source, program->options);
  if (Error error =
          program->placement->load(program->functionName, program->signature))
    return error;
  return program;
}

Program::Program() = default;
Program::~Program() = default;

bool Program::hasWorkspaces() const {
  return placement->getMain().hasWorkspaces();
}

Device Program::getDevice() const { return placement->getDevice().device; }
StringRef Program::getDeviceNote() const { return placement->getDevice().note; }
std::string Program::getRemarks() { return placement->getRemarks(); }

StringRef Program::getTarget() const {
  return placement->getMain().getTarget().name;
}

Expected<std::string> Program::getAssembly() {
  return placement->getMain().getAssembly();
}

static Error checkCount(const Signature &signature,
                        Program::Arguments arguments) {
  if (arguments.size() == signature.size())
    return Error::success();
  return makeError(llvm::formatv("the program takes {0} arguments, but got {1}",
                                 signature.size(), arguments.size()));
}

static Error check(Placement::Code code, const Signature &signature,
                   Program::Arguments arguments) {
  if (Error error = checkCount(signature, arguments))
    return error;
  Expected<const Executable &> best =
      code.compiler.getVariant({signature, code.form});
  return best ? best->check(arguments.data()) : best.takeError();
}

static Expected<const Executable &>
chooseVariant(Placement::Code code, const Signature &signature,
              Program::Arguments arguments) {
  if (Error error = checkCount(signature, arguments))
    return error;
  Compiler::Variant variant(signature, code.form, arguments);
  if (const Executable *known = code.compiler.findVariant(variant))
    return *known;
  // Arguments that will be refused are not worth a compilation.
  if (Error error = check(code, signature, arguments))
    return error;
  return code.compiler.getVariant(variant);
}

Expected<Explanation> Program::explain(Arguments arguments) {
  if (!arguments.empty())
    if (Error error = checkCount(signature, arguments))
      return error;
  return placement->getMain().explain(
      {signature, Compiler::Form::Assembled, arguments});
}

Error Program::launch(Arguments arguments, int gpu, void *stream) {
  Expected<Placement::Code> code = placement->getCodeFor(gpu);
  if (!code)
    return code.takeError();
  Expected<const Executable &> variant =
      chooseVariant(*code, signature, arguments);
  if (!variant)
    return variant.takeError();
  std::unique_ptr<Gpu> current = openGpu(gpu, code->compiler.getTarget());
  return current ? variant->run(arguments.data(), stream) : takeRuntimeError();
}

Error Program::launchAndWait(Arguments arguments, int gpu) {
  if (Error error = launch(arguments, gpu, nullptr))
    return error;
  std::unique_ptr<Gpu> current =
      openGpu(gpu, cantFail(placement->getCodeFor(gpu)).compiler.getTarget());
  return current && current->synchronize() ? Error::success()
                                           : takeRuntimeError();
}

Error Program::run(Arguments arguments,
                   const std::atomic<bool> *isInterrupted) {
  if (getDevice() != Device::Cpu)
    return getDevice() == Device::Sim ? simulate(arguments, isInterrupted)
                                      : runOnGpu(arguments);
  if (Error error = checkCount(signature, arguments))
    return error;
  Expected<const Executable &> reference =
      placement->getMain().getReference(/*isObserved=*/false);
  return reference
             ? reference->run(arguments.data(), nullptr, nullptr, isInterrupted)
             : reference.takeError();
}

Error Program::simulate(Arguments arguments,
                        const std::atomic<bool> *isInterrupted) {
  Placement::Code code{placement->getMain(), Compiler::Form::Simulated};
  if (Error error = check(code, signature, arguments))
    return error;
  Expected<const Executable &> variant =
      chooseVariant(code, signature, arguments);
  if (!variant)
    return variant.takeError();
  sim::Simulation simulation(getTarget());
  simulation.countsBankConflicts = options.countsBankConflicts;
  simulation.seed = options.seed;
  simulation.isInterrupted = isInterrupted;
  simulation.findKernel = [&](const char *name) {
    return variant->findKernel(name);
  };
  for (auto [argument, tensor] : llvm::zip_equal(signature, arguments))
    if (!argument.isScalar())
      simulation.memory.push_back(
          {tensor, getSpanBytes(tensor), argument.isWritten});

  Error error = variant->run(arguments.data(), nullptr, nullptr, isInterrupted);
  code.compiler.remarkOnBanks(*variant, simulation.bankUses);
  if (!simulation.fault)
    return error;
  consumeError(std::move(error));
  return code.compiler.report(*variant, *simulation.fault, tileGetLastError());
}

Error Program::runOnGpu(Arguments arguments) {
  Expected<Placement::Code> code = placement->getCodeFor(options.gpu);
  if (Error error =
          code ? check(*code, signature, arguments) : code.takeError())
    return error;
  std::unique_ptr<Gpu> gpu = openGpu(options.gpu, code->compiler.getTarget());
  GpuArguments copies;
  if (!gpu || !copies.upload(*gpu, arguments))
    return takeRuntimeError();
  if (Error error = launchAndWait(copies.get(), options.gpu))
    return error;
  for (auto [argument, host, copy] :
       llvm::zip_equal(signature, arguments, copies.get()))
    if (argument.isWritten &&
        !gpu->download(host.data, copy.data, getSpanBytes(host)))
      return takeRuntimeError();
  return Error::success();
}

Expected<Rounding> Program::runReference(Arguments arguments) {
  if (Error error = checkCount(signature, arguments))
    return error;
  Expected<const Executable &> reference =
      placement->getMain().getReference(/*isObserved=*/true);
  if (!reference)
    return reference.takeError();
  Rounding rounding = placement->getMain().getRounding();
  if (Error error = reference->run(arguments.data(), nullptr, &rounding))
    return error;
  // Few elements come near what a rounded factor allows.
  if (rounding.factorEpsilon != 0)
    rounding.spread = rounding.getBound(0, 2, 0);
  return rounding;
}
