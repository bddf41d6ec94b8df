//===- BytecodeNesting.cpp - How deep bytecode nests ----------------------===//

#include "Nesting.h"
#include "Tile/Pipelines/Source.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace mlir::tile;

/// A level of nesting takes at least a byte of the file, and at most this much
/// stack.
static constexpr size_t kStackOfLevel = 1024;
static constexpr size_t kLeastStack = size_t{8} << 20;
static constexpr size_t kMostStack = size_t{1} << 30;

namespace {
/// The size of an attribute or a type, with its parts spelt out as in text.
struct Size {
  void add(Size part) {
    depth = std::max(depth, part.depth + 1);
    parts = std::min(parts + part.parts + 1, kMaxAliasUses + 1);
    operators = std::max(operators, part.operators);
  }

  int64_t depth = 0;
  int64_t parts = 0;
  /// The most operators along one path through an affine expression.
  int64_t operators = 0;
};

class Meter {
public:
  /// The greatest sizes in `block`, which lies in `level` regions.
  void measure(Block &block, int64_t level) {
    worst.depth = std::max(worst.depth, level);
    for (BlockArgument argument : block.getArguments()) {
      note(argument.getType());
      note(Attribute(argument.getLoc()));
    }
    for (Operation &op : block) {
      note(Attribute(op.getAttrDictionary()));
      note(Attribute(op.getLoc()));
      for (Type type : op.getResultTypes())
        note(type);
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          measure(inner, level + 1);
    }
  }

  Size worst;

private:
  static int64_t countOperators(AffineExpr expression) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
    return binary ? 1 + std::max(countOperators(binary.getLHS()),
                                 countOperators(binary.getRHS()))
                  : 0;
  }

  static ArrayRef<AffineExpr> getExpressions(Type) { return {}; }
  static ArrayRef<AffineExpr> getExpressions(Attribute attribute) {
    if (auto map = dyn_cast<AffineMapAttr>(attribute))
      return map.getValue().getResults();
    if (auto set = dyn_cast<IntegerSetAttr>(attribute))
      return set.getValue().getConstraints();
    return {};
  }

  template <typename Element>
  Size note(Element element) {
    if (auto found = known.find(element.getAsOpaquePointer());
        found != known.end())
      return found->second;
    Size size;
    for (AffineExpr expression : getExpressions(element))
      size.operators = std::max(size.operators, countOperators(expression));
    element.walkImmediateSubElements(
        [&](Attribute part) { size.add(note(part)); },
        [&](Type part) { size.add(note(part)); });
    worst = {std::max(worst.depth, size.depth),
             std::max(worst.parts, size.parts),
             std::max(worst.operators, size.operators)};
    return known[element.getAsOpaquePointer()] = size;
  }

  DenseMap<const void *, Size> known;
};
} // namespace

/// An unreadable file gets size 0. The real parse reports the error later.
static Size measure(llvm::MemoryBufferRef file) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  FallbackAsmResourceMap resources;
  Block block;
  Meter meter;
  if (succeeded(readBytecodeFile(
          file, &block, {&context, /*verifyAfterParse=*/false, &resources})))
    meter.measure(block, 0);
  return meter.worst;
}

llvm::Error tile::checkBytecodeNesting(llvm::MemoryBufferRef file) {
  // The depth is known only after reading, so the stack must suit any depth.
  auto stack = static_cast<unsigned>(
      std::min(kLeastStack + file.getBufferSize() * kStackOfLevel, kMostStack));
  Size size;
  llvm::thread(std::optional(stack), [&] { size = measure(file); }).join();
  // Text spells some levels with no bracket, such as the attributes of an op.
  for (auto [found, limit, format] :
       {std::tuple(size.depth, 2 * kMaxBrackets,
                   "nests attributes, types or regions more than {0} deep"),
        std::tuple(size.parts, kMaxAliasUses,
                   "has an attribute or a type of more than {0} parts"),
        std::tuple(size.operators, kMaxOperators,
                   "has more than {0} operators in an expression")})
    if (found > limit)
      return llvm::createStringError(llvm::formatv(format, limit));
  return llvm::Error::success();
}
