//===- StructureOps.cpp - Parameters, launches and loops ------------------===//

#include "Tile/Dialect/Internals.h"
#include "Verifiers.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// Shared syntax
//===----------------------------------------------------------------------===//

static ParseResult parseIndex(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand operand;
  return failure(parser.parseOperand(operand) ||
                 parser.resolveOperand(operand,
                                       parser.getBuilder().getIndexType(),
                                       state.operands));
}

/// Parses a number, or a value that becomes an operand and leaves kDynamic.
static ParseResult parseCount(OpAsmParser &parser, OperationState &state,
                              IntegerAttr &count) {
  int64_t number = ShapedType::kDynamic;
  OptionalParseResult literal = parser.parseOptionalInteger(number);
  count = parser.getBuilder().getI64IntegerAttr(number);
  return literal.has_value() ? *literal : parseIndex(parser, state);
}

static void printCount(OpAsmPrinter &printer, Value value, IntegerAttr count) {
  if (value)
    printer << value;
  else
    printer << count.getInt();
}

static LogicalResult verifyCount(Operation *op, StringRef what, Value value,
                                 IntegerAttr count, int64_t low, int64_t high) {
  if (static_cast<bool>(value) != ShapedType::isDynamic(count.getInt()))
    return op->emitOpError()
           << what << " must be either a number or an operand";
  if (!value && (count.getInt() < low || count.getInt() > high))
    return op->emitOpError() << what << " must be from " << low << " to "
                             << high << ", found " << count.getInt();
  return success();
}

/// Parses `(%i, %j) in`.
static ParseResult
parseVariables(OpAsmParser &parser,
               SmallVectorImpl<OpAsmParser::Argument> &list) {
  return failure(parser.parseArgumentList(list, AsmParser::Delimiter::Paren) ||
                 parser.parseKeyword("in"));
}

static ParseResult parseBody(OpAsmParser &parser, OperationState &state,
                             MutableArrayRef<OpAsmParser::Argument> variables) {
  for (OpAsmParser::Argument &variable : variables)
    variable.type = parser.getBuilder().getIndexType();
  return failure(parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parser.parseRegion(*state.addRegion(), variables));
}

static void printBody(OpAsmPrinter &printer, Operation *op) {
  printer.printOptionalAttrDictWithKeyword(
      op->getDiscardableAttrDictionary().getValue());
  printer << " ";
  printer.printRegion(op->getRegion(0), /*printEntryBlockArgs=*/false);
}

static LogicalResult verifyVariables(Operation *op, size_t count) {
  Region &body = op->getRegion(0);
  if (body.getNumArguments() != count ||
      !llvm::all_of(body.getArgumentTypes(), llvm::IsaPred<IndexType>))
    return op->emitOpError(
               "needs one variable of type index for each dimension, ")
           << count << " in all";
  return success();
}

//===----------------------------------------------------------------------===//
// ParamOp
//===----------------------------------------------------------------------===//

LogicalResult ParamOp::verify() {
  auto isLetter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (getName().empty() || !llvm::all_of(getName(), isLetter))
    return emitOpError("needs a name of letters, digits and underscores");
  return success();
}

//===----------------------------------------------------------------------===//
// WorkspaceOp
//===----------------------------------------------------------------------===//

/// The terminator of the workspace's own block, if it may be given a view of
/// the workspace. Any memref that a user produces counts as a view.
static Operation *findEscape(WorkspaceOp workspace) {
  SetVector<Value> views;
  auto add = [&](ValueRange values) {
    views.insert_range(llvm::make_filter_range(values, [](Value each) {
      return isa<BaseMemRefType>(each.getType());
    }));
  };
  add(workspace->getResults());
  for (size_t next = 0; next < views.size(); ++next)
    for (Operation *user : views[next].getUsers()) {
      if (user->hasTrait<OpTrait::IsTerminator>()) {
        if (user->getParentRegion() == workspace->getParentRegion())
          return user;
        user = user->getParentOp();
      }
      add(user->getResults());
      for (Region &region : user->getRegions())
        add(region.getArguments());
    }
  return nullptr;
}

LogicalResult WorkspaceOp::verify() {
  if (!getType().getLayout().isIdentity())
    return emitOpError("allocates dense tensors only, found ") << getType();
  if (getDynamicSizes().size() != getType().getNumDynamicDims())
    return emitOpError("needs one operand for each '?' of ")
           << getType() << ", found " << getDynamicSizes().size();
  if (Operation *exit = findEscape(*this))
    return exit->emitOpError("lets a workspace outlive its region");
  return success();
}

//===----------------------------------------------------------------------===//
// LaunchOp
//===----------------------------------------------------------------------===//

static ParseResult parseRasterization(OpAsmParser &parser,
                                      OperationState &state,
                                      LaunchOp::Properties &properties) {
  StringRef word;
  if (parser.parseLParen() || parser.parseKeyword(&word))
    return failure();
  std::optional<PanelOrder> order = symbolizePanelOrder(word);
  if (!order)
    return parser.emitError(parser.getCurrentLocation(),
                            "expected 'rows' or 'columns'");
  properties.panel_order = PanelOrderAttr::get(parser.getContext(), *order);
  return failure(parseCount(parser, state, properties.static_panel) ||
                 parser.parseRParen());
}

ParseResult LaunchOp::parse(OpAsmParser &parser, OperationState &result) {
  auto &properties = result.getOrAddProperties<Properties>();
  SmallVector<OpAsmParser::Argument> blockIds;
  auto operandCount = [&] { return static_cast<int>(result.operands.size()); };
  if (parseVariables(parser, blockIds) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&] {
        return parseIndex(parser, result);
      }))
    return failure();
  int afterGrid = operandCount();
  if (parser.parseKeyword("threads") || parser.parseLParen() ||
      parseCount(parser, result, properties.static_threads) ||
      parser.parseRParen())
    return failure();
  int afterThreads = operandCount();
  if (succeeded(parser.parseOptionalKeyword("rasterize")) &&
      parseRasterization(parser, result, properties))
    return failure();
  int afterPanel = operandCount();
  if (succeeded(parser.parseOptionalKeyword("splits")) &&
      (parser.parseLParen() ||
       parseCount(parser, result, properties.static_splits) ||
       parser.parseRParen()))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("cluster")) &&
      parser.parseCustomAttributeWithFallback(properties.cluster))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("manual")))
    properties.manual = parser.getBuilder().getUnitAttr();
  properties.operandSegmentSizes = {afterGrid, afterThreads - afterGrid,
                                    afterPanel - afterThreads,
                                    operandCount() - afterPanel};
  return parseBody(parser, result, blockIds);
}

void LaunchOp::print(OpAsmPrinter &p) {
  p << " (" << getBody()->getArguments() << ") in (" << getGrid()
    << ") threads(";
  printCount(p, getDynamicThreads(), getStaticThreadsAttr());
  p << ")";
  if (getStaticPanel() != 0) {
    p << " rasterize(" << stringifyPanelOrder(getPanelOrder()) << " ";
    printCount(p, getDynamicPanel(), getStaticPanelAttr());
    p << ")";
  }
  if (getStaticSplits() != 0) {
    p << " splits(";
    printCount(p, getDynamicSplits(), getStaticSplitsAttr());
    p << ")";
  }
  if (getCluster()) {
    p << " cluster ";
    p.printStrippedAttrOrType(getClusterAttr());
  }
  if (getManual())
    p << " manual";
  printBody(p, *this);
}

LogicalResult LaunchOp::verify() {
  if ((*this)->getParentOfType<LaunchOp>())
    return emitOpError("cannot be inside another launch");
  if (getGrid().empty() || getGrid().size() > 3)
    return emitOpError("needs a grid of 1 to 3 dimensions, found ")
           << getGrid().size();
  const Chip &chip = getChip(*this);
  if (failed(verifyVariables(*this, getGrid().size())) ||
      failed(verifyCount(*this, "threads", getDynamicThreads(),
                         getStaticThreadsAttr(), 1, chip.maxThreadsPerBlock)) ||
      failed(verifyCount(*this, "the panel size", getDynamicPanel(),
                         getStaticPanelAttr(), 0, UINT16_MAX)) ||
      failed(verifyCount(*this, "splits", getDynamicSplits(),
                         getStaticSplitsAttr(), 0, kMaxSplits)) ||
      failed(verifyCluster(*this, getCluster(), getGrid().size())))
    return failure();
  if (getUnevenDim(*this).value_or(0) >= getGrid().size())
    return emitOpError("is uneven along a dimension that its grid lacks");
  if (getStaticPanel() != 0 && getGrid().size() < 2)
    return emitOpError("can only rasterize a grid of 2 or 3 dimensions");
  return success();
}

std::optional<unsigned> tile::getUnevenDim(LaunchOp launch) {
  for (StringRef name : {kRisesAttr, kFallsAttr})
    if (auto dim = launch->getAttrOfType<IntegerAttr>(name))
      return dim.getValue().getLimitedValue(UINT_MAX);
  return std::nullopt;
}

void tile::dropOrder(LaunchOp launch) {
  launch.setStaticPanel(0);
  launch->removeAttr(kRisesAttr);
  launch->removeAttr(kFallsAttr);
}

LogicalResult tile::verifyThreadCount(Operation *op, int64_t threads) {
  auto launch = op->getParentOfType<LaunchOp>();
  if (launch && !launch.getDynamicThreads() && countThreads(op) != threads)
    return op->emitOpError("is laid out for ")
           << threads << " threads, but the "
           << (getTeamBody(op) == launch.getBody() ? "launch" : "role")
           << " has " << countThreads(op);
  return success();
}

LogicalResult LaunchOp::verifyRegions() {
  // Only tile ops check bounds and declare accesses that barriers can order.
  WalkResult result = getBody()->walk([](Operation *op) {
    bool isShapeQuery = op->getName().getStringRef() == "memref.dim";
    auto isMemRef = llvm::IsaPred<BaseMemRefType>;
    if (op->hasTrait<InKernel>() || isa<TensorAtOp>(op) || isShapeQuery ||
        (llvm::none_of(op->getOperandTypes(), isMemRef) &&
         llvm::none_of(op->getResultTypes(), isMemRef)))
      return WalkResult::advance();
    op->emitOpError("cannot handle a memref inside a launch; use 'tile.copy', "
                    "'tile.load' or 'tile.store'");
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

//===----------------------------------------------------------------------===//
// ParallelOp
//===----------------------------------------------------------------------===//

ParseResult ParallelOp::parse(OpAsmParser &parser, OperationState &result) {
  auto &properties = result.getOrAddProperties<Properties>();
  SmallVector<OpAsmParser::Argument> variables;
  SmallVector<OpAsmParser::UnresolvedOperand> extents;
  if (parseVariables(parser, variables) ||
      parseDynamicIndexList(parser, extents, properties.extents, nullptr,
                            AsmParser::Delimiter::Paren) ||
      parser.resolveOperands(extents, parser.getBuilder().getIndexType(),
                             result.operands))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("layout")) &&
      (parser.parseLParen() || parser.parseAttribute(properties.layout) ||
       parser.parseRParen()))
    return failure();
  return parseBody(parser, result, variables);
}

void ParallelOp::print(OpAsmPrinter &p) {
  p << " (" << getBody()->getArguments() << ") in ";
  printDynamicIndexList(p, *this, getDynamicExtents(), getExtents(),
                        TypeRange(), AsmParser::Delimiter::Paren);
  if (getLayoutAttr())
    p << " layout(" << getLayoutAttr() << ")";
  printBody(p, *this);
}

LogicalResult ParallelOp::verify() {
  if (failed(verifyExtents([&] { return emitOpError(); }, getExtents())) ||
      failed(verifyVariables(*this, getExtents().size())))
    return failure();
  if (llvm::count_if(getExtents(), ShapedType::isDynamic) !=
      std::ssize(getDynamicExtents()))
    return emitOpError("needs one operand for each unknown extent");
  if (getLayoutAttr() && !getLayoutAttr().getValue().isValidFor(getExtents()))
    return emitOpError("has a layout that does not hold each iteration once");
  return getLayoutAttr()
             ? verifyThreadCount(*this,
                                 getLayoutAttr().getValue().getThreadCount())
             : success();
}

//===----------------------------------------------------------------------===//
// PipelinedOp
//===----------------------------------------------------------------------===//

ParseResult PipelinedOp::parse(OpAsmParser &parser, OperationState &result) {
  OpAsmParser::Argument variable;
  return failure(
      parser.parseArgument(variable) || parser.parseEqual() ||
      parseIndex(parser, result) || parser.parseKeyword("to") ||
      parseIndex(parser, result) || parser.parseKeyword("step") ||
      parseIndex(parser, result) || parser.parseKeyword("stages") ||
      parser.parseLParen() ||
      parseCount(parser, result,
                 result.getOrAddProperties<Properties>().static_stages) ||
      parser.parseRParen() || parseBody(parser, result, variable));
}

void PipelinedOp::print(OpAsmPrinter &p) {
  p << " " << getInductionVar() << " = " << getLowerBound() << " to "
    << getUpperBound() << " step " << getStep() << " stages(";
  printCount(p, getDynamicStages(), getStaticStagesAttr());
  p << ")";
  printBody(p, *this);
}

LogicalResult PipelinedOp::verify() {
  std::optional<int64_t> step = getConstantIntValue(getStep());
  if (step && *step < 1)
    return emitOpError("needs a positive step, found ") << *step;
  return failure(failed(verifyVariables(*this, 1)) ||
                 failed(verifyCount(*this, "stages", getDynamicStages(),
                                    getStaticStagesAttr(), 0, kMaxStages)));
}

SmallVector<Region *> PipelinedOp::getLoopRegions() { return {&getRegion()}; }

std::optional<SmallVector<Value>> PipelinedOp::getLoopInductionVars() {
  return SmallVector<Value>{getInductionVar()};
}

std::optional<SmallVector<OpFoldResult>> PipelinedOp::getLoopLowerBounds() {
  return SmallVector<OpFoldResult>{getLowerBound()};
}

std::optional<SmallVector<OpFoldResult>> PipelinedOp::getLoopUpperBounds() {
  return SmallVector<OpFoldResult>{getUpperBound()};
}

std::optional<SmallVector<OpFoldResult>> PipelinedOp::getLoopSteps() {
  return SmallVector<OpFoldResult>{getStep()};
}
