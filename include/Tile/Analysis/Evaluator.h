//===- Evaluator.h - The values of scalar expressions -----------*- C++ -*-===//

#ifndef TILE_ANALYSIS_EVALUATOR_H
#define TILE_ANALYSIS_EVALUATOR_H

#include "mlir/IR/Attributes.h"
#include "mlir/IR/Value.h"

#include <optional>

namespace mlir::tile {

/// Folds `arith` ops without replacing them, so foreign ops stay as they are.
class Evaluator {
public:
  /// Gives an integer or an index the value `number` in later evaluations.
  void bind(Value value, int64_t number);
  std::optional<int64_t> getInteger(OpFoldResult value);

private:
  Attribute evaluate(Value value);
  Attribute fold(Operation *op);

  DenseMap<Value, Attribute> bindings;
  DenseMap<Value, Attribute> results;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_EVALUATOR_H
