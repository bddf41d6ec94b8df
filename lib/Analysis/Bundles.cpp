//===- Bundles.cpp - Neighbouring accesses of one iteration ---------------===//

#include "Tile/Analysis/Bundles.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Ownership.h"
#include "Tile/Analysis/Runs.h"
#include "Tile/Dialect/Internals.h"
#include <map>

using namespace mlir;
using namespace mlir::tile;

namespace {
/// An op of the block that touches memory.
struct Site {
  Operation *op;
  SmallVector<Access> accesses;
  /// Element accesses of one family have one array, and indices that differ
  /// only by their `constants`. Any other op has none.
  std::optional<size_t> family;
  Coordinates constants;
};

class BundleFinder {
public:
  explicit BundleFinder(Block &block) {
    for (Operation &op : block)
      if (!isInert(&op) &&
          !(isElementAccess(&op) && isa<FragmentType>(getArrayType(&op))))
        add(&op);
  }

  std::vector<Bundle> run() {
    std::vector<Bundle> bundles;
    for (const Sites &place : llvm::make_second_range(places))
      for (size_t site : place)
        if (std::optional<Bundle> bundle = startAt(site))
          bundles.push_back(*bundle);
    return bundles;
  }

private:
  /// It bounds the search, and how far an access moves.
  static constexpr size_t kMaxDistance = 256;

  void add(Operation *op) {
    Site &site = sites.emplace_back(Site{op, getAccesses(op), {}, {}});
    if (!isElementAccess(op))
      return;
    IntegerAnalysis integers(op, Trust::NoOverflow);
    Family family = {{getArrayOperand(op).get().getImpl(), 0}};
    for (Value index : getIndices(op)) {
      LinearForm form = integers.getLinearForm(index);
      site.constants.push_back(form.constant);
      family.emplace_back(nullptr, 0);
      for (auto [term, coefficient] : form.terms)
        family.emplace_back(term.getImpl(), coefficient);
      std::sort(family.end() - std::ssize(form.terms), family.end());
    }
    site.family = families.try_emplace(family, families.size()).first->second;
    places[{*site.family, site.constants}].push_back(sites.size() - 1);
  }

  /// The nearest free access like `first`, to the element `distance` after.
  std::optional<size_t> findNeighbour(size_t first, int64_t distance) {
    const Site &site = sites[first];
    Coordinates constants = site.constants;
    int64_t &index = constants[getRunDim(getArrayOperand(site.op).get())];
    if (llvm::AddOverflow(index, distance, index))
      return std::nullopt;
    auto place = places.find({*site.family, constants});
    if (place == places.end())
      return std::nullopt;
    std::optional<size_t> nearest;
    size_t least = kMaxDistance;
    for (size_t other : place->second) {
      Operation *op = sites[other].op;
      size_t apart = std::max(other, first) - std::min(other, first);
      if (apart < least && !taken.contains(other) &&
          op->getName() == site.op->getName() &&
          op->getPropertiesAsAttribute() ==
              site.op->getPropertiesAsAttribute() &&
          getWidestRun(op) > 1)
        std::tie(nearest, least) = std::pair(other, apart);
    }
    return nearest;
  }

  bool mayCross(const Site &moved, const Site &other) const {
    if (moved.family == other.family && moved.constants != other.constants &&
        (hasDistinctElements(getArrayOperand(moved.op).get()) ||
         ArrayRef(moved.constants).drop_back() ==
             ArrayRef(other.constants).drop_back()))
      return true;
    return llvm::none_of(other.accesses, [&](const Access &access) {
      return llvm::any_of(moved.accesses, [&](const Access &own) {
        return conflicts(own, access);
      });
    });
  }

  /// Whether each member can run in the anchor's place. Earlier bundles may
  /// have moved an access into that stretch, so they count at both places.
  bool canGather(ArrayRef<size_t> members, size_t anchor) const {
    return llvm::all_of(members, [&](size_t member) {
      auto [low, high] = std::minmax(member, anchor);
      return llvm::all_of(
          llvm::seq(low + 1, std::max(high, low + 1)), [&](size_t other) {
            return llvm::all_of(gathered.lookup_or(other, Sites{other}),
                                [&](size_t each) {
                                  return mayCross(sites[member], sites[each]);
                                });
          });
    });
  }

  std::optional<Bundle> startAt(size_t first) {
    Operation *op = sites[first].op;
    if (taken.contains(first))
      return std::nullopt;
    Sites members = {first};
    while (std::ssize(members) < getWidestRun(op))
      if (std::optional<size_t> next =
              findNeighbour(first, std::ssize(members)))
        members.push_back(*next);
      else
        break;
    members.resize(llvm::bit_floor(members.size()));
    for (; members.size() > 1; members.resize(members.size() / 2)) {
      size_t anchor = isa<LoadOp>(op) ? *llvm::min_element(members)
                                      : *llvm::max_element(members);
      if (findRunAlignment(op, std::ssize(members)) == RunAlignment::Unlikely ||
          !canGather(members, anchor))
        continue;
      taken.insert_range(members);
      gathered[anchor] = members;
      return Bundle{llvm::map_to_vector(
          members, [&](size_t member) { return sites[member].op; })};
    }
    return std::nullopt;
  }

  using Family = std::vector<std::pair<void *, int64_t>>;
  using Sites = SmallVector<size_t>;

  std::vector<Site> sites;
  std::map<Family, size_t> families;
  /// In the order of addresses, within each family.
  std::map<std::pair<size_t, Coordinates>, Sites> places;
  DenseSet<size_t> taken;
  /// The members of each bundle, by its anchor.
  DenseMap<size_t, Sites> gathered;
};
} // namespace

std::vector<Bundle> Bundle::findAll(Block &block) {
  return BundleFinder(block).run();
}

Operation *Bundle::getAnchor() const {
  auto isEarlier = std::mem_fn(&Operation::isBeforeInBlock);
  return isa<LoadOp>(members.front()) ? *llvm::min_element(members, isEarlier)
                                      : *llvm::max_element(members, isEarlier);
}
