//===- GridOps.td - Ops that reach beyond one block --------*- tablegen -*-===//

#ifndef TILE_DIALECT_GRIDOPS_TD
#define TILE_DIALECT_GRIDOPS_TD

include "Tile/Dialect/TileTypes.td"
include "mlir/Interfaces/LoopLikeInterface.td"

def Tile_PersistentOp : Tile_UnstableOp<"persistent", [NoTerminator, SingleBlock,
    RecursiveMemoryEffects, DeclareOpInterfaceMethods<LoopLikeOpInterface>]> {
  let summary = "Runs a persistent kernel's loop over the grid";
  let description = [{
    **Unstable.** In a persistent kernel, the launch starts only as many blocks as fit
    on the GPU, and they share out the points of its grid. The body runs for each of
    the block's points, in the same order in every role. Like blocks, its iterations
    have no hazards in any tensor.

    ```mlir
    func.func @example(%width: index, %height: index) {
      tile.launch (%x, %y) in (%width, %height) threads(128) {
        tile.persistent {
        ^bb0(%column: index, %row: index):
          tile.barrier
        }
      }
      return
    }
    ```
  }];
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def Tile_BlockCountOp : Tile_Op<"block_count", [Pure, Tile_InKernel, Tile_Unstable]> {
  let summary = "How many blocks share out a persistent grid";
  let description = [{
    **Unstable.** The launch's first index numbers the blocks of a persistent kernel.
  }];
  let results = (outs Index:$count);
  let assemblyFormat = "attr-dict";
}

def Tile_AwaitLaunchOp : Tile_UnstableOp<"await_launch", [Tile_Orders]> {
  let summary = "Waits for the stream's earlier work";
  let description = [{
    **Unstable.** Programmatic dependent launch, PTX's `griddepcontrol`. A kernel that
    has this op may start while the one before it is ending, and must touch no tensor
    until here. From here on, the kernel after it may start in the same way.
  }];
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def Tile_ClusterSumOp : Tile_UnstableOp<"cluster_sum", [Tile_Orders]> {
  let summary = "Adds up a fragment over the blocks of a cluster";
  let description = [{
    **Unstable.** The reduction of split-K, through distributed shared memory.
    Afterwards the first of the `blocks` holds the sum, which is always taken in the
    same order. `scratch` has a place for each register of each thread. A producer
    must exit by itself, since the op waits for all threads that have not exited.
  }];
  let arguments = (ins Arg<Tile_FragmentType, "", [MemRead, MemWrite]>:$sum,
                       Arg<Tile_SharedType, "", [MemWriteAt<0, FullEffect>]>:$scratch,
                       I64Attr:$blocks);
  let assemblyFormat = [{
    $sum `blocks` $blocks `through` $scratch attr-dict
    `:` qualified(type($sum)) `through` qualified(type($scratch))
  }];
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_GRIDOPS_TD
