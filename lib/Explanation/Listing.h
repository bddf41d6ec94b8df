//===- Listing.h - Source lines with notes ----------------------*- C++ -*-===//

#ifndef TILE_LIB_EXPLANATION_LISTING_H
#define TILE_LIB_EXPLANATION_LISTING_H

#include "mlir/IR/Location.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SourceMgr.h"

#include <map>
#include <set>

namespace mlir::tile {

class Listing {
public:
  /// A line keeps its notes in order, and each only once.
  void add(Location loc, const Twine &note);
  void print(raw_ostream &out, llvm::SourceMgr &sources) const;

private:
  using Notes =
      SetVector<std::string, std::vector<std::string>, std::set<std::string>>;
  std::map<StringRef, std::map<unsigned, Notes>> files;
};

} // namespace mlir::tile

#endif // TILE_LIB_EXPLANATION_LISTING_H
