//===- Dialect.cpp - The dialect, its traits and its annotations ----------===//

#include "Bytecode.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/CompilationInterfaces.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tile;

#include "Tile/Dialect/TileDialect.cpp.inc"

#define GET_OP_CLASSES
#include "Tile/Dialect/TileOps.cpp.inc"

namespace {
struct Aliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &os) const override {
    if (!isa<FragmentLayoutAttr, SharedLayoutAttr>(attr))
      return AliasResult::NoAlias;
    os << (isa<SharedLayoutAttr>(attr) ? "shared" : "fragment");
    return AliasResult::FinalAlias;
  }
};
} // namespace

void TileDialect::initialize() {
  registerAttributes();
  registerTypes();
  addOperations<
#define GET_OP_LIST
#include "Tile/Dialect/TileOps.cpp.inc"
      >();
  addInterfaces<Aliases, Bytecode>();
  declarePromisedInterface<gpu::TargetAttrInterface, BackEndAttr>();
}

const Chip &tile::getChip(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto name = op->getAttrOfType<StringAttr>(kTargetAttr))
      if (const Chip *chip = findChip(name))
        return *chip;
  return getDefaultChip();
}

LogicalResult tile::detail::verifyInKernel(Operation *op) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  bool isOutlined = function && function->hasAttr("gpu.kernel");
  if (!isOutlined && !op->getParentOfType<LaunchOp>() && !isOnLocal(op))
    return op->emitOpError("must be inside a 'tile.launch'");

  for (Value operand : op->getOperands()) {
    if (!isa<SharedType, FragmentType, LocalType, RingType, SignalType,
             MbarriersType>(operand.getType()))
      continue;
    Operation *owner = operand.getDefiningOp();
    if (!owner)
      owner = operand.getParentBlock()->getParentOp();
    if (!isOutlined && (!owner->hasTrait<InKernel>()))
      return op->emitOpError("uses a tile that comes from '")
             << owner->getName()
             << "'; tiles come from 'tile.shared' or 'tile.fragment'";
  }
  return success();
}

LogicalResult tile::detail::verifyCollective(Operation *op) {
  bool canRunSerially =
      isa<ParallelOp, PipelinedOp>(op) && op->getParentOfType<SimtOp>();
  // Specialization erases them there, and finishes every copy at once.
  bool canGo = isa<CommitCopiesOp, AwaitCopiesOp>(op);
  if (op->getParentOfType<ParallelOp>() && !canRunSerially && !canGo)
    return op->emitOpError("is run by the whole block, so it cannot be inside "
                           "a 'tile.parallel'");
  return success();
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  StringRef name = attribute.getName();
  if (name == kTargetAttr) {
    auto target = dyn_cast<StringAttr>(attribute.getValue());
    if (!target)
      return op->emitError() << "'" << name << "' must be a string";
    if (!findChip(target))
      return op->emitError(describeUnknownChip(target));
    return success();
  }
  if (name == kDefaultsAttr) {
    auto values = dyn_cast<DictionaryAttr>(attribute.getValue());
    if (!values || !llvm::all_of(values, [](NamedAttribute each) {
          return isa<IntegerAttr, FloatAttr>(each.getValue());
        }))
      return op->emitError() << "'" << name << "' must map names to numbers";
    return success();
  }
  if (name == kOwnersAttr) {
    auto table = dyn_cast<DenseIntElementsAttr>(attribute.getValue());
    if (!isa<FragmentOp, ParallelOp>(op))
      return op->emitError()
             << "'" << name << "' needs a 'tile.fragment' or a 'tile.parallel'";
    if (!table || !table.getElementType().isSignlessInteger(32) ||
        table.getType().getRank() < 2 ||
        table.getType().getShape().back() < 1 ||
        table.size() > kMaxTileElements)
      return op->emitError()
             << "'" << name << "' must be a dense tensor of at most "
             << kMaxTileElements
             << " i32, with a last dimension for the replicas";
    return success();
  }
  if (name == kUnorderedAttr)
    return isa<ReduceOp>(op)
               ? success()
               : op->emitError() << "'" << name << "' needs a 'tile.reduce'";
  if (name == kAsyncAttr)
    return isa<ParallelOp>(op)
               ? success()
               : op->emitError() << "'" << name << "' needs a 'tile.parallel'";
  if (name == kCalledAttr)
    return isa<BoolAttr>(attribute.getValue())
               ? success()
               : op->emitError() << "'" << name << "' must be true or false";
  if (!llvm::is_contained(kInternalAttrs, name))
    return op->emitError() << "unknown attribute '" << name << "'";
  auto number = dyn_cast<IntegerAttr>(attribute.getValue());
  if (!number || !number.getType().isSignlessInteger(64) || number.getInt() < 0)
    return op->emitError() << "'" << name << "' must be a non-negative i64";
  if (name == kPrefetchAttr && number.getInt() >= kMaxStages)
    return op->emitError() << "'" << name << "' must be below " << kMaxStages;
  return success();
}

LogicalResult TileDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned index,
                                                    NamedAttribute attribute) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  auto complain = [&] {
    return op->emitError() << "'" << name << "' on argument " << index << " ";
  };
  if (name == kNameAttr)
    return isa<StringAttr>(value) ? success()
                                  : complain() << "must be a string";
  if (op->hasAttr("gpu.kernel") && name == kRangeAttr) {
    auto ends = dyn_cast<DenseI64ArrayAttr>(value);
    return ends && ends.size() == 2 && ends[0] <= ends[1]
               ? success()
               : complain() << "must list the least and the greatest value";
  }
  if (op->hasAttr("gpu.kernel") && name == kDivisorAttr) {
    auto divisor = dyn_cast<IntegerAttr>(value);
    return divisor && divisor.getValue().isPowerOf2()
               ? success()
               : complain() << "must be a power of two";
  }
  if (!llvm::is_contained({kDimsAttr, kAlignmentAttr, kReadAttr, kWrittenAttr},
                          name))
    return complain() << "is unknown; an author can write '" << kNameAttr
                      << "', '" << kDimsAttr << "' and '" << kAlignmentAttr
                      << "'";

  Type type = cast<FunctionOpInterface>(op).getArgumentTypes()[index];
  // An argument keeps its attributes when it is bufferised.
  if (auto ranked = dyn_cast<RankedTensorType>(type);
      ranked && isElementType(ranked.getElementType()))
    type = MemRefType::get(ranked.getShape(), ranked.getElementType());
  if (!isTensorType(type))
    return complain() << "needs a tensor, but the type is " << type;
  if (name == kDimsAttr) {
    auto dims = dyn_cast<ArrayAttr>(value);
    int64_t rank = cast<MemRefType>(type).getRank();
    if (!dims || std::ssize(dims) != rank ||
        !llvm::all_of(dims, llvm::IsaPred<StringAttr>))
      return complain() << "must list a string for each size; the rank is "
                        << rank;
  }
  if (name == kAlignmentAttr) {
    auto bytes = dyn_cast<IntegerAttr>(value);
    if (!bytes || !bytes.getType().isSignlessInteger() ||
        !llvm::is_contained({1, 2, 4, 8, 16}, bytes.getInt()) ||
        bytes.getInt() < getAddressUnit(type))
      return complain() << "must be a power of two from "
                        << getAddressUnit(type) << " to 16";
  }
  return success();
}
