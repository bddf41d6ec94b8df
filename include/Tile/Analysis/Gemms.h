//===- Gemms.h - What an instruction asks of its tiles ----------*- C++ -*-===//

#ifndef TILE_ANALYSIS_GEMMS_H
#define TILE_ANALYSIS_GEMMS_H

#include "Tile/Dialect/Internals.h"

namespace mlir::tile {

/// Whether both are asynchronous gemms of one shape that add to one
/// accumulator. The hardware keeps those in order.
bool continuesSum(Operation *earlier, Operation *later);

/// The columns of each instruction of a gemm that promotes its sums. The
/// instruction's results need registers of their own.
int64_t getPromotedWidth(GemmOp gemm);

/// The tensor cores of Ada and Hopper cut a sum of 8-bit floats to this many
/// bits.
inline constexpr int64_t kFloat8SumBits = 13;

/// How a gemm of floats rounds, on any chip.
struct SumPrecision {
  static SumPrecision of(GemmOp gemm);

  /// The precision of the additions.
  int64_t bits;
  /// The most terms that are added at that precision. The partial sums are then
  /// added in f32.
  int64_t maxTerms = INT64_MAX;
};

/// The first gemm of `block` whose threads are busy issuing matrix instructions
/// for as long as it runs.
GemmOp findBusyGemm(Block &block);

/// The layout in which a gemm's instruction holds the accumulator.
FragmentLayout getAccumulatorLayout(GemmOp gemm);
/// The same for `a` or `b`, if the instruction can take it from registers.
std::optional<FragmentLayout> getOperandLayout(GemmOp gemm, OpOperand &operand);

/// How the lanes that share a position along M or N share out K, where an
/// instruction leaves that free. A fragment among the operands decides it, and
/// otherwise each lane takes runs that are as long as one load. K is dimension
/// `kDim` of the result.
FragmentLayout getOrderAlongK(GemmOp gemm, int kDim);

/// The columns of a shared operand at whose multiples instructions start.
int64_t getColumnStep(GemmOp gemm, OpOperand &operand);
/// Whether a descriptor can express the layout of a shared operand: boxes that
/// are one swizzle span wide, none of which an instruction starts in the middle
/// of along M or N.
bool fitsDescriptor(GemmOp gemm, OpOperand &operand);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_GEMMS_H
