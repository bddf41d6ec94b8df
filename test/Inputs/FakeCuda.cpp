//===- FakeCuda.cpp - A CUDA driver that runs nothing ---------------------===//
//
// Built as libcuda.so.1, it prints what the runtime asks of it, so that tests
// can see that without a GPU. FAKE_CUDA_MAJOR and FAKE_CUDA_REGISTERS change
// what it reports.
//
//===----------------------------------------------------------------------===//

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <span>
#include <string>

static int getSetting(const char *name, int otherwise) {
  const char *text = std::getenv(name);
  return text ? std::stoi(text) : otherwise;
}

template <typename T>
static int give(T *place, T value) {
  *place = value;
  return 0;
}

static int giveHandle(void **place) {
  static int anything;
  return give<void *>(place, &anything);
}

template <typename T>
static void print(const char *name, const T *values, size_t count) {
  std::cerr << " " << name;
  for (T value : std::span(values, count))
    std::cerr << " " << value;
}

extern "C" {

int cuInit() { return 0; }
int cuGetErrorString(int, const char **text) {
  return give(text, "a fake error");
}
int cuDeviceGet(int *device, int ordinal) {
  return ordinal == 0 ? give(device, 0) : 101;
}
int cuDeviceGetName(char *name, int length) {
  std::strncpy(name, "Fake GPU", length);
  return 0;
}
int cuDeviceGetAttribute(int *value, int attribute) {
  if (attribute == 97)
    return give(value, 227 * 1024);
  return give(value, attribute == 75 ? getSetting("FAKE_CUDA_MAJOR", 9) : 0);
}

int cuDevicePrimaryCtxRetain(void **context) { return giveHandle(context); }
int cuCtxPushCurrent_v2() { return 0; }
int cuCtxPopCurrent_v2() { return 0; }
int cuCtxGetId(void *, unsigned long long *id) { return give(id, 1ULL); }
int cuCtxSynchronize() { return 0; }

int cuMemAlloc_v2(void **memory, size_t bytes) {
  return posix_memalign(memory, 256, bytes);
}
int cuMemFree_v2(void *memory) {
  std::free(memory);
  return 0;
}
int cuMemAllocAsync(void **memory, size_t bytes) {
  std::cerr << "allocate " << bytes << "\n";
  return cuMemAlloc_v2(memory, bytes);
}
int cuMemFreeAsync(void *memory) {
  std::cerr << "free\n";
  return cuMemFree_v2(memory);
}
int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) {
  std::memcpy(to, from, bytes);
  return 0;
}
int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) {
  return cuMemcpyHtoD_v2(to, from, bytes);
}

int cuModuleLoadDataEx(void **module, const char *image) {
  std::cerr << "load " << (std::strstr(image, ".target sm_") ? "ptx" : "cubin")
            << "\n";
  return giveHandle(module);
}
int cuModuleGetFunction(const char **function, void *, const char *name) {
  return give(function, name);
}
int cuFuncGetAttribute(int *value) {
  return give(value, getSetting("FAKE_CUDA_REGISTERS", 255));
}
int cuFuncSetAttribute() { return 0; }

int cuLaunchKernel(const char *function, unsigned x, unsigned y, unsigned z,
                   unsigned threads, unsigned, unsigned, unsigned sharedBytes,
                   void *stream) {
  std::cerr << "launch " << function << " grid " << x << " " << y << " " << z
            << " threads " << threads << " shared " << sharedBytes << " stream "
            << reinterpret_cast<uintptr_t>(stream) << "\n";
  return 0;
}

int cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, void *data,
                           const uint64_t *sizes, const uint64_t *strides,
                           const uint32_t *box, const uint32_t *, int,
                           int swizzle) {
  std::cerr << "map type " << type;
  print("sizes", sizes, rank);
  print("strides", strides, rank - 1);
  print("box", box, rank);
  std::cerr << " swizzle " << swizzle << "\n";
  return reinterpret_cast<uintptr_t>(map) % 64 == 0 &&
                 reinterpret_cast<uintptr_t>(data) % 16 == 0
             ? 0
             : 1;
}

int cuStreamCreate(void **stream) { return giveHandle(stream); }
int cuStreamSynchronize() { return 0; }
int cuMemsetD8Async() { return 0; }
int cuStreamDestroy_v2() { return 0; }
int cuStreamBeginCapture_v2() { return 0; }
int cuStreamEndCapture(void *, void **graph) { return giveHandle(graph); }
int cuGraphInstantiateWithFlags(void **replay) { return giveHandle(replay); }
int cuGraphLaunch() { return 0; }
int cuGraphDestroy() { return 0; }
int cuGraphExecDestroy() { return 0; }
int cuEventCreate(void **event) { return giveHandle(event); }
int cuEventDestroy_v2() { return 0; }
int cuEventRecord() { return 0; }
int cuEventElapsedTime(float *milliseconds) { return give(milliseconds, 1.6F); }

} // extern "C"
