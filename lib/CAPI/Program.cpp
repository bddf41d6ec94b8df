//===- Program.cpp - The C API --------------------------------------------===//

#include "Tile-c/Program.h"

#include "Conventions.h"
#include "Tile/Dialect/ElementTypes.h"
#include "Tile/Execution/Devices.h"
#include "Tile/Target/Description.h"
#include "llvm/Support/CBindingWrapping.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
DEFINE_SIMPLE_CONVERSION_FUNCTIONS(Program, TileProgram *)
} // namespace

TileProgram *tileProgramCreate(const char *name, const char *source,
                               size_t size, const TileOption *options,
                               size_t optionCount) {
  ProgramOptions parsed;
  if (report(parseOptions({options, optionCount}, parsed)) != 0)
    return nullptr;
  auto program =
      Program::create({StringRef(source, size), name}, std::move(parsed));
  return report(program.takeError()) == 0 ? wrap(program->release()) : nullptr;
}

void tileProgramDestroy(TileProgram *program) { delete unwrap(program); }

static llvm::json::Object describeFunction(const Program &program) {
  return llvm::json::Object{
      {"function", describeText(program.getFunctionName())},
      {"target", program.getTarget()},
      {"arguments", describeArguments(program.getSignature())}};
}

const char *tileProgramDescribe(TileProgram *program) {
  const Program &own = *unwrap(program);
  llvm::json::Object description = describeFunction(own);
  description["device"] = kDevices[llvm::to_underlying(own.getDevice())].Name;
  description["device_note"] = describeText(own.getDeviceNote());
  return keep(llvm::to_string(llvm::json::Value(std::move(description))));
}

const char *tileProgramGetRemarks(TileProgram *program) {
  return keep(unwrap(program)->getRemarks());
}

const char *tileProgramGetAssembly(TileProgram *program) {
  llvm::Expected<std::string> text = unwrap(program)->getAssembly();
  return report(text.takeError()) == 0 ? keep(std::move(*text)) : nullptr;
}

const char *tileProgramExplain(TileProgram *program) {
  llvm::Expected<Explanation> found = unwrap(program)->explain();
  if (report(found.takeError()) != 0)
    return nullptr;
  llvm::json::Array pictures;
  for (const Explanation::Picture &each : found->pictures)
    pictures.push_back(llvm::json::Object{{"title", describeText(each.title)},
                                          {"file_name", each.fileName},
                                          {"svg", each.svg}});
  return keep(llvm::to_string(llvm::json::Value(
      llvm::json::Object{{"text", describeText(found->text)},
                         {"pictures", std::move(pictures)}})));
}

int32_t tileProgramLaunch(TileProgram *program, const TileTensor *arguments,
                          size_t argumentCount, int32_t gpu, void *stream) {
  return report(
      unwrap(program)->launch({arguments, argumentCount}, gpu, stream));
}

int32_t tileProgramLaunchAndWait(TileProgram *program,
                                 const TileTensor *arguments,
                                 size_t argumentCount, int32_t gpu) {
  return report(
      unwrap(program)->launchAndWait({arguments, argumentCount}, gpu));
}

int32_t tileProgramRun(TileProgram *program, const TileTensor *arguments,
                       size_t argumentCount) {
  return report(unwrap(program)->run({arguments, argumentCount}));
}

// The rest serves the Python package.
extern "C" {

/// The parts of the description that need no driver.
const char *tilePrivateDescribeFunction(TileProgram *program) {
  llvm::json::Object description = describeFunction(*unwrap(program));
  description["has_workspaces"] = unwrap(program)->hasWorkspaces();
  return keep(llvm::to_string(llvm::json::Value(std::move(description))));
}

/// The table of types, in the order of TileType.
const char *tilePrivateDescribeTypes() {
  llvm::json::Array rows;
  for (const TypeInfo &row : kTypes) {
    llvm::json::Object facts{{"name", row.name}, {"dtype", row.dtype}};
    if (const llvm::fltSemantics *format = getFloatSemantics(row.type))
      facts["largest"] = APFloat::getLargest(*format).convertToDouble();
    rows.push_back(std::move(facts));
  }
  return keep(llvm::to_string(llvm::json::Value(std::move(rows))));
}

int32_t tilePrivateRunUntil(TileProgram *program, const TileTensor *arguments,
                            size_t argumentCount,
                            const std::atomic<bool> *isInterrupted) {
  return report(
      unwrap(program)->run({arguments, argumentCount}, isInterrupted));
}

} // extern "C"
