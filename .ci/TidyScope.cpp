//===- TidyScope.cpp - Keeps clang-tidy out of system headers -------------===//
//
// Some checks walk the whole translation unit, which loads all of MLIR from the
// precompiled header and takes ten times as long as the rest. clang-tidy
// reports nothing in system headers, so this plugin takes them out of the walk.
//
//===----------------------------------------------------------------------===//

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {
struct LimitScope : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    // CMake marks a precompiled header as a system header.
    std::vector<Decl *> own;
    for (Decl *each : context.getTranslationUnitDecl()->noload_decls())
      if (!context.getSourceManager().isInSystemHeader(each->getLocation()))
        own.push_back(each);
    context.setTraversalScope(own);
  }
};

struct Plugin : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<LimitScope>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};
} // namespace

static const FrontendPluginRegistry::Add<Plugin>
    kRegistration("tidy-scope", "Leaves out system headers");
