//===- Amdgcn.cpp - Kernels as AMDGCN and code objects --------------------===//

#include "Tile/Target/Amdgcn.h"

#include "BackEnd.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace mlir::tile;

static void setCodeObjectVersion(llvm::Module &kernels) {
  // Version 6 adds nothing that we use, and needs ROCm 6.3.
  constexpr uint32_t kVersion = 500;
  kernels.setModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                        kVersion);
}

const BackEnd &tile::getAmdgcn() {
  static const BackEnd backEnd = [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    // Unless fragments are split first, each becomes one vector that must fill
    // neighbouring registers.
    return BackEnd{"amdgcn-amd-amdhsa",
                   "function(instcombine<no-verify-fixpoint>,sroa)",
                   setCodeObjectVersion, [](llvm::Module &) {}};
  }();
  return backEnd;
}

FailureOr<std::string> tile::translateToAmdgcn(ModuleOp module) {
  return compile(module, Vendor::Amd, llvm::CodeGenFileType::AssemblyFile);
}

FailureOr<std::string> tile::translateToHsaco(ModuleOp module) {
  FailureOr<std::string> object =
      compile(module, Vendor::Amd, llvm::CodeGenFileType::ObjectFile);
  return failed(object) ? object : linkCodeObject(module.getLoc(), *object);
}
