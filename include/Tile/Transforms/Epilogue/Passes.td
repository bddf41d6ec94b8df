//===- Passes.td - Storing accumulators --------------------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_EPILOGUE_PASSES_TD
#define TILE_TRANSFORMS_EPILOGUE_PASSES_TD

include "Tile/Transforms/PassBase.td"

def FindEpiloguesPass : Tile_Pass<"find-epilogues"> {
  let summary = "Turn other ways to store an accumulator into one copy";
  let description = [{
    Needs layouts and annotated arguments. Where `tile-stage-stores` could then store in
    pieces, this pass takes a store or an atomic sum out of a parallel loop, and
    bypasses a shared tile that the author has staged the store in.

    ```
    tile.parallel (%i, %j) in (64, 64) { ... tile.store %x, %C[%m + %i, %n + %j] }
    ```
    becomes
    ```
    tile.parallel (%i, %j) in (64, 64) { ... tile.store %x, %values[%i, %j] }
    tile.copy %values to %C[%m, %n]
    ```
  }];
}

def StageStoresPass : Tile_Pass<"stage-stores"> {
  let summary = "Store accumulators through shared memory";
  let description = [{
    Needs layouts; run it after rings, whose bytes the staging tiles may reuse. A thread
    holds only two neighbouring elements of an accumulator, so storing it directly
    wastes most of each memory transaction. If each warp holds whole boxes, it stores
    them through as many small buffers of its own as there is room for. Otherwise the
    whole tile is staged, and on a chip with no TMA the threads store it from there. If
    TMA cannot take the store or the tile does not fit, the copy stays, with a remark.

    ```
    tile.copy %sum to %C[%m, %n]
    ```
    becomes
    ```
    tile.store_pieces %sum through %staging to %map[%m, %n] along [0, 1]
    ```
    or
    ```
    tile.store_matrix %sum to %staging
    tile.tma_store %staging to %map[%m, %n] along [0, 1]
    ```
  }];
  let options = [Option<"reuseShared", "reuse-shared", "bool", "true",
                        "Whether tiles will share bytes">,
                 Option<"pieces", "pieces", "bool", "true", "Store in pieces">];
}

#endif // TILE_TRANSFORMS_EPILOGUE_PASSES_TD
