//===- Predicates.cpp - Guarded accesses without branches -----------------===//

#include "Predicates.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

/// A longer arm is worth skipping.
static constexpr size_t kMaxInstructions = 96;
/// The same, where no load comes later that could start any sooner.
static constexpr size_t kMaxLastInstructions = 16;

static int64_t countBytes(const Instruction &access) {
  return static_cast<int64_t>(
      access.getDataLayout().getTypeSizeInBits(getLoadStoreType(&access)) / 8);
}

static bool isShared(const Instruction &access) {
  return getLoadStoreAddressSpace(&access) == NVPTXAS::ADDRESS_SPACE_SHARED;
}

static const Argument *findArgument(const Instruction &access) {
  return dyn_cast<Argument>(getUnderlyingObject(
      getLoadStorePointerOperand(&access), /*MaxLookup=*/0));
}

static StringRef spellSpace(const Instruction &access) {
  if (isShared(access))
    return "shared";
  const Argument *tensor = findArgument(access);
  return tensor->hasNoAliasAttr() && tensor->onlyReadsMemory() ? "global.nc"
                                                               : "global";
}

/// Whether it is a plain load or store of a tensor or of shared memory, which
/// one instruction can make.
static bool canTakePredicate(const Instruction &access) {
  if (!isa<LoadInst, StoreInst>(access) || access.isAtomic() ||
      access.isVolatile())
    return false;
  Type *element = getLoadStoreType(&access)->getScalarType();
  int64_t bytes = countBytes(access);
  const Argument *argument = findArgument(access);
  return (isShared(access) || (argument && !argument->hasByValAttr())) &&
         (element->isFloatingPointTy() || element->isIntegerTy()) &&
         element->getPrimitiveSizeInBits() % 8 == 0 && isPowerOf2_64(bytes) &&
         bytes <= 16 &&
         std::cmp_greater_equal(getLoadStoreAlignment(&access).value(), bytes);
}

/// Divisions are subroutines.
static bool isCheap(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return isSafeToSpeculativelyExecute(&instruction) &&
         instruction.getOpcode() != Instruction::FDiv &&
         instruction.getOpcode() != Instruction::FRem &&
         !isa<LoadInst>(instruction) &&
         (!call || call->getIntrinsicID() != Intrinsic::sqrt);
}

/// A load that is skipped gives zero.
static void replaceByPtx(Instruction &access, Value *predicate) {
  IRBuilder<> b(&access);
  int64_t bytes = countBytes(access);
  auto count = static_cast<unsigned>(divideCeil(bytes, 4));
  // PTX has no registers of 8 bits.
  Type *word = b.getIntNTy(bytes < 4 ? 16 : 32);
  Type *bits = count == 1 ? static_cast<Type *>(b.getIntNTy(8 * bytes))
                          : FixedVectorType::get(word, count);
  StringRef kind = bytes < 4 ? "h" : "r";
  auto *store = dyn_cast<StoreInst>(&access);
  Value *data = store ? b.CreateBitCast(store->getValueOperand(), bits)
                      : Constant::getNullValue(bits);

  SmallVector<Value *> operands;
  SmallVector<std::string> constraints(store ? 0 : count, "=" + kind.str());
  SmallVector<std::string> names;
  for (unsigned number : seq(count)) {
    operands.push_back(count == 1 ? b.CreateZExt(data, word)
                                  : b.CreateExtractElement(data, number));
    constraints.push_back(store ? kind.str() : utostr(number));
    names.push_back("$" + utostr(number));
  }
  Value *pointer = getLoadStorePointerOperand(&access);
  if (!isShared(access))
    pointer = b.CreateAddrSpaceCast(pointer,
                                    b.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL));
  std::string place = formatv("[${0}]", constraints.size());
  std::string registers = "{" + join(names, ", ") + "}";
  std::string text =
      formatv("@${0} {1}.{2}{3}.b{4} {5}, {6};", constraints.size() + 1,
              store ? "st" : "ld", spellSpace(access),
              count == 1 ? "" : ".v" + utostr(count), 8 * bytes / count,
              store ? place : registers, store ? registers : place);
  operands.append({pointer, predicate});
  constraints.append({"l", "b", "~{memory}"});

  Type *result =
      store ? b.getVoidTy()
      : count == 1
          ? word
          : StructType::get(b.getContext(), SmallVector<Type *>(count, word));
  auto *type = FunctionType::get(
      result, map_to_vector(operands, std::mem_fn(&Value::getType)),
      /*isVarArg=*/false);
  Value *words = b.CreateCall(InlineAsm::get(type, text, join(constraints, ","),
                                             /*hasSideEffects=*/true),
                              operands);
  if (!store) {
    if (count == 1)
      data = b.CreateTrunc(words, bits);
    for (unsigned number = 0; count > 1 && number < count; ++number)
      data = b.CreateInsertElement(data, b.CreateExtractValue(words, number),
                                   number);
    access.replaceAllUsesWith(b.CreateBitCast(data, access.getType()));
  }
  access.eraseFromParent();
}

namespace {
class Flattener {
public:
  /// Merges `arm` into the block that branches either to it or past it.
  bool flatten(BasicBlock &arm) {
    BasicBlock *head = arm.getSinglePredecessor();
    BasicBlock *join = arm.getSingleSuccessor();
    auto *branch = head ? dyn_cast<BranchInst>(head->getTerminator()) : nullptr;
    if (!branch || !branch->isConditional() || !join ||
        !is_contained(branch->successors(), join) || !isWorthFlattening(arm))
      return false;
    // ptxas mishandles a 64-bit zero that a predicated multiply replaces, and
    // the remedy for that needs the phi.
    if (any_of(join->phis(),
               [](PHINode &phi) { return phi.getType()->isIntegerTy(64); }))
      return false;
    IRBuilder<> b(branch);
    Value *isTaken = branch->getSuccessor(0) == &arm
                         ? branch->getCondition()
                         : b.CreateNot(branch->getCondition());
    SmallPtrSet<Value *, 8> accesses;
    for (Instruction &instruction : make_early_inc_range(drop_end(arm))) {
      instruction.moveBefore(branch->getIterator());
      instruction.dropUBImplyingAttrsAndMetadata();
      if (!isa<LoadInst, StoreInst>(instruction))
        continue;
      accesses.insert(&instruction);
      WeakTrackingVH &predicate = predicates[&instruction];
      predicate =
          predicate
              ? IRBuilder<>(&instruction).CreateLogicalAnd(isTaken, predicate)
              : isTaken;
    }
    for (PHINode &phi : join->phis()) {
      Value *taken = phi.getIncomingValueForBlock(&arm);
      Value *other = phi.getIncomingValueForBlock(head);
      bool isZeroIfSkipped = accesses.contains(taken) && isa<Constant>(other) &&
                             cast<Constant>(other)->isNullValue();
      phi.setIncomingValueForBlock(
          head,
          isZeroIfSkipped ? taken : b.CreateSelect(isTaken, taken, other));
    }
    b.CreateBr(join);
    branch->eraseFromParent();
    DeleteDeadBlock(&arm, /*DTU=*/nullptr, /*KeepOneInputPHIs=*/true);
    MergeBlockIntoPredecessor(join);
    return true;
  }

  void finish() {
    for (auto &[access, predicate] : predicates)
      replaceByPtx(*access, predicate);
  }

private:
  static bool isWorthFlattening(BasicBlock &arm) {
    auto body = drop_end(arm);
    auto loadsTensor = [](BasicBlock *block) {
      return any_of(*block, [](Instruction &each) {
        return isa<LoadInst>(each) && !isShared(each);
      });
    };
    return arm.size() <= kMaxInstructions &&
           all_of(body,
                  [](Instruction &each) {
                    return canTakePredicate(each) || isCheap(each);
                  }) &&
           any_of(body,
                  [](Instruction &each) {
                    return canTakePredicate(each) && !isShared(each);
                  }) &&
           (arm.size() <= kMaxLastInstructions ||
            any_of(depth_first(&arm), loadsTensor));
  }

  MapVector<Instruction *, WeakTrackingVH> predicates;
};
} // namespace

void mlir::tile::predicateAccesses(Function &kernel) {
  Flattener flattener;
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    for (WeakVH &block : SmallVector<WeakVH>(make_pointer_range(kernel)))
      hasChanged |= block && flattener.flatten(*cast<BasicBlock>(block));
  flattener.finish();
}
