//===- Passes.td - Pipelining, warp specialization ---------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_PIPELINING_PASSES_TD
#define TILE_TRANSFORMS_PIPELINING_PASSES_TD

include "Tile/Transforms/PassBase.td"

def SchedulePass : Tile_Pass<"schedule"> {
  let summary = "Choose the loads that software pipelining prefetches";
  let description = [{
    Needs selected copies. Marks each load of a pipelined loop that may start early with
    its prefetch distance, in iterations. A load is a `tile.tma_load`, or a parallel
    loop that only copies runs of a tensor to a shared tile; other copies become such
    loops here. A load that cannot be prefetched gets a remark with the reason.

    ```
    tile.pipelined %k = ... stages(3) {
      tile.tma_load %map[%m, %k] to %a along [0, 1] {tile.prefetch = 2}
    ```

    A load that cannot go straight to shared memory is prefetched into registers, if there
    is room. Its parallel loop is split in two. The loads go
    to fragments with a prefetch distance of 1, and its stores stay in place.

    ```
    tile.parallel ... { %x = tile.load %A[...]  tile.store %x, %staged[...] } {tile.prefetch = 1}
    tile.parallel ... { %x = tile.load %staged[...]  tile.store %x, %a[...] }
    ```
  }];
}

def ExpandRingsPass : Tile_Pass<"expand-rings"> {
  let summary = "Multi-buffer the tiles of prefetched loads";
  let description = [{
    Needs a schedule. Afterwards each prefetched shared tile lies in a ring, which has
    one slot more than the prefetch distance. Loads whose tiles are first used by the
    same statement share a ring, and so do consecutive loops with the same tiles. The
    loop still runs in order, until warp specialization (`tile-assign-roles`) or
    software pipelining (`tile-skew-loops`) starts the loads early.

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
  let summary = "Apply warp specialization: move TMA loads to a producer warp";
  let description = [{
    Needs rings. Splits the launch into the consumers, which are the author's threads,
    and a producer warp, which gets a copy of the loops and branches round each
    `tile.produce`. Registers are moved from the producer to the consumers if they need
    them. A ring whose loads cannot move, or a launch that would no longer fit, gets a
    remark. The producer also takes the loads before the first ring, each through a ring
    of one slot.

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
  let summary = "Apply software pipelining to the loads that no producer warp has taken";
  let description = [{
    Needs rings. Turns every pipelined loop into `scf.for`. A `tile.produce` that is
    still in the loop moves ahead by its prefetch distance, and a prologue starts the
    loads of the first iterations. Every prefetch is predicated on the loop's bound. The
    prologue's are `fresh` if nothing can have used the ring yet. The threads'
    asynchronous copies form one group for each iteration. At a distance above 1, they
    start after the iteration's first gemm on `mma.sync`. A prefetch into registers
    starts once the previous iteration has read its fragments, under a branch that takes
    over its `tile.prefetch`.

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
    in a parallel loop. If a mask hides nothing up to some iteration, or from some
    iteration on, those iterations get a copy of the loop without the mask. The rings
    keep their state from one loop to the other.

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
    Needs roles and plain loops. Where an iteration's last gemm reads what was computed
    from its first, as in attention, software pipelining moves the last gemm behind the
    next iteration's first. The tensor cores then work during the threads' arithmetic.
    That takes the registers of both gemms at once; with too few, the loop stays and
    gets a remark.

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
  let summary = "Schedule warpgroups in ping-pong order on the tensor cores";
  let description = [{
    Needs barriers and warp specialization. Where a loop alternates between gemms and
    arithmetic, ping-pong scheduling lets a consumer warpgroup issue its gemms only
    after the previous warpgroup has issued its own. One warpgroup's arithmetic then
    overlaps another's gemms. A loop in which that could deadlock stays, with a remark.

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
  let summary = "Peel the epilogue off a software-pipelined loop";
  let description = [{
    Needs barriers, so that the second copy of the body changes no live range. Splits a
    loop whose threads both prefetch and issue matrix instructions into a steady state
    and an epilogue that loads nothing. The steady state has no branch round its loads,
    so the assembler can interleave them with the matrix instructions.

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
