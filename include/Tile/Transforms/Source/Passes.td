//===- Passes.td - From the wide language to a narrow one --*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_SOURCE_PASSES_TD
#define TILE_TRANSFORMS_SOURCE_PASSES_TD

include "Tile/Transforms/PassBase.td"

def CheckSourcePass : Tile_Pass<"check-source"> {
  let summary = "Refuse what the pipelines cannot take as source";
  let description = [{
    Needs no earlier pass, and changes nothing. Reports unstable ops, choices that are
    the compiler's to make (offsets, instructions), and ops or types inside a launch
    that have no lowering. Later passes rely on their absence.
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
    launch. Every later pass needs this. Copies stay `async` only where they can stay in flight.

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

def ApplyOwnersPass : Tile_Pass<"apply-owners"> {
  let summary = "Honour, drop or refuse the layouts that are given as tables of threads";
  let description = [{
    Needs fixed parameters. Replaces each `tile.owners` by a layout where the threads'
    numbers are made of digits of the indices. A loop that depends on the thread must get
    its table's threads, or those of a fragment that it walks, and is otherwise refused.
    Any other table changes speed only, and is dropped if it does not fit.

    ```
    tile.parallel (%i) in (4) attributes {tile.owners = dense<[[0], [0], [1], [1]]> : tensor<4x1xi32>}
    ```
    becomes, on 2 threads,
    ```
    tile.parallel (%i) in (4) layout(#tile.fragment_layout<registers = [2:d0*1], threads = [2:d0*2]>)
    ```
  }];
}

def StripMineLoopsPass : Tile_Pass<"strip-mine-loops"> {
  let summary = "Give every parallel loop constant extents";
  let description = [{
    Needs specialised source. A dimension whose extent is known only at run time gets the
    largest value that it can have, if its expression keeps it within 4096, and a mask. Otherwise a serial
    loop runs it in strips.

    ```
    tile.parallel (%i) in (%n) { A(%i) }
    ```
    becomes
    ```
    scf.for %s = 0 to (%n + 511) / 512 {
      tile.parallel (%j) in (512) { %i = %s * 512 + %j  scf.if %i < %n { A(%i) } }
    }
    ```
  }];
}

def CheckIndicesPass : Tile_Pass<"check-indices"> {
  let summary = "Refuse the indices of `tile.simt` that must be mistakes";
  let description = [{
    Needs strip-mined loops. Refuses an index that is always negative but is no padding, and
    warns of an access that is certain to leave its tile or local array. Tile would drop
    the store or load zero, where the author's other compiler may do something else. A
    fragment that a longer parallel loop stores to grows to hold every iteration's element.
  }];
}

def NormalizeLoopsPass : Tile_Pass<"normalize-loops"> {
  let summary = "Leave no parallel or pipelined loop inside a parallel loop";
  let description = [{
    Needs specialised source, and changes only the loops of a `tile.simt`. A parallel
    loop that ends another, after nothing but arithmetic and loads that it cannot
    change, is collapsed with the outer loop. Any other parallel or pipelined loop in a
    parallel loop becomes serial, and so does a parallel loop that only fills local
    arrays.

    ```
    tile.parallel (%i) in (64) { %x = tile.load %X[%i]  tile.parallel (%j) in (8) { A } }
    ```
    becomes
    ```
    tile.parallel (%i, %j) in (64, 8) { %x = tile.load %X[%i]  A }
    ```
  }];
}

def SelectRolesPass : Tile_Pass<"select-roles"> {
  let summary = "Find warp specialization that is written as branches on the thread";
  let description = [{
    Needs normalised loops. If a branch on the thread's number waits for other threads or
    sets its registers, it cannot run before or after the others, so each branch that selects
    whole warps and holds a tile op becomes a `tile.on_threads`. Named barriers that need no
    roles become `tile.sync_threads`.

    ```
    scf.if %t < 128 { tile.await_phase  A } else { B }
    ```
    becomes
    ```
    tile.on_threads 0 to 128 { tile.await_phase  A }  tile.on_threads 128 to 256 { B }
    ```
  }];
}

def PartitionRolesPass : Tile_Pass<"partition-roles"> {
  let summary = "Turn warp specialization that is written in place into roles";
  let description = [{
    Needs normalised loops. Each role gets a copy of the `tile.simt`, less the
    `tile.on_threads` of other threads and the tile ops that another role runs, and gets
    the fragments that it uses. Afterwards there is no `tile.on_threads` and no
    `tile.register_budget`.

    ```
    tile.simt (%t) { scf.for { tile.on_threads 0 to 128 { A }  tile.on_threads 128 to 384 { B } } }
    ```
    becomes
    ```
    tile.roles threads [128, 256] {
      tile.simt (%t) { scf.for { A } }
    }, {
      tile.simt (%own) { %t = arith.addi %own, 128  scf.for { B } }
    }
    ```
  }];
}

def ConvergeBlockPass : Tile_Pass<"converge-block"> {
  let summary = "Take tile ops and barriers out of branches on the thread";
  let description = [{
    Needs partitioned roles. All threads go through such a branch, and only the per-thread
    code in it keeps the condition, as a predicate. A `tile.thread_return` becomes a branch
    round the rest of the code, and `tile.count_threads` a reduction. Afterwards there is
    neither.

    ```
    scf.if %t < 32 { A  tile.copy  B }
    ```
    becomes
    ```
    scf.if %t < 32 { A }  tile.copy  scf.if %t < 32 { B }
    ```
  }];
}

def FlattenLocalsPass : Tile_Pass<"flatten-locals"> {
  let summary = "Give each local array one dimension and no views";
  let description = [{
    Needs specialised source, and runs after `--tile-normalize-loops`, which tells
    scalars from arrays. An access whose index is out of range in any dimension goes to
    position -1. One through a view of another type gets a bit cast.

    ```
    %x = tile.load %a[%i, %j] : !tile.local<2x4xf32>
    ```
    becomes
    ```
    %x = tile.load %a[%i < 2 && %j < 4 ? %i * 4 + %j : -1] : !tile.local<8xf32>
    ```
  }];
}

def PrivatizeLocalsPass : Tile_Pass<"privatize-locals"> {
  let summary = "Give each iteration its own scratch arrays";
  let description = [{
    Needs flat local arrays. Authors allocate their scratch at the top of a kernel, and
    use it anywhere. Where each iteration of a parallel or pipelined loop in a
    `tile.simt` writes all that it reads of such an array, and nothing reads those
    values later, the iteration gets an array of its own. Afterwards such a loop writes
    an outer array only if it may carry a value in it.

    ```
    %a = tile.local  tile.parallel { tile.store %x, %a[0]  tile.load %a[0] }
    ```
    becomes
    ```
    tile.parallel { %a = tile.local  tile.store %x, %a[0]  tile.load %a[0] }
    ```
  }];
}

def PromoteLocalsPass : Tile_Pass<"promote-locals"> {
  let summary = "Promote variables and small local arrays to SSA values (mem2reg)";
  let description = [{
    Needs privatised local arrays. This is mem2reg for structured control flow. It takes
    every array of the host, and those of a `tile.simt` that are uniform and have at most
    64 elements. Each element becomes a value that starts as zero, and a run-time index
    becomes a chain of selects. In a pipelined loop, a variable that changes by a fixed
    amount is computed from the iteration's number, the iteration at which a flag ends
    the loop is found beforehand, and other variables stay in fragments. The loop becomes
    serial, with a remark, if all its loads still depend on what it carries.

    ```
    %a = tile.local  scf.for { %x = tile.load %a[0]  tile.store %x + 1, %a[0] }
    ```
    becomes
    ```
    scf.for iter_args(%x = 0) { scf.yield %x + 1 }
    ```
  }];
}

def LowerSimtPass : Tile_Pass<"lower-simt"> {
  let summary = "Make the implicit rules of SIMT code explicit";
  let description = [{
    Needs promoted local arrays, and runs before anything merges branches. A `tile.simt`
    in which nothing depends on the thread is replaced by its body. Any other becomes a
    `tile.threads`: the first thread makes the uniform stores and prints, a barrier
    separates the accesses of each hazard, and a parallel loop that depends on the thread
    becomes each thread's loop over its share. An op of the whole block that depends on
    the thread is an error.

    ```
    tile.simt (%t) { tile.store %x, %a[%t]  %y = tile.load %a[127 - %t] }
    ```
    becomes
    ```
    tile.threads (%t) { tile.store %x, %a[%t]  tile.sync_threads  %y = tile.load %a[127 - %t] }
    ```
  }];
}

def PrintUniformityPass : Tile_Pass<"print-uniformity"> {
  let summary = "Say which threads agree on each value";
  let description = [{
    Needs specialised source, and changes nothing. For debugging and tests, each op of a
    `tile.simt` or a `tile.threads` that has results gets a remark with their uniformity:
    `block`, `warpgroup`, `warp` or `thread`.

    ```
    %warp = arith.divui %t, %c32 : index    // remark: warp
    ```
  }];
}

def PadBlocksPass : Tile_Pass<"pad-blocks"> {
  let summary = "Give each block whole warps";
  let description = [{
    Needs lowered SIMT code. Rounds each launch's threads up to a multiple of the warp. The
    threads that this adds help with tile ops, but skip per-thread code and arrivals.

    ```
    tile.launch ... threads(48) { tile.threads (%t) { A } }
    ```
    becomes
    ```
    tile.launch ... threads(64) { tile.threads (%t) { scf.if %t < 48 { A } } }
    ```
  }];
}

def SimplifyPass : Tile_Pass<"simplify"> {
  let summary = "Canonicalise the functions that launch, but not their foreign ops";
  let description = [{
    Needs no earlier pass. Runs upstream's canonicalisation on the `tile`, `arith`,
    `math`, `scf`, `affine` and `memref` ops of each function that holds a launch, and
    then CSE within each launch. Other functions and other dialects' ops stay as they
    are, even if dead. Afterwards loop bounds are constants where they can be, which
    later passes prove alignments with. A `memref.dim` that turns out to ask for a
    dimension which its tensor lacks is an error.

    The pass also uses the ranges of integers. A comparison that the ranges decide
    becomes a constant, a division or shift of values that are not negative becomes
    unsigned, and a kernel compares and divides indices in 32 bits where they fit.

    ```
    tile.parallel (%i) in (64) { scf.if %i < 64 { A } }
    ```
    becomes
    ```
    tile.parallel (%i) in (64) { A }
    ```
  }];
}

def CheckAssumptionsPass : Tile_Pass<"check-assumptions"> {
  let summary = "Have the call check each assumption that it can";
  let description = [{
    Needs simplified source. An assumption in host code becomes an assertion. One that every
    block of a launch makes, on values that the host can compute, is also asserted before
    that launch. Only facts that are checked in this way remove the bounds test of a store.

    ```
    tile.launch ... { %fits = arith.cmpi ult, %n, %c8  tile.assume %fits }
    ```
    becomes
    ```
    %checked = arith.cmpi ult, %n, %c8
    tile.assert %checked, "an assumption must hold"
    tile.launch ... { %fits = arith.cmpi ult, %n, %c8  tile.assume %fits }
    ```
  }];
}

def CheckAlignmentPass : Tile_Pass<"check-alignment"> {
  let summary = "Make each function assert what its kernels assume";
  let description = [{
    Needs annotated arguments. An entry point checks `tile.alignment`, but an embedding
    compiler may call the function itself. This pass puts a `tile.assert` at the
    function's top for each argument whose assumed alignment exceeds its element's size.

    ```
    func.func @f(%A: memref<?xf16> {tile.alignment = 16}) { A }
    ```
    becomes
    ```
    func.func @f(%A: memref<?xf16> {tile.alignment = 16}) { tile.assert %aligned, "..."  A }
    ```
  }];
}

def ConvergeWarpsPass : Tile_Pass<"converge-warps"> {
  let summary = "Let every lane of a warp run each warp op";
  let description = [{
    Needs no `tile.simt`. Where lanes may disagree on a branch or a loop that holds a warp op,
    the warp goes through it if any lane would, and the rest of its body is predicated. So
    no later step needs a mask of lanes.

    ```
    scf.if %c { A  %lanes = tile.ballot %d }
    ```
    becomes
    ```
    scf.if (tile.ballot %c) != 0 { scf.if %c { A }  %lanes = tile.ballot (%c and %d) }
    ```
  }];
}

def SplitThreadsPass : Tile_Pass<"split-threads"> {
  let summary = "Turn per-thread code into parallel loops, by loop fission at barriers";
  let description = [{
    Needs specialised source. Cuts each `tile.threads` at its barriers. Each piece
    becomes a loop with one iteration on each thread, and each local array a fragment
    with one row on each. A value that a later piece needs is computed again, or else
    kept in such a fragment. So is a divergent value that is carried by a loop or a
    branch round a barrier.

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

def PackElementsPass : Tile_Pass<"pack-elements"> {
  let summary = "Hold 4-bit elements in bytes";
  let description = [{
    Needs folded views. A tensor of a 4-bit type becomes one of bytes, with half the columns,
    and the first of two elements in the low bits. A parallel loop that stores
    neighbours takes two iterations at a time, and any other store to a tensor becomes two atomics.
    A shared tile that only such loops write is packed alike. Other tiles take a byte for each
    element. Conversions of f4E2M1FN become arithmetic on bits.

    ```
    %x = tile.load %A[%i, %j] : memref<8x64xi4>
    ```
    becomes
    ```
    %byte = tile.load %A[%i, %j >> 1] : memref<8x32xi8>
    %x = (%byte >> 4 * (%j & 1)) & 15
    ```
  }];
}

def SplitGridPass : Tile_Pass<"split-grid"> {
  let summary = "Turn grid barriers into the ends of kernels";
  let description = [{
    Needs split threads. Cuts each launch at its `tile.sync_grid`, and moves the loops
    and branches round those to the host. Tiles and scalars that a later piece needs are
    passed in a workspace. Unlike a cooperative launch, that sets no limit on the grid.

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

def ExpandGemmsPass : Tile_Pass<"expand-gemms"> {
  let summary = "Turn mixed, sparse and scaled gemms into plain ones";
  let description = [{
    Needs specialised source. Afterwards every product is a `tile.gemm` whose operands
    have one type. A sparse operand is expanded into a fragment. Each run of K that
    shares its scales is multiplied into a fragment of its own, which is then scaled.

    ```
    tile.gemm %a, %b into %c : !tile.shared<64x32xi8>, !tile.shared<32x64xf16> into ...
    ```
    becomes
    ```
    tile.copy %a to %wide : !tile.shared<64x32xi8> to !tile.fragment<64x32xf16>
    tile.gemm %wide, %b into %c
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

def MergeBranchesPass : Tile_Pass<"merge-branches"> {
  let summary = "Make one write of those that end both arms of a branch";
  let description = [{
    Stores to one element become one store of the branch's result, which can be wide
    whatever the condition. In a pipelined loop, so do copies to one tile from different
    origins, since only a statement that fills all of a tile is prefetched. Where such a loop
    stores a loaded value or else a constant, the load leaves the branch, unless its tensor is
    made from an address. The pass runs before `tile-simplify`, which may use a condition to
    rewrite what stands under it, and which turns a branch that only yields into selects.

    ```
    scf.if %c { tile.copy %K[%a] to %k } else { tile.copy %K[%b] to %k }
    ```
    becomes
    ```
    %first = scf.if %c -> index { scf.yield %a } else { scf.yield %b }
    tile.copy %K[%first] to %k
    ```
  }];
}

def CollapseLoopsPass : Tile_Pass<"collapse-loops"> {
  let summary = "Fill a tile by one parallel loop where a serial loop fills its parts";
  let description = [{
    Needs folded views. If each iteration of an `scf.for` loads another part of a shared tile,
    and together they load all, its counter becomes a variable of the parallel loop. The load
    can then be prefetched.

    ```
    scf.for %p = %c0 to %c4 step %c1 { tile.parallel (%i) in (16) { tile.store %v, %k[16 * %p + %i] } }
    ```
    becomes
    ```
    tile.parallel (%p, %i) in (4, 16) { tile.store %v, %k[16 * %p + %i] }
    ```
  }];
}

def UnrollLoopsPass : Tile_Pass<"unroll-loops"> {
  let summary = "Unroll loops that index registers, or that walk along a row";
  let description = [{
    Needs folded views. Registers have no addresses, so a short `scf.for` whose counter
    indexes a fragment is unrolled, if the code stays small. In a parallel loop, one whose
    counter steps along a row of memory is unrolled by the elements of a vector, so that
    its accesses can be wide. If a condition guards its whole body, the unrolled code runs
    only where all iterations meet it.

    ```
    scf.for %k = %c0 to %c2 step %c1 { tile.parallel (%j) in (256) { tile.load %x[%k, %j] } }
    ```
    becomes
    ```
    tile.parallel (%j) in (256) { tile.load %x[%c0, %j] }
    tile.parallel (%j) in (256) { tile.load %x[%c1, %j] }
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
    | The same, at an index from data | An update of every element of a tile of up to 16, or else an atomic if it is of i32 |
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
    Needs specialised source. Expands `tile.im2col`, `tile.sort`, atomic copies and the
    printing of tiles. A multicast that notifies nothing gets mbarriers of its own.
    An atomic outside any loop whose result is used runs in a loop of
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
    Needs no earlier pass. Marks the tensor arguments of each function that holds a
    launch as `tile.read` and `tile.written`, and gives each a `tile.alignment`: the
    most that its type allows, unless the author has stated less. The entry point checks
    these assumptions. A function that others call bypasses the entry point, so nothing
    is assumed of its arguments unless stated. `tile.called` records whether others call
    it.

    ```
    %A: memref<64x1020xf16>
    ```
    becomes
    ```
    %A: memref<64x1020xf16> {tile.alignment = 8, tile.read}
    ```
  }];
}

#endif // TILE_TRANSFORMS_SOURCE_PASSES_TD
