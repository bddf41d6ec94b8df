//===- Registers.cpp - A thread's own part of a fragment ------------------===//

#include "Registers.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Conversion/Common/Lanes.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include <numeric>

using namespace mlir;
using namespace mlir::tile;

static const FragmentLayout &getLayout(Value fragment) {
  return cast<FragmentType>(fragment.getType()).getLayout().getValue();
}

/// The registers that an access may reach, in this iteration. Empty if there
/// are too many to choose among.
static SmallVector<int64_t> listCandidates(const Run &run) {
  constexpr size_t kMaxCandidates = 16;
  IntegerAnalysis integers(run.origin, Trust::Checked);
  std::vector<Coordinates> points(1);
  for (auto [dim, index, offset, size] :
       llvm::zip_equal(getLoopDims(run.origin), getIndices(run.origin),
                       run.least, getArrayType(run.origin).getShape())) {
    SmallVector<int64_t> values = {offset};
    if (dim == FragmentLayout::kNoDim) {
      LinearForm form = integers.getLinearForm(index);
      auto step = static_cast<int64_t>(llvm::bit_ceil<uint64_t>(size));
      for (auto [term, coefficient] : form.terms)
        step = std::gcd(step,
                        coefficient % step * integers.getDivisor(term, step));
      llvm::ConstantRange range = integers.getRange(index);
      values.clear();
      for (int64_t value = llvm::mod(form.constant, step); value < size;
           value += step)
        if (range.contains(APInt(range.getBitWidth(), value)))
          values.push_back(value);
    }
    if (points.size() * values.size() > kMaxCandidates)
      return {};
    for (const Coordinates &point : std::exchange(points, {}))
      for (int64_t value : values)
        points.emplace_back(point).push_back(value);
  }
  return llvm::map_to_vector(points, [&](const Coordinates &point) {
    return encode(getLayout(run.array).getRegisters(), point);
  });
}

/// Registers have no addresses, so a run-time index costs a select for each, or
/// else moves the array to local memory.
static Value emitChoice(tile::Builder &b, Value storage, Value number,
                        ArrayRef<int64_t> candidates, ValueRange stored) {
  Value chosen;
  for (int64_t candidate : candidates) {
    Value isChosen = b.equal(number, candidate);
    Value old = readRegister(b, storage, candidate);
    if (stored.empty())
      chosen = chosen ? b.select(isChosen, old, chosen) : old;
    else
      writeRegister(b, b.select(isChosen, stored.front(), old), storage,
                    candidate);
  }
  return chosen;
}

/// How many narrow elements to choose at once: a register's worth, if enough
/// loads of the array stand beside this one to share the choice, and every
/// candidate has the same place in its register.
static int64_t countChosenTogether(const Run &run,
                                   ArrayRef<int64_t> candidates) {
  int64_t bits = getElementBits(run.array.getType());
  if (bits != 8 && bits != 16)
    return 1;
  int64_t count = 32 / bits;
  auto isAlike = [&](LoadOp load) {
    return load.getArray() == getArrayOperand(run.origin).get();
  };
  return llvm::count_if(run.origin->getBlock()->getOps<LoadOp>(), isAlike) >=
                     count &&
                 getLayout(run.array).getRegisterCount() % count == 0 &&
                 llvm::all_of(candidates,
                              [&](int64_t each) {
                                return each % count ==
                                       candidates.front() % count;
                              })
             ? count
             : 1;
}

/// Chooses among whole registers, so that loads of neighbours share the
/// selects.
static Value emitChoiceOfWords(tile::Builder &b, Value storage, Value number,
                               ArrayRef<int64_t> candidates, int64_t count) {
  Type element;
  int64_t bits = 32 / count;
  int64_t place = candidates.front() % count;
  Value wanted = b.div(number, count);
  Value chosen;
  for (int64_t candidate : candidates) {
    auto parts =
        llvm::map_to_vector(llvm::seq(count), [&](int64_t part) -> Value {
          Value each = readRegister(b, storage, candidate - place + part);
          element = each.getType();
          return b.bitcast(each, b.getIntegerType(bits));
        });
    // A neighbour may never have been written.
    Value run = LLVM::FreezeOp::create(b, emitVector(b, parts));
    Value word = LLVM::BitcastOp::create(b, b.getI32Type(), run);
    chosen = chosen ? b.select(b.equal(wanted, candidate / count), word, chosen)
                    : word;
  }
  return b.bitcast(b.resize(b.shiftRight(chosen, place * bits), bits), element);
}

Value tile::emitRegisterAccess(Builder &b, const Run &run, ValueRange stored) {
  Value fragment = run.array;
  Value storage = getStorage(b, fragment);
  ArrayRef<Digit> registers = getLayout(fragment).getRegisters();
  // Registers exist even past the tile's extents, so they need no guard.
  if (spansTile(run.origin)) {
    int64_t number = encode(registers, run.least);
    TILE_ASSERT(number + std::ssize(stored) <= countOf(registers),
                "a run ends beyond the fragment");
    if (stored.empty())
      return readRegister(b, storage, number);
    writeRegisters(b, stored, storage, number);
    return {};
  }

  TILE_ASSERT(stored.size() <= 1, "a run needs constant indices");
  SmallVector<Value> at;
  for (auto [dim, index, offset] :
       llvm::zip_equal(getLoopDims(run.origin), run.indices, run.least))
    at.push_back(dim == FragmentLayout::kNoDim ? b.toI32(index)
                                               : b.i32(offset));
  Value number = emitEncode(b, registers, at, 1);
  SmallVector<int64_t> candidates;
  if (!getConstantIntValue(number))
    candidates = listCandidates(run);
  auto reach = [&]() -> Value {
    if (candidates.size() > 1 && stored.empty())
      if (int64_t count = countChosenTogether(run, candidates); count > 1)
        return emitChoiceOfWords(b, storage, number, candidates, count);
    if (!candidates.empty())
      return emitChoice(b, storage, number, candidates, stored);
    if (stored.empty())
      return memref::LoadOp::create(b, storage, b.toIndex(number));
    memref::StoreOp::create(b, stored.front(), storage, b.toIndex(number));
    return {};
  };
  Value guard = emitGuard(b, run);
  if (!stored.empty()) {
    b.when(guard, [&] { reach(); });
    return {};
  }
  auto load = cast<LoadOp>(run.origin);
  auto read = [&]() -> SmallVector<Value> { return {reach()}; };
  Value pad = b.constant(load.getPad().value_or(b.getZeroAttr(load.getType())));
  return b.when(guard, read, pad).front();
}

Value tile::emitRegisterAccess(Builder &b, Value fragment, ValueRange position,
                               ValueRange stored) {
  Value storage = getStorage(b, fragment);
  Value number =
      b.toIndex(emitEncode(b, getLayout(fragment).getRegisters(), position, 1));
  if (stored.empty())
    return memref::LoadOp::create(b, storage, number);
  memref::StoreOp::create(b, stored.front(), storage, number);
  return {};
}

/// Combines in pairs, so that the steps do not all wait for one another.
static Value emitTree(tile::Builder &b, Combiner combiner,
                      ArrayRef<Value> terms) {
  TILE_ASSERT(!terms.empty(), "a partial result has no term");
  if (terms.size() == 1)
    return terms.front();
  Value lhs = emitTree(b, combiner, terms.take_front(terms.size() / 2));
  Value rhs = emitTree(b, combiner, terms.drop_front(terms.size() / 2));
  return b.combine(combiner, lhs, rhs);
}

/// The thread's elements, by the register of the partial result that they go
/// to.
static SmallVector<SmallVector<Value>> readTerms(tile::Builder &b,
                                                 WarpReduceOp reduce) {
  FragmentType source = reduce.getSource().getType();
  const FragmentLayout &from = getLayout(reduce.getSource());
  const FragmentLayout &to = getLayout(reduce.getPartial());
  auto rank = static_cast<int>(source.getRank());
  auto dim = static_cast<int>(reduce.getDim());
  Type type = reduce.getPartial().getType().getElementType();
  Value first = b.decode(from.getThreads(), emitThreadId(b), rank)[dim];
  int64_t lastFirst = spanOf(from.getThreads(), dim) - 1;
  Value storage = getStorage(b, reduce.getSource());

  SmallVector<SmallVector<Value>> terms(to.getRegisterCount());
  for (int64_t number : llvm::seq(from.getRegisterCount())) {
    Coordinates offset = decode(from.getRegisters(), number, rank);
    Value term =
        b.prepareTerm(readRegister(b, storage, number), type, reduce.getAbs());
    if (lastFirst + offset[dim] >= source.getDimSize(dim)) {
      Value isReal = b.less(b.add(first, offset[dim]), source.getDimSize(dim));
      term = b.select(isReal, term, b.identity(reduce.getCombiner(), type));
    }
    terms[encode(to.getRegisters(), offset)].push_back(term);
  }
  return terms;
}

void tile::lowerWarpReduce(WarpReduceOp reduce) {
  Builder b(reduce);
  Combiner combiner = reduce.getCombiner();
  SmallVector<Value> totals;
  for (ArrayRef<Value> terms : readTerms(b, reduce))
    totals.push_back(emitTree(b, combiner, terms));

  int64_t warpSize = getChip(reduce).warpSize;
  auto dim = static_cast<int>(reduce.getDim());
  int64_t bits = getLayout(reduce.getSource()).getLaneBits(dim, warpSize) &
                 ~getLayout(reduce.getPartial()).getLaneBits(dim, warpSize);
  reduceAcrossLanes(b, combiner, totals, bits);

  // With no shuffle to pin them, LLVM would sink the additions past the next
  // wgmma, and all their terms would stay in registers.
  if (bits == 0 && totals.front().getType().isF32() &&
      llvm::any_of(reduce->getBlock()->getOps<GemmOp>(), isAsyncGemm))
    for (Value &total : totals)
      total = PinOp::create(b, total);

  Value storage = getStorage(b, reduce.getPartial());
  for (auto [number, total] : llvm::enumerate(totals))
    writeRegister(b, total, storage, static_cast<int64_t>(number));
  reduce.erase();
}
