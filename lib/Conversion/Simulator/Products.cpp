//===- Products.cpp - Tensor-core instructions as calls -------------------===//

#include "Products.h"

#include "Tile/Simulator/Simulation.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

/// The registers of A and B in one mma.sync. The accumulator's follow them.
static constexpr int64_t kOperandWords = 6;

/// The simulator's number for a type as MLIR or PTX spells it, or -1.
static int64_t getNumber(StringRef name) {
  using enum sim::Number;
  auto number = llvm::StringSwitch<std::optional<sim::Number>>(name)
                    .Case("f16", F16)
                    .Case("bf16", BF16)
                    .Case("tf32", TF32)
                    .Case("f32", F32)
                    .Case("f8E4M3FN", E4M3)
                    .Case("f8E5M2", E5M2)
                    .Cases({"i8", "s8"}, S8)
                    .Cases({"i32", "s32"}, S32)
                    .Default(std::nullopt);
  return number ? static_cast<int64_t>(*number) : -1;
}

static int64_t getNumber(Type type) { return getNumber(llvm::to_string(type)); }

/// An array of 32-bit values, whatever their types.
static Value spillWords(Operation *op, ValueRange words) {
  return SimulatorCalls::spill(op, IntegerType::get(op->getContext(), 32),
                               words);
}

static Value loadWord(Operation *op, Value array, int64_t index, Type type) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  return LLVM::LoadOp::create(
      b, type, SimulatorCalls::getElementAddress(b, array, index), 4);
}

/// Makes the users of the op's struct read the array from `first` on.
static void readResults(Operation *op, Value array, int64_t first) {
  for (Operation *user : llvm::make_early_inc_range(op->getUsers()))
    if (auto element = dyn_cast<LLVM::ExtractValueOp>(user)) {
      element.replaceAllUsesWith(loadWord(
          op, array, first + element.getPosition().front(), element.getType()));
      element.erase();
    }
}

bool ProductReplacer::replace(NVVM::MmaOp op) {
  std::optional<NVVM::MMATypes> factor = op.getMultiplicandAPtxType();
  if (op.getShape().getM() != 16 || op.getOperandA().size() != 4 ||
      op.getOperandB().size() != 2 || !factor ||
      factor != op.getMultiplicandBPtxType() ||
      op.accumPtxType() != op.resultPtxType() ||
      getNumber(stringifyMMATypes(*factor)) < 0)
    return false;
  Value registers = spillWords(op, op->getOperands());
  calls.emit(op, "mmaSync",
             {registers, getNumber(stringifyMMATypes(*factor)),
              getNumber(stringifyMMATypes(op.accumPtxType()))});
  readResults(op, registers, kOperandWords);
  return op->use_empty();
}

bool ProductReplacer::replace(MmaSyncOp op) {
  Value registers = spillWords(op, op->getOperands());
  calls.emit(
      op, "mmaSync",
      {registers, getNumber(op.getFactor()), getNumber(op.getC0().getType())});
  for (OpResult result : op->getResults())
    result.replaceAllUsesWith(loadWord(op, registers,
                                       kOperandWords + result.getResultNumber(),
                                       result.getType()));
  return true;
}

/// A chain of wgmmas works in place on one copy of its registers.
Value ProductReplacer::getAccumulator(WgmmaOp op) {
  Value input = op.getAccumulator();
  if (auto previous = input.getDefiningOp<LLVM::LoadOp>();
      previous && accumulators.contains(previous.getAddr()))
    return input.hasOneUse() ? previous.getAddr() : Value();
  SmallVector<Value> elements(
      cast<LLVM::LLVMStructType>(input.getType()).getBody().size());
  for (; auto insert = input.getDefiningOp<LLVM::InsertValueOp>();
       input = insert.getContainer())
    if (Value &element = elements[insert.getPosition().front()]; !element)
      element = insert.getValue();
  if (!isa_and_present<LLVM::UndefOp, LLVM::PoisonOp>(input.getDefiningOp()))
    return {};
  return *accumulators.insert(spillWords(op, elements)).first;
}

bool ProductReplacer::replace(WgmmaOp op) {
  Value registers = getAccumulator(op);
  if (!registers)
    return false;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  bool isInRegisters = op.getA().size() > 1;
  Value registersOfA = isInRegisters
                           ? spillWords(op, op.getA())
                           : LLVM::ZeroOp::create(b, registers.getType());
  calls.emit(
      op, "wgmma",
      {registers, registersOfA,
       isInRegisters ? SimulatorCalls::Operand(int64_t{0}) : op.getA()[0],
       op.getB(), op.getNAttr().getInt(), getNumber(op.getFactor()),
       getNumber(op.getSum()), op.getTransposeA(), op.getTransposeB(),
       !op.getClear()});
  readResults(op, registers, 0);
  op.replaceAllUsesWith(
      LLVM::LoadOp::create(b, op.getType(), registers).getResult());
  return true;
}
