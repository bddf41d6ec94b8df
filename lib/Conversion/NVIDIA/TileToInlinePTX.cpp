//===- TileToInlinePTX.cpp - Instructions that nvvm lacks -----------------===//

#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOINLINEPTXPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LLVM::InlineAsmOp emitPtx(Operation *op, Type result,
                                 ValueRange operands, StringRef text,
                                 StringRef constraints) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  return LLVM::InlineAsmOp::create(
      b, result, operands, text, constraints,
      /*has_side_effects=*/!isMemoryEffectFree(op), /*is_align_stack=*/false,
      LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
      /*operand_attrs=*/nullptr);
}

static void replaceByPtx(Operation *op, ValueRange operands, StringRef text,
                         StringRef constraints) {
  op->replaceAllUsesWith(
      emitPtx(op, op->getResultTypes().front(), operands, text, constraints));
  op->erase();
}

/// Like "{$4, $5}".
static std::string listOperands(size_t first, size_t count) {
  auto names = llvm::map_range(llvm::seq(first, first + count),
                               [](size_t n) { return "$" + llvm::utostr(n); });
  return "{" + llvm::join(names, ", ") + "}";
}

static StringRef getConstraint(Type type) {
  if (type.isInteger(64))
    return "l";
  return type.isF32() ? "f" : "r";
}

static std::string getPtxName(Type type) {
  if (isFloat8(type))
    return isa<Float8E5M2Type>(type) ? "e5m2" : "e4m3";
  return type.isInteger() ? "s" + llvm::utostr(type.getIntOrFloatBitWidth())
                          : llvm::to_string(type);
}

/// The instruction's K, which is always 32 bytes.
static int getDepth(Type factor) {
  return factor.isTF32() ? 8 : 256 / factor.getIntOrFloatBitWidth();
}

/// The PTX of `op`, whose A is operand number `first` and whose B follows.
static std::string spell(WgmmaOp op, size_t words, size_t first) {
  bool isInRegisters = op.getA().size() == 4;
  int depth = getDepth(op.getFactor());
  std::string text = llvm::formatv(
      "wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{3} {4}, {5}, ${6}, "
      "{7}",
      op.getN(), depth, getPtxName(op.getSum()), getPtxName(op.getFactor()),
      listOperands(0, words),
      isInRegisters ? listOperands(first, 4) : "$" + llvm::utostr(first),
      first + op.getA().size(), int{!op.getClear()});
  // Floats have a sign for each operand, and 16-bit ones a transposition.
  if (!op.getFactor().isInteger())
    text += ", 1, 1";
  if (depth == 16 && !isInRegisters)
    text += op.getTransposeA() ? ", 1" : ", 0";
  if (depth == 16)
    text += op.getTransposeB() ? ", 1" : ", 0";
  return text + ";";
}

/// Whether another wgmma takes the accumulator of `op` before any side effect.
static bool isContinued(WgmmaOp op) {
  Operation *next = op->getNextNode();
  while (next && !isa<WgmmaOp>(next) && isMemoryEffectFree(next))
    next = next->getNextNode();
  auto successor = dyn_cast_if_present<WgmmaOp>(next);
  return successor && op->hasOneUse() && successor.getAccumulator() == op;
}

/// The descriptors of a longer run would not all fit in uniform registers.
static constexpr size_t kLongestRun = 4;

/// A run of wgmmas on one accumulator is one statement, since LLVM takes long
/// over each of the statements' many results.
static void replace(ArrayRef<WgmmaOp> run) {
  WgmmaOp first = run.front();
  ArrayRef<Type> sums = cast<LLVM::LLVMStructType>(first.getType()).getBody();
  // The sums are written before the later wgmmas have read their operands.
  SmallVector<std::string> constraints(sums.size(),
                                       (run.size() > 1 ? "=&" : "=") +
                                           getConstraint(sums[0]).str());
  SmallVector<Value> operands;
  SmallVector<std::string> lines;
  for (WgmmaOp op : run) {
    lines.push_back(spell(op, sums.size(), sums.size() + operands.size()));
    llvm::append_range(operands, op.getA());
    operands.push_back(op.getB());
  }
  for (Value operand : operands)
    constraints.push_back(getConstraint(operand.getType()).str());
  ImplicitLocOpBuilder b(first.getLoc(), first);
  for (int64_t word = 0; word < std::ssize(sums) && !first.getClear(); ++word) {
    operands.push_back(
        LLVM::ExtractValueOp::create(b, first.getAccumulator(), word));
    constraints.push_back(llvm::itostr(word));
  }
  replaceByPtx(run.back(), operands, llvm::join(lines, "\n\t"),
               llvm::join(constraints, ","));
  for (WgmmaOp op : llvm::reverse(run.drop_back()))
    op.erase();
}

static void replace(MmaSyncOp op) {
  std::string text = llvm::formatv(
      "mma.sync.aligned.m16n8k{0}.row.col.{6}.{1}.{1}.{6} {2}, {3}, {4}, {5};",
      getDepth(op.getFactor()), getPtxName(op.getFactor()), listOperands(0, 4),
      listOperands(4, 4), listOperands(8, 2), listOperands(10, 4),
      getPtxName(op.getC0().getType()));
  Type results = LLVM::LLVMStructType::getLiteral(
      op.getContext(), llvm::to_vector(op->getResultTypes()));
  Value all =
      emitPtx(op, results, op->getOperands(), text,
              op.getFactor().isInteger() ? "=r,=r,=r,=r,r,r,r,r,r,r,r,r,r,r"
                                         : "=f,=f,=f,=f,r,r,r,r,r,r,f,f,f,f")
          .getRes();
  ImplicitLocOpBuilder b(op.getLoc(), op);
  for (OpResult result : op->getResults())
    result.replaceAllUsesWith(
        LLVM::ExtractValueOp::create(b, all, result.getResultNumber()));
  op.erase();
}

/// LLVM would expand it to a loop of compare-and-swap.
static void replaceVectorSum(LLVM::AtomicRMWOp sum) {
  ImplicitLocOpBuilder b(sum.getLoc(), sum);
  auto type = cast<VectorType>(sum.getType());
  int64_t words = bytesOf(type, type.getNumElements()) / 4;
  bool isPacked = !type.getElementType().isF32();
  Type word = isPacked ? Type(b.getI32Type()) : b.getF32Type();
  Value all =
      LLVM::BitcastOp::create(b, VectorType::get(words, word), sum.getVal());
  SmallVector<Value> operands = {sum.getPtr()};
  std::string constraints = "l";
  for (int64_t number : llvm::seq(words)) {
    operands.push_back(LLVM::ExtractElementOp::create(
        b, all, LLVM::ConstantOp::create(b, b.getI64Type(), number)));
    constraints += "," + getConstraint(word).str();
  }
  std::string text = llvm::formatv(
      "red.relaxed.gpu.global.add{0}{1}.{2}{3} [$0], {4};",
      isPacked ? ".noftz" : "", words > 1 ? ".v" + llvm::itostr(words) : "",
      getPtxName(type.getElementType()), isPacked ? "x2" : "",
      words > 1 ? listOperands(1, words) : "$1");
  emitPtx(sum, /*result=*/nullptr, operands, text, constraints + ",~{memory}");
  sum.erase();
}

static StringRef getMnemonic(Approximation function) {
  switch (function) {
  case Approximation::Exp2:
    return "ex2.approx.ftz.f32";
  case Approximation::Log2:
    return "lg2.approx.ftz.f32";
  case Approximation::Rsqrt:
    return "rsqrt.approx.ftz.f32";
  case Approximation::Tanh:
    return "tanh.approx.f32";
  case Approximation::Sin:
    return "sin.approx.ftz.f32";
  case Approximation::Cos:
    return "cos.approx.ftz.f32";
  }
  llvm_unreachable("the verifier knows no other");
}

namespace {
struct TileToInlinePTXPass
    : tile::impl::TileToInlinePTXPassBase<TileToInlinePTXPass> {
  void runOnOperation() override {
    if (getChip(getOperation()).vendor != Vendor::Nvidia)
      return;
    IRRewriter rewriter(&getContext());
    for (NamedBarrierOp barrier : collect<NamedBarrierOp>(getOperation())) {
      rewriter.setInsertionPoint(barrier);
      auto constant = [&](IntegerAttr value) -> Value {
        return LLVM::ConstantOp::create(rewriter, barrier.getLoc(), value);
      };
      Value id = constant(barrier.getIdAttr());
      if (Value plus = barrier.getPlus())
        id = LLVM::AddOp::create(rewriter, barrier.getLoc(), id, plus);
      // The intrinsic tells LLVM that the barrier is convergent.
      rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
          barrier,
          rewriter.getStringAttr(
              barrier.getArrive() ? "llvm.nvvm.barrier.cta.arrive.aligned.count"
                                  : "llvm.nvvm.barrier.cta.sync.aligned.count"),
          ValueRange{id, constant(barrier.getThreadsAttr())});
    }
    dropAssumptions(getOperation());
    for (PinOp pin : collect<PinOp>(getOperation()))
      replaceByPtx(pin, pin->getOperands(), "",
                   "=" + getConstraint(pin.getType()).str() + ",0");
    for (ApproximateOp op : collect<ApproximateOp>(getOperation()))
      replaceByPtx(op, op->getOperands(),
                   getMnemonic(op.getFunction()).str() + " $0, $1;", "=f,f");
    for (LLVM::AtomicRMWOp sum : collect<LLVM::AtomicRMWOp>(getOperation()))
      if (isa<VectorType>(sum.getType()) && sum.use_empty())
        replaceVectorSum(sum);
    SmallVector<WgmmaOp> run;
    for (WgmmaOp op : collect<WgmmaOp>(getOperation())) {
      run.push_back(op);
      if (run.size() == kLongestRun || !isContinued(op))
        replace(std::exchange(run, {}));
    }
    for (MmaSyncOp op : collect<MmaSyncOp>(getOperation()))
      replace(op);
  }
};
} // namespace
