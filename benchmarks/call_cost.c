/* The host's time for a call of examples/gemm.mlir through its C header, beside
   that for the driver's launch of an empty kernel with as many bytes of
   parameters. Batches are short, so that the driver's queue never fills. */

#include "gemm.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIZE = 64, BATCH = 100, ROUNDS = 201 };

static const char kEmptyKernel[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".visible .entry empty(.param .align 64 .b8 unused[448]) { ret; }\n";

static int (*launchKernel)(void *, unsigned, unsigned, unsigned, unsigned,
                           unsigned, unsigned, unsigned, void *, void **,
                           void **);
static void *emptyKernel;
static void *matrices[3];

static void require(bool hasWorked, const char *what) {
  if (hasWorked)
    return;
  fprintf(stderr, "cannot %s: %s\n", what, tileGetLastError());
  exit(EXIT_FAILURE);
}

static void loadEmptyKernel(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  int (*load)(void **, const void *, unsigned, int *, void **) =
      dlsym(driver, "cuModuleLoadDataEx");
  int (*find)(void **, void *, const char *) =
      dlsym(driver, "cuModuleGetFunction");
  launchKernel = dlsym(driver, "cuLaunchKernel");
  void *module = NULL;
  require(load(&module, kEmptyKernel, 0, NULL, NULL) == 0 &&
              find(&emptyKernel, module, "empty") == 0,
          "load the empty kernel");
}

static int launchBare(void) {
  static char bytes[448];
  void *parameters[] = {bytes};
  return launchKernel(emptyKernel, 1, 1, 1, 384, 1, 1, 0, NULL, parameters,
                      NULL);
}

static int callTile(void) {
  return gemm(NULL, matrices[0], matrices[1], matrices[2], SIZE, SIZE, SIZE);
}

static double getMicroseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double timeOne(int (*launch)(void)) {
  require(tileGpuSynchronize() == 0, "run");
  double start = getMicroseconds();
  for (int count = 0; count < BATCH; ++count)
    require(launch() == 0, "launch");
  return (getMicroseconds() - start) / BATCH;
}

static int compare(const void *a, const void *b) {
  double difference = *(const double *)a - *(const double *)b;
  return (difference > 0) - (difference < 0);
}

static double getMedian(double *times) {
  qsort(times, ROUNDS, sizeof *times, compare);
  return times[ROUNDS / 2];
}

int main(void) {
  require(tileGpuSelect("cuda", 0) == 0, "select a GPU");
  loadEmptyKernel();
  for (int index = 0; index < 3; ++index)
    matrices[index] = tileGpuAllocate((int64_t)2 * SIZE * SIZE);

  double bare[ROUNDS];
  double tile[ROUNDS];
  double extra[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    bare[round] = timeOne(launchBare);
    tile[round] = timeOne(callTile);
    extra[round] = tile[round] - bare[round];
  }
  printf("bare launch %.2f us, call %.2f us, difference %.2f us\n",
         getMedian(bare), getMedian(tile), getMedian(extra));
}
