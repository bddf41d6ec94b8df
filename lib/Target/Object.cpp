//===- Object.cpp - Variants as one object file ---------------------------===//

#include "Tile/Runtime/Calls.h"
#include "Tile/Target/Host.h"
#include "Tile/Target/LLVMModule.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;
using namespace mlir::tile;

static std::unique_ptr<llvm::TargetMachine> createMachine() {
  initializeHostTarget();
  llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string error;
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, "", "", options, llvm::Reloc::PIC_));
}

/// No C name has a dot, so these cannot clash with the author's or the
/// runtime's.
static std::string getInnerName(StringRef name, size_t variant) {
  return (name + "." + Twine(variant)).str();
}

namespace {
class ObjectBuilder {
public:
  explicit ObjectBuilder(llvm::TargetMachine &machine) : machine(machine) {
    object.setDataLayout(machine.createDataLayout());
    object.setTargetTriple(machine.getTargetTriple());
  }

  LogicalResult addVariant(ModuleOp module, size_t number) {
    std::unique_ptr<llvm::Module> code = translateFor(machine, module, context);
    if (!code)
      return failure();
    for (llvm::Function &function : *code)
      if (!function.isDeclaration())
        function.setName(getInnerName(function.getName(), number));
    return failure(llvm::Linker::linkModules(object, std::move(code)));
  }

  void hideAll() {
    for (llvm::Function &function : object)
      if (!function.isDeclaration())
        function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }

  void addEntry(ArrayRef<HostVariant> variants, size_t function) {
    const HostFunction &first = variants.front().functions[function];
    SmallVector<llvm::Constant *> rows;
    for (auto [number, variant] : llvm::enumerate(variants))
      rows.push_back(describe(variant, number, variant.functions[function]));
    llvm::Constant *table = addConstant(llvm::ConstantArray::get(
        llvm::ArrayType::get(rows.front()->getType(), rows.size()), rows));
    llvm::Function *entry = begin(first.name + "_entry", b.getInt32Ty(),
                                  {b.getPtrTy(), b.getPtrTy()});
    returnCall("tileRunVariant", {table, b.getInt64(rows.size()),
                                  b.getInt64(first.signature.size()),
                                  entry->getArg(0), entry->getArg(1)});
  }

  /// Redirects a library call that LLVM may generate to Tile's runtime.
  void forward(StringRef from, StringRef to, llvm::Type *operand) {
    llvm::Function *function = begin(from, b.getFloatTy(), operand);
    function->setLinkage(llvm::GlobalValue::InternalLinkage);
    llvm::appendToCompilerUsed(object, function);
    returnCall(to, function->getArg(0));
  }

  std::string finish() {
    forward("__truncsfbf2", "tileTruncateFloatToBF16", b.getFloatTy());
    forward("__truncdfbf2", "tileTruncateDoubleToBF16", b.getDoubleTy());
    optimizeFor(machine, object, {});
    return emitFile(machine, object, llvm::CodeGenFileType::ObjectFile);
  }

private:
  llvm::Constant *addConstant(llvm::Constant *value) {
    return new llvm::GlobalVariable(object, value->getType(),
                                    /*isConstant=*/true,
                                    llvm::GlobalValue::PrivateLinkage, value);
  }

  /// A `Variant` of the runtime.
  llvm::Constant *describe(const HostVariant &variant, size_t number,
                           const HostFunction &function) {
    const Chip &chip = *variant.chip;
    auto alignments =
        llvm::map_to_vector(function.signature, [](const Argument &each) {
          return static_cast<uint64_t>(each.alignment);
        });
    return llvm::ConstantStruct::getAnon(
        {addConstant(llvm::ConstantDataArray::getString(context, chip.name)),
         b.getInt64(llvm::to_underlying(chip.vendor)),
         b.getInt64(chip.computeCapability),
         b.getInt64(variant.isPtx && chip.isPortable ? INT32_MAX
                                                     : chip.computeCapability),
         b.getInt64(variant.sharedBytes),
         addConstant(llvm::ConstantDataArray::get(context, alignments)),
         object.getFunction(getInnerName(function.name + "_check", number)),
         object.getFunction(getInnerName(function.name + "_entry", number))});
  }

  llvm::Function *begin(const Twine &name, llvm::Type *result,
                        ArrayRef<llvm::Type *> parameters) {
    auto *function = llvm::Function::Create(
        llvm::FunctionType::get(result, parameters, /*isVarArg=*/false),
        llvm::GlobalValue::ExternalLinkage, name, object);
    b.SetInsertPoint(llvm::BasicBlock::Create(context, "", function));
    return function;
  }

  void returnCall(StringRef callee, ArrayRef<llvm::Value *> arguments) {
    auto *type = llvm::FunctionType::get(
        b.getCurrentFunctionReturnType(),
        llvm::map_to_vector(arguments, std::mem_fn(&llvm::Value::getType)),
        /*isVarArg=*/false);
    b.CreateRet(
        b.CreateCall(object.getOrInsertFunction(callee, type), arguments));
  }

  llvm::TargetMachine &machine;
  llvm::LLVMContext context;
  llvm::Module object{"tile", context};
  llvm::IRBuilder<> b{context};
};
} // namespace

FailureOr<std::string>
tile::linkVariants(MutableArrayRef<HostVariant> variants) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine();
  ObjectBuilder builder(*machine);
  for (auto [number, variant] : llvm::enumerate(variants))
    if (failed(builder.addVariant(*variant.module, number)))
      return failure();
  builder.hideAll();
  for (size_t index = 0; index < variants.front().functions.size(); ++index)
    builder.addEntry(variants, index);
  return builder.finish();
}
