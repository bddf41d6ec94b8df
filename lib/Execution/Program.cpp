//===- Program.cpp - A source program that can be run ---------------------===//

#include "Tile/Execution/Program.h"

#include "Compiler.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Gpu.h"
#include "Tile/Runtime/Status.h"
#include "Tile/Runtime/Tensor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

/// Null, with the reason in the runtime's status, unless it can run `chip`'s
/// code.
static std::unique_ptr<Gpu> openGpu(Vendor vendor, int ordinal,
                                    const Chip &chip) {
  tileBegin(nullptr);
  std::unique_ptr<Gpu> gpu = Gpu::open(vendor, ordinal);
  if (!gpu)
    return nullptr;
  const GpuFacts &facts = gpu->getFacts();
  if (facts.architecture == chip.name || chip.runsOn(facts.computeCapability))
    return gpu;
  fail(facts.describe() + ", so it cannot run code for " + chip.name.str());
  return nullptr;
}

static std::unique_ptr<Gpu> openGpu(int ordinal, const Chip &chip) {
  return openGpu(chip.vendor, ordinal, chip);
}

static Device getDeviceOf(Vendor vendor) {
  return vendor == Vendor::Amd ? Device::Hip : Device::Cuda;
}

static bool hasGpu(Vendor vendor) {
  tileBegin(nullptr);
  return Gpu::open(vendor, 0) != nullptr;
}

static Vendor getOther(Vendor vendor) {
  return vendor == Vendor::Amd ? Vendor::Nvidia : Vendor::Amd;
}

/// The GPU whose chip is the target if none is named.
static std::unique_ptr<Gpu> openFirstGpu(Device device) {
  tileBegin(nullptr);
  for (Vendor vendor : {Vendor::Nvidia, Vendor::Amd})
    if (device == Device::Auto || device == getDeviceOf(vendor))
      if (std::unique_ptr<Gpu> gpu = Gpu::open(vendor, 0))
        return gpu;
  return nullptr;
}

static Compiler::Variant getBestVariant(const Signature &signature,
                                        bool isSimulated) {
  return {isSimulated,
          llvm::map_to_vector<8>(signature, std::mem_fn(&Argument::alignment))};
}

namespace {
/// Checked arguments, with their tensors copied to a GPU.
class GpuArguments {
public:
  bool upload(const Gpu &gpu, Program::Arguments arguments) {
    tensors.assign(arguments.begin(), arguments.end());
    for (TileTensor &tensor : tensors) {
      if (tensor.rank == 0)
        continue;
      int64_t bytes = getSpanBytes(tensor);
      buffers.push_back(gpu.allocate(std::max<int64_t>(bytes, 1)));
      if (!buffers.back() ||
          !gpu.upload(buffers.back().get(), tensor.data, bytes))
        return false;
      tensor.data = buffers.back().get();
    }
    return true;
  }

  Program::Arguments get() const { return tensors; }

private:
  std::vector<TileTensor> tensors;
  std::vector<Gpu::Handle> buffers;
};
} // namespace

Expected<std::unique_ptr<Program>> Program::create(llvm::MemoryBufferRef source,
                                                   ProgramOptions options) {
  std::unique_ptr<Program> program(new Program);
  program->compiler =
      std::make_unique<Compiler>(source, options.pipeline, options.cache);
  program->functionName = options.function;
  program->options = std::move(options);
  std::unique_ptr<Gpu> gpu = openFirstGpu(program->getDevice());
  if (Error error = program->compiler->load(program->functionName,
                                            program->signature, gpu.get()))
    // A remark says why a linalg op is left.
    return llvm::createStringError(
        StringRef(toString(std::move(error)) + "\n" + program->getRemarks())
            .rtrim());
  if (Error error = program->chooseDevice())
    return error;
  return program;
}

Program::~Program() = default;

Error Program::chooseDevice() {
  if (options.device == Device::Cpu)
    return compiler->getReference(/*isObserved=*/false).takeError();
  if (options.device != Device::Sim) {
    const Chip &chip = compiler->getTarget();
    Vendor vendor =
        options.device == Device::Hip ? Vendor::Amd : Vendor::Nvidia;
    // Another vendor's GPU cannot serve, but explains more than a missing
    // driver.
    if (options.device == Device::Auto)
      vendor = hasGpu(chip.vendor) || !hasGpu(getOther(chip.vendor))
                   ? chip.vendor
                   : getOther(chip.vendor);
    std::unique_ptr<Gpu> gpu = openGpu(vendor, 0, chip);
    if (!gpu && options.device != Device::Auto)
      return takeRuntimeError();
    options.device = gpu ? getDeviceOf(vendor) : Device::Sim;
    deviceNote = gpu ? gpu->getFacts().name : tileGetLastError();
  }
  return compiler
      ->getVariant(getBestVariant(signature, options.device == Device::Sim))
      .takeError();
}

std::string Program::getRemarks() { return compiler->getRemarks(); }
StringRef Program::getTarget() const { return compiler->getTarget().name; }
Expected<std::string> Program::getAssembly() { return compiler->getAssembly(); }

static Error checkCount(const Signature &signature,
                        Program::Arguments arguments) {
  if (arguments.size() == signature.size())
    return Error::success();
  return llvm::createStringError(
      llvm::formatv("error: the program takes {0} arguments, but got {1}",
                    signature.size(), arguments.size()));
}

Error Program::check(Arguments arguments, bool isSimulated) {
  if (Error error = checkCount(signature, arguments))
    return error;
  Expected<const Executable &> best =
      compiler->getVariant(getBestVariant(signature, isSimulated));
  return best ? best->check(arguments.data()) : best.takeError();
}

Expected<const Executable &> Program::chooseVariant(Arguments arguments,
                                                    bool isSimulated) {
  if (Error error = checkCount(signature, arguments))
    return error;
  Compiler::Variant variant = getBestVariant(signature, isSimulated);
  for (auto [bytes, argument] : llvm::zip_equal(variant.alignments, arguments))
    bytes = std::min(bytes, tileGetAlignment(&argument));
  if (const Executable *known = compiler->findVariant(variant))
    return *known;
  // Arguments that will be refused are not worth a compilation.
  if (Error error = check(arguments, isSimulated))
    return error;
  return compiler->getVariant(variant);
}

Error Program::launch(Arguments arguments, int gpu, void *stream) {
  Expected<const Executable &> variant =
      chooseVariant(arguments, /*isSimulated=*/false);
  if (!variant)
    return variant.takeError();
  std::unique_ptr<Gpu> current = openGpu(gpu, compiler->getTarget());
  return current ? variant->run(arguments.data(), stream) : takeRuntimeError();
}

Error Program::launchAndWait(Arguments arguments, int gpu) {
  if (Error error = launch(arguments, gpu, nullptr))
    return error;
  std::unique_ptr<Gpu> current = openGpu(gpu, compiler->getTarget());
  return current && current->synchronize() ? Error::success()
                                           : takeRuntimeError();
}

Error Program::run(Arguments arguments) {
  if (getDevice() != Device::Cpu)
    return getDevice() == Device::Sim ? simulate(arguments)
                                      : runOnGpu(arguments);
  if (Error error = checkCount(signature, arguments))
    return error;
  Expected<const Executable &> reference =
      compiler->getReference(/*isObserved=*/false);
  return reference ? reference->run(arguments.data(), nullptr)
                   : reference.takeError();
}

Error Program::simulate(Arguments arguments) {
  if (Error error = check(arguments, /*isSimulated=*/true))
    return error;
  Expected<const Executable &> variant =
      chooseVariant(arguments, /*isSimulated=*/true);
  if (!variant)
    return variant.takeError();
  sim::Simulation simulation(getTarget());
  simulation.countsBankConflicts = options.countsBankConflicts;
  simulation.seed = options.seed;
  simulation.findKernel = [&](const char *name) {
    return variant->findKernel(name);
  };
  for (auto [argument, tensor] : llvm::zip_equal(signature, arguments))
    if (!argument.isScalar())
      simulation.memory.push_back(
          {tensor, getSpanBytes(tensor), argument.isWritten});

  Error error = variant->run(arguments.data(), nullptr);
  compiler->remarkOnBanks(*variant, simulation.bankUses);
  if (!simulation.fault)
    return error;
  consumeError(std::move(error));
  return compiler->report(*variant, *simulation.fault, tileGetLastError());
}

Error Program::runOnGpu(Arguments arguments) {
  if (Error error = check(arguments, /*isSimulated=*/false))
    return error;
  std::unique_ptr<Gpu> gpu = openGpu(0, compiler->getTarget());
  GpuArguments copies;
  if (!gpu || !copies.upload(*gpu, arguments))
    return takeRuntimeError();
  if (Error error = launchAndWait(copies.get(), 0))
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
      compiler->getReference(/*isObserved=*/true);
  if (!reference)
    return reference.takeError();
  Rounding rounding = compiler->getRounding();
  if (Error error = reference->run(arguments.data(), nullptr, &rounding))
    return error;
  return rounding;
}

Expected<double> Program::timeOnGpu(Arguments arguments) {
  constexpr int64_t kMaxSets = 256;
  constexpr int64_t kMinLaunches = 16;
  constexpr int kRounds = 21;

  if (Error error = check(arguments, /*isSimulated=*/false))
    return error;
  std::unique_ptr<Gpu> gpu = openGpu(0, compiler->getTarget());
  if (!gpu)
    return takeRuntimeError();
  int64_t bytes = 1;
  for (const TileTensor &argument : arguments)
    bytes += getSpanBytes(argument);
  std::vector<GpuArguments> sets(
      std::min(kMaxSets, 1 + 2 * gpu->getFacts().l2Bytes / bytes));
  for (GpuArguments &set : sets)
    if (!set.upload(*gpu, arguments))
      return takeRuntimeError();
  // This compiles and loads the kernels, before the capture.
  if (Error error = launch(sets.front().get(), 0, nullptr))
    return error;

  size_t launches = llvm::alignTo(kMinLaunches, sets.size());
  auto work = [&](void *stream) {
    return llvm::all_of(llvm::seq(launches), [&](size_t number) {
      return !errorToBool(launch(sets[number % sets.size()].get(), 0, stream));
    });
  };
  std::vector<double> seconds = gpu->time(work, kRounds);
  if (seconds.empty())
    return takeRuntimeError();
  llvm::sort(seconds);
  return seconds[kRounds / 2] / static_cast<double>(launches);
}
