//===- Cuda.cpp - The CUDA driver, opened at run time ---------------------===//

#include "Cuda.h"

#include "Tile/Runtime/Status.h"

using namespace mlir;
using namespace mlir::tile;

const Cuda &Cuda::getInstance() {
  static const Cuda driver;
  return driver;
}

const Cuda *Cuda::get() {
  const Cuda &driver = getInstance();
  if (!driver.library) {
    fail("there is no CUDA driver (libcuda.so.1)");
    return nullptr;
  }
  if (driver.missing) {
    fail(std::string("the CUDA driver lacks ") + driver.missing +
         "; Tile needs one for CUDA 12.0 or later");
    return nullptr;
  }
  static const int initialized = driver.init.raw(0);
  return checkCuda(driver.init.name, initialized) ? &driver : nullptr;
}

bool tile::checkCuda(const char *call, int result) {
  if (result == 0)
    return true;
  const char *text = nullptr;
  Cuda::getInstance().getErrorString.raw(result, &text);
  return fail(std::string(call) + " failed with CUDA error " +
              std::to_string(result) + (text ? std::string(": ") + text : ""));
}
