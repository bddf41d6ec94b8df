// `tile.defaults` gives the sizes and scalars that the command line leaves out.

// DEFINE: %{run} = tile-run %s --device=cpu --function
// RUN: %{run} defaults | FileCheck %s
// RUN: %{run} defaults --dim M=2 --input scale=4 --input count=1 | FileCheck %s --check-prefix=GIVEN
// RUN: not %{run} negative_size 2>&1 | FileCheck %s --check-prefix=NEGATIVE

// CHECK: values 5 0.25 -7 1{{$}}
// GIVEN: values 2 4 1 1{{$}}
func.func @defaults(%X: memref<?xf32> {tile.dims = ["M"]}, %scale: f32, %count: i32, %flag: i1)
    attributes {tile.defaults = {M = 5, scale = 0.25, count = -7, flag = true}} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %M = memref.dim %X, %c0 : memref<?xf32>
  tile.launch (%x) in (%c1) threads(32) {
    tile.print "values" (%M, %scale, %count, %flag : index, f32, i32, i1)
  }
  return
}

// NEGATIVE: error: size M is not known; give --dim M=<count>
func.func @negative_size(%X: memref<?xf32> {tile.dims = ["M"]}) attributes {tile.defaults = {M = -1}} {
  return
}
