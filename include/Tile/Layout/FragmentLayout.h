//===- FragmentLayout.h - Which thread holds which element ------*- C++ -*-===//
//
// Register r of thread t holds the element at decode(registers, r) +
// decode(threads, t). Layouts grow from an instruction's smallest piece. This
// is 64x8 elements of a wgmma accumulator on one warpgroup:
//
//   registers = [2:d1*1, 2:d0*8]      threads = [4:d1*2, 8:d0*1, 4:d0*16]
//
// and `repeat(1, 32).spread(0, 2)` makes it a 128x256 tile on two:
//
//   registers = [2:d1*1, 2:d0*8, 32:d1*8]
//   threads   = [4:d1*2, 8:d0*1, 8:d0*16]
//
// A layout may reach past its tile. Registers past the tile hold nothing.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LAYOUT_FRAGMENTLAYOUT_H
#define TILE_LAYOUT_FRAGMENTLAYOUT_H

#include "Tile/Layout/Digit.h"

namespace mlir::tile {

class FragmentLayout {
public:
  /// In a list of dimensions: one that stands for none of the layout's.
  static constexpr int kNoDim = -2;

  FragmentLayout() = default;
  FragmentLayout(ArrayRef<Digit> registers, ArrayRef<Digit> threads)
      : registers(canonicalize(registers)), threads(canonicalize(threads)) {}

  /// Gives neighbouring threads neighbouring runs of at most `maxRun` elements
  /// of a row, as coalesced accesses need. It has no replicas.
  static FragmentLayout coalesced(ArrayRef<int64_t> shape, int64_t threadCount,
                                  int64_t maxRun);

  ArrayRef<Digit> getRegisters() const { return registers; }
  ArrayRef<Digit> getThreads() const { return threads; }
  int64_t getRegisterCount() const { return countOf(registers); }
  int64_t getThreadCount() const { return countOf(threads); }

  /// One past the largest coordinate along `dim`.
  int64_t getSpan(int dim) const;
  /// Whether some element is held by more than one thread.
  bool hasReplicas() const;
  /// Whether every element of `shape` is held, and no thread holds one twice.
  bool isValidFor(ArrayRef<int64_t> shape) const;
  /// Whether every register of every thread lies inside `shape`.
  bool fits(ArrayRef<int64_t> shape) const;

  /// Whether every thread holds the same elements in both, in any registers.
  bool isRenamingOf(const FragmentLayout &other) const;

  /// `count` copies side by side along `dim`, in further registers.
  FragmentLayout repeat(int dim, int64_t count) const;
  /// `count` copies side by side along `dim`, on further threads.
  FragmentLayout spread(int dim, int64_t count) const;
  /// The same elements again, on `count` times as many threads.
  FragmentLayout replicate(int64_t count) const;

  /// The layout whose dimension i is this one's `dims[i]`, such that each
  /// thread holds the projection of each of its elements. Threads that differ
  /// only along a dropped dimension become replicas.
  FragmentLayout project(ArrayRef<int> dims) const;

  /// The bits of a lane's number that move along `dim`.
  int64_t getLaneBits(int dim, int64_t warpSize) const;
  /// The layout after each thread has reduced its elements along `dim`, and has
  /// shuffled with the lanes of `getLaneBits`. Those lanes become replicas.
  /// Along `dim` there is one position for each group that is still unreduced.
  FragmentLayout reduceInWarps(int dim, int64_t warpSize) const;

  bool operator==(const FragmentLayout &) const = default;

private:
  Digits registers;
  Digits threads;
};

inline llvm::hash_code hash_value(const FragmentLayout &layout) {
  return llvm::hash_combine(layout.getRegisters(), layout.getThreads());
}

} // namespace mlir::tile

#endif // TILE_LAYOUT_FRAGMENTLAYOUT_H
