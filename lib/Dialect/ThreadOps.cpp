//===- ThreadOps.cpp - Per-thread code and its barriers -------------------===//

#include "Tile/Dialect/Internals.h"
#include "Verifiers.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// ThreadsOp and SimtOp
//===----------------------------------------------------------------------===//

static ParseResult parseThreadCode(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::Argument thread;
  thread.type = parser.getBuilder().getIndexType();
  return failure(parser.parseLParen() || parser.parseArgument(thread) ||
                 parser.parseRParen() ||
                 parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parser.parseRegion(*state.addRegion(), thread));
}

static void printThreadCode(OpAsmPrinter &p, Operation *op) {
  p << " (" << op->getRegion(0).getArguments() << ")";
  p.printOptionalAttrDictWithKeyword(op->getAttrs());
  p << " ";
  p.printRegion(op->getRegion(0), /*printEntryBlockArgs=*/false);
}

Operation *tile::findThreadCode(Operation *op) {
  do
    op = op->getParentOp();
  while (op && !isa<SimtOp, ThreadsOp>(op));
  return op;
}

static LogicalResult verifyThreadCode(Operation *op) {
  if (findThreadCode(op))
    return op->emitOpError(
        "cannot be inside another 'tile.threads' or 'tile.simt'");
  Region &body = op->getRegion(0);
  if (body.getNumArguments() != 1 || !body.getArgument(0).getType().isIndex())
    return op->emitOpError("needs one variable, of type index");
  return success();
}

ParseResult ThreadsOp::parse(OpAsmParser &parser, OperationState &result) {
  return parseThreadCode(parser, result);
}

void ThreadsOp::print(OpAsmPrinter &p) { printThreadCode(p, *this); }

LogicalResult ThreadsOp::verify() { return verifyThreadCode(*this); }

ParseResult SimtOp::parse(OpAsmParser &parser, OperationState &result) {
  return parseThreadCode(parser, result);
}

void SimtOp::print(OpAsmPrinter &p) { printThreadCode(p, *this); }

LogicalResult SimtOp::verify() { return verifyThreadCode(*this); }

//===----------------------------------------------------------------------===//
// LocalOp
//===----------------------------------------------------------------------===//

/// The users of `array`, and those of its views.
static SmallVector<Operation *> collectUsers(Value array) {
  SmallVector<Operation *> users(array.getUsers());
  for (size_t next = 0; next < users.size(); ++next)
    if (auto view = dyn_cast<ViewOp>(users[next]))
      llvm::append_range(users, view->getUsers());
  return users;
}

LogicalResult LocalOp::verify() {
  bool isOnHost = !(*this)->getParentOfType<LaunchOp>();
  if (!isOnHost && !findThreadCode(*this))
    return emitOpError("must be inside a 'tile.threads' or a 'tile.simt', or "
                       "in host code");
  for (Operation *user : collectUsers(*this)) {
    if (isOnHost && isa<StoreOp>(user) && user->getParentOfType<LaunchOp>()) {
      InFlightDiagnostic error =
          emitError("a kernel writes ")
          << describeArray(*this, "this array of the host")
          << ", so allocate it inside the kernel";
      error.attachNote(user->getLoc()) << "it is written here";
      return error;
    }
    if ((*this)->getParentOfType<ThreadsOp>() &&
        user->getParentOfType<ParallelOp>())
      return user->emitOpError("uses a thread's array in a 'tile.parallel', "
                               "whose iterations belong to no thread");
  }
  return verifyNewTile(*this, getDynamicExtents());
}
