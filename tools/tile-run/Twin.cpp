//===- Twin.cpp - The reference of another program ------------------------===//

#include "Twin.h"

#include "Inputs.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Expected;

Expected<Rounding> tile::runTwin(Flags &flags, Program::Arguments arguments) {
  auto source = readSource(flags.twin);
  if (!source)
    return source.takeError();
  ProgramOptions options;
  options.pipeline.target = flags.getUntuned().target;
  options.device = Device::Cpu;
  auto twin = Program::create(**source, options);
  if (!twin)
    return twin.takeError();
  Expected<Rounding> rounding = (*twin)->runReference(arguments);
  if (!rounding)
    return llvm::createFileError(flags.twin, rounding.takeError());
  return rounding;
}
