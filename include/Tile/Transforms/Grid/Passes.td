//===- Passes.td - The schedule of the grid ----------------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_GRID_PASSES_TD
#define TILE_TRANSFORMS_GRID_PASSES_TD

include "Tile/Transforms/PassBase.td"

def SplitKPass : Tile_Pass<"split-sums"> {
  let summary = "Apply split-K: share a main loop among the blocks of a cluster";
  let description = [{
    Needs rings. Where a grid would leave most of the chip idle, split-K gives each
    point of the grid a cluster of blocks. Each block runs some iterations of the main
    loop. The first block then gets the sum of the accumulators, and runs the rest of
    the kernel. The author's `splits` gives the number of blocks; without it, the pass
    chooses one if the grid and the loop have known sizes. A launch gets a remark if the
    author's split is not possible, or if the exchange does not fit in shared memory.

    ```
    tile.launch (%x) in (%c32) { tile.pipelined %k = 0 to 4096 step 64 { gemm }  A }
    ```
    becomes
    ```
    tile.launch (%x4) in (%c128) cluster [4] {
      tile.pipelined %k = %rank * 64 to 4096 step 256 { gemm }
      tile.cluster_sum %sum blocks 4 through %scratch
      scf.if %rank == 0 { A }
    }
    ```
  }];
  let options = [Option<"reuseShared", "reuse-shared", "bool", "true",
                        "Whether tiles will share bytes">];
}

def OrderBlocksPass : Tile_Pass<"order-blocks"> {
  let summary = "Choose the block swizzling (rasterization), unless the author has";
  let description = [{
    Needs selected copies. If a pipelined loop gets longer or shorter along one
    dimension of the grid, as in causal attention, the pass marks that dimension, and
    `tile-rasterize` balances the work along it. Otherwise, if the loop loads one tile
    by the block's row and another by its column, the launch gets the panels with which
    the blocks that run together load the fewest bytes.

    ```
    tile.launch (%x, %y) in (%columns, %rows) { ... %A[%y ...] ... %B[... %x] }
    ```
    becomes
    ```
    tile.launch (%x, %y) in (%columns, %rows) rasterize(rows 16) { ... }
    ```
  }];
  let options = [Option<"panels", "panels", "bool", "true", "Choose panels">,
                 Option<"balance", "balance", "bool", "true", "Balance the work">];
}

def PersistGridPass : Tile_Pass<"persist-grid"> {
  let summary = "Make a persistent kernel, whose blocks each run many points of the grid";
  let description = [{
    Needs warp specialization. Makes a persistent kernel by putting each role in a
    `tile.persistent`. The rings keep their state from one point to the next, so the
    producer loads for the next point during the consumers' epilogue. The launch stays
    as it is, with a remark, if blocks differ in their work in a way that no order
    balances, or if shared memory cannot hold the rings beside the epilogue.

    ```
    tile.roles { A }, { B }
    ```
    becomes
    ```
    tile.roles { tile.persistent { A } }, { tile.persistent { B } }
    ```
  }];
  let options = [Option<"reuseShared", "reuse-shared", "bool", "true",
                        "Whether tiles will share bytes">];
}

def ClusterMulticastPass : Tile_Pass<"pair-blocks"> {
  let summary = "Apply cluster multicast to the loads that two blocks have in common";
  let description = [{
    Needs a persistent kernel. Two blocks with consecutive points form a cluster, if
    they run the same iterations and load some of the same tiles. Each block then
    fetches half of each common tile, and TMA multicast delivers it to both. If the grid
    turns out at run time to have no partner for some block, the same kernel runs with
    clusters of one.

    ```
    tile.launch ... rasterize(rows 16) { ... tile.tma_load %B[%k, %n] }
    ```
    becomes
    ```
    tile.launch ... rasterize(rows 16) cluster [1, 2] { ... tile.tma_load %B[%k, %n] multicast }
    ```
  }];
}

def OverlapLaunchesPass : Tile_Pass<"overlap-launches"> {
  let summary = "Overlap consecutive kernels by programmatic dependent launch";
  let description = [{
    Needs specialised source. On a chip with programmatic dependent launch, starts each
    launch with `tile.await_launch`, which waits for the previous kernel. What the
    lowering puts before that op, such as setting up mbarriers, overlaps the end of the
    previous kernel.

    ```
    tile.launch ... { A }
    ```
    becomes
    ```
    tile.launch ... { tile.await_launch  A }
    ```
  }];
}

def RasterizePass : Tile_Pass<"rasterize"> {
  let summary = "Turn block swizzling (rasterization) into arithmetic on block indices";
  let description = [{
    Needs specialised source. Renumbers the blocks so that consecutive ones walk across
    a panel before they move along it. The last panel may be narrower. Afterwards no
    launch has a `rasterize` clause. The pass runs late, because the analyses know more
    about a plain block index.

    With `rasterize(rows 2)` on a 3 x 2 grid, the blocks take the indices
    (0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1) in the order that they start.

    In an uneven grid the longest blocks start first. A `tile.persistent` becomes a loop
    over the points whose step is the number of blocks. If the grid is uneven, each step
    takes a long point and a short one.

    ```
    tile.launch (%x, %y) in (3, 2) rasterize(rows 2) { A(%x, %y) }
    ```
    becomes
    ```
    tile.launch (%x, %y) in (3, 2) { %n = %y * 3 + %x  A(%n / 2, %n % 2) }
    ```
  }];
}

#endif // TILE_TRANSFORMS_GRID_PASSES_TD
