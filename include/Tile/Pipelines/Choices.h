//===- Choices.h - Options that take one of some names ----------*- C++ -*-===//

#ifndef TILE_PIPELINES_CHOICES_H
#define TILE_PIPELINES_CHOICES_H

#include "Tile/Pipelines/Errors.h"
#include "Tile/Pipelines/Pipelines.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

#include <array>

namespace mlir::tile {

inline constexpr std::array<llvm::cl::OptionEnumValue, 16> kOptimizations = {{
    clEnumValN(Optimization::Tma, "tma", "Copies by TMA"),
    clEnumValN(Optimization::Roles, "roles",
               "Warp specialization: a producer warp for the loads"),
    clEnumValN(Optimization::StageStores, "stage-stores",
               "The epilogue through shared memory"),
    clEnumValN(Optimization::ReuseShared, "reuse-shared",
               "Reuse of shared memory between tiles"),
    clEnumValN(Optimization::PeelLoops, "peel-loops",
               "Peeling the software pipeline's epilogue"),
    clEnumValN(Optimization::StorePieces, "store-pieces",
               "The epilogue in each warp's own pieces"),
    clEnumValN(Optimization::GroupBlocks, "group-blocks",
               "Block swizzling: panels of blocks that share cache lines"),
    clEnumValN(Optimization::BalanceBlocks, "balance-blocks",
               "Load balancing: an order that evens out the blocks"),
    clEnumValN(Optimization::PersistGrid, "persist-grid",
               "Persistent kernel: a block runs many points of the grid"),
    clEnumValN(Optimization::PairBlocks, "pair-blocks",
               "Cluster multicast: two blocks share their loads"),
    clEnumValN(Optimization::SplitSums, "split-sums",
               "Split-K: a cluster shares a loop's iterations"),
    clEnumValN(Optimization::DeferSums, "defer-sums",
               "Sums across lanes after the loop"),
    clEnumValN(Optimization::PeelMasks, "peel-masks",
               "A loop for the iterations that need no mask"),
    clEnumValN(Optimization::DelayGemms, "delay-gemms",
               "A gemm during the next iteration's arithmetic"),
    clEnumValN(Optimization::TakeTurns, "take-turns",
               "Ping-pong: warpgroups alternate on the tensor cores"),
    clEnumValN(Optimization::OverlapLaunches, "overlap-launches",
               "Programmatic dependent launch: kernels overlap"),
}};

/// A table of names as the values of a command line's option.
template <size_t N>
llvm::cl::ValuesClass
getValues(const std::array<llvm::cl::OptionEnumValue, N> &table) {
  return std::apply([](auto... values) { return llvm::cl::values(values...); },
                    table);
}

/// Looks `text` up in such a table, for the option `name`.
template <typename Enum>
llvm::Error parseChoice(StringRef name, StringRef text,
                        ArrayRef<llvm::cl::OptionEnumValue> table,
                        Enum &result) {
  for (const llvm::cl::OptionEnumValue &choice : table)
    if (choice.Name.equals_insensitive(text.trim())) {
      result = static_cast<Enum>(choice.Value);
      return llvm::Error::success();
    }
  auto names =
      llvm::map_range(table, std::mem_fn(&llvm::cl::OptionEnumValue::Name));
  return makeError("'" + name + "' must be one of " + llvm::join(names, ", ") +
                   "; found '" + text + "'");
}

} // namespace mlir::tile

#endif // TILE_PIPELINES_CHOICES_H
