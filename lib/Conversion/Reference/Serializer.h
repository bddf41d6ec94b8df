//===- Serializer.h - One launch as serial loops ----------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_REFERENCE_SERIALIZER_H
#define TILE_LIB_CONVERSION_REFERENCE_SERIALIZER_H

#include "Tile/Dialect/Builder.h"

namespace mlir::tile {

class Serializer {
public:
  Serializer(LaunchOp launch, bool isObserved)
      : launch(launch), isObserved(isObserved) {}

  /// Replaces the launch.
  void run();

private:
  using Body = function_ref<void(ValueRange)>;

  /// Emits loops from 0 to each count, the first outermost.
  static void emitNest(Builder &b, ValueRange counts, Body body);
  static void emitNest(Builder &b, ArrayRef<int64_t> shape, Body body);
  static void fill(Builder &b, Value buffer, Value value);

  /// A buffer that lives as long as the launch.
  Value allocate(ArrayRef<int64_t> shape, Type element);
  Value getBuffer(Value array) { return buffers.lookup_or(array, array); }
  /// An element that is in range, of a tile or a slice.
  Value read(Builder &b, Value tile, ValueRange indices);
  Value emitIsInRange(Builder &b, Operation *access);

  void lower(Operation *op);
  void emitTile(Builder &b, Value tile);
  void emit(Builder &b, LoadOp load);
  void emit(Builder &b, StoreOp store);
  void emit(Builder &b, AtomicOp atomic);
  static void emit(Builder &b, ParallelOp loop);
  void emit(Builder &b, LaunchOp launch);

  // Sums.cpp has the ops whose order of additions is open.
  void emit(Builder &b, GemmOp gemm);
  void emit(Builder &b, ReduceOp reduce);
  void emit(Builder &b, ScanOp scan);
  Value emitWidened(Builder &b, Value tile, bool transpose, Type type);
  /// Combines `term` with an element of `buffer`, and gives the old element.
  Value emitUpdate(Builder &b, Combiner combiner, Value term, Value buffer,
                   ValueRange indices, bool flushes = false);
  void observeGemm(Builder &b, GemmOp gemm, ValueRange matrices);
  void callObserver(Builder &b, StringRef name, ValueRange arguments);

  LaunchOp launch;
  bool isObserved;
  /// The sum of K over the block's gemms so far.
  Value terms;
  DenseMap<Value, Value> buffers;
};

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_REFERENCE_SERIALIZER_H
