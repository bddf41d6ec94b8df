//===- Compiler.h - The compiled forms of one function ----------*- C++ -*-===//

#ifndef TILE_EXECUTION_COMPILER_H
#define TILE_EXECUTION_COMPILER_H

#include "Tile/Dialect/Internals.h"
#include "Tile/Execution/Cache.h"
#include "Tile/Execution/Executable.h"
#include "Tile/Execution/Program.h"
#include "Tile/Explanation/Explain.h"
#include "Tile/Runtime/Gpu.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

#include <map>
#include <mutex>

namespace mlir::tile {

/// Compiles each form once, when it is first asked for, and turns diagnostics
/// into errors and remarks.
class Compiler {
public:
  /// What kernels become.
  enum class Form : uint8_t {
    Simulated,
    /// A binary, if there is an assembler.
    Assembled,
    /// PTX, which a later chip than the target runs too.
    Portable,
  };

  struct Variant {
    /// For well-aligned arguments, if it is given none.
    Variant(const Signature &signature, Form form,
            ArrayRef<TileTensor> arguments = {});

    bool operator<(const Variant &other) const {
      return std::tie(form, alignments) <
             std::tie(other.form, other.alignments);
    }

    Form form;
    /// What kernels may assume of each argument, in bytes.
    SmallVector<int64_t, 8> alignments;
  };

  Compiler(llvm::MemoryBufferRef source, PipelineOptions options,
           CacheOptions cacheOptions);

  /// Parses the source, and keeps the function that is to be run. If neither
  /// the options nor the source name a target, it is that of `findGpu`, if any.
  /// `look` sees the function while it still has its parameters.
  llvm::Error load(std::string &functionName, Signature &signature,
                   function_ref<const GpuFacts *()> findGpu,
                   function_ref<void(func::FuncOp)> look = {});
  const Chip &getTarget() const { return getChip(*specialized); }
  /// For that GPU, or with none for one of the target's own chip.
  Form getFormFor(const GpuFacts *gpu) const;
  llvm::MemoryBufferRef getSource() const {
    return *sources.getMemoryBuffer(sources.getMainFileID());
  }
  bool hasWorkspaces() const {
    return !collect<WorkspaceOp>(*specialized).empty();
  }
  /// How coarsely the function rounds, whatever its data.
  Rounding getRounding() const;
  std::string getRemarks();

  /// Shows a copy of the variant's function, after that stage.
  llvm::Error inspect(const Variant &variant, Stage last,
                      function_ref<void(func::FuncOp)> look);
  llvm::Expected<std::string> getAssembly();
  llvm::Expected<Explanation> explain(const Variant &variant);
  /// Null if it has not been compiled yet.
  const Executable *findVariant(const Variant &variant);
  llvm::Expected<const Executable &> getVariant(const Variant &variant);
  llvm::Expected<const Executable &> getReference(bool isObserved);

  /// What the simulator has found in `executable`, with the lines of the
  /// source.
  llvm::Error report(const Executable &executable, const sim::Fault &fault,
                     StringRef where);
  void remarkOnBanks(const Executable &executable,
                     const std::map<sim::Site, sim::BankUse> &uses);

private:
  llvm::Error diagnose(function_ref<LogicalResult()> work);
  LogicalResult lower(ModuleOp module, Stage last);
  LogicalResult lowerHostCode(ModuleOp module);
  FailureOr<Executable::Code> compileForGpu(ModuleOp module, Form form);
  FailureOr<Executable::Code> compileForSimulator(ModuleOp module);
  OwningOpRef<ModuleOp> cloneFor(const Variant &variant);
  FailureOr<Executable::Code> compile(const Variant &variant);
  Cache openCache(const Variant &variant);
  FailureOr<Executable::Code> loadOrCompile(const Variant &variant);
  void addRemark(const std::string &text);

  std::mutex mutex;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  llvm::SourceMgr sources;
  PipelineOptions options;
  CacheOptions cacheOptions;
  OwningOpRef<ModuleOp> specialized;
  Stage firstStage = Stage::Source;
  std::string remarks;
  /// The remarks of the current compilation, even if `remarks` had them
  /// already.
  Cache::Strings newRemarks;
  /// The remarks that `load` has produced.
  std::vector<LocatedRemark> sourceRemarks;
  std::map<Variant, std::unique_ptr<Executable>> variants;
  std::array<std::unique_ptr<Executable>, 2> references;
};

} // namespace mlir::tile

#endif // TILE_EXECUTION_COMPILER_H
