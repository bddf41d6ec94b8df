//===- LLVMModule.cpp - From the LLVM dialect to optimised LLVM IR --------===//

#include "Tile/Target/LLVMModule.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

std::unique_ptr<llvm::Module> tile::translateFor(llvm::TargetMachine &machine,
                                                 Operation *module,
                                                 llvm::LLVMContext &context) {
  // The layout decides the alignment of each access as it is translated.
  mlir::Builder b(module->getContext());
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      b.getStringAttr(machine.createDataLayout().getStringRepresentation()));
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  b.getStringAttr(machine.getTargetTriple().str()));
  return translateModuleToLLVMIR(module, context, "tile");
}

void tile::optimizeFor(llvm::TargetMachine &machine, llvm::Module &module,
                       const llvm::PipelineTuningOptions &tuning,
                       StringRef firstPasses) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  if (!firstPasses.empty())
    llvm::cantFail(builder.parsePassPipeline(passes, firstPasses));
  passes.addPass(
      builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2));
  passes.run(module, modules);
}

std::string tile::emitFile(llvm::TargetMachine &machine, llvm::Module &module,
                           llvm::CodeGenFileType type) {
  SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr, type);
  passes.run(module);
  return std::string(bytes);
}

void tile::initializeHostTarget() {
  [[maybe_unused]] static const bool once =
      llvm::InitializeNativeTarget() ||
      llvm::InitializeNativeTargetAsmPrinter();
}
