//===- ThreadOps.td - Per-thread code and its barriers -----*- tablegen -*-===//

#ifndef TILE_DIALECT_THREADOPS_TD
#define TILE_DIALECT_THREADOPS_TD

include "Tile/Dialect/TileTypes.td"

def Tile_ThreadsOp : Tile_CollectiveOp<"threads", [NoTerminator, SingleBlock,
                                                   RecursiveMemoryEffects]> {
  let summary = "Runs code once on each thread";
  let description = [{
    Runs the body for each number from 0 to the launch's `threads`. Between two
    barriers the threads run in any order, so none may touch an element that
    another one writes, atomics aside.

    The body's start and end are barriers, and so is each op in it that the whole
    block runs, such as `tile.sync_threads`, `tile.copy` or `tile.parallel`. The
    operands of such an op, and the bounds and conditions of the `scf` ops round it,
    must be *uniform*: computed from values outside the body, and from loads of
    tiles and tensors at uniform indices.

    ```mlir
    func.func @example(%Y: memref<128xi32>, %blocks: index) {
      %c127 = arith.constant 127 : index
      tile.launch (%x) in (%blocks) threads(128) {
        %slots = tile.shared : !tile.shared<128xi32>
        tile.threads (%t) {
          %own = arith.index_cast %t : index to i32
          tile.store %own, %slots[%t] : !tile.shared<128xi32>
          tile.sync_threads
          %mirror = arith.subi %c127, %t : index
          %other = tile.load %slots[%mirror] : !tile.shared<128xi32>
          tile.store %other, %Y[%t] : memref<128xi32>
        }
      }
      return
    }
    ```
  }];
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Tile_SimtOp : Tile_CollectiveOp<"simt", [NoTerminator, SingleBlock,
                                             RecursiveMemoryEffects]> {
  let summary = "Runs code on each thread, with implicit barriers";
  let description = [{
    The SIMT model of TileLang. Like `tile.threads`, it runs the body for each number
    from 0 to the launch's `threads`, and the ops that the whole block runs must be
    uniform in it. It adds these rules, and costs nothing if no op depends on the thread.

    | In the body | Meaning |
    |---|---|
    | Two accesses of a tile, of which one writes | A barrier stands between them, if all threads pass a point between them. A tensor gets none |
    | A uniform `tile.store` of a tile or a tensor | It is made once, between barriers |
    | A uniform `tile.print` | It prints once |
    | A `tile.atomic` outside any parallel loop | Every thread makes it |
    | A `tile.local` that only uniform stores write, of at most 64 elements | Its elements are uniform |
    | A `tile.parallel` that uses a value which is not uniform, or whose iterations pass values on in a `tile.local` | Iteration n, in row-major order, runs on thread n modulo `threads` |
    | A `tile.parallel` that stores only to local arrays with dimensions, and loads from no fragment | Each thread runs all its iterations, in order |
    | A `tile.parallel` in another | One loop with the variables of both, if only loads and arithmetic come before it and nothing after. Otherwise a serial loop |
    | Tile ops under a condition on the thread's number alone, such as `%t < 64` | They run if it selects any thread. In a manual launch, branches that wait for one another become roles |
    | A barrier under any other condition on the thread | The threads that reach it wait for one another |
    | A `tile.pipelined` that is not uniform, stands in a parallel loop, or carries a uniform `tile.local` | A serial loop. The last gets a remark |

    An index that is certain to leave its tile or local array gets a warning, and a fragment
    that a longer parallel loop stores to grows. An index that is always negative, as if it
    counted from the end, is an error. It is allowed under a condition on its variables, and as
    plain padding, such as `A[i - 3]` beside `A[i - 1]`.

    Upstream's canonicalisation merges neighbouring branches, and so may remove the place
    of a barrier. Run the stage `source` before canonicalising.

    ```mlir
    func.func @example(%Y: memref<128xi32>, %blocks: index) {
      %c127 = arith.constant 127 : index
      tile.launch (%x) in (%blocks) threads(128) {
        %slots = tile.shared : !tile.shared<128xi32>
        tile.simt (%t) {
          %own = arith.index_cast %t : index to i32
          tile.store %own, %slots[%t] : !tile.shared<128xi32>
          %mirror = arith.subi %c127, %t : index
          %other = tile.load %slots[%mirror] : !tile.shared<128xi32>
          tile.store %other, %Y[%t] : memref<128xi32>
        }
      }
      return
    }
    ```
  }];
  let regions = (region SizedRegion<1>:$region);
  let extraClassDeclaration = [{
    BlockArgument getThread() { return getBody()->getArgument(0); }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Tile_LocalOp : Tile_Op<"local", [Tile_InKernel]> {
  let summary = "Allocates a variable or an array for each thread";
  let description = [{
    Stands in a `tile.simt` or a `tile.threads`, where each thread has its own, or in
    host code. Only `tile.load`, `tile.store` and `tile.view` may use it. A kernel may
    read a local array of the host, but not write it, and no parallel loop may use a
    local array of a `tile.threads`. The array keeps its contents across barriers, and
    starts undefined. With no dimensions it is a mutable scalar. It has at most 1024
    elements, and takes one compile-time operand for each `?` extent.

    ```mlir
    func.func @example(%blocks: index, %value: f32) {
      %c0 = arith.constant 0 : index
      tile.launch (%x) in (%blocks) threads(128) {
        tile.threads (%t) {
          %sum = tile.local : !tile.local<f32>
          tile.store %value, %sum[] : !tile.local<f32>
          %window = tile.local : !tile.local<4xf32>
          tile.store %value, %window[%c0] : !tile.local<4xf32>
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$dynamic_extents);
  let results = (outs Res<Tile_LocalType, "", [MemAlloc]>:$array);
  let assemblyFormat =
      "(`(` $dynamic_extents^ `)`)? attr-dict `:` qualified(type($array))";
  let hasVerifier = 1;
}

def Tile_SyncThreadsOp : Tile_CollectiveOp<"sync_threads", [Tile_Orders]> {
  let summary = "Waits for every thread of the block";
  let description = [{
    A barrier of `tile.simt` or `tile.threads`. Elsewhere it does nothing, since a
    block runs its ops in order anyway.
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_CountThreadsOp : Tile_CollectiveOp<"count_threads", [Tile_Orders]> {
  let summary = "Waits for every thread, and counts those that find a condition true";
  let description = [{
    A barrier of per-thread code, like CUDA's `__syncthreads_count`. Its result is uniform.

    ```mlir
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        tile.simt (%t) {
          %is_first = arith.cmpi eq, %t, %x : index
          %count = tile.count_threads %is_first
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins I1:$condition);
  let results = (outs I32:$count);
  let assemblyFormat = "$condition attr-dict";
}

def Tile_SyncGroupOp : Tile_CollectiveOp<"sync_group", [Tile_Orders, Tile_Arrival]> {
  let summary = "Waits for a given number of threads";
  let description = [{
    A named barrier of a `tile.simt`, like PTX's `bar.sync`. Threads go on once that many
    have reached an op with this `id`. With `arrive` they count, but do not wait.

    If no op has `arrive`, and each is reached by all the threads that it waits for, they
    are ordinary barriers. Otherwise the branches that hold them become roles, and the
    launch is manual. It may then use up to 7 ids, which must be constants.

    ```mlir
    func.func @example(%blocks: index) {
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      tile.launch (%x) in (%blocks) threads(128) {
        tile.simt (%t) {
          %is_early = arith.cmpi ult, %t, %c64 : index
          scf.if %is_early {
            tile.sync_group %c1 threads 64
          }
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins Index:$id, ConfinedAttr<I32Attr, [IntPositive]>:$threads,
                       UnitAttr:$arrive);
  let assemblyFormat = "$id `threads` $threads (`arrive` $arrive^)? attr-dict";
}

def Tile_ThreadReturnOp : Tile_Op<"thread_return", [Tile_InKernel, Tile_Orders]> {
  let summary = "Ends a thread's part in its per-thread code";
  let description = [{
    The thread skips the rest of the `tile.simt` or `tile.threads`. Barriers and warp ops
    go on without it. Tile ops and parallel loops may follow only if the return is uniform.

    ```mlir
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        tile.simt (%t) {
          %is_spare = arith.cmpi uge, %t, %blocks : index
          scf.if %is_spare {
            tile.thread_return
          }
        }
      }
      return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_FenceOp : Tile_Op<"fence", [Tile_InKernel, Tile_Orders]> {
  let summary = "Orders a thread's accesses, as other threads see them";
  let description = [{
    A sequentially consistent fence of a block, the device or the system, like CUDA's
    `__threadfence`. An atomic after a fence is a release, and one before a fence an
    acquire. The fence also orders what the whole block has done before it and does after
    it, so one thread may signal or wait for its block.

    ```mlir
    func.func @example(%Y: memref<128xi32>, %Count: memref<?xi32>, %blocks: index) {
      %one = arith.constant 1 : i32
      tile.launch (%x) in (%blocks) threads(128) {
        tile.simt (%t) {
          tile.store %one, %Y[%t] : memref<128xi32>
          tile.fence device
          %done = tile.atomic add %one, %Count[%x] : memref<?xi32>
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins Tile_Scope:$scope);
  let assemblyFormat = "$scope attr-dict";
}

def Tile_SyncGridOp : Tile_CollectiveOp<"sync_grid", [Tile_Orders]> {
  let summary = "Waits for every block of the grid";
  let description = [{
    All that any block does before the op happens before all that any block does after
    it. The grid may have any size: each side becomes a kernel of its own, and tiles
    and scalars cross in a workspace. So the bounds, conditions and carried values of
    the `scf` ops round it must be computed from the host's values alone.

    ```mlir
    func.func @example(%Y: memref<?xf32>, %blocks: index, %value: f32) {
      %c0 = arith.constant 0 : index
      tile.launch (%x) in (%blocks) threads(128) {
        tile.store %value, %Y[%x] : memref<?xf32>
        tile.sync_grid
        %first = tile.load %Y[%c0] : memref<?xf32>
      }
      return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

#endif // TILE_DIALECT_THREADOPS_TD
