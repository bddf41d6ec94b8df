//===- Tile.h - The tile dialect --------------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILE_H
#define TILE_DIALECT_TILE_H

#include "Tile/Layout/FragmentLayout.h"
#include "Tile/Layout/SharedLayout.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include <concepts>

namespace mlir::tile {

struct Chip;
struct MatrixInstruction;

/// For builders: a number, or a value that is computed from `tile.param`.
struct Count {
  Count(int64_t number) : number(number) {}
  template <std::convertible_to<Value> T>
  Count(T parameter) : value(parameter) {}

  int64_t number = ShapedType::kDynamic;
  Value value;
};

/// On a module: the name of the chip to compile for.
inline constexpr StringLiteral kTargetAttr = "tile.target";

/// On a function: values of its named sizes and scalar arguments, for tools to
/// use where they are given none.
inline constexpr StringLiteral kDefaultsAttr = "tile.defaults";

/// On an argument: its name in messages and on command lines.
inline constexpr StringLiteral kNameAttr = "tile.name";
/// On a tensor argument: a name for each size. Equal names mean equal sizes.
inline constexpr StringLiteral kDimsAttr = "tile.dims";
/// On a tensor argument: the alignment in bytes that kernels may assume of its
/// address and its rows. `tileGetAlignment` in the runtime defines it.
inline constexpr StringLiteral kAlignmentAttr = "tile.alignment";
/// On a tensor argument: some kernel reads it, or writes it.
inline constexpr StringLiteral kReadAttr = "tile.read";
inline constexpr StringLiteral kWrittenAttr = "tile.written";

/// On a fragment or a parallel loop: the threads of each element or iteration,
/// as a table of i32 whose last dimension lists the replicas.
inline constexpr StringLiteral kOwnersAttr = "tile.owners";

/// Limits of the language, far above what fits a chip.
inline constexpr int64_t kMaxRank = 8;
inline constexpr int64_t kMaxTileElements = int64_t{1} << 24;
inline constexpr int64_t kMaxStages = 64;
/// The deepest nesting of loops and branches in a launch.
inline constexpr int64_t kMaxNesting = 32;
inline constexpr int64_t kMaxSplits = 8;
inline constexpr int64_t kMaxRoles = 8;
inline constexpr int64_t kMaxMbarriers = 1024;
inline constexpr int64_t kMaxPendingGemms = 64;
/// CUDA's printf takes 32 arguments.
inline constexpr size_t kMaxPrintedValues = 31;

/// Whether tiles and tensors can hold `type`.
bool isElementType(Type type);
bool isTensorType(Type type);
bool isFloat8(Type type);
/// Whether two elements of `type` share a byte of memory.
bool isPacked(Type type);

/// Sizes are counted in bits, so that they suit elements of less than a byte.
/// `array` is the type of a tile, a tensor or a vector.
inline int64_t getElementBits(Type array) {
  return cast<ShapedType>(array).getElementTypeBitWidth();
}
/// The bytes that hold `elements` elements of `array`.
inline int64_t bytesOf(Type array, int64_t elements) {
  return llvm::divideCeilSigned(elements * getElementBits(array), 8);
}
/// How many elements of `array` fit in `bytes`.
inline int64_t elementsIn(Type array, int64_t bytes) {
  return bytes * 8 / getElementBits(array);
}
/// The bytes from one address of an element to the next. That is also the least
/// alignment of a tensor.
inline int64_t getAddressUnit(Type array) { return bytesOf(array, 1); }

/// How threads learn that work is done.
enum class Completion : uint8_t {
  /// The work is done when its op has run.
  Immediate,
  /// An mbarrier counts the bytes that land, as for a TMA load.
  Mbarrier,
  /// The issuing thread waits for a bulk async-group, as for a TMA store.
  BulkGroup,
  /// Each thread waits for its own group of `cp.async`.
  CopyGroup,
  /// Each warp waits for its own group of wgmmas. Those finish in order.
  MatrixGroup,
};

struct OrderingResource : SideEffects::Resource::Base<OrderingResource> {
  StringRef getName() final { return "tile.ordering"; }
};

namespace detail {
LogicalResult verifyInKernel(Operation *op);
LogicalResult verifyCollective(Operation *op);
} // namespace detail

template <typename Op>
struct InKernel : OpTrait::TraitBase<Op, InKernel> {
  static LogicalResult verifyTrait(Operation *op) {
    return detail::verifyInKernel(op);
  }
};

template <typename Op>
struct Collective : OpTrait::TraitBase<Op, Collective> {
  static LogicalResult verifyTrait(Operation *op) {
    return detail::verifyCollective(op);
  }
};

template <typename Op>
struct WarpCollective : OpTrait::TraitBase<Op, WarpCollective> {};

template <typename Op>
struct Unstable : OpTrait::TraitBase<Op, Unstable> {};

template <typename Op>
struct Manual : OpTrait::TraitBase<Op, Manual> {};

template <typename Op>
struct Arrival : OpTrait::TraitBase<Op, Arrival> {};

} // namespace mlir::tile

#include "Tile/Dialect/TileDialect.h.inc"
#include "Tile/Dialect/TileEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Tile/Dialect/TileAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Tile/Dialect/TileTypes.h.inc"

#include "Tile/Dialect/Interfaces.h.inc"

#define GET_OP_CLASSES
#include "Tile/Dialect/TileOps.h.inc"

#endif // TILE_DIALECT_TILE_H
