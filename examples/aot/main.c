/* Runs the kernel of scores.mlir, with no LLVM and no toolkit. */

#include "scores.h"

#include <stdio.h>
#include <stdlib.h>

enum { M = 200, N = 300, LONGEST = 256 };

static int8_t a[M * LONGEST];
static int8_t b[N * LONGEST];
static int32_t c[M * N];

static void require(bool hasWorked) {
  if (hasWorked)
    return;
  fprintf(stderr, "error: %s\n", tileGetLastError());
  exit(EXIT_FAILURE);
}

static void *copyToGpu(const void *data, int64_t bytes) {
  void *copy = tileGpuAllocate(bytes);
  require(copy && tileGpuUpload(copy, data, bytes) == 0);
  return copy;
}

static int countMistakes(int length) {
  int mistakes = 0;
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j) {
      int32_t sum = 0;
      for (int k = 0; k < length; ++k)
        sum += a[i * length + k] * b[j * length + k];
      mistakes += sum != c[i * N + j];
    }
  return mistakes;
}

int main(void) {
  for (int i = 0; i < M * LONGEST; ++i)
    a[i] = (int8_t)(i * 7 % 251 - 125);
  for (int i = 0; i < N * LONGEST; ++i)
    b[i] = (int8_t)(i * 11 % 241 - 120);

  /* A program that has a toolkit would use cudaMalloc and its like instead. */
  int8_t *gpuA = copyToGpu(a, sizeof a);
  int8_t *gpuB = copyToGpu(b, sizeof b);
  int32_t *gpuC = copyToGpu(c, sizeof c);

  /* Rows of 255 bytes take the variant that assumes no alignment. */
  int mistakes = 0;
  for (int length = LONGEST; length >= LONGEST - 1; --length) {
    require(scores(/*stream=*/NULL, gpuA, gpuB, gpuC, M, length, N) == 0);
    require(tileGpuDownload(c, gpuC, sizeof c) == 0);
    mistakes += countMistakes(length);
  }
  printf("%d of %d scores are wrong\n", mistakes, 2 * M * N);

  require(tileGpuFree(gpuA) == 0 && tileGpuFree(gpuB) == 0 &&
          tileGpuFree(gpuC) == 0);
  return mistakes == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
