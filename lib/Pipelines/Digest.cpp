//===- Digest.cpp - Which program a search was made for -------------------===//

#include "Tile/Pipelines/Digest.h"

#include "Tile/Dialect/Tile.h"
#include "mlir/Pass/Pass.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::tile;

static std::string hash(func::FuncOp function) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  // Each flag is set here, since the command line can change its default.
  function.print(stream, OpPrintingFlags()
                             .assumeVerified()
                             .enableDebugInfo(false)
                             .printGenericOpForm(false)
                             .useLocalScope(false)
                             .skipRegions(false)
                             .printValueUsers(false)
                             .printUniqueSSAIDs(false)
                             .printNameLocAsPrefix(false));
  return llvm::utohexstr(llvm::xxh3_64bits(text));
}

Digest Digest::of(func::FuncOp function) {
  // The other functions of a module would change the names of its aliases.
  OwningOpRef<ModuleOp> alone = ModuleOp::create(function.getLoc());
  func::FuncOp copy = function.clone();
  alone->push_back(copy);
  std::string program = hash(copy);

  copy->removeAttr(kDefaultsAttr);
  for (unsigned index : llvm::seq(copy.getNumArguments()))
    copy.removeArgAttr(index, kNameAttr);
  copy.walk([](ParamOp param) {
    param.setDefaultValue(0);
    param.removeCandidatesAttr();
  });
  return {program, hash(copy)};
}

static bool isTuned(func::FuncOp function, const TunedFunction &tuned) {
  Digest digest = Digest::of(function);
  if (!tuned.source.empty())
    return digest.source == tuned.source;
  // `program` covers the arguments' names, which only text has.
  bool hasNames =
      llvm::all_of(llvm::seq(function.getNumArguments()), [&](unsigned index) {
        return function.getArgAttr(index, kNameAttr);
      });
  return tuned.program.empty() || !hasNames || digest.program == tuned.program;
}

namespace {
struct CheckTuningPass : PassWrapper<CheckTuningPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CheckTuningPass)

  explicit CheckTuningPass(ArrayRef<TunedFunction> functions)
      : functions(functions) {}

  StringRef getArgument() const override { return "tile-check-tuning"; }

  void runOnOperation() override {
    bool isUsed = false;
    getOperation().walk([&](func::FuncOp function) {
      for (const TunedFunction &tuned : functions) {
        if (tuned.name != function.getName())
          continue;
        isUsed = true;
        if (isTuned(function, tuned))
          continue;
        emitError(function.getLoc())
            << tuned.file << " was made for another program, or '" << tuned.name
            << "' has changed since; tune it again";
        signalPassFailure();
      }
    });
    if (!isUsed) {
      emitError(getOperation().getLoc())
          << functions.front().file << " was made for a function '"
          << functions.front().name << "', which this program lacks";
      signalPassFailure();
    }
    markAllAnalysesPreserved();
  }

  std::vector<TunedFunction> functions;
};
} // namespace

std::unique_ptr<Pass>
tile::createCheckTuningPass(ArrayRef<TunedFunction> functions) {
  return std::make_unique<CheckTuningPass>(functions);
}
