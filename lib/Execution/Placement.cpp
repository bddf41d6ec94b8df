//===- Placement.cpp - Which code a program runs on which device ----------===//

#include "Placement.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;
using Form = Compiler::Form;

Error Placement::load(std::string &functionName, Signature &signature) {
  if (Error error = main.load(functionName, signature, [&] {
        followsGpu = true;
        return findGpu(options.device, options.gpu);
      }))
    return error;
  return precompile(signature);
}

Error Placement::precompile(const Signature &signature) {
  bool wantsGpu = options.device == Device::Auto || isGpu(options.device);
  Form form = Form::Simulated;
  if (wantsGpu && !followsGpu && isAnyDriverDormant()) {
    // Where the target's driver is installed, its GPU is likely there too.
    if (isGpu(options.device) || Gpu::isDriverDormant(main.getTarget().vendor))
      form = Form::Assembled;
  } else if (Error error = choose()) {
    return error;
  } else if (device->device == Device::Cpu) {
    return main.getReference(/*isObserved=*/false).takeError();
  } else if (isGpu(device->device)) {
    form = main.getFormFor(findGpu(device->device, options.gpu));
  }
  return main.getVariant({signature, form}).takeError();
}

Error Placement::choose() {
  return chooseDevice(options.device, options.gpu, main.getTarget())
      .moveInto(device);
}

const ChosenDevice &Placement::getDevice() {
  std::scoped_lock lock(mutex);
  // A launch will say why an explicitly requested GPU cannot run the code.
  if (!device && errorToBool(choose()))
    device = {options.device, ""};
  return *device;
}

Expected<Compiler &> Placement::getCompilerFor(const Chip &chip) {
  if (&chip == &main.getTarget())
    return main;
  std::unique_ptr<Compiler> &other = others[&chip];
  if (other)
    return *other;
  PipelineOptions pipeline = options.pipeline;
  pipeline.target = chip.name;
  auto made =
      std::make_unique<Compiler>(main.getSource(), pipeline, options.cache);
  std::string name = options.function;
  Signature signature;
  if (Error error = made->load(name, signature, [] { return nullptr; }))
    return error;
  return *(other = std::move(made));
}

Expected<Placement::Code> Placement::getCodeFor(int gpu) {
  std::scoped_lock lock(mutex);
  if (auto known = byGpu.find(gpu); known != byGpu.end())
    return known->second;
  const GpuFacts *facts =
      findGpu(isGpu(options.device) ? options.device : Device::Auto, gpu);
  const Chip *own = followsGpu && facts ? findOwnChip(*facts) : nullptr;
  Expected<Compiler &> compiler = getCompilerFor(own ? *own : main.getTarget());
  if (!compiler)
    return compiler.takeError();
  return byGpu.try_emplace(gpu, *compiler, compiler->getFormFor(facts))
      .first->second;
}

std::string Placement::getRemarks() {
  std::scoped_lock lock(mutex);
  std::string remarks = main.getRemarks();
  for (const auto &[chip, other] : others)
    remarks += other ? other->getRemarks() : "";
  return remarks;
}
