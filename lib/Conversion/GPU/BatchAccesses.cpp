//===- BatchAccesses.cpp - Loads and stores for a batch -------------------===//

#include "BatchAccesses.h"
#include "Registers.h"
#include "Tile/Analysis/Bundles.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"

using namespace mlir;
using namespace mlir::tile;

std::optional<DirectCopy> BatchAccesses::findDirectCopy(ParallelOp loop) {
  return isa<ProduceOp>(loop->getParentOp()) || loop->hasAttr(kAsyncAttr)
             ? DirectCopy::match(loop)
             : std::nullopt;
}

BatchAccesses::BatchAccesses(Builder &b, ParallelOp loop, Value isOwner)
    : b(b), loop(loop), isOwner(isOwner), directCopy(findDirectCopy(loop)) {
  loop.walk([&](Operation *op) {
    if (isElementAccess(op))
      members[op] = {op};
  });
  loop.walk([&](Block *block) {
    for (const Bundle &bundle : Bundle::findAll(*block)) {
      if (directCopy && llvm::is_contained(bundle.members, directCopy->load))
        continue;
      for (Operation *member : bundle.members)
        members[member].clear();
      members[bundle.getAnchor()] = bundle.members;
    }
  });
}

bool BatchAccesses::isPartOfCopy(Operation *op) const {
  return directCopy && (op == directCopy->load || op == directCopy->mask);
}

ArrayRef<Operation *> BatchAccesses::getMembers(Operation *access) {
  return members.at(access);
}

RunShape BatchAccesses::getShape(Operation *access) {
  auto [entry, isNew] = shapes.try_emplace(access);
  if (isNew)
    entry->second = RunShape::of(getMembers(access).front(),
                                 std::ssize(getMembers(access)));
  return entry->second;
}

/// Whether the thread's iterations store to its registers one after another.
bool BatchAccesses::storesInOrder(Operation *access) {
  auto fragment = dyn_cast<FragmentType>(getArrayType(access));
  return isa<StoreOp>(access) && fragment && access->getParentOp() == loop &&
         fragment.getLayout() == loop.getLayoutAttr() &&
         llvm::equal(getIndices(access), loop.getBody()->getArguments()) &&
         spansTile(access);
}

/// A wgmma's register operand is written and read in pairs. LLVM would
/// otherwise carry its wider sources around a loop, and convert them only in
/// the next iteration.
static bool isOperandOfWgmma(Operation *store) {
  Value fragment = getArrayOperand(store).get();
  return getElementBits(fragment.getType()) == 16 &&
         llvm::any_of(fragment.getUsers(), [&](Operation *user) {
           return isAsyncGemm(user) &&
                  cast<MatrixOpInterface>(user).getA() == fragment;
         });
}

/// If `access` stores a loaded run in consecutive registers, the run is stored
/// as one vector. LLVM would otherwise wait for the load just to take it apart.
LoadOp BatchAccesses::findLoadToKeepWhole(Operation *access) {
  if (!getChip(access).prefetchesIntoRegisters || !storesInOrder(access))
    return {};
  auto load = cast<StoreOp>(access).getValue().getDefiningOp<LoadOp>();
  return load && load->getBlock() == access->getBlock() &&
                 getMembers(load).size() == 1 && getShape(load).step == 1
             ? load
             : LoadOp();
}

RunShape BatchAccesses::chooseRun(Operation *access, int64_t size) {
  if (directCopy && isa<StoreOp>(access))
    return {directCopy->length};
  if (LoadOp load = findLoadToKeepWhole(access))
    return chooseRun(load, size);
  if (size % 2 == 0 && storesInOrder(access) && isOperandOfWgmma(access))
    return {2};
  RunShape run = getShape(access);
  if (size % run.step != 0)
    return {};
  return {std::gcd(run.length, size / run.step), run.step};
}

static Run makeRun(Operation *access, Iteration &first, Value isActive) {
  Run run{access,
          first.values.lookupOrDefault(getArrayOperand(access).get()),
          first.lookUp(getIndices(access)),
          isActive,
          {}};
  for (int dim : getLoopDims(access))
    run.least.push_back(dim == FragmentLayout::kNoDim ? 0 : first.offset[dim]);
  return run;
}

/// What the members write, in the order of the addresses.
static SmallVector<Value> listWritten(ArrayRef<Operation *> members,
                                      ArrayRef<Iteration *> run) {
  SmallVector<Value> written;
  for (Iteration *each : run)
    for (Operation *member : members)
      if (!isa<LoadOp>(member))
        written.push_back(each->values.lookupOrDefault(member->getOperand(0)));
  return written;
}

/// The element that the first thread reaches in this iteration. Every thread
/// holds its own in the same register.
SmallVector<Value> BatchAccesses::emitOwnPosition(const IndexMap &map,
                                                  Iteration &iteration) {
  auto at = llvm::map_to_vector(map.getOffsets(),
                                [&](int64_t offset) { return b.i32(offset); });
  for (const IndexMap::Piece &piece : map.getPieces()) {
    std::optional<int> variable = map.findVariable(piece);
    Value source = variable ? b.i32(iteration.offset[*variable])
                            : iteration.values.lookup(piece.source);
    source =
        source.getType().isIndex() ? b.toI32(source) : b.resize(source, 32);
    at[piece.dim] = b.add(
        at[piece.dim],
        b.mul(b.rem(b.div(source, piece.stride), piece.extent), piece.weight));
  }
  return at;
}

/// Whether `store` adds to a large array in a loop. Only the next iteration
/// reads the sum, so LLVM would sink the addition past every later branch, and
/// its terms would spill.
static bool needsPin(Operation *store) {
  constexpr int64_t kLargeArray = 64;
  auto array = cast<FragmentType>(getArrayType(store));
  return isa<StoreOp>(store) && array.getElementType().isF32() &&
         getChip(store).vendor == Vendor::Nvidia &&
         countRegisters(array) >= kLargeArray && !spansTile(store) &&
         store->getParentOfType<LoopLikeOpInterface>() &&
         isa_and_present<arith::AddFOp>(store->getOperand(0).getDefiningOp());
}

void BatchAccesses::emitInRegisters(Operation *access,
                                    ArrayRef<Iteration *> run) {
  TILE_ASSERT(isa<StoreOp>(access) || run.size() == 1,
              "registers are read one by one");
  Iteration &first = *run.front();
  auto [map, isNew] = maps.try_emplace(access);
  if (isNew)
    map->second = findNeededMap(access);
  SmallVector<Value> stored = listWritten(access, run);
  if (needsPin(access))
    for (Value &each : stored)
      each = PinOp::create(b, each);
  auto reach = [&, &map = map->second] {
    return map ? emitRegisterAccess(b, getArrayOperand(access).get(),
                                    emitOwnPosition(*map, first), stored)
               : emitRegisterAccess(
                     b, makeRun(access, first, first.emitIsActive(b)), stored);
  };
  if (isa<LoadOp>(access))
    first.values.map(access->getResult(0), reach());
  else // Registers exist even past the extents, but only a branch has a mask.
    b.when(access->getParentOp() == loop ? first.mask : first.emitIsActive(b),
           [&] { reach(); });
}

/// The element of a member, from the indices of the anchor. Those of a later
/// load are not computed yet.
Run BatchAccesses::locate(Operation *anchor, int64_t member,
                          Iteration &iteration, Value isActive) {
  ArrayRef<Operation *> all = getMembers(anchor);
  Run run =
      makeRun(anchor, iteration,
              isa<LoadOp>(anchor) ? isActive : b.bitAnd(isActive, isOwner));
  if (all.size() > 1) {
    int dim = getRunDim(run.array);
    run.origin = all[member];
    run.indices[dim] = b.add(run.indices[dim],
                             member - (llvm::find(all, anchor) - all.begin()));
    run.least[dim] = 0;
  }
  return run;
}

/// Whether the run's iterations agree on their branches, and it is aligned.
Value BatchAccesses::emitCanBeWide(Operation *anchor,
                                   ArrayRef<Iteration *> run) {
  Iteration &first = *run.front();
  Value canBeWide = b.boolean(true);
  for (Iteration *each : run.drop_front())
    if (each->mask != first.mask)
      canBeWide = b.bitAnd(
          b.equal(each->emitIsActive(b), first.emitIsActive(b)), canBeWide);
  int64_t count = std::ssize(run) * std::ssize(getMembers(anchor));
  RunAlignment alignment = getShape(anchor).alignment;
  bool isTested = alignment == RunAlignment::Tested;
  // An assumption that is false must not let a store cross the tensor's end.
  bool mayCrossEnd =
      isTested || (alignment == RunAlignment::Assumed && !isa<LoadOp>(anchor) &&
                   isa<MemRefType>(getArrayType(anchor)));
  if (count == 1 || !mayCrossEnd)
    return canBeWide;
  Run start = locate(anchor, 0, first, b.boolean(true));
  Value fits = emitFits(b, start, count);
  // A run that starts before its row may end in it.
  if (isTested)
    fits = b.bitAnd(b.bitAnd(emitFits(b, start, 1), fits),
                    emitIsAligned(b, start, count));
  return b.bitAnd(b.select(first.emitIsActive(b), fits, b.boolean(true)),
                  canBeWide);
}

void BatchAccesses::emitInMemory(Operation *anchor, ArrayRef<Iteration *> run) {
  ArrayRef<Operation *> all = getMembers(anchor);
  SmallVector<Value> written = listWritten(all, run);
  int64_t count = std::ssize(run) * std::ssize(all);
  auto make = [&](int64_t first, int64_t length) -> Value {
    Iteration &iteration = *run[first / all.size()];
    Run part = locate(anchor, first % std::ssize(all), iteration,
                      iteration.emitIsActive(b));
    return written.empty()
               ? emitLoad(b, part, length)
               : emitWrite(b, part, ArrayRef(written).slice(first, length));
  };
  auto listIfAny = [](Value result) {
    return SmallVector<Value>(result ? 1 : 0, result);
  };
  auto makeNarrow = [&] {
    auto elements = llvm::map_to_vector(
        llvm::seq(count), [&](int64_t number) { return make(number, 1); });
    return listIfAny(written.empty() ? emitVector(b, elements) : Value());
  };
  SmallVector<Value> result = b.branch(
      emitCanBeWide(anchor, run), [&] { return listIfAny(make(0, count)); },
      makeNarrow);
  for (Value elements : result)
    for (auto [number, element] : llvm::enumerate(emitElements(b, elements)))
      run[number / all.size()]->values.map(
          all[number % all.size()]->getResult(0), element);
}

/// A run that cannot go in one piece passes through registers.
void BatchAccesses::emitDirectCopy(ArrayRef<Iteration *> run) {
  auto [load, store, mask, length] = *directCopy;
  auto wanted = llvm::map_to_vector(run, [&](Iteration *each) {
    if (!mask)
      return b.boolean(true);
    Value condition = each->values.lookupOrDefault(mask.getCondition());
    return mask.getTrueValue() == load ? condition : b.bitXor(condition, -1);
  });
  Value canBeWide = emitCanBeWide(load, run);
  for (auto [each, own] : llvm::zip_equal(run, wanted))
    if (own != wanted.front())
      canBeWide = b.bitAnd(
          b.select(each->isReal, b.equal(own, wanted.front()), b.boolean(true)),
          canBeWide);
  auto copy = [&](size_t number, int64_t count) {
    Iteration &first = *run[number];
    Run from = makeRun(load, first, wanted[number]);
    Run to = locate(store, 0, first, first.isReal);
    if (count == length)
      return emitAsyncCopy(b, from, to, count);
    from.isActive = b.select(first.isReal, from.isActive, b.boolean(false));
    emitWrite(b, to, emitLoad(b, from, 1));
  };
  auto copyInPieces = [&](int64_t count) {
    return [=]() -> SmallVector<Value> {
      for (size_t first = 0; first < run.size(); first += count)
        copy(first, count);
      return {};
    };
  };
  b.branch(canBeWide, copyInPieces(length), copyInPieces(1));
}

void BatchAccesses::emit(Operation *access, ArrayRef<Iteration *> run) {
  if (isa<FragmentType>(getArrayType(access)))
    emitInRegisters(access, run);
  else if (directCopy && access == directCopy->store)
    emitDirectCopy(run);
  else
    emitInMemory(access, run);
}
