// RUN: tile-opt %s --convert-tile-to-launch-func --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.

!A = memref<?x?xf16>
!map = !tile.tensor_map<8x32xf16, swizzle = 64>

// CHECK: module attributes {gpu.container_module}
gpu.binary @kernels [#gpu.object<#nvvm.target, "image">]

// CHECK-LABEL: @launch
// CHECK:       cf.assert %arg2, "no"
// CHECK:       %[[ROOM:.*]], %{{.*}} = gpu.alloc async
// CHECK:       arith.cmpi sgt
// CHECK:       scf.if
// CHECK:         llvm.call @tileEncodeTensorMap
// CHECK:         cf.assert
// CHECK:         gpu.launch_func @kernels::@k blocks in (%arg1, {{.*}} threads in (%c384, {{.*}} dynamic_shared_memory_size %c4096_i32
// CHECK-SAME:      args(%{{.*}} : !llvm.ptr, %{{.*}} : i64, %{{.*}} : !llvm.array<16 x i64>)
// CHECK:       gpu.dealloc async {{.*}} %[[ROOM]]
func.func @launch(%A: !A {tile.name = "A"}, %n: index, %holds: i1) {
  tile.assert %holds, "no"
  %room = tile.workspace(%n) : memref<?xf32>
  %map = tile.tensor_map %A : !A -> !map
  tile.launch_kernel @kernels::@k grid(%n) threads 384 shared_bytes 4096 min_registers 0
      (%room, %n, %map : memref<?xf32>, index, !map)
  return
}

// Nothing here can ask the GPU how many blocks fit, and a persistent kernel needs no clusters.
// CHECK-LABEL: @grids
// CHECK: cf.assert %{{.*}}, "the grid has too many blocks"
// CHECK: %[[BLOCKS:.*]] = arith.minsi %{{.*}}, %c132
// CHECK: gpu.launch_func @kernels::@k blocks in (%[[BLOCKS]], %c1{{[_0-9]*}}, %c1
// CHECK: gpu.launch_func @kernels::@k clusters in (%c2
func.func @grids(%n: index) {
  tile.launch_kernel @kernels::@k grid(%n, %n) threads 128 shared_bytes 0 min_registers 0
      cluster [1, 2] persistent 132
  tile.launch_kernel @kernels::@k grid(%n) threads 128 shared_bytes 0 min_registers 0 cluster [2]
  return
}

// -----

gpu.module @kernels {
  gpu.func @k() kernel { gpu.return }
}

func.func @early(%n: index) {
  // expected-error @+1 {{needs its kernel in the LLVM dialect}}
  tile.launch_kernel @kernels::@k grid(%n) threads 128 shared_bytes 0 min_registers 0
  return
}

// -----

gpu.binary @kernels [#gpu.object<#rocdl.target, "image">]

func.func @prints(%n: index) {
  // expected-error @+1 {{a kernel that prints or asserts needs Tile's runtime}}
  %log = tile.log : memref<1048576xi64>
  tile.launch_kernel @kernels::@k grid(%n) threads 128 shared_bytes 0 min_registers 0
      (%log : memref<1048576xi64>)
  return
}
