//===- IndexMap.cpp - Indices that only move digits -----------------------===//

#include "Tile/Analysis/IndexMap.h"

#include "Tile/Analysis/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;
using Piece = IndexMap::Piece;

//===----------------------------------------------------------------------===//
// Reading an index
//===----------------------------------------------------------------------===//

namespace {
/// A constant, and pieces that never carry into one another or into it.
struct DigitSum {
  /// Sorts the pieces by weight, and tells whether they keep apart.
  bool normalize() {
    llvm::sort(pieces, [](const Piece &a, const Piece &b) {
      return a.weight < b.weight;
    });
    int64_t end = 1;
    for (const Piece &piece : pieces) {
      if (piece.weight % end != 0 ||
          constant / piece.weight % piece.extent != 0)
        return false;
      end = piece.weight * piece.extent;
    }
    return constant >= 0 && constant <= kMaxTileElements &&
           end <= kMaxTileElements;
  }

  /// Keeps the quotient by `divisor`, or the remainder.
  bool divide(int64_t divisor, bool keepsQuotient) {
    SmallVector<Piece> kept;
    for (Piece piece : pieces) {
      int64_t low =
          std::clamp<int64_t>(divisor / piece.weight, 1, piece.extent);
      // A divisor past the last piece need not be a multiple of it.
      bool isBeyond = divisor > getLargest();
      if (!isBeyond &&
          (piece.weight >= divisor ? piece.weight % divisor != 0
                                   : divisor % (piece.weight * low) != 0 ||
                                         piece.extent % low != 0))
        return false;
      if (keepsQuotient)
        piece = {piece.source, piece.stride * low, piece.extent / low,
                 piece.dim, piece.weight * low / divisor};
      else
        piece.extent = low;
      if (piece.extent > 1)
        kept.push_back(piece);
    }
    pieces = kept;
    constant = keepsQuotient ? constant / divisor : constant % divisor;
    return true;
  }

  int64_t getLargest() const {
    int64_t largest = constant;
    for (const Piece &piece : pieces)
      largest += (piece.extent - 1) * piece.weight;
    return largest;
  }

  SmallVector<Piece> pieces;
  int64_t constant = 0;
};
} // namespace

/// How many values a variable of `loop`, or a counter inside it, takes from 0.
static std::optional<int64_t> findExtent(ParallelOp loop,
                                         BlockArgument source) {
  if (source.getOwner() == loop.getBody())
    return loop.getExtents()[source.getArgNumber()];
  auto inner = dyn_cast<scf::ForOp>(source.getOwner()->getParentOp());
  if (!inner || !loop->isAncestor(inner) || source != inner.getInductionVar() ||
      !isZeroInteger(inner.getLowerBound()) || !isOneInteger(inner.getStep()))
    return std::nullopt;
  int64_t end = getConstantIntValue(inner.getUpperBound()).value_or(0);
  return end >= 1 && end <= kMaxUnrolledIterations ? std::optional(end)
                                                   : std::nullopt;
}

static std::optional<DigitSum> read(ParallelOp loop, Value value,
                                    int depth = 0) {
  constexpr int kMaxDepth = 32;
  DigitSum sum;
  if (std::optional<int64_t> number = getConstantIntValue(value)) {
    sum.constant = *number;
    return sum.normalize() ? std::optional(sum) : std::nullopt;
  }
  Operation *op = value.getDefiningOp();
  if (!op) {
    std::optional<int64_t> extent =
        findExtent(loop, cast<BlockArgument>(value));
    if (extent > 1)
      sum.pieces.push_back({value, 1, *extent, 0, 1});
    return extent ? std::optional(sum) : std::nullopt;
  }
  // Every such sum fits in 32 bits.
  if (depth == kMaxDepth || !value.getType().isIntOrIndex() ||
      getWidth(value) < 32 ||
      !isa<arith::AddIOp, arith::MulIOp, arith::DivUIOp, arith::RemUIOp,
           arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return std::nullopt;
  std::optional<DigitSum> first = read(loop, op->getOperand(0), depth + 1);
  if (!first || op->getNumOperands() == 1)
    return first;
  std::optional<DigitSum> second = read(loop, op->getOperand(1), depth + 1);
  if (!second)
    return std::nullopt;

  sum = *first;
  int64_t number = second->constant;
  bool isSum = isa<arith::AddIOp>(op);
  if (!isSum && (!second->pieces.empty() || number == 0))
    return std::nullopt;
  if (isSum) {
    sum.pieces.append(second->pieces);
    sum.constant += number;
  } else if (isa<arith::MulIOp>(op)) {
    for (Piece &piece : sum.pieces)
      piece.weight *= number;
    sum.constant *= number;
  } else if (!sum.divide(number, isa<arith::DivUIOp>(op))) {
    return std::nullopt;
  }
  return sum.normalize() ? std::optional(sum) : std::nullopt;
}

/// Whether the pieces of each source are digits of one mixed radix.
static bool areDisjoint(SmallVector<Piece> pieces) {
  llvm::sort(pieces, [](const Piece &a, const Piece &b) {
    return a.stride < b.stride;
  });
  DenseMap<Value, int64_t> ends;
  return llvm::all_of(pieces, [&](const Piece &piece) {
    int64_t &end = ends.try_emplace(piece.source, 1).first->second;
    return piece.stride % std::exchange(end, piece.stride * piece.extent) == 0;
  });
}

std::optional<IndexMap> IndexMap::of(Operation *access) {
  IndexMap map;
  map.loop = access->getParentOfType<ParallelOp>();
  map.shape = getArrayType(access).getShape();
  if (!map.loop)
    return std::nullopt;
  for (auto [dim, index, extent] :
       llvm::enumerate(getIndices(access), map.shape)) {
    std::optional<DigitSum> sum = read(map.loop, index);
    if (!sum || sum->getLargest() >= extent)
      return std::nullopt;
    for (Piece &piece : sum->pieces)
      piece.dim = static_cast<int>(dim);
    map.pieces.append(sum->pieces);
    map.offsets.push_back(sum->constant);
  }
  return areDisjoint(map.pieces) ? std::optional(map) : std::nullopt;
}

//===----------------------------------------------------------------------===//
// Carrying layouts
//===----------------------------------------------------------------------===//

std::optional<int> IndexMap::findVariable(const Piece &piece) const {
  auto source = cast<BlockArgument>(piece.source);
  if (source.getOwner()->getParentOp() != loop)
    return std::nullopt;
  return source.getArgNumber();
}

bool IndexMap::usesEveryDigit() const {
  int64_t count = 1;
  for (const Piece &piece : pieces)
    count *= findVariable(piece) ? piece.extent : 1;
  return count == llvm::product_of(ParallelOp(loop).getExtents());
}

bool IndexMap::spansArray() const {
  return llvm::product_of(llvm::map_range(
             pieces, std::mem_fn(&Piece::extent))) == llvm::product_of(shape);
}

namespace {
/// A digit of one space, and the place that it takes in the other.
struct Move {
  Digit from;
  Digit to;
};
} // namespace

/// Cuts the digits where moves begin and end, and moves each part. A part that
/// no move covers becomes a replica.
static std::optional<Digits> translate(ArrayRef<Digit> digits,
                                       ArrayRef<Move> moves) {
  Digits moved;
  for (Digit rest : digits) {
    while (rest.extent > 1) {
      int64_t end = rest.stride * rest.extent;
      const Move *own = nullptr;
      for (const Move &move : moves) {
        int64_t moveEnd = move.from.stride * move.from.extent;
        if (move.from.dim != rest.dim || moveEnd <= rest.stride)
          continue;
        if (move.from.stride <= rest.stride)
          own = &move;
        end = std::min(end, move.from.stride <= rest.stride ? moveEnd
                                                            : move.from.stride);
      }
      int64_t extent = rest.isReplica() ? rest.extent : end / rest.stride;
      if (!rest.isReplica() &&
          (end % rest.stride != 0 || rest.extent % extent != 0 ||
           (own && rest.stride % own->from.stride != 0)))
        return std::nullopt;
      moved.push_back(
          own ? Digit{extent, own->to.dim,
                      own->to.stride * (rest.stride / own->from.stride)}
              : Digit::replica(extent));
      rest = {rest.extent / extent, rest.dim, end};
    }
  }
  return moved;
}

static std::optional<FragmentLayout> translate(const FragmentLayout &layout,
                                               ArrayRef<Move> moves) {
  std::optional<Digits> registers = translate(layout.getRegisters(), moves);
  std::optional<Digits> threads = translate(layout.getThreads(), moves);
  if (!registers || !threads)
    return std::nullopt;
  llvm::erase_if(*registers, std::mem_fn(&Digit::isReplica));
  return FragmentLayout(*registers, *threads);
}

std::optional<FragmentLayout>
IndexMap::pushToArray(const FragmentLayout &iterations) const {
  SmallVector<Move> moves;
  // The pieces of each dimension are in the order of their weights.
  Coordinates ends(shape.size(), 1);
  Digits gaps;
  for (const Piece &piece : pieces)
    if (std::optional<int> variable = findVariable(piece)) {
      moves.push_back({{piece.extent, *variable, piece.stride},
                       {piece.extent, piece.dim, piece.weight}});
      gaps.push_back(
          {piece.weight / ends[piece.dim], piece.dim, ends[piece.dim]});
      ends[piece.dim] = piece.weight * piece.extent;
    }
  for (auto [dim, end, extent] : llvm::enumerate(ends, shape))
    gaps.push_back(
        {llvm::divideCeilSigned(extent, end), static_cast<int>(dim), end});

  std::optional<FragmentLayout> moved = translate(iterations, moves);
  if (!moved || !iterations.fits(ParallelOp(loop).getExtents()))
    return std::nullopt;
  // A thread holds all that no variable indexes. Neighbours in a row come
  // first.
  Digits registers(moved->getRegisters());
  for (const Digit &gap : gaps)
    registers.insert(gap.stride == 1 && gap.dim + 1 == std::ssize(shape)
                         ? registers.begin()
                         : registers.end(),
                     gap);
  return FragmentLayout(registers, moved->getThreads());
}

std::optional<FragmentLayout>
IndexMap::pullToLoop(const FragmentLayout &elements) const {
  SmallVector<Move> moves;
  for (const Piece &piece : pieces)
    if (std::optional<int> variable = findVariable(piece))
      moves.push_back({{piece.extent, piece.dim, piece.weight},
                       {piece.extent, *variable, piece.stride}});
  std::optional<FragmentLayout> iterations = translate(elements, moves);
  if (!usesEveryDigit() || !iterations)
    return std::nullopt;
  // It fails if threads differ along a digit that no variable indexes.
  std::optional<FragmentLayout> needed = pushToArray(*iterations);
  return needed && needed->isRenamingOf(elements) ? iterations : std::nullopt;
}
