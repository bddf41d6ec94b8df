//===- Variants.cpp - Choosing among an object file's variants ------------===//

#include "Driver.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Status.h"

#include <algorithm>
#include <span>

using namespace mlir;
using namespace mlir::tile;

static const GpuFacts *findCurrentGpu(Vendor vendor) {
  const Driver *driver = Driver::getReady(vendor);
  std::optional<int> ordinal =
      driver ? driver->getCurrentOrdinal() : std::nullopt;
  return ordinal ? driver->getFacts(*ordinal) : nullptr;
}

static bool runsOn(const Variant &variant, const GpuFacts &gpu) {
  if (!gpu.architecture.empty())
    return gpu.architecture == variant.target;
  return variant.firstCapability <= gpu.computeCapability &&
         gpu.computeCapability <= variant.lastCapability &&
         variant.sharedBytes <= gpu.sharedBytesPerBlock;
}

static bool takes(const Variant &variant,
                  std::span<const TileTensor> arguments) {
  return std::equal(arguments.begin(), arguments.end(), variant.alignments,
                    [](const TileTensor &argument, int64_t bytes) {
                      return tileGetAlignment(&argument) >= bytes;
                    });
}

/// The last variant that can run on the GPU assumes least, so its error says
/// what is needed.
static const Variant *choose(std::span<const Variant> variants,
                             const GpuFacts &gpu,
                             std::span<const TileTensor> arguments) {
  const Variant *last = nullptr;
  for (const Variant &variant : variants) {
    if (!runsOn(variant, gpu))
      continue;
    if (takes(variant, arguments))
      return &variant;
    last = &variant;
  }
  return last;
}

static std::string listTargets(std::span<const Variant> variants) {
  std::string names;
  for (const Variant &variant : variants)
    if (!names.ends_with(variant.target))
      names += (names.empty() ? "" : ", ") + std::string(variant.target);
  return names;
}

int32_t tile::tileRunVariant(const Variant *variants, int64_t variantCount,
                             int64_t argumentCount, void *stream,
                             const TileTensor *arguments) {
  std::span all(variants, variantCount);
  tileBegin(stream);
  if (!arguments && argumentCount != 0)
    return !fail("the array of arguments is null");

  std::string reasons;
  for (Vendor vendor : getCandidateVendors()) {
    if (std::ranges::count(all, static_cast<int64_t>(vendor),
                           &Variant::vendor) == 0)
      continue;
    if (const GpuFacts *gpu = findCurrentGpu(vendor)) {
      if (const Variant *best =
              choose(all, *gpu, std::span(arguments, argumentCount)))
        return best->entry(stream, arguments);
      fail(gpu->describe());
    }
    collectFailure(reasons);
  }
  // A wrong argument is wrong on any machine, so it is named first.
  if (all.front().check(arguments) == 0)
    fail("the program is compiled for " + listTargets(all) + ", but " +
         (reasons.empty() ? "the selected GPU is another vendor's" : reasons));
  return 1;
}
