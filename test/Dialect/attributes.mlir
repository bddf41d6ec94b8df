// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// Layouts are printed as aliases, in canonical form.
// CHECK-DAG: #[[$ATOM:fragment[0-9]*]] = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8], threads = [4:d1*2, 8:d0*1, 4:d0*16]>
// CHECK-DAG: #[[$REPLICAS:fragment[0-9]*]] = #tile.fragment_layout<registers = [], threads = [4:replica, 32:d0*1]>
// CHECK-DAG: #[[$MERGED:fragment[0-9]*]] = #tile.fragment_layout<registers = [6:d0*1], threads = [32:replica]>
// CHECK-DAG: #[[$BOXES:shared[0-9]*]] = #tile.shared_layout<[64:d1*1, 128:d0*1, 2:d1*64], swizzle = 128>
// CHECK-DAG: #[[$PLAIN:shared[0-9]*]] = #tile.shared_layout<[24:d0*1], swizzle = 0>

// CHECK: module attributes {tile.target = "sm_90a"}
module attributes {tile.target = "sm_90a"} {
  // CHECK-LABEL: @fragment_layouts
  // CHECK-SAME: {atom = #[[$ATOM]], merged = #[[$MERGED]], replicas = #[[$REPLICAS]]}
  func.func private @fragment_layouts() attributes {
    atom = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8], threads = [4:d1*2, 8:d0*1, 4:d0*16]>,
    merged = #tile.fragment_layout<registers = [2:d0*1, 1:d1*1, 3:d0*2], threads = [4:replica, 8:replica]>,
    replicas = #tile.fragment_layout<registers = [], threads = [4:replica, 32:d0*1]>}

  // CHECK-LABEL: @shared_layouts
  // CHECK-SAME: {boxes = #[[$BOXES]], plain = #[[$PLAIN]]}
  func.func private @shared_layouts() attributes {
    boxes = #tile.shared_layout<[64:d1*1, 128:d0*1, 2:d1*64], swizzle = 128>,
    plain = #tile.shared_layout<[8:d0*1, 3:d0*8], swizzle = 0>}

  // CHECK-LABEL: @defaults
  // CHECK-SAME: tile.defaults = {M = 512 : i64, scale = 5.000000e-01 : f64}
  func.func private @defaults() attributes {tile.defaults = {M = 512, scale = 0.5}}

  // A replica count of 1 is not printed.
  // CHECK-LABEL: @replicas
  // CHECK-SAME: one = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 2>,
  // CHECK-SAME: two = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 2, replicas = 2>
  func.func private @replicas() attributes {
    one = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 2, replicas = 1>,
    two = #tile.instruction<"mma.sync", n = 8, rows = 1, columns = 2, replicas = 2>}

  // The fields of an instruction may come in any order.
  // CHECK-LABEL: @instruction
  // CHECK-SAME: #tile.instruction<"wgmma", n = 256, rows = 2, columns = 1>
  func.func private @instruction() attributes {
    choice = #tile.instruction<"wgmma", columns = 1, rows = 2, n = 256>}

  // CHECK-LABEL: @arguments
  // CHECK-SAME: {tile.alignment = 8 : i64, tile.dims = ["M", ""], tile.name = "A", tile.read, tile.written}
  // CHECK-SAME: f32 {tile.name = "scale"}
  func.func private @arguments(
      memref<?x?xf16> {tile.alignment = 8, tile.dims = ["M", ""], tile.name = "A", tile.read, tile.written},
      f32 {tile.name = "scale"})
}
