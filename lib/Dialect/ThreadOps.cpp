//===- ThreadOps.cpp - Per-thread code and its barriers -------------------===//

#include "Verifiers.h"

using namespace mlir;
using namespace mlir::tile;

ParseResult ThreadsOp::parse(OpAsmParser &parser, OperationState &result) {
  OpAsmParser::Argument thread;
  thread.type = parser.getBuilder().getIndexType();
  return failure(parser.parseLParen() || parser.parseArgument(thread) ||
                 parser.parseRParen() ||
                 parser.parseOptionalAttrDictWithKeyword(result.attributes) ||
                 parser.parseRegion(*result.addRegion(), thread));
}

void ThreadsOp::print(OpAsmPrinter &p) {
  p << " (" << getBody()->getArguments() << ")";
  p.printOptionalAttrDictWithKeyword((*this)->getAttrs());
  p << " ";
  p.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}

LogicalResult ThreadsOp::verify() {
  if ((*this)->getParentOfType<ThreadsOp>())
    return emitOpError("cannot be inside another");
  if (getRegion().getNumArguments() != 1 ||
      !getRegion().getArgument(0).getType().isIndex())
    return emitOpError("needs one variable, of type index");
  return success();
}

LogicalResult LocalOp::verify() {
  if (!(*this)->getParentOfType<ThreadsOp>())
    return emitOpError("must be inside a 'tile.threads'");
  for (Operation *user : (*this)->getUsers())
    if (user->getParentOfType<ParallelOp>())
      return user->emitOpError("uses a thread's array in a 'tile.parallel', "
                               "whose iterations belong to no thread");
  return verifyNewTile(*this, getDynamicExtents());
}
