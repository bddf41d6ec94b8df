//===- Sorts.cpp - Sorting as reductions and loops ------------------------===//

#include "Sorts.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;

/// One or two signed words, the most significant first.
using Key = SmallVector<Value, 2>;

namespace {
/// Gives each element of a line a key of its own, which is greater the earlier
/// the element comes. Its head orders the values. Its tail orders the
/// positions, and ends with the sign of a zero, which the head must not show.
class KeyCoder {
public:
  KeyCoder(tile::Builder &b, SortOp op)
      : b(b), op(op), element(op.getSource().getType().getElementType()),
        length(op.getSource().getType().getDimSize(op.getDim())),
        headBits(element.getIntOrFloatBitWidth()),
        tailBits(llvm::Log2_64(length) + 2) {
    if (headBits + tailBits > 64)
      words = {b.getI64Type(), b.getI32Type()};
    else
      words = {b.getIntegerType(headBits + tailBits > 32 ? 64 : 32)};
  }

  ArrayRef<Type> getWordTypes() const { return words; }

  /// Less than the key of any element.
  Key emitLeast() const {
    return llvm::map_to_vector<2>(
        words, [&](Type type) { return b.identity(Combiner::Max, type); });
  }

  Key encode(Value value, Value position) const {
    Value bits = b.bitcast(value, b.getIntegerType(headBits));
    Value tail = b.mul(b.sub(b.i32(length), b.toI32(position)), 2);
    if (!element.isInteger()) {
      Value isNegativeZero = b.equal(bits, emitSignBit());
      bits = b.select(isNegativeZero, b.zero(bits.getType()), bits);
      tail = b.bitOr(tail, b.resize(isNegativeZero, 32));
    }
    Value head = flipDirection(flipOrder(bits));
    if (!element.isInteger())
      head =
          b.select(math::IsNaNOp::create(b, value),
                   b.identity(op.getNanFirst() ? Combiner::Min : Combiner::Max,
                              head.getType()),
                   head);
    if (words.size() == 2)
      return {head, tail};
    Value high = b.shiftLeft(b.convertElements(head, words[0]), tailBits);
    return {b.bitOr(high, b.convertElements(tail, words[0]))};
  }

  Value decodeValue(const Key &key) const {
    Value head = words.size() == 2
                     ? key[0]
                     : b.resize(b.shiftRight(key[0], tailBits), headBits);
    Value bits = flipOrder(flipDirection(head));
    if (!element.isInteger())
      bits =
          b.select(b.equal(b.bitAnd(getTail(key), 1), 1), emitSignBit(), bits);
    return b.bitcast(bits, element);
  }

  Value decodePosition(const Key &key) const {
    return b.sub(b.i32(length), b.shiftRight(getTail(key), 1));
  }

private:
  Value emitSignBit() const {
    return b.constant(b.getIntegerAttr(b.getIntegerType(headBits),
                                       APInt::getSignMask(headBits)));
  }

  /// Between an element's bits and a signed integer that is ordered as it is.
  Value flipOrder(Value bits) const {
    if (element.isInteger())
      return op.getIsUnsigned() ? b.bitXor(bits, emitSignBit()) : bits;
    Value signs = b.apply<arith::ShRSIOp>(bits, headBits - 1);
    return b.bitXor(bits, b.shiftRight(signs, 1));
  }

  Value flipDirection(Value head) const {
    return op.getDescending() ? head : b.bitXor(head, -1);
  }

  Value getTail(const Key &key) const {
    return b.bitAnd(b.resize(key.back(), 32), (int64_t{1} << tailBits) - 1);
  }

  tile::Builder &b;
  mutable SortOp op;
  Type element;
  int64_t length;
  int64_t headBits;
  int64_t tailBits;
  SmallVector<Type, 2> words;
};

class Sorter {
public:
  explicit Sorter(SortOp op)
      : op(op), b(op), coder(b, op), dim(op.getDim()),
        length(op.getSource().getType().getDimSize(dim)),
        count(op.getResultShape()[dim]) {}

  void run() {
    int64_t levels = llvm::Log2_64_Ceil(length);
    // A reduction takes about as long as two steps of the network.
    int64_t steps = levels * (levels + 1) / 2;
    Tiles sorted =
        count == 1 || 2 * count <= steps ? select() : sortAll(levels);
    b.parallel(op.getResultShape(), [&](ValueRange at) {
      Key key = load(sorted, at);
      if (op.getValues())
        StoreOp::create(b, coder.decodeValue(key), op.getValues(), at);
      if (TypedValue<ShapedType> indices = op.getIndices())
        StoreOp::create(b,
                        b.convertElements(coder.decodePosition(key),
                                          indices.getType().getElementType()),
                        indices, at);
    });
  }

private:
  /// A tile for each word of the keys.
  using Tiles = SmallVector<Value, 2>;

  SmallVector<int64_t> withExtent(int64_t extent) {
    SmallVector<int64_t> shape(op.getResultShape());
    shape[dim] = extent;
    return shape;
  }

  SmallVector<Value> withIndex(ValueRange at, Value index) const {
    SmallVector<Value> indices = at;
    indices[dim] = index;
    return indices;
  }

  Tiles allocateFragments(int64_t extent) {
    return llvm::map_to_vector<2>(coder.getWordTypes(), [&](Type type) {
      return allocateFragment(op, op.getLoc(), withExtent(extent), type);
    });
  }

  Key load(const Tiles &tiles, ValueRange at) {
    return llvm::map_to_vector<2>(tiles, [&](Value tile) -> Value {
      return LoadOp::create(b, tile, at);
    });
  }

  void store(const Key &key, const Tiles &tiles, ValueRange at) {
    for (auto [word, tile] : llvm::zip_equal(key, tiles))
      StoreOp::create(b, word, tile, at);
  }

  Key choose(Value condition, Key ifTrue, const Key &ifFalse) {
    for (auto [word, other] : llvm::zip_equal(ifTrue, ifFalse))
      word = b.select(condition, word, other);
    return ifTrue;
  }

  Value isGreater(const Key &lhs, const Key &rhs) {
    auto test = [&](size_t word) {
      return b.compare(arith::CmpIPredicate::sgt, lhs[word], rhs[word]);
    };
    return lhs.size() == 1
               ? test(0)
               : b.select(b.equal(lhs[0], rhs[0]), test(1), test(0));
  }

  void encodeInto(const Tiles &keys) {
    b.parallel(withExtent(length), [&](ValueRange at) {
      store(coder.encode(LoadOp::create(b, op.getSource(), at), at[dim]), keys,
            at);
    });
  }

  /// The greatest of each line's keys.
  Tiles findGreatest(const Tiles &keys) {
    Tiles best = allocateFragments(1);
    ReduceOp::create(b, Combiner::Max, keys[0], dim, best[0], /*clear=*/true);
    if (keys.size() == 1)
      return best;
    Value tails = allocateFragment(op, op.getLoc(), withExtent(length),
                                   coder.getWordTypes()[1]);
    b.parallel(withExtent(length), [&](ValueRange at) {
      Key key = load(keys, at);
      Value isTied =
          b.equal(key[0], load({best[0]}, withIndex(at, b.index(0)))[0]);
      StoreOp::create(b, choose(isTied, key, coder.emitLeast())[1], tails, at);
    });
    ReduceOp::create(b, Combiner::Max, tails, dim, best[1], /*clear=*/true);
    return best;
  }

  /// Takes the greatest key out of each line, `count` times.
  Tiles select() {
    Tiles keys = allocateFragments(length);
    encodeInto(keys);
    if (count == 1)
      return findGreatest(keys);

    Tiles sorted = allocateFragments(count);
    for (auto [tile, word] : llvm::zip_equal(sorted, coder.emitLeast()))
      FillOp::create(b, tile, word);
    b.repeat(b.index(count), [&](Value round) {
      Tiles best = findGreatest(keys);
      auto loadBest = [&](ValueRange at) {
        return load(best, withIndex(at, b.index(0)));
      };
      b.parallel(withExtent(count), [&](ValueRange at) {
        Key winner = loadBest(at);
        store(choose(b.equal(at[dim], round), winner, load(sorted, at)), sorted,
              at);
      });
      b.parallel(withExtent(length), [&](ValueRange at) {
        Key key = load(keys, at);
        Value stays = isGreater(loadBest(at), key);
        store(choose(stays, key, coder.emitLeast()), keys, at);
      });
    });
    return sorted;
  }

  /// One step of the network, which orders the pairs that lie `distance` apart.
  /// Runs of `size` keys descend and ascend in turn.
  void exchange(const Tiles &keys, int64_t pairs, Value size, Value distance) {
    b.parallel(withExtent(pairs), [&](ValueRange at) {
      Value within = b.bitAnd(at[dim], b.sub(distance, 1));
      Value first = b.sub(b.mul(at[dim], 2), within);
      SmallVector<Value> low = withIndex(at, first);
      SmallVector<Value> high = withIndex(at, b.add(first, distance));
      Key left = load(keys, low);
      Key right = load(keys, high);
      Value descends = b.equal(b.bitAnd(first, size), 0);
      Value swaps = b.bitXor(isGreater(left, right), descends);
      store(choose(swaps, right, left), keys, low);
      store(choose(swaps, left, right), keys, high);
    });
  }

  /// Batcher's bitonic network, on lines that are padded to 2^levels.
  Tiles sortAll(int64_t levels) {
    int64_t padded = int64_t{1} << levels;
    Tiles keys;
    for (Value least : coder.emitLeast()) {
      keys.push_back(allocateShared(op->getParentOfType<LaunchOp>(),
                                    op.getLoc(), withExtent(padded),
                                    least.getType()));
      if (padded != length)
        FillOp::create(b, keys.back(), least);
    }
    encodeInto(keys);
    b.repeat(b.index(levels), [&](Value level) {
      Value half = b.shiftLeft(b.index(1), level);
      b.repeat(b.add(level, 1), [&](Value step) {
        Value size = b.mul(half, 2);
        exchange(keys, padded / 2, size, b.shiftRight(half, step));
      });
    });
    return keys;
  }

  SortOp op;
  tile::Builder b;
  KeyCoder coder;
  int64_t dim;
  int64_t length;
  int64_t count;
};
} // namespace

void tile::expandSort(SortOp op) {
  Sorter(op).run();
  op.erase();
}
