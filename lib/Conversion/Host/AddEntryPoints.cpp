//===- AddEntryPoints.cpp - Checked C entry points ------------------------===//

#include "Tile/Analysis/Signature.h"
#include "Tile/Conversion/Host/RuntimeCalls.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ADDENTRYPOINTSPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
class EntryBuilder {
public:
  EntryBuilder(func::FuncOp function, Signature signature)
      : function(function), signature(std::move(signature)), b(function) {}

  void addCheck() {
    begin("_check", {b.getPointerType()});
    b.call("tileBegin",
           LLVM::ZeroOp::create(b, b.getPointerType()).getResult());
    checkArguments();
    returnStatus();
  }

  void addEntry() {
    Block *body = begin("_entry", {b.getPointerType(), b.getPointerType()});
    b.call("tileBegin", body->getArgument(0));
    checkArguments();
    for (auto [index, argument] : llvm::enumerate(signature))
      if (!argument.isScalar())
        b.call("tileCheckAlignment",
               {name(index), tensor(index), b.i64(argument.alignment)});
    b.when(b.equal(b.getStatus(), 0), [&] {
      auto values =
          llvm::map_to_vector(function.getArguments(),
                              [&](BlockArgument each) { return unpack(each); });
      func::CallOp::create(b, function, values);
    });
    returnStatus();
  }

private:
  Block *begin(StringRef suffix, TypeRange parameters) {
    b.setInsertionPointAfter(function);
    auto added =
        func::FuncOp::create(b, (function.getName() + suffix).str(),
                             b.getFunctionType(parameters, b.getI32Type()));
    Block *body = added.addEntryBlock();
    b.setInsertionPointToStart(body);
    arguments = body->getArguments().back();
    return body;
  }

  void returnStatus() {
    func::ReturnOp::create(b, b.convertElements(b.getStatus(), b.getI32Type()));
  }

  Value name(size_t index) { return b.text(signature[index].name); }
  Value tensor(size_t index) {
    return b.offset(arguments, index * sizeof(TileTensor));
  }

  void checkArguments() {
    for (auto [index, argument] : llvm::enumerate(signature))
      b.call("tileCheckTensor",
             {name(index), tensor(index), b.i64(argument.type),
              b.i64(std::ssize(argument.sizes)), b.array(argument.sizes),
              b.array(argument.strides)});
    checkNamedSizes();
    for (size_t index = 0; index < signature.size(); ++index)
      if (signature[index].isWritten)
        checkOverlap(index);
  }

  void checkNamedSizes() {
    llvm::StringMap<std::pair<size_t, int64_t>> firstUses;
    for (auto [index, argument] : llvm::enumerate(signature))
      for (auto [dim, size] : llvm::enumerate(argument.dims)) {
        auto [first, isNew] = firstUses.try_emplace(size, index, dim);
        auto [firstIndex, firstDim] = first->second;
        if (!isNew && !size.empty())
          b.call("tileCheckEqualSizes",
                 {b.text(size), name(firstIndex), tensor(firstIndex),
                  b.i64(firstDim), name(index), tensor(index),
                  b.i64(static_cast<int64_t>(dim))});
      }
  }

  void checkOverlap(size_t written) {
    b.call("tileCheckWritable", {name(written), tensor(written)});
    for (auto [other, argument] : llvm::enumerate(signature))
      if (other != written && (argument.isRead || argument.isWritten))
        b.call("tileCheckDisjoint",
               {name(written), tensor(written), name(other), tensor(other)});
  }

  Value unpack(BlockArgument argument) {
    Value source = tensor(argument.getArgNumber());
    Value data = LLVM::LoadOp::create(
        b, b.getPointerType(), b.offset(source, offsetof(TileTensor, data)));
    Type type = argument.getType();
    if (auto memref = dyn_cast<MemRefType>(type))
      return unpackTensor(memref, source, data);
    if (type.isIndex())
      return b.toIndex(LLVM::LoadOp::create(b, b.getI64Type(), data));
    if (type.isInteger(1))
      return b.compare(arith::CmpIPredicate::ne,
                       LLVM::LoadOp::create(b, b.getI8Type(), data), 0);
    return LLVM::LoadOp::create(b, type, data);
  }

  Value unpackTensor(MemRefType type, Value source, Value data) {
    auto read = [&](size_t array) {
      return llvm::map_to_vector(
          llvm::seq(type.getRank()), [&](int64_t dim) -> Value {
            return LLVM::LoadOp::create(
                b, b.getI64Type(),
                b.offset(source, array + dim * sizeof(int64_t)));
          });
    };
    SmallVector<Value> sizes = read(offsetof(TileTensor, sizes));
    return b.describeTensor(type, data, sizes,
                            read(offsetof(TileTensor, strides)));
  }

  func::FuncOp function;
  Signature signature;
  HostBuilder b;
  /// The array of TileTensor.
  Value arguments;
};

struct AddEntryPointsPass
    : tile::impl::AddEntryPointsPassBase<AddEntryPointsPass> {
  using Base::Base;

  void runOnOperation() override {
    auto functions = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    for (func::FuncOp function : functions) {
      if (!function.isPublic() || function.isExternal() ||
          !(all || holdsLaunch(function)))
        continue;
      for (StringRef suffix : {"_check", "_entry"})
        if (Operation *other = getOperation().lookupSymbol(
                (function.getName() + suffix).str())) {
          other->emitOpError("has the name of an entry point of '")
              << function.getName() << "'; rename it";
          return signalPassFailure();
        }
      FailureOr<Signature> signature = getSignature(function);
      if (failed(signature))
        return signalPassFailure();
      EntryBuilder builder(function, std::move(*signature));
      builder.addEntry();
      builder.addCheck();
    }
  }
};
} // namespace
