//===- Description.cpp - Arguments and launches as JSON -------------------===//

#include "Tile/Target/Description.h"

#include "Tile/Dialect/Internals.h"
#include "Tile/Runtime/Tensor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;
namespace json = llvm::json;

static constexpr int kFormatVersion = 1;
/// A value that is used twice is written twice, so trees can grow fast.
static constexpr int kMaxExpressionNodes = 4096;

json::Value tile::describeText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static json::Array describeNumbers(ArrayRef<int64_t> numbers) {
  return json::Array(llvm::map_range(numbers, [](int64_t number) {
    return number == Argument::kAny ? json::Value(nullptr)
                                    : json::Value(number);
  }));
}

json::Value tile::describeArguments(const Signature &signature) {
  json::Array arguments;
  for (const Argument &argument : signature) {
    json::Object entry{{"name", describeText(argument.name)},
                       {"type", getTypeName(argument.type)}};
    if (!argument.isScalar()) {
      entry["sizes"] = describeNumbers(argument.sizes);
      entry["dims"] = json::Array(llvm::map_range(argument.dims, describeText));
      if (!argument.strides.empty())
        entry["strides"] = describeNumbers(argument.strides);
      entry["alignment"] = argument.alignment;
      entry["read"] = argument.isRead;
      entry["written"] = argument.isWritten;
    }
    arguments.push_back(std::move(entry));
  }
  return arguments;
}

namespace {
struct Workspaces {
  DenseMap<Operation *, int64_t> numbers;
  json::Array entries;
};

class LaunchDescriber {
public:
  LaunchDescriber(LaunchKernelOp launch, const Signature &signature,
                  Workspaces &workspaces)
      : launch(launch), signature(signature), workspaces(workspaces) {}

  FailureOr<json::Value> describe() {
    json::Array grid(llvm::map_range(
        launch.getGrid(), [&](Value count) { return describeScalar(count); }));
    while (grid.size() < 3)
      grid.push_back(1);
    SmallVector<int64_t> cluster = launch.getClusterShape();
    if (IntegerAttr blocks = launch.getPersistentAttr()) {
      grid = json::Array{describeRow(std::move(grid), blocks.getInt()), 1, 1};
      cluster.assign(3, 1);
    }
    json::Array parameters(
        llvm::map_range(launch.getArguments(),
                        [&](Value each) { return describeParameter(each); }));
    if (!launch->getBlock()->isEntryBlock() ||
        !isa<func::FuncOp>(launch->getParentOp()))
      return emitError(
          launch.getLoc(),
          "JSON cannot describe a launch under a loop or a condition");
    if (obstacle) {
      InFlightDiagnostic error = emitError(
          launch.getLoc(), "JSON can only describe launches whose values are "
                           "short expressions of the arguments");
      error.attachNote(obstacle.getLoc()) << "this value is not";
      return error;
    }
    return json::Value(json::Object{
        {"kernel", describeText(launch.getKernel().getLeafReference())},
        {"grid", std::move(grid)},
        {"cluster", json::Array(cluster)},
        {"threads", launch.getThreads()},
        {"shared_bytes", launch.getSharedBytes()},
        {"min_registers", launch.getMinRegisters()},
        {"parameters", std::move(parameters)}});
  }

private:
  /// A block for each point of `grid`, but no more than `limit`.
  static json::Value describeRow(json::Array grid, int64_t limit) {
    auto apply = [](StringRef op, json::Value lhs, json::Value rhs) {
      return json::Object{{"op", op},
                          {"type", "i64"},
                          {"operands", {std::move(lhs), std::move(rhs)}}};
    };
    json::Value points = 1;
    for (json::Value &extent : grid)
      points = apply("muli", std::move(points),
                     apply("maxsi", std::move(extent), 0));
    return apply("minsi", std::move(points), limit);
  }

  json::Value giveUp(Value value) {
    obstacle = value;
    return nullptr;
  }

  json::Value describeName(Value value) {
    if (auto workspace = value.getDefiningOp<WorkspaceOp>())
      return nameWorkspace(workspace);
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument || argument.getOwner() != launch->getBlock() ||
        argument.getArgNumber() >= signature.size())
      return giveUp(value);
    return describeText(signature[argument.getArgNumber()].name);
  }

  /// Lists the workspace on its first use. No argument's name can clash, since
  /// this one is a number.
  json::Value nameWorkspace(WorkspaceOp workspace) {
    if (!workspaces.numbers.contains(workspace)) {
      MemRefType type = workspace.getType();
      json::Array sizes;
      auto dynamic = workspace.getDynamicSizes().begin();
      for (int64_t size : type.getShape())
        sizes.push_back(ShapedType::isStatic(size)
                            ? json::Value(size)
                            : describeScalar(*dynamic++));
      workspaces.numbers[workspace] = std::ssize(workspaces.entries);
      workspaces.entries.push_back(
          json::Object{{"type", llvm::to_string(type.getElementType())},
                       {"sizes", std::move(sizes)}});
    }
    return workspaces.numbers.at(workspace);
  }

  json::Value describeParameter(Value value) {
    if (auto map = value.getDefiningOp<TensorMapOp>())
      return json::Object{{"kind", "tensor_map"},
                          {"argument", describeName(map.getTensor())},
                          {"box", json::Array(map.getType().getBox())},
                          {"swizzle", map.getType().getSwizzle()}};
    if (auto log = value.getDefiningOp<LogOp>())
      return json::Object{{"kind", "log"},
                          {"words", log.getType().getNumElements()}};
    if (isa<MemRefType>(value.getType()))
      return json::Object{{"kind", "pointer"},
                          {"argument", describeName(value)}};
    return json::Object{{"kind", "scalar"},
                        {"type", describeType(value)},
                        {"value", describeScalar(value)}};
  }

  static std::string describeType(Value value) {
    return value.getType().isIndex() ? "i64" : llvm::to_string(value.getType());
  }

  /// A float is written as text, since JSON has no infinity and no NaN. The
  /// text names one f64, which the float's type holds exactly.
  static json::Value describeFloat(FloatAttr real) {
    return json::Object{{"float", llvm::to_string(llvm::format(
                                      "%.17g", real.getValueAsDouble()))},
                        {"type", llvm::to_string(real.getType())}};
  }

  json::Value describeScalar(Value value) {
    if (++nodes > kMaxExpressionNodes)
      return giveUp(value);
    Operation *op = value.getDefiningOp();
    if (!op)
      return json::Object{{"argument", describeName(value)}};
    if (std::optional<int64_t> number = getConstantIntValue(value))
      return *number;
    if (auto size = dyn_cast<memref::DimOp>(op))
      return json::Object{{"size", describeName(size.getSource())},
                          {"dim", describeScalar(size.getIndex())}};
    if (auto metadata = dyn_cast<memref::ExtractStridedMetadataOp>(op))
      for (auto [key, values] : {std::pair("size", metadata.getSizes()),
                                 std::pair("stride", metadata.getStrides())})
        if (auto found = llvm::find(values, value); found != values.end())
          return json::Object{{key, describeName(metadata.getSource())},
                              {"dim", found - values.begin()}};

    if (FloatAttr real; matchPattern(value, m_Constant(&real)))
      return describeFloat(real);

    if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
            op->getDialect()) ||
        op->getNumResults() != 1 || !value.getType().isIntOrIndexOrFloat())
      return giveUp(value);
    json::Object node{{"op", op->getName().stripDialect()},
                      {"type", describeType(value)}};
    if (auto comparison = dyn_cast<arith::CmpIOp>(op))
      node["predicate"] = stringifyCmpIPredicate(comparison.getPredicate());
    if (auto comparison = dyn_cast<arith::CmpFOp>(op))
      node["predicate"] = stringifyCmpFPredicate(comparison.getPredicate());
    node["operands"] = json::Array(llvm::map_range(
        op->getOperands(), [&](Value each) { return describeScalar(each); }));
    return node;
  }

  LaunchKernelOp launch;
  const Signature &signature;
  Workspaces &workspaces;
  Value obstacle;
  int nodes = 0;
};
} // namespace

FailureOr<std::string> tile::translateToLaunchJson(ModuleOp module) {
  json::Array functions;
  for (auto function : module.getOps<func::FuncOp>()) {
    SmallVector<LaunchKernelOp> ops;
    function.walk([&](LaunchKernelOp launch) { ops.push_back(launch); });
    if (ops.empty())
      continue;
    FailureOr<Signature> signature = getSignature(function);
    if (failed(signature))
      return failure();
    json::Array launches;
    Workspaces workspaces;
    for (LaunchKernelOp op : ops) {
      FailureOr<json::Value> launch =
          LaunchDescriber(op, *signature, workspaces).describe();
      if (failed(launch))
        return failure();
      launches.push_back(std::move(*launch));
    }
    functions.push_back(
        json::Object{{"name", describeText(function.getName())},
                     {"arguments", describeArguments(*signature)},
                     {"workspaces", std::move(workspaces.entries)},
                     {"launches", std::move(launches)}});
  }
  if (functions.empty())
    return emitError(module.getLoc(), "there is no 'tile.launch' to describe");
  json::Value root = json::Object{{"version", kFormatVersion},
                                  {"target", getChip(module).name},
                                  {"functions", std::move(functions)}};
  return llvm::formatv("{0:2}\n", root).str();
}
