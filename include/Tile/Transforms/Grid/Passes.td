//===- Passes.td - Which block does what -------------------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_GRID_PASSES_TD
#define TILE_TRANSFORMS_GRID_PASSES_TD

include "Tile/Transforms/PassBase.td"

def SplitKPass : Tile_Pass<"split-sums"> {
  let summary = "Share a block's main loop among a cluster";
  let description = [{
    Needs rings. Where a grid would leave most of the chip idle, several blocks
    take each point. Each runs some of the iterations of the loop that adds up the gemms.
    The first then gets the total, and runs the rest of the kernel. The author's
    `splits` gives their number, or else a grid and a loop of known sizes do. A launch
    that cannot be split as it should be gets a remark.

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
  let summary = "Choose an order of blocks, where the author has not";
  let description = [{
    Needs selected copies. If a pipelined loop gets longer or shorter along one
    dimension of the grid, as in causal attention, the launch is marked so, and
    `tile-rasterize` balances it. Otherwise, if the loop loads one tile by the
    block's row and another by its column, the launch gets the panels with which the
    blocks that run together load the fewest bytes.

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
  let summary = "Let each block run many points of the grid";
  let description = [{
    Needs roles. Puts each role in a `tile.persistent`. The rings carry on from one
    point to the next, so the producer loads the next while the others store the last.
    It backs off with a remark if blocks differ in their work in a way that no order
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
  let summary = "Let two blocks share the loads that they have in common";
  let description = [{
    Needs a persistent grid. Two blocks whose points follow one another form a cluster,
    if they run the same iterations and load some of the same tiles. Each then fetches half
    of those for both. A grid that has no partner for every block runs in the same
    kernel, with clusters of one.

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
  let summary = "Let each kernel start while the one before it is ending";
  let description = [{
    On a chip that can, starts each launch with `tile.await_launch`. What comes before
    that in the kernel, such as setting up barriers, then takes no time of the stream.
  }];
}

def RasterizePass : Tile_Pass<"rasterize"> {
  let summary = "Turn the order of blocks into arithmetic on their indices";
  let description = [{
    Renumbers the blocks so that consecutive ones walk across a panel before they
    move along it. The last panel may be narrower. It runs late, because the
    analyses know more about a plain block index.

    With `rasterize(rows 2)` on a 3 x 2 grid, the blocks take the indices
    (0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1) in the order that they start.

    In an uneven grid the longest blocks start first. A `tile.persistent` becomes a
    loop over every so-manyth point, or if the grid is uneven over pairs of a long and
    a short one.
  }];
}

#endif // TILE_TRANSFORMS_GRID_PASSES_TD
