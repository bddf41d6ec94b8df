# REQUIRES: hip-headers
# RUN: %python %s %S/../../lib/Runtime > %t.cpp
# RUN: %cxx -std=c++20 -fsyntax-only -I %hip_include -I %S/../../include -I %S/../../lib/Runtime \
# RUN:   %t.cpp
"""Writes C++ that compiles only if the runtime's declarations agree with HIP's own."""

import re
import sys
from pathlib import Path

runtime = Path(sys.argv[1])
text = (runtime / "Driver.h").read_text() + (runtime / "Hip.cpp").read_text()
functions = re.findall(r'Function<([^>]*)>\s+\w+{\s*this,[^}]*"(hip\w+)"}', text)
assert len(functions) == text.count('"hip')

print("""
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include "Driver.h"
#include "HipProperties.h"
#include <hip/hip_runtime_api.h>
using namespace mlir::tile;

template <typename A, typename B>
constexpr bool kPassesAlike = sizeof(A) == sizeof(B) &&
                              std::is_pointer_v<A> == std::is_pointer_v<B>;
template <typename... Ours>
struct Declared {
  template <typename... Theirs>
  static constexpr bool agrees(hipError_t (*)(Theirs...)) {
    return (kPassesAlike<Ours, Theirs> && ...);
  }
};
static_assert(kPassesAlike<hipError_t, int> && hipSuccess == 0);
static_assert(hipStreamCaptureModeThreadLocal == Driver::kCaptureModeThreadLocal);
static_assert(hipStreamCaptureModeRelaxed == Driver::kCaptureModeRelaxed);
static_assert(hipEventDisableTiming == Driver::kEventDisableTiming);
static_assert(hipMemPoolAttrReleaseThreshold == Driver::kPoolReleaseThreshold);
static_assert(sizeof(hipMemPoolProps) == sizeof(Driver::PoolProperties));
static_assert(hipMemAllocationTypePinned == Driver::PoolProperties().pinned);
static_assert(hipMemLocationTypeDevice == Driver::PoolProperties().onDevice);
static_assert(offsetof(hipMemPoolProps, location.id) == offsetof(Driver::PoolProperties, ordinal));
static_assert(sizeof(HipProperties) == sizeof(hipDeviceProp_tR0600));
""")
for field in ("name", "sharedMemPerBlock", "l2CacheSize", "gcnArchName"):
    for measure in (f"offsetof({{}}, {field})", f"sizeof({{}}::{field})"):
        ours, theirs = map(measure.format, ("HipProperties", "hipDeviceProp_tR0600"))
        print(f"static_assert({ours} == {theirs});")
for parameters, name in functions:
    # C++ has further overloads of this one.
    if name == "hipMallocFromPoolAsync":
        name = f"static_cast<hipError_t (*)(void **, size_t, hipMemPool_t, hipStream_t)>({name})"
    print(f"static_assert(Declared<{parameters}>::agrees({name}));")
