//===- Remarks.cpp - Saying what was done ---------------------------------===//

#include "Tile/Transforms/Utils/Remarks.h"

#include "mlir/IR/Remarks.h"

using namespace mlir;

void tile::remarkApplied(Location loc, StringRef optimization,
                         const Twine &what) {
  remark::passed(loc, remark::RemarkOpts::name(optimization).category("tile"))
      << StringRef(what.str());
}

void tile::remarkMissed(Location loc, StringRef optimization,
                        const Twine &why) {
  remark::missed(loc, remark::RemarkOpts::name(optimization).category("tile"))
      << StringRef(why.str());
}
