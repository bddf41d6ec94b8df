//===- FakeHip.cpp - A HIP driver that runs nothing -----------------------===//
//
// Built as libamdhip64.so.7, it prints what the runtime asks of it.
// FAKE_HIP_CHIP changes the GPU, FAKE_HIP_REFUSES fails each load, and
// FAKE_HIP_REPORTS has each kernel write to a log in its first parameter.
//
//===----------------------------------------------------------------------===//

#include "../../include/Tile/Runtime/Log.h"
#include "../../lib/Runtime/HipProperties.h"

#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string_view>

using mlir::tile::HipProperties;

static constexpr int kInvalidDevice = 101;
static constexpr int kInvalidImage = 200;

static int giveHandle(void **place) {
  static int anything;
  *place = &anything;
  return 0;
}

/// What a kernel would leave that has printed once and failed an assertion.
static void fillLog(int64_t *words) {
  constexpr std::string_view kFailure("somewhere\0too small\0", 20);
  words[mlir::tile::log::kHasFailed] = 1;
  kFailure.copy(reinterpret_cast<char *>(words + mlir::tile::log::kFailure),
                kFailure.size());
  words[mlir::tile::log::kUsed] = words[mlir::tile::log::kRecords] = 3;
  std::memcpy(words + mlir::tile::log::kRecords + 1, "n %lld\n",
              sizeof(int64_t));
  words[mlir::tile::log::kRecords + 2] = 42;
}

extern "C" {

int hipInit() { return 0; }
int hipDrvGetErrorString(int, const char **text) {
  *text = "a fake error";
  return 0;
}
int hipGetDevicePropertiesR0600(HipProperties *properties, int ordinal) {
  const char *chip = std::getenv("FAKE_HIP_CHIP");
  std::string_view("Fake Radeon").copy(properties->name.data(), 255);
  std::string_view(chip ? chip : "gfx942:sramecc+:xnack-")
      .copy(properties->gcnArchName.data(), 255);
  properties->sharedMemPerBlock = 65536;
  return ordinal == 0 ? 0 : kInvalidDevice;
}
int hipGetDevice(int *ordinal) { return *ordinal = 0; }
int hipSetDevice(int ordinal) { return ordinal == 0 ? 0 : kInvalidDevice; }
int hipDeviceSynchronize() { return 0; }

int hipMalloc(void **memory, size_t bytes) {
  return posix_memalign(memory, 256, bytes);
}
int hipFree(void *memory) {
  std::free(memory);
  return 0;
}
int hipMemPoolCreate(void **pool) { return giveHandle(pool); }
int hipMemPoolSetAttribute() { return 0; }
int hipMallocFromPoolAsync(void **memory, size_t bytes) {
  std::cerr << "allocate " << bytes << "\n";
  return hipMalloc(memory, bytes);
}
int hipFreeAsync(void *memory) {
  std::cerr << "free\n";
  return hipFree(memory);
}
int hipMemsetD8Async(void *memory, unsigned char value, size_t bytes) {
  std::memset(memory, value, bytes);
  return 0;
}
int hipMemcpyHtoD(void *to, const void *from, size_t bytes) {
  std::memcpy(to, from, bytes);
  return 0;
}
int hipMemcpyDtoH(void *to, const void *from, size_t bytes) {
  return hipMemcpyHtoD(to, from, bytes);
}

/// It takes a shared object for AMDGPU and HSA, and names its chip by number.
int hipModuleLoadData(void **module, const unsigned char *image) {
  if (std::getenv("FAKE_HIP_REFUSES") ||
      std::memcmp(image, "\177ELF", 4) != 0 || image[7] != 64 ||
      image[16] != 3 || image[18] != 224)
    return kInvalidImage;
  std::cerr << "load machine " << int{image[48]} << "\n";
  return giveHandle(module);
}
int hipModuleUnload() { return 0; }
int hipModuleGetFunction(const char **function, void *, const char *name) {
  *function = name;
  return 0;
}
int hipModuleLaunchKernel(const char *function, unsigned x, unsigned y,
                          unsigned z, unsigned threads, unsigned, unsigned,
                          unsigned sharedBytes, void *, int64_t ***parameters) {
  std::cerr << "launch " << function << " grid " << x << " " << y << " " << z
            << " threads " << threads << " shared " << sharedBytes << "\n";
  if (std::getenv("FAKE_HIP_REPORTS"))
    fillLog(*parameters[0]);
  return 0;
}

int hipStreamCreateWithFlags(void **stream) { return giveHandle(stream); }
int hipStreamDestroy() { return 0; }
int hipStreamSynchronize() {
  std::cerr << "wait\n";
  return 0;
}
int hipStreamIsCapturing(void *, int *status) { return *status = 0; }
int hipStreamBeginCapture() { return 0; }
int hipStreamEndCapture(void *, void **graph) { return giveHandle(graph); }
int hipGraphInstantiateWithFlags(void **replay) { return giveHandle(replay); }
int hipGraphLaunch() { return 0; }
int hipGraphDestroy() { return 0; }
int hipGraphExecDestroy() { return 0; }
int hipEventCreateWithFlags(void **event) { return giveHandle(event); }
int hipEventDestroy() { return 0; }
int hipEventRecord() { return 0; }
int hipEventQuery() { return 0; }
int hipThreadExchangeStreamCaptureMode() { return 0; }
int hipEventElapsedTime(float *milliseconds) {
  *milliseconds = 1.6F;
  return 0;
}

} // extern "C"
