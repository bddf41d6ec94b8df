//===- ToLLVM.cpp - The last step, for host and device alike --------------===//

#include "Tile/Conversion/Common/ToLLVM.h"

#include "Float8.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"

using namespace mlir;
using namespace mlir::tile;

/// Upstream lowers `math.isnan` and `math.isfinite`, but not `math.isinf`.
static LogicalResult lowerIsInf(math::IsInfOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<LLVM::IsFPClass>(op, op.getType(),
                                               op.getOperand(), llvm::fcInf);
  return success();
}

namespace {
/// Most of a kernel's ops read or write a register of a fragment. Upstream
/// would take each one's address out of a descriptor, which LLVM must see
/// through before it can promote any.
template <typename Op>
struct RegisterAccess : ConvertOpToLLVMPattern<Op> {
  /// The position of the aligned pointer in a memref descriptor.
  static constexpr int64_t kAlignedPointer = 1;

  explicit RegisterAccess(const LLVMTypeConverter &converter)
      : ConvertOpToLLVMPattern<Op>(converter, /*benefit=*/2) {}

  LogicalResult
  matchAndRewrite(Op op, Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (op.getIndices().size() != 1 ||
        !op.getMemRefType().getLayout().isIdentity() ||
        !op.getMemref().template getDefiningOp<memref::AllocaOp>())
      return failure();
    std::optional<int64_t> number = getConstantIntValue(op.getIndices()[0]);
    auto field =
        adaptor.getMemref().template getDefiningOp<LLVM::InsertValueOp>();
    while (field && field.getPosition()[0] != kAlignedPointer)
      field =
          field.getContainer().template getDefiningOp<LLVM::InsertValueOp>();
    if (!field || !number || !llvm::isInt<16>(*number))
      return failure();
    Type type =
        this->typeConverter->convertType(op.getMemRefType().getElementType());
    Value address = LLVM::GEPOp::create(
        rewriter, op.getLoc(), field.getValue().getType(), type,
        field.getValue(), LLVM::GEPArg(static_cast<int32_t>(*number)));
    if constexpr (std::is_same_v<Op, memref::LoadOp>)
      rewriter.replaceOpWithNewOp<LLVM::LoadOp>(op, type, address);
    else
      rewriter.replaceOpWithNewOp<LLVM::StoreOp>(op, adaptor.getValue(),
                                                 address);
    return success();
  }
};

struct TensorAtLowering : ConvertOpToLLVMPattern<TensorAtOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(TensorAtOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    MemRefType type = op.getType();
    Value address = adaptor.getBase();
    if (auto base = dyn_cast<MemRefType>(op.getBase().getType()))
      address = MemRefDescriptor(address).bufferPtr(rewriter, loc,
                                                    *getTypeConverter(), base);
    else
      address = LLVM::IntToPtrOp::create(rewriter, loc, getPtrType(), address);

    SmallVector<Value> sizes;
    SmallVector<Value> strides;
    Value elements;
    getMemRefDescriptorSizes(
        loc, MemRefType::get(type.getShape(), type.getElementType()),
        adaptor.getDynamicSizes(), rewriter, sizes, strides, elements,
        /*sizeInBytes=*/false);
    if (!type.getLayout().isIdentity()) {
      auto given = adaptor.getDynamicStrides().begin();
      for (auto [stride, known] :
           llvm::zip_equal(strides, type.getStridesAndOffset().first))
        stride =
            ShapedType::isStatic(known)
                ? createIndexAttrConstant(rewriter, loc, getIndexType(), known)
                : *given++;
    }
    auto descriptor = MemRefDescriptor::poison(
        rewriter, loc, typeConverter->convertType(type));
    descriptor.setAllocatedPtr(rewriter, loc, address);
    descriptor.setAlignedPtr(rewriter, loc, address);
    descriptor.setConstantOffset(rewriter, loc, 0);
    for (auto [dim, size, stride] : llvm::enumerate(sizes, strides)) {
      descriptor.setSize(rewriter, loc, dim, size);
      descriptor.setStride(rewriter, loc, dim, stride);
    }
    rewriter.replaceOp(op, {descriptor});
    return success();
  }
};
} // namespace

/// A branch moves the rest of its block to a new one. Upstream's pass starts
/// with the first branch, and so takes quadratic time.
static void lowerControlFlow(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  SmallVector<Operation *> lastFirst;
  root->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
      lastFirst.push_back(op);
  });
  PatternRewriter rewriter(root->getContext());
  for (Operation *op : lastFirst)
    (void)applicator.matchAndRewrite(op, rewriter);
}

LogicalResult tile::lowerToLLVM(Operation *root, LLVMTypeConverter &converter,
                                RewritePatternSet patterns,
                                ConversionTarget &target) {
  lowerControlFlow(root);
  expandFloat8Conversions(root);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  patterns.add(lowerIsInf);
  patterns.add<RegisterAccess<memref::LoadOp>, RegisterAccess<memref::StoreOp>,
               TensorAtLowering>(converter);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  target.addLegalDialect<LLVM::LLVMDialect>();
  target.addLegalOp<UnrealizedConversionCastOp>();
  target.addLegalOp(root->getName());
  if (failed(applyFullConversion(root, target, std::move(patterns))))
    return failure();

  SmallVector<UnrealizedConversionCastOp> left;
  reconcileUnrealizedCasts(collect<UnrealizedConversionCastOp>(root), &left);
  if (!left.empty())
    return left.front().emitOpError("is left after lowering to LLVM");
  return success();
}

void tile::relaxAtomics(Operation *root, StringRef scope) {
  root->walk([&](LLVM::AtomicRMWOp atomic) {
    atomic.setOrdering(LLVM::AtomicOrdering::monotonic);
    atomic.setSyncscope(scope);
  });
}

void tile::guardDivision(Operation *op, function_ref<void(Value)> report) {
  if (!isa<LLVM::SDivOp, LLVM::UDivOp, LLVM::SRemOp, LLVM::URemOp>(op))
    return;
  Value divisor = op->getOperand(1);
  auto type = dyn_cast<IntegerType>(divisor.getType());
  if (!type || getConstantIntValue(divisor).value_or(0) > 0)
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto constant = [&](const APInt &value) -> Value {
    return LLVM::ConstantOp::create(b, type, value);
  };
  auto equals = [&](Value value, const APInt &other) -> Value {
    return LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, value,
                                constant(other));
  };
  unsigned width = type.getWidth();
  Value isUndefined = equals(divisor, APInt::getZero(width));
  if (isa<LLVM::SDivOp, LLVM::SRemOp>(op)) {
    Value isLeast = equals(op->getOperand(0), APInt::getSignedMinValue(width));
    isUndefined = LLVM::OrOp::create(
        b, isUndefined,
        LLVM::AndOp::create(b, isLeast,
                            equals(divisor, APInt::getAllOnes(width))));
  }
  op->setOperand(1, LLVM::SelectOp::create(b, isUndefined,
                                           constant(APInt(width, 1)), divisor));
  report(isUndefined);
}
