//===- Elements.cpp - Which thread reaches which element ------------------===//

#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Accesses.h"

#include "Tile/Analysis/Alignment.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

static constexpr int kNoDim = FragmentLayout::kNoDim;

OpOperand &tile::getArrayOperand(Operation *access) {
  return *TypeSwitch<Operation *, OpOperand *>(access)
              .Case<LoadOp, StoreOp, AtomicOp>(
                  [](auto op) { return &op.getArrayMutable(); });
}

MutableOperandRange tile::getIndexOperands(Operation *access) {
  return TypeSwitch<Operation *, MutableOperandRange>(access)
      .Case<LoadOp, StoreOp, AtomicOp>(
          [](auto op) { return op.getIndicesMutable(); });
}

llvm::MapVector<Value, SmallVector<Operation *>>
tile::getFragmentUses(Operation *op) {
  llvm::MapVector<Value, SmallVector<Operation *>> uses;
  op->walk([&](Operation *inner) {
    if (isElementAccess(inner) && isa<FragmentType>(getArrayType(inner)))
      uses[getArrayOperand(inner).get()].push_back(inner);
  });
  return uses;
}

bool tile::isZeroBits(TypedAttr pad) {
  return !pad ||
         pad == mlir::Builder(pad.getContext()).getZeroAttr(pad.getType());
}

SmallVector<int> tile::getLoopDims(Operation *access) {
  auto loop = access->getParentOfType<ParallelOp>();
  SmallVector<int> dims;
  for (auto [index, extent] :
       llvm::zip_equal(getIndices(access), getArrayType(access).getShape())) {
    auto variable = dyn_cast<BlockArgument>(index);
    int dim = loop && variable && variable.getOwner() == loop.getBody()
                  ? static_cast<int>(variable.getArgNumber())
                  : kNoDim;
    bool isBound = dim != kNoDim && loop.getExtents()[dim] == extent &&
                   !llvm::is_contained(dims, dim);
    dims.push_back(isBound ? dim : kNoDim);
  }
  return dims;
}

bool tile::spansTile(Operation *access) {
  for (auto [dim, index, extent] :
       llvm::zip_equal(getLoopDims(access), getIndices(access),
                       getArrayType(access).getShape()))
    if (dim == kNoDim && (extent != 1 || !isZeroInteger(index)))
      return false;
  return true;
}

bool tile::usesEveryVariable(Operation *access) {
  auto loop = access->getParentOfType<ParallelOp>();
  SmallVector<int> dims = getLoopDims(access);
  return dims.size() - llvm::count(dims, kNoDim) ==
         (loop ? loop.getExtents().size() : 0);
}

bool tile::isInOwnRegisters(Operation *access) {
  return findRegisterObstacle(access).empty();
}

/// It takes each index for a whole variable of the loop, or else for anything.
static std::string findPlainObstacle(Operation *access) {
  if (isa<AtomicOp>(access))
    return "an atomic cannot update registers";
  if (isa<StoreOp>(access) && !usesEveryVariable(access))
    return "its store is not indexed by every variable of the loop";
  const FragmentLayout &own =
      cast<FragmentType>(getArrayType(access)).getLayout().getValue();
  // Outside loops, every thread does the same.
  FragmentLayout iterations = FragmentLayout().replicate(own.getThreadCount());
  if (auto loop = access->getParentOfType<ParallelOp>())
    iterations = loop.getLayoutAttr().getValue();
  if (iterations.getRegisterCount() > kMaxElementsPerThread)
    return llvm::formatv("the loop gives each thread {0} iterations, and at "
                         "most {1} are unrolled",
                         iterations.getRegisterCount(), kMaxElementsPerThread);

  // A free index may be anything, so a thread needs its whole dimension.
  SmallVector<int> dims = getLoopDims(access);
  FragmentLayout needed = iterations.project(dims);
  for (int dim = 0; dim < std::ssize(dims); ++dim)
    if (dims[dim] == kNoDim)
      needed = needed.repeat(dim, own.getSpan(dim));
  return needed.isRenamingOf(own)
             ? ""
             : "other threads hold the elements that are used";
}

/// The access's map, if that leads each thread to its own registers.
static std::optional<IndexMap> findOwnMap(Operation *access) {
  std::optional<IndexMap> map = IndexMap::of(access);
  if (!map || isa<AtomicOp>(access) ||
      (isa<StoreOp>(access) && !map->usesEveryDigit()))
    return std::nullopt;
  const FragmentLayout &iterations =
      access->getParentOfType<ParallelOp>().getLayoutAttr().getValue();
  std::optional<FragmentLayout> needed = map->pushToArray(iterations);
  if (!needed || iterations.getRegisterCount() > kMaxElementsPerThread ||
      !needed->isRenamingOf(
          cast<FragmentType>(getArrayType(access)).getLayout().getValue()))
    return std::nullopt;
  return map;
}

std::optional<IndexMap> tile::findNeededMap(Operation *access) {
  return findPlainObstacle(access).empty() ? std::nullopt : findOwnMap(access);
}

std::string tile::findRegisterObstacle(Operation *access) {
  std::string obstacle = findPlainObstacle(access);
  return obstacle.empty() || findOwnMap(access) ? "" : obstacle;
}

bool tile::wouldRaceOnReplicas(ParallelOp loop) {
  if (!loop.getLayoutAttr().getValue().hasReplicas())
    return false;
  auto uses = getFragmentUses(loop);
  auto isPrivate = [&](Memory memory) {
    return memory.isFragment() &&
           llvm::all_of(uses.lookup(memory.root), isInOwnRegisters);
  };
  WalkResult result = loop.walk([&](Operation *op) {
    // Only one replica runs an atomic, so only that one gets its result.
    bool isRace = isa<AtomicOp>(op) && !op->use_empty();
    if (auto load = dyn_cast<LoadOp>(op)) {
      Memory memory = Memory::of(load.getArray());
      isRace = !isPrivate(memory) && mayWrite(loop, memory);
    }
    return WalkResult(failure(isRace));
  });
  return result.wasInterrupted();
}

/// The dimension along which an array's elements are neighbours, and the most
/// of them that its layout or alignment lets go together.
static std::pair<int, int64_t> getLongestRun(Value array, const Chip &chip) {
  auto type = cast<ShapedType>(array.getType());
  int dim = static_cast<int>(type.getRank()) - 1;
  auto shared = dyn_cast<SharedType>(type);
  if (!shared)
    return {dim, elementsIn(type, getAlignment(array))};
  ArrayRef<Digit> digits = shared.getLayout().getValue().getDigits();
  if (!digits.empty())
    dim = digits.front().dim;
  return {dim, std::gcd(std::gcd(elementsIn(type, chip.maxVectorBytes),
                                 type.getDimSize(dim)),
                        runAlong(digits, dim))};
}

/// The length of the runs that the first values of a register digit make.
static int64_t getRunLength(Operation *access, ParallelOp loop,
                            const Digit &digit, Trust trust) {
  auto [dim, longest] =
      getLongestRun(getArrayOperand(access).get(), getChip(access));
  BlockArgument variable = loop.getBody()->getArgument(digit.dim);
  ValueRange indices = getIndices(access);
  int64_t length =
      std::gcd(std::gcd(digit.extent, loop.getExtents()[digit.dim]), longest);
  for (; length > 1; length /= 2) {
    SlopeAnalysis slopes(access, variable, length, trust);
    if (llvm::all_of(llvm::seq<int>(indices.size()), [&](int each) {
          return each == dim ? slopes.isContiguous(indices[each])
                             : slopes.getSlope(indices[each]) == 0;
        }))
      break;
  }
  return length;
}

RunShape RunShape::of(Operation *access, Trust trust) {
  auto loop = dyn_cast<ParallelOp>(access->getParentOp());
  if (!loop || !isa<LoadOp, StoreOp>(access) ||
      isa<FragmentType>(getArrayType(access)) ||
      getArrayOperand(access).get().getParentBlock() == loop.getBody())
    return {};
  int64_t step = 1;
  for (const Digit &digit : loop.getLayoutAttr().getValue().getRegisters()) {
    int64_t length =
        digit.stride == 1 ? getRunLength(access, loop, digit, trust) : 1;
    if (length > 1)
      return {length, step};
    step *= digit.extent;
  }
  return {};
}

std::string tile::explainShortRun(Operation *access) {
  auto loop = access->getParentOfType<ParallelOp>();
  Value tensor = getArrayOperand(access).get();
  int64_t length = RunShape::of(access).length;
  int64_t bytes = bytesOf(tensor.getType(), length);
  if (!loop || bytes >= getChip(access).maxVectorBytes)
    return {};
  const FragmentLayout &layout = loop.getLayoutAttr().getValue();
  if (layout.getRegisterCount() == length)
    return {};
  if (access->getParentOp() != loop)
    return "it stands in a branch or an inner loop";
  if (bytes >= getAlignment(tensor))
    return "the tensor's rows are known to be aligned only to " +
           llvm::itostr(getAlignment(tensor)) + " bytes";
  auto rises = [&](Value variable, int64_t run) {
    return SlopeAnalysis(access, variable, run)
               .getSlope(getIndices(access).back()) == 1;
  };
  if (llvm::none_of(loop.getBody()->getArguments(),
                    [&](BlockArgument variable) { return rises(variable, 2); }))
    return "its last index is not known to rise by one with a variable of the "
           "loop";
  bool holdsMore = llvm::any_of(layout.getRegisters(), [&](const Digit &digit) {
    return digit.stride == 1 && digit.extent % (2 * length) == 0 &&
           rises(loop.getBody()->getArgument(digit.dim), 2 * length);
  });
  return holdsMore ? "a thread's neighbours in a row are not known to start "
                     "at a multiple of " +
                         llvm::itostr(2 * length)
                   : "a thread has no more neighbours in a row of the tensor";
}

/// Whether the runs of each warp's lanes follow one another in the tile.
static bool fillsByWarps(StoreOp store, int64_t length) {
  auto loop = dyn_cast<ParallelOp>(store->getParentOp());
  if (!loop || !llvm::equal(getIndices(store), loop.getBody()->getArguments()))
    return false;
  const FragmentLayout &layout = loop.getLayoutAttr().getValue();
  Digits registers(layout.getRegisters());
  Digits threads(layout.getThreads());
  Digits piece = take(registers, length);
  piece.append(take(threads, getChip(store).warpSize));
  auto tile = cast<SharedType>(getArrayType(store));
  return layout.fits(tile.getShape()) && !layout.hasReplicas() &&
         spansTile(store) &&
         startsWith(tile.getLayout().getValue().getDigits(),
                    canonicalize(piece));
}

/// The elements that one copy can move.
static int64_t getCommonRun(LoadOp load, StoreOp store) {
  RunShape from = RunShape::of(load);
  RunShape to = RunShape::of(store);
  return from.step == 1 && to.step == 1 ? std::min(from.length, to.length) : 1;
}

/// What `store` stores, if that is no load's result.
static std::string describeComputedValue(StoreOp store) {
  Value source = store.getValue();
  while (auto cast = source.getDefiningOp<CastOpInterface>()) {
    if (cast->getNumOperands() != 1 || cast->getBlock() != store->getBlock())
      break;
    source = cast->getOperand(0);
  }
  if (source.getDefiningOp<LoadOp>())
    return llvm::formatv(
        "it converts {0} to {1}; copy to a shared tile of {0} first",
        source.getType(), store.getValue().getType());
  Operation *op = store.getValue().getDefiningOp();
  return op ? llvm::formatv("it stores the result of '{0}', and an "
                            "asynchronous copy cannot compute",
                            op->getName())
                  .str()
            : "what it stores is not loaded from a tensor";
}

std::string DirectCopy::findObstacle(StoreOp store) {
  const Chip &chip = getChip(store);
  if (!chip.asyncCopy)
    return chip.name.str() + " has no asynchronous copy";
  if (!isa<SharedType>(getArrayType(store)))
    return "it stores to " + nameOf(store.getArray()) +
           ", which is not a shared tile";
  auto load = store.getValue().getDefiningOp<LoadOp>();
  if (!load)
    return describeComputedValue(store);
  auto tensor = dyn_cast<MemRefType>(getArrayType(load));
  if (!tensor)
    return "it copies from " + nameOf(load.getArray()) +
           ", which is not a tensor";
  if (load->getBlock() != store->getBlock())
    return "the load from " + nameOf(load.getArray()) +
           " is outside its parallel loop";
  if (!load->hasOneUse())
    return "it also computes with the element of " + nameOf(load.getArray()) +
           " that it copies";
  if (!isZeroBits(load.getPadAttr()))
    return llvm::formatv("its pad value is {0}, and an asynchronous copy pads "
                         "only with zero bits",
                         load.getPadAttr());

  int64_t length = getCommonRun(load, store);
  if (length == 1 && !tensor.isLastDimUnitStride())
    return "the last stride of " + nameOf(load.getArray()) +
           " is not known to be 1";
  int64_t bytes = bytesOf(tensor, length);
  if (bytes < chip.asyncCopy->minBytes) {
    RunShape from = RunShape::of(load);
    std::string cause = from.length == length
                            ? explainShortRun(load)
                            : "the layout of " + nameOf(store.getArray()) +
                                  " keeps no more of a row together";
    return llvm::formatv("a thread copies {0} bytes at a time, and an "
                         "asynchronous copy needs {1}{2}{3}",
                         bytes, chip.asyncCopy->minBytes,
                         cause.empty() ? "" : ": ", cause);
  }
  if (chip.asyncCopy->fillsByWarps && !fillsByWarps(store, length))
    return "a warp does not fill one contiguous stretch of " +
           nameOf(store.getArray());
  return {};
}

std::optional<DirectCopy> DirectCopy::match(StoreOp store) {
  if (!findObstacle(store).empty())
    return std::nullopt;
  auto load = store.getValue().getDefiningOp<LoadOp>();
  return DirectCopy{load, getCommonRun(load, store)};
}
