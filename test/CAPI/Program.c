// RUN: env %fake_cuda TILE_PTXAS= tile-capi-test 2>&1 | FileCheck %s

#include "Tile-c/Program.h"

#include <stdio.h>
#include <string.h>

static const char source[] =
    "func.func @fill(%value: i32, %Y: memref<?xi32>) {\n"
    "  %n = tile.param \"n\" = 1\n"
    "  tile.launch (%x) in (%n) threads(32) {\n"
    "    tile.store %value, %Y[%x] : memref<?xi32>\n"
    "  }\n"
    "  return\n"
    "}\n";

static TileProgram *create(const char *name, const char *value) {
  TileOption options[] = {{"set", "n=3"}, {name, value}};
  TileProgram *program =
      tileProgramCreate("fill.mlir", source, strlen(source), options, 2);
  if (!program)
    fprintf(stderr, "%s\n", tileGetLastError());
  return program;
}

static void report(int32_t status) {
  fprintf(stderr, "status %d: %s\n", status, tileGetLastError());
}

int main(void) {
  // CHECK: error: 'device' must be one of auto, cuda, hip, sim, cpu; found 'tpu'
  create("device", "tpu");
  // CHECK: error: unknown option 'colour'
  create("colour", "red");
  // CHECK: fill.mlir:{{.*}} error: unknown target 'sm_10'; the known targets are sm_80, sm_86, sm_89, sm_90a, sm_100, sm_120
  create("target", "sm_10");

  int32_t value = 7;
  _Alignas(16) int32_t y[4] = {0};
  TileTensor arguments[] = {{&value, TILE_I32, 0, {0}, {0}},
                            {y, TILE_I32, 1, {4}, {1}}};

  TileProgram *reference = create("device", "cpu");
  // CHECK: {"arguments":[{"name":"value","type":"i32"},{{.*}}"name":"Y"{{.*}}"device":"cpu"
  fprintf(stderr, "%s\n", tileProgramDescribe(reference));
  // CHECK: status 1: error: the program takes 2 arguments, but got 1
  report(tileProgramRun(reference, arguments, 1));
  // CHECK-NEXT: status 0: {{$}}
  report(tileProgramRun(reference, arguments, 2));
  // CHECK-NEXT: 7 7 7 0
  fprintf(stderr, "%d %d %d %d\n", y[0], y[1], y[2], y[3]);
  tileProgramDestroy(reference);

  // The binary is loaded once, and the stream is the caller's.
  // CHECK-NEXT: load ptx
  // CHECK-NEXT: launch fill_kernel grid 3 1 1 threads 32 shared 0 stream 0
  // CHECK-NEXT: status 0
  // CHECK-NEXT: launch fill_kernel grid 3 1 1 threads 32 shared 0 stream {{[1-9]}}
  // CHECK-NEXT: status 0
  TileProgram *kernel = create("device", "cuda");
  report(tileProgramLaunch(kernel, arguments, 2, 0, NULL));
  report(tileProgramLaunch(kernel, arguments, 2, 0, &value));
  // CHECK-NEXT: status 1: error: cuDeviceGet failed with CUDA error 101
  report(tileProgramLaunch(kernel, arguments, 2, 5, NULL));

  // CHECK-NEXT: status 1: error: argument 'Y' must hold i32, found f32
  arguments[1].type = TILE_F32;
  report(tileProgramLaunch(kernel, arguments, 2, 0, NULL));
  // CHECK-NEXT: status 1: error: argument 'Y' must have rank 1, found 99
  arguments[1] = (TileTensor){y, TILE_I32, 99, {4}, {1}};
  report(tileProgramLaunch(kernel, arguments, 2, 0, NULL));
  // CHECK-NEXT: status 1: error: argument 'Y' needs an address
  arguments[1] = (TileTensor){NULL, TILE_I32, 1, {4}, {1}};
  report(tileProgramLaunch(kernel, arguments, 2, 0, NULL));
  tileProgramDestroy(kernel);
  return 0;
}
