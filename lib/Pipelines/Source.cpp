//===- Source.cpp - Reading a program -------------------------------------===//

#include "Tile/Pipelines/Source.h"

#include "Nesting.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Target/Kernels.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVM/NVVM/Target.h"
#include "mlir/Target/LLVM/ROCDL/Target.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;

void tile::registerDialects(DialectRegistry &registry) {
  registry.insert<TileDialect, affine::AffineDialect, amdgpu::AMDGPUDialect,
                  arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, gpu::GPUDialect, LLVM::LLVMDialect,
                  math::MathDialect, memref::MemRefDialect, nvgpu::NVGPUDialect,
                  NVVM::NVVMDialect, ROCDL::ROCDLDialect, scf::SCFDialect,
                  ub::UBDialect, vector::VectorDialect>();
  registry.insert<bufferization::BufferizationDialect, linalg::LinalgDialect,
                  tensor::TensorDialect>();
  registerBackEnd(registry);
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  registerROCDLDialectTranslation(registry);
  ROCDL::registerROCDLTargetInterfaceExternalModels(registry);
  NVVM::registerNVVMTargetInterfaceExternalModels(registry);
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
tile::cleanSource(llvm::MemoryBufferRef file) {
  StringRef text = file.getBuffer();
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}))
    return llvm::createStringError(file.getBufferIdentifier() +
                                   " is UTF-16; save it as UTF-8");
  text.consume_front("\xEF\xBB\xBF");
  if (llvm::Error error =
          isBytecode(file) ? checkBytecodeNesting(file) : checkNesting(text))
    return llvm::createStringError(file.getBufferIdentifier() + " " +
                                   toString(std::move(error)));
  return llvm::MemoryBuffer::getMemBufferCopy(text, file.getBufferIdentifier());
}

static StringAttr readName(MLIRContext *context,
                           const AsmParserState::SMDefinition &definition) {
  const char *start = definition.loc.Start.getPointer();
  return StringAttr::get(
      context,
      StringRef(start, definition.loc.End.getPointer() - start).drop_front());
}

static void nameTile(Operation *op, const AsmParserState &state) {
  const auto *written = state.getOpDef(op);
  if (isa<SharedOp, FragmentOp, LocalOp>(op) && written &&
      !written->resultGroups.empty() && isa<FileLineColLoc>(op->getLoc()))
    op->setLoc(NameLoc::get(
        readName(op->getContext(), written->resultGroups.front().definition),
        op->getLoc()));
}

static void nameArguments(func::FuncOp function, const AsmParserState &state) {
  const auto *body =
      function.isExternal() ? nullptr : state.getBlockDef(&function.front());
  if (!body)
    return;
  for (auto [index, argument] : llvm::enumerate(body->arguments))
    if (!function.getArgAttr(index, kNameAttr))
      function.setArgAttr(index, kNameAttr,
                          readName(function.getContext(), argument));
}

/// Text from a web page or a word processor may hold spaces, quotes and dashes
/// that only look like ASCII's.
static void nameOddCharacter(Diagnostic &error, llvm::SourceMgr &sources) {
  auto place = dyn_cast<FileLineColLoc>(error.getLocation());
  if (!place || error.str() != "unexpected character")
    return;
  const auto *at = reinterpret_cast<const llvm::UTF8 *>(
      sources.FindLocForLineAndColumn(1, place.getLine(), place.getColumn())
          .getPointer());
  const auto *end = sources.getMemoryBuffer(1)->getBuffer().bytes_end();
  llvm::UTF32 point = 0;
  if (at && !llvm::isASCII(static_cast<char>(*at)) &&
      llvm::convertUTF8Sequence(&at, end, &point, llvm::strictConversion) ==
          llvm::conversionOK)
    error << " U+" << llvm::utohexstr(point, /*LowerCase=*/false, /*Width=*/4)
          << "; outside strings and comments, only ASCII is allowed";
}

OwningOpRef<ModuleOp> tile::parseSource(llvm::MemoryBufferRef file,
                                        MLIRContext &context) {
  Location start =
      FileLineColLoc::get(&context, file.getBufferIdentifier(), 0, 0);
  auto clean = cleanSource(file);
  if (!clean) {
    emitError(start, toString(clean.takeError()));
    return nullptr;
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*clean), SMLoc());
  if (isBytecode(file))
    return parseSourceFile<ModuleOp>(sources, &context);

  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &error) {
    nameOddCharacter(error, sources);
    return failure();
  });
  Block block;
  AsmParserState state;
  if (failed(parseAsmSourceFile(sources, &block, &context, &state)))
    return nullptr;
  block.walk([&](func::FuncOp function) { nameArguments(function, state); });
  block.walk([&](Operation *op) { nameTile(op, state); });
  return mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(
      &block, &context, start);
}
