//===- Passes.td - Passes from tile IR to tile IR ----------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_PASSES_TD
#define TILE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class Tile_Pass<string name> : Pass<"tile-" # name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect", "::mlir::tile::TileDialect"];
}

def CheckSourcePass : Tile_Pass<"check-source"> {
  let summary = "Refuse what the pipelines cannot take as source";
  let description = [{
    Changes nothing. Reports unstable ops, choices that are the compiler's to
    make (offsets, instructions), and ops or types inside a launch that have no
    lowering. Later passes rely on their absence.
  }];
}

def ClampFloat8Pass : Tile_Pass<"clamp-float8"> {
  let summary = "Make conversions to 8-bit floats saturate";
  let description = [{
    Runs before anything folds. In a function with a launch, such a conversion
    gives the largest finite value for anything greater. Upstream's folders would
    give an infinity or NaN, so the value is clamped first.

    ```
    %y = arith.truncf %x : f32 to f8E4M3FN
    ```
    becomes
    ```
    %low = arith.minimumf %x, 448.0
    %clamped = arith.maximumf %low, -448.0
    %y = arith.truncf %clamped : f32 to f8E4M3FN
    ```
  }];
}

def SpecializePass : Tile_Pass<"specialize"> {
  let summary = "Fix the target and the parameters";
  let description = [{
    Records the target on the module and turns each `tile.param` into a constant.
    Afterwards every tile shape, parallel extent, thread count, stage count and
    panel size is a number, and all tiles are allocated at the top of their
    launch. Every later pass needs this.

    ```
    %m = tile.param "m" = 64                     // with set=m=128
    %a = tile.shared(%m) : !tile.shared<?xf16>
    ```
    becomes
    ```
    %a = tile.shared : !tile.shared<128xf16>
    ```
  }];
  let options = [
    Option<"target", "target", "std::string", "",
           "The chip; by default the module's own, or sm_90a">,
    ListOption<"settings", "set", "std::string", "Parameters, as name=value">
  ];
}

def SimplifyPass : Tile_Pass<"simplify"> {
  let summary = "Canonicalise the functions that launch, but not their foreign ops";
  let description = [{
    Upstream's canonicalisation, on the `tile`, `arith`, `math`, `scf`, `affine` and
    `memref` ops of each function that holds a launch, and then its CSE within each
    launch. Other functions and other dialects' ops stay as they are, even if dead.
    Afterwards loop bounds are constants where they can be, which later passes
    prove alignments with. A `memref.dim` that turns out to ask for a dimension
    which its tensor lacks is an error.
  }];
}

def CheckAlignmentPass : Tile_Pass<"check-alignment"> {
  let summary = "Make each function assert what its kernels assume";
  let description = [{
    Needs annotated arguments. An entry point checks `tile.alignment`, but an
    embedding compiler may call the function itself. This puts a `tile.assert` at
    its top for each argument of which more is assumed than its element's size.
  }];
}

def SplitThreadsPass : Tile_Pass<"split-threads"> {
  let summary = "Turn per-thread code into parallel loops";
  let description = [{
    Needs specialised source. Cuts each `tile.threads` at its barriers. Each piece
    becomes a loop with one iteration on each thread, and each local array a
    fragment with one row on each. A value that a later piece needs is computed
    again, or else kept in such a fragment.

    ```
    tile.threads (%t) { A  tile.sync_threads  B }
    ```
    becomes
    ```
    tile.parallel (%t) in (128) layout(#fragment) { A }
    tile.parallel (%t) in (128) layout(#fragment) { B }
    ```
  }];
}

def SplitGridPass : Tile_Pass<"split-grid"> {
  let summary = "Turn grid barriers into the ends of kernels";
  let description = [{
    Needs split threads. Cuts each launch at its `tile.sync_grid`, and moves the
    loops and branches round those to the host. Tiles and scalars that a later
    piece needs cross in a workspace. Unlike a cooperative launch, that sets no
    limit on the grid.

    ```
    tile.launch ... { A  tile.sync_grid  B }
    ```
    becomes
    ```
    tile.launch ... { A }
    tile.launch ... { B }
    ```
  }];
}

def FoldViewsPass : Tile_Pass<"fold-views"> {
  let summary = "Turn slices and views into arithmetic on indices";
  let description = [{
    Needs specialised source. Accesses of single elements go to the allocation
    itself, and other ops work on a copy. Afterwards no op writes a tile that it
    reads in another way, and a view is left only where a gemm can read it in
    place: an aligned slice of a shared tile, just before that gemm.

    ```
    %s = tile.slice %t[%c8, %c0]
    %x = tile.load %s[%i, %j]
    ```
    becomes
    ```
    %x = tile.load %t[%i + 8, %j]
    ```
  }];
}

def CombineUpdatesPass : Tile_Pass<"combine-updates"> {
  let summary = "Make every update count where iterations share an element";
  let description = [{
    Needs specialised source with no views and no per-thread code. Finds the parallel
    loops in which several iterations may load and store one element, which is a
    loop-carried dependence. Updates of a tile stay parallel only along the variables
    that are proved to carry none. In a tensor, indices from memory and run-time
    strides are taken to keep the iterations apart.

    | The update | Becomes |
    |---|---|
    | A sum, maximum or minimum that is the loop's only use of a tile | A `tile.reduce` of the terms |
    | Of a tensor, where iterations must collide | An error |
    | Any other | A serial loop over the iterations that may collide, with a remark |

    ```
    tile.parallel (%i, %j) in (16, 128) { %peak[%j] = max(%peak[%j], %x[%i, %j]) }
    ```
    becomes
    ```
    tile.parallel (%i, %j) in (16, 128) { %terms[%i, %j] = %x[%i, %j] }
    tile.reduce max %terms along 0 into %totals clear
    tile.parallel (%j) in (128) { %peak[%j] = max(%peak[%j], %totals[0, %j]) }
    ```
  }];
}

def ExpandShorthandsPass : Tile_Pass<"expand-shorthands"> {
  let summary = "Turn ops that have no instruction of their own into loops";
  let description = [{
    Needs specialised source. Expands `tile.im2col`, atomic copies and the printing
    of tiles. An atomic outside any loop whose result is used runs in a loop of
    one iteration, which hands the result on through shared memory.

    ```
    tile.copy %t to %C[%m, %n] atomic(add)
    ```
    becomes
    ```
    tile.parallel (%i, %j) in (64, 64) { ... tile.atomic add %x, %C[%m + %i, %n + %j] }
    ```
  }];
}

def AnnotateArgumentsPass : Tile_Pass<"annotate-arguments"> {
  let summary = "Record how kernels use each tensor, and what they assume";
  let description = [{
    Marks the tensor arguments of each function that holds a launch as
    `tile.read` and `tile.written`, and gives each a `tile.alignment`: the most
    that its type allows, unless the author has stated less. The entry point
    checks these assumptions. A function that others call bypasses it, so nothing
    is assumed of its arguments unless stated. `tile.called` records which it is.

    ```
    %A: memref<64x1020xf16>
    ```
    becomes
    ```
    %A: memref<64x1020xf16> {tile.alignment = 8, tile.read}
    ```
  }];
}

def ExpandScansPass : Tile_Pass<"expand-scans"> {
  let summary = "Turn cumulative sums into loops over shared memory";
  let description = [{
    Needs folded views. If there are lines enough for the threads, each sums its
    own. Otherwise the lines are cut into chunks, and each chunk starts from the
    cumulative sum of the totals before it.

    ```
    tile.cumsum %x along 1 to %y
    ```
    becomes
    ```
    tile.copy %x to %work
    tile.parallel (%i, %chunk) in (128, 1) { scf.for %j ... }
    tile.copy %work to %y
    ```
  }];
}

def SelectGemmsPass : Tile_Pass<"select-gemms"> {
  let summary = "Choose each gemm's instruction and warp split";
  let description = [{
    Gives the gemms of each accumulator the chip's first instruction that covers
    most of them exactly, and one split among the warps. Where rows are reduced or
    feed another gemm, each warp keeps whole rows. A gemm that gets another than
    the fastest instruction, or is left to scalar multiply-add, gets a remark.

    Afterwards an operand is a fragment only if its instruction takes it from
    registers, and `clear_if` has become a conditional fill.

    ```
    tile.gemm %a, %b into %c
    ```
    becomes
    ```
    tile.gemm %a, %b into %c using(#tile.instruction<"wgmma", n = 256, rows = 2, columns = 1>)
    ```
  }];
}

def InferLayoutsPass : Tile_Pass<"infer-layouts"> {
  let summary = "Give every tile and parallel loop a layout";
  let description = [{
    Needs selected gemms. Layouts come from instructions and from the author, and
    spread through parallel loops, copies and reductions to other fragments. The
    rest are laid out for coalescing. Shared tiles get the widest swizzle that
    their gemms allow. A reduction becomes `tile.warp_reduce`, and a loop that
    combines the warps' results.

    Afterwards every load and store of a fragment finds its element in the
    executing thread's own registers. Where the layouts do not give that, the
    fragment takes a trip through shared memory, with a remark.

    ```
    tile.parallel (%i, %j) in (64, 64) { ... tile.load %f[%i, %j] ... tile.load %f[%j, %i] }
    ```
    becomes
    ```
    tile.copy %f to %detour
    tile.parallel (%i, %j) in (64, 64) layout(#fragment) { ... tile.load %detour[%j, %i] }
    ```
  }];
}

def FindEpiloguesPass : Tile_Pass<"find-epilogues"> {
  let summary = "Turn other ways to store an accumulator into one copy";
  let description = [{
    Needs layouts and annotated arguments. Where `tile-stage-stores` could then store
    in pieces, it takes a store or an atomic sum out of a parallel loop, and bypasses
    a shared tile that the author has staged the store in.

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

def SelectCopiesPass : Tile_Pass<"select-copies"> {
  let summary = "Choose the instruction of each copy";
  let description = [{
    Needs layouts and annotated arguments. A copy between a tensor and a shared
    tile goes to TMA if it can, and else gets a remark with the reason. A copy
    from an accumulator's layout to a shared tile becomes `tile.store_matrix`.
    The rest stay, and become vector loads and stores.

    ```
    tile.copy %A[%m, %k] to %a
    ```
    becomes
    ```
    %map = tile.tensor_map %A                    // before the launch
    tile.tma_load %map[%m, %k] to %a along [0, 1]
    ```
  }];
  let options = [Option<"tma", "tma", "bool", "true", "Use TMA">];
}

def SplitSumsPass : Tile_Pass<"split-sums"> {
  let summary = "Share a block's main loop among a cluster";
  let description = [{
    Needs rings. Where a grid would leave most of the chip idle, several blocks
    take each point. Each runs some of the trips of the loop that adds up the gemms.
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

def SchedulePass : Tile_Pass<"schedule"> {
  let summary = "Decide which loads of a pipelined loop run ahead";
  let description = [{
    Needs selected copies. Marks each load that may start early with the number of
    trips. A load is a `tile.tma_load`, or a parallel loop that only copies runs of
    a tensor to a shared tile, which other copies become here. One that must stay
    in place gets a remark with the reason.

    ```
    tile.pipelined %k = ... stages(3) {
      tile.tma_load %map[%m, %k] to %a along [0, 1] {tile.lead = 2}
    ```

    On AMD a loader splits in two. Its loads go to fragments and lead by one trip,
    and its stores stay.

    ```
    tile.parallel ... { %x = tile.load %A[...]  tile.store %x, %staged[...] } {tile.lead = 1}
    tile.parallel ... { %x = tile.load %staged[...]  tile.store %x, %a[...] }
    ```
  }];
}

def ExpandRingsPass : Tile_Pass<"expand-rings"> {
  let summary = "Give the tiles of early loads a ring of versions";
  let description = [{
    Needs a schedule. Loads whose tiles are first used by the same statement share
    a ring, and so do loops that follow one another with the same tiles. The loop
    still runs in order; `tile-assign-roles` or `tile-skew-loops` lets the
    producer run ahead.

    ```
    tile.tma_load ... to %a {tile.lead = 2}
    tile.gemm %a, ...
    ```
    becomes
    ```
    tile.produce %ring {tile.lead = 2} { ^bb0(%empty): tile.tma_load ... to %empty }
    %full = tile.consume %ring
    tile.gemm %full, ...
    tile.release %ring keep 0
    ```
  }];
}

def AssignRolesPass : Tile_Pass<"assign-roles"> {
  let summary = "Move the filling of rings to a producer warp";
  let description = [{
    Needs rings. Splits the launch into the author's threads and a producer, which
    gets a copy of the loops and branches round each `tile.produce`. Registers are
    moved from the producer to the consumers if they need them. A ring that
    cannot move, or a launch that would no longer fit, gets a remark. The producer
    also takes the loads before the first ring, each through a ring of one slot.

    ```
    tile.pipelined ... { tile.produce ...  tile.consume ... }
    ```
    becomes
    ```
    tile.roles threads [256, 32] registers [232, 40] blocks_per_sm 1 {
      tile.pipelined ... { tile.consume ... }
    }, {
      scf.for ... { tile.produce ... }
    }
    ```
  }];
  let options = [Option<"reuseShared", "reuse-shared", "bool", "true",
                        "Whether tiles will share bytes">];
}

def SkewLoopsPass : Tile_Pass<"skew-loops"> {
  let summary = "Run a loop's own producer statements ahead";
  let description = [{
    Needs rings. Turns every pipelined loop into `scf.for`. A `tile.produce` that
    is still in it moves ahead by its lead, and every early trip is predicated.
    Those before the loop are `fresh` if nothing can have used the ring yet.
    Asynchronous copies of threads form one group for each trip. If they lead by
    more than one trip, they start after the trip's first gemm on `mma.sync`.
    A load into fragments starts once the trip before has read them, under a branch
    that takes over its `tile.lead`.

    ```
    tile.pipelined %k = 0 to %n { produce(%k) {tile.lead = 2}  consume }
    ```
    becomes
    ```
    scf.for %k = 0 to 2 { scf.if %k < %n { produce(%k) } }
    scf.for %k = 0 to %n { scf.if %k + 2 < %n { produce(%k + 2) }  consume }
    ```
  }];
}

def DeferSumsPass : Tile_Pass<"defer-sums"> {
  let summary = "Add across lanes once, after the loop";
  let description = [{
    Needs layouts. Where a loop only scales and adds to the sums of rows, each lane
    keeps a part of its own, and the lanes meet when the loop has ended. The sums must
    start at zero, and every op that scales or adds them must allow `reassoc`.

    ```
    loop { total *= factor  tile.warp_reduce add %x to %row  total += row }
    ```
    becomes
    ```
    loop { parts *= factor  tile.warp_reduce add %x to %own  parts += own }
    tile.warp_reduce add %parts to %total
    ```
  }];
}

def PeelMasksPass : Tile_Pass<"peel-masks"> {
  let summary = "Give the trips that need no mask a loop of their own";
  let description = [{
    Needs barriers. A mask is a comparison of a loop's counter that chooses a constant
    in a parallel loop. If it hides nothing up to some trip, or from some trip on,
    those trips run without it. The rings carry on from one loop to the other.

    ```
    scf.for %n = 0 to %end { scores = %n + %j <= %i ? 0 : -inf  gemm  rest }
    ```
    becomes
    ```
    scf.for %n = 0 to %middle { gemm clear  rest }
    scf.for %n = %middle to %end { scores = ...  gemm  rest }
    ```
  }];
}

def DelayGemmsPass : Tile_Pass<"delay-gemms"> {
  let summary = "Run a trip's last gemm during the next trip's arithmetic";
  let description = [{
    Needs roles and plain loops. Where a trip ends with a gemm of what it has
    computed from its first, as in attention, that gemm moves behind the next trip's
    first. Tensor cores then work while the threads do. It takes the registers of
    both gemms at once, and backs off with a remark if there are too few.

    ```
    scf.for %n = 0 to 4 { first(%n)  arithmetic  last(%n) }
    ```
    becomes
    ```
    first(0)  arithmetic
    scf.for %n = 1 to 4 { first(%n)  last(%n - 1)  arithmetic }
    last(3)
    ```
  }];
  let options = [Option<"reuseShared", "reuse-shared", "bool", "true",
                        "Whether tiles will share bytes">];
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

def PairBlocksPass : Tile_Pass<"pair-blocks"> {
  let summary = "Let two blocks share the loads that they have in common";
  let description = [{
    Needs a persistent grid. Two blocks whose points follow one another form a cluster,
    if they run the same trips and load some of the same tiles. Each then fetches half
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

def StageStoresPass : Tile_Pass<"stage-stores"> {
  let summary = "Store accumulators through shared memory";
  let description = [{
    Needs layouts; run it after rings, whose bytes it hopes to reuse. A thread
    holds only two neighbouring elements of an accumulator, so storing it directly
    wastes most of each memory transaction. If each warp holds whole boxes, it stores
    them through as many small buffers of its own as there is room for. Otherwise the
    whole tile is staged, and on a chip with no TMA threads store that. If TMA cannot
    take the store or the tile does not fit, the copy stays, with a remark.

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

def AllocateSharedPass : Tile_Pass<"allocate-shared"> {
  let summary = "Place shared tiles and rings in one arena";
  let description = [{
    Needs layouts, and no asynchronous work yet: the waits are placed afterwards,
    by bytes, so they cannot lengthen a live range. Tiles that are never live
    together share bytes. If the chip has too little, the error lists each tile.

    ```
    tile.launch ... attributes {tile.shared_bytes = 8192} {
      %a = tile.shared at 0 : !tile.shared<64x64xf16, #shared>
    ```
  }];
  let options = [Option<"reuseShared", "reuse-shared", "bool", "true",
                        "Let tiles share bytes">];
}

def RetireGemmsPass : Tile_Pass<"retire-gemms"> {
  let summary = "Say what each of an author's waits finishes";
  let description = [{
    Needs layouts. In a manual launch, each `tile.await_gemm` comes to list the tiles of
    the gemms that it may finish, on any path, but no accumulator that a later gemm may
    still be using. One that no gemm reaches goes. A role's plain gemms are awaited at
    once if it also has `async` ones, and a wait comes before any op that could disturb
    the fragments of a gemm in flight.

    ```
    tile.gemm %a, %b into %c async
    tile.gemm %d, %e into %c async
    tile.await_gemm pending 1
    ```
    ends in
    ```
    tile.await_gemm pending 1 retire %a, %b
    ```
  }];
}

def PlaceWaitsPass : Tile_Pass<"place-waits"> {
  let summary = "Make loads, stores and gemms asynchronous, and await them late";
  let description = [{
    Needs placed tiles and skewed loops. Work is awaited just before the first op
    that conflicts with it or arrives at a barrier, or at the end of its block. What an
    author has made asynchronous is left alone. Stores in pieces stay in flight
    from one trip of a loop to the next, if nothing there meets them. The release of a
    slot that a gemm is reading moves down to the next wait for that gemm.

    If nothing in a loop conflicts with its gemms but the release of rings that
    another role fills, the gemms stay in flight across the back edge and each
    slot is released one trip late. That takes two slots.

    ```
    scf.for ... { tile.consume  tile.gemm  tile.release keep 0 }
    ```
    becomes
    ```
    scf.for ... { tile.consume  tile.gemm async  tile.await_gemm pending 1  tile.release keep 1 }
    tile.await_gemm pending 0
    tile.release keep 0
    ```
  }];
}

def SynchronizePass : Tile_Pass<"synchronize"> {
  let summary = "Insert barriers and proxy fences";
  let description = [{
    Needs placed tiles and waits. Puts a barrier between any two accesses that
    overlap in shared or global memory, one of them a write, on every path: back
    edges and skipped loops too. An ordinary access followed by an asynchronous
    one also gets a proxy fence, and so does one before an author's arrival if any
    role has such an access.

    ```
    tile.fill %a, %zero
    tile.gemm %a, %b into %c using(...) async
    ```
    becomes
    ```
    tile.fill %a, %zero
    tile.proxy_fence
    tile.barrier
    tile.gemm %a, %b into %c using(...) async
    ```
  }];
}

def TakeTurnsPass : Tile_Pass<"take-turns"> {
  let summary = "Make warpgroups take turns with the tensor cores";
  let description = [{
    Needs barriers. Where a loop alternates between gemms and arithmetic, a warpgroup
    issues its gemms only once the one before it has issued its own. One then computes
    while another multiplies.

    ```
    scf.for ... { gemm  gemm  arithmetic }
    ```
    becomes
    ```
    tile.pass_turn opening
    scf.for ... { tile.take_turn  gemm  gemm  tile.pass_turn  arithmetic }
    tile.take_turn closing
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

def PeelLoopsPass : Tile_Pass<"peel-loops"> {
  let summary = "Take the trips that load nothing out of a skewed loop";
  let description = [{
    Needs barriers, so that the second copy of the body changes no live range.
    Splits a loop whose threads both load ahead and issue matrix instructions.
    The first part has no branch round its loads, so the assembler can spread them
    among those instructions.

    ```
    scf.for %k = 0 to 8 { gemm  scf.if %k + 2 < 8 { produce } }
    ```
    becomes
    ```
    scf.for %k = 0 to 6 { gemm  produce }
    scf.for %k = 6 to 8 { gemm }
    ```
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

def ExpandMathPass : Tile_Pass<"expand-math"> {
  let summary = "Compute math functions without a vendor's library";
  let description = [{
    Rewrites the exponentials, logarithms, trigonometric functions and the like in
    launches as polynomials, which give the same bits on every device, and `arith.remf`
    as an exact long division.
    With the flag `afn`, a function uses the hardware's approximation instead.

    ```
    %y = math.exp %x fastmath<afn> : f32
    ```
    becomes
    ```
    %scaled = arith.mulf %x, %log2e : f32
    %y = tile.approximate exp2 %scaled
    ```
  }];
  let options = [Option<"approximate", "approximate", "bool", "true",
                        "Heed `afn`; the reference does not">];
}

def ExpandCopiesPass : Tile_Pass<"expand-copies"> {
  let summary = "Turn the remaining copies and fills into parallel loops";
  let description = [{
    If the tiles have layouts, the loop takes its fragment's, or a coalesced one.

    ```
    tile.copy %A[%m, %n] to %a
    ```
    becomes
    ```
    tile.parallel (%i, %j) in (64, 64) layout(#fragment) {
      %x = tile.load %A[%m + %i, %n + %j]
      tile.store %x, %a[%i, %j]
    }
    ```
  }];
}

#endif // TILE_TRANSFORMS_PASSES_TD
