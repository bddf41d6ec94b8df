//===- Driver.cpp - A GPU's driver, opened at run time --------------------===//

#include "Driver.h"

#include "Tile/Runtime/Status.h"

#include <map>
#include <mutex>

using namespace mlir::tile;

static const Driver &open(Vendor vendor) {
  return vendor == Vendor::Amd ? getHip() : getCuda();
}

const Driver *Driver::get(Vendor vendor) {
  const Driver &driver = open(vendor);
  return driver.isUsable() ? &driver : nullptr;
}

bool Driver::isDormant(Vendor vendor) {
  const Driver &driver = open(vendor);
  return !driver.missing && !driver.hasStarted && !driver.wasStartedElsewhere();
}

const Driver *Driver::getReady(Vendor vendor) {
  const Driver *driver = get(vendor);
  return driver && driver->selectAny() ? driver : nullptr;
}

const Driver *Driver::getCurrent() { return getReady(getCurrentVendor()); }

const GpuFacts *Driver::getFacts(int ordinal) const {
  static std::mutex mutex;
  static std::map<std::pair<Vendor, int>, std::optional<GpuFacts>> known;
  std::scoped_lock lock(mutex);
  std::optional<GpuFacts> &facts = known[{vendor, ordinal}];
  if (!facts)
    facts = describe(ordinal);
  return facts ? &*facts : nullptr;
}

static std::string getName(Vendor vendor) {
  return vendor == Vendor::Amd ? "HIP" : "CUDA";
}

bool Driver::isUsable() const {
  if (!library)
    return fail(absence);
  if (missing)
    return fail("the " + getName(vendor) + " driver lacks " + missing + "; " +
                age);
  std::call_once(starting, [&] {
    initialized = init.raw(0);
    hasStarted = true;
  });
  return check(init.name, initialized);
}

bool Driver::check(const char *call, int result) const {
  if (result == 0)
    return true;
  const char *text = nullptr;
  getErrorString.raw(result, &text);
  return fail(call + (" failed with " + getName(vendor)) + " error " +
              std::to_string(result) + (text ? std::string(": ") + text : ""));
}
