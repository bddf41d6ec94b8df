//===- Passes.td - Software pipelining and warp specialization -*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_PIPELINING_PASSES_TD
#define TILE_TRANSFORMS_PIPELINING_PASSES_TD

include "Tile/Transforms/PassBase.td"

def SchedulePass : Tile_Pass<"schedule"> {
  let summary = "Decide which loads of a pipelined loop run ahead";
  let description = [{
    Needs selected copies. Marks each load that may start early with the number of
    iterations. A load is a `tile.tma_load`, or a parallel loop that only copies runs of
    a tensor to a shared tile, which other copies become here. One that must stay
    in place gets a remark with the reason.

    ```
    tile.pipelined %k = ... stages(3) {
      tile.tma_load %map[%m, %k] to %a along [0, 1] {tile.prefetch = 2}
    ```

    On AMD a loader splits in two. Its loads go to fragments and lead by one iteration,
    and its stores stay.

    ```
    tile.parallel ... { %x = tile.load %A[...]  tile.store %x, %staged[...] } {tile.prefetch = 1}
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
    tile.tma_load ... to %a {tile.prefetch = 2}
    tile.gemm %a, ...
    ```
    becomes
    ```
    tile.produce %ring {tile.prefetch = 2} { ^bb0(%empty): tile.tma_load ... to %empty }
    %full = tile.consume %ring
    tile.gemm %full, ...
    tile.release %ring keep 0
    ```
  }];
}

def WarpSpecializationPass : Tile_Pass<"assign-roles"> {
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

def SoftwarePipeliningPass : Tile_Pass<"skew-loops"> {
  let summary = "Run a loop's own producer statements ahead";
  let description = [{
    Needs rings. Turns every pipelined loop into `scf.for`. A `tile.produce` that
    is still in it moves ahead by its lead, and every early iteration is predicated.
    Those before the loop are `fresh` if nothing can have used the ring yet.
    Asynchronous copies of threads form one group for each iteration. If they lead by
    more than one iteration, they start after the iteration's first gemm on `mma.sync`.
    A load into fragments starts once the iteration before has read them, under a branch
    that takes over its `tile.prefetch`.

    ```
    tile.pipelined %k = 0 to %n { produce(%k) {tile.prefetch = 2}  consume }
    ```
    becomes
    ```
    scf.for %k = 0 to 2 { scf.if %k < %n { produce(%k) } }
    scf.for %k = 0 to %n { scf.if %k + 2 < %n { produce(%k + 2) }  consume }
    ```
  }];
}

def PeelMasksPass : Tile_Pass<"peel-masks"> {
  let summary = "Give the iterations that need no mask a loop of their own";
  let description = [{
    Needs barriers. A mask is a comparison of a loop's counter that chooses a constant
    in a parallel loop. If it hides nothing up to some iteration, or from some iteration on,
    those iterations run without it. The rings carry on from one loop to the other.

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
  let summary = "Run an iteration's last gemm during the next iteration's arithmetic";
  let description = [{
    Needs roles and plain loops. Where an iteration ends with a gemm of what it has
    computed from its first, as in attention, that gemm moves behind the next iteration's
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

def PingPongPass : Tile_Pass<"take-turns"> {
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

def PeelLoopsPass : Tile_Pass<"peel-loops"> {
  let summary = "Take the iterations that load nothing out of a skewed loop";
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

#endif // TILE_TRANSFORMS_PIPELINING_PASSES_TD
