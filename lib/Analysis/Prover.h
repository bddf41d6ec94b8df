//===- Prover.h - Facts that follow from other facts ------------*- C++ -*-===//

#ifndef TILE_LIB_ANALYSIS_PROVER_H
#define TILE_LIB_ANALYSIS_PROVER_H

#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::tile {

/// Derives a fact about a value from the facts about others, once for each.
template <typename Fact>
class Prover {
public:
  using Rule = function_ref<Fact(Value, Prover &)>;
  explicit Prover(Rule rule) : rule(rule) {}

  Fact operator()(Value value) {
    if (auto known = facts.find(value); known != facts.end())
      return known->second;
    Fact fact = rule(value, *this);
    facts.try_emplace(value, fact);
    return fact;
  }

private:
  Rule rule;
  DenseMap<Value, Fact> facts;
};

} // namespace mlir::tile

#endif // TILE_LIB_ANALYSIS_PROVER_H
