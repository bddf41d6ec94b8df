//===- Reports.cpp - Printing and assertions, through a log ---------------===//

#include "Lowerings.h"
#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Runtime/Log.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::tile;

/// The words of `text` and of a zero byte after it.
static SmallVector<Value> emitText(tile::Builder &b, std::string text) {
  constexpr size_t kWordBytes = sizeof(int64_t);
  text.resize(llvm::alignTo(text.size() + 1, kWordBytes));
  SmallVector<Value> words;
  for (size_t first = 0; first < text.size(); first += kWordBytes)
    words.push_back(b.i64(
        static_cast<int64_t>(llvm::support::endian::read64le(&text[first]))));
  return words;
}

static void write(tile::Builder &b, Value words, Value first,
                  ValueRange values) {
  for (auto [number, value] : llvm::enumerate(values))
    memref::StoreOp::create(b, value, words,
                            b.add(first, static_cast<int64_t>(number)));
}

/// Adds to a word, and gives its old value as an index.
static Value claim(tile::Builder &b, Value words, int64_t word, int64_t count) {
  Value term = b.i64(count);
  return b.toIndex(memref::AtomicRMWOp::create(b, arith::AtomicRMWKind::addi,
                                               term, words, b.index(word)));
}

static void lower(gpu::PrintfOp print, Value words) {
  tile::Builder b(print);
  SmallVector<Value> record = emitText(b, print.getFormat().str());
  for (Value value : print.getArgs())
    record.push_back(b.bitcast(value, b.getI64Type()));
  int64_t size = std::ssize(record) + 1;
  record.insert(record.begin(), b.i64(size));
  Value first = b.add(claim(b, words, log::kUsed, size), log::kRecords);
  b.when(b.less(b.add(first, size), log::kWords),
         [&] { write(b, words, first, record); });
}

static void lower(cf::AssertOp assertion, Value words) {
  constexpr size_t kMaxLength = log::kFailureWords * sizeof(int64_t) / 2 - 1;
  tile::Builder b(assertion);
  std::string text =
      StringRef(describePlace(assertion.getLoc())).take_back(kMaxLength).str();
  text += '\0';
  text += assertion.getMsg().take_front(kMaxLength);
  b.when(b.equal(assertion.getArg(), 0), [&] {
    b.when(b.equal(claim(b, words, log::kHasFailed, 1), 0), [&] {
      Value first = b.index(log::kFailure);
      write(b, words, first, emitText(b, text));
    });
  });
}

LogicalResult tile::lowerReports(gpu::GPUFuncOp kernel) {
  for (Operation *op : collect<Operation *>(kernel)) {
    if (!isa<gpu::PrintfOp, cf::AssertOp>(op))
      continue;
    if (kernel.getNumArguments() == 0 ||
        kernel.getArgumentTypes().back() != LogOp::getLogType(op->getContext()))
      return op->emitOpError("needs a log as the kernel's last parameter");
    if (auto print = dyn_cast<gpu::PrintfOp>(op))
      lower(print, kernel.getArguments().back());
    else
      lower(cast<cf::AssertOp>(op), kernel.getArguments().back());
    op->erase();
  }
  return success();
}
