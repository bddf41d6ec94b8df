//===- Screening.cpp - What is known of a candidate before it runs --------===//

#include "Screening.h"

#include "RoundingMeter.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Work.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Execution/Compiler.h"
#include "Tile/Execution/Devices.h"
#include "Tile/Execution/HostTensor.h"
#include "Tile/Runtime/Tensor.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

/// What an op on one element costs the CPU, in terms of a gemm's arithmetic.
static constexpr double kOperationsOfPoint = 16;

/// Locations do not count.
static uint64_t takeFingerprint(func::FuncOp function) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  function.print(stream, OpPrintingFlags().assumeVerified());
  return llvm::xxh3_64bits(text);
}

namespace {
/// A compiler that has read its source.
struct Loaded {
  explicit Loaded(const Build &build)
      : options(build.options),
        compiler(build.source, options.pipeline, options.cache) {}

  Error load() {
    interface.function = options.function;
    if (Error error = compiler.load(
            interface.function, interface.signature, [&] { return findGpu(); },
            [&](func::FuncOp function) {
              interface.digest = Digest::of(function);
            }))
      return error;
    interface.chip = &compiler.getTarget();
    return Error::success();
  }

  Compiler::Variant getVariant(Program::Arguments arguments = {}) const {
    return {interface.signature,
            options.device == Device::Sim ? Compiler::Form::Simulated
                                          : compiler.getFormFor(findGpu()),
            arguments};
  }

  const GpuFacts *findGpu() const {
    return tile::findGpu(options.device, options.gpu);
  }

  const ProgramOptions &options;
  Compiler compiler;
  Interface interface;
};
} // namespace

Build tile::makeBuild(const Candidate &candidate, ProgramOptions options) {
  options.pipeline = candidate.pipeline;
  return {candidate.source, std::move(options)};
}

Expected<Interface> tile::readInterface(const Build &build) {
  Loaded loaded(build);
  if (Error error = loaded.load())
    return error;
  return loaded.interface;
}

/// The entry point would say the same, but a candidate may never get to run.
static Error checkArguments(const Signature &signature,
                            Program::Arguments arguments) {
  if (signature.size() != arguments.size())
    return makeError(llvm::formatv("the program takes {0} arguments, not {1}",
                                   signature.size(), arguments.size()));
  for (auto [wanted, found] : llvm::zip_equal(signature, arguments))
    if (wanted.type != found.type ||
        !llvm::equal(wanted.sizes, getSizes(found), [](auto fixed, auto size) {
          return fixed == Argument::kAny || fixed == size;
        }))
      return makeError(llvm::formatv(
          "argument '{0}' must be {1}x{2}, found {3}x{4}", wanted.name,
          describeShape(wanted.sizes), getTypeName(wanted.type),
          describeShape(getSizes(found)), getTypeName(found.type)));
  return Error::success();
}

static double countOperations(LaunchOp launch, Counts &counts) {
  double operations = 0;
  launch.getBody()->walk([&](Operation *op) {
    if (auto gemm = dyn_cast<GemmOp>(op))
      operations +=
          2 * counts.getRuns(op) * gemm.getM() * gemm.getN() * gemm.getK();
    else if (op->getParentOfType<ParallelOp>() || isa<CopyOp, TmaLoadOp>(op))
      operations += kOperationsOfPoint * counts.getPoints(op);
  });
  return operations * counts.countBlocks(launch);
}

Expected<Findings> tile::screen(const Build &build,
                                Program::Arguments arguments) {
  Loaded loaded(build);
  if (Error error = loaded.load())
    return error;
  if (Error error = checkArguments(loaded.interface.signature, arguments))
    return error;
  Findings findings;
  findings.interface = loaded.interface;
  auto measure = [&](func::FuncOp function) {
    findings.fingerprint = takeFingerprint(function);
    Counts counts(function, arguments);
    RoundingMeter rounding(loaded.compiler.getRounding(), counts);
    for (LaunchOp launch : collect<LaunchOp>(function)) {
      rounding.add(launch);
      double runs = counts.getRuns(launch);
      findings.operations += runs * countOperations(launch, counts);
      Work work = measureWork(launch, counts);
      findings.seconds += runs * work.estimateSeconds();
      if (int64_t held = work.registers - kScratchRegisters;
          held > work.getRegisterLimit())
        findings.excess =
            llvm::formatv("fragments need {0} registers a thread, of {1}", held,
                          work.getRegisterLimit());
    }
    findings.rounding = rounding.get();
  };
  if (Error error = loaded.compiler.inspect(loaded.getVariant(arguments),
                                            Stage::Tile, measure))
    return error;
  return findings;
}

Error tile::precompile(const Build &build, Program::Arguments arguments) {
  // The reference is not cached.
  if (build.options.device == Device::Cpu)
    return Error::success();
  Loaded loaded(build);
  if (Error error = loaded.load())
    return error;
  if (Error error = loaded.compiler.getVariant(loaded.getVariant()).takeError())
    return error;
  return loaded.compiler.getVariant(loaded.getVariant(arguments)).takeError();
}
