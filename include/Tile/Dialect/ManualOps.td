//===- ManualOps.td - Warp specialization and mbarriers ----*- tablegen -*-===//

#ifndef TILE_DIALECT_MANUALOPS_TD
#define TILE_DIALECT_MANUALOPS_TD

include "Tile/Dialect/TileTypes.td"

def Tile_RolesOp : Tile_ManualOp<"roles", [NoTerminator, SingleBlock,
                                           RecursiveMemoryEffects]> {
  let summary = "Runs several regions at once, each on warps of its own";
  let description = [{
    **Manual.** Warp specialization. Each region is a role, such as a producer or a
    consumer. The op is the last of its launch, after nothing but shared tiles,
    mbarriers and arithmetic. The first of up to 8 roles has the launch's threads, and
    the other roles add theirs to the block. A role runs its ops in order, as a block
    would, and has fragments of its own. Only mbarriers and `tile.sync_roles` order it
    with the others.

    With `registers`, each role starts with a `setmaxnreg` that gives its threads that
    many. It is padded to whole warpgroups, but small neighbours with equal counts share
    one. The counts fit the pool that a
    block gets when `blocks_per_sm` of them are resident.

    When the compiler specializes warps by itself, it adds `kinds`. A `consumer` runs the
    author's code, and a `producer` only fills rings.

    ```mlir
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(256) manual {
        tile.roles threads [256, 32] registers [232, 40] blocks_per_sm 1 {
          tile.sync_roles
        }, {
          tile.sync_roles
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins DenseI64ArrayAttr:$threads,
                       OptionalAttr<DenseI64ArrayAttr>:$registers,
                       DefaultValuedAttr<I64Attr, "1">:$blocks_per_sm,
                       Tile_ListSince<1, EnumProp<Tile_RoleKind>>:$kinds);
  let regions = (region VariadicRegion<AnyRegion>:$roles);
  let assemblyFormat = [{
    `threads` $threads (`registers` $registers^ `blocks_per_sm` $blocks_per_sm)?
    (`kinds` $kinds^)? attr-dict-with-keyword $roles
  }];
  let extraClassDeclaration = [{
    /// The first thread of `role`. For one past the last role, the block's
    /// size.
    int64_t getFirstThread(unsigned role);
    RoleKind getKind(unsigned role) {
      return getKinds().empty() ? RoleKind::Manual : getKinds()[role];
    }
  }];
  let hasRegionVerifier = 1;
}

def Tile_OnThreadsOp : Tile_ManualOp<"on_threads", [NoTerminator, SingleBlock,
                                                    RecursiveMemoryEffects]> {
  let summary = "Runs a region on some of the block's warps";
  let description = [{
    **Manual.** Warp specialization, written in place. It stands anywhere in a `tile.simt`
    that is the last op of its launch, after nothing but allocations and arithmetic. Only
    the threads from `first` to below `end`, which are whole warps, run the body, and the
    tile ops in it work on those threads. The ends of all such ranges cut the
    block into the roles of `tile.roles`. A body that several roles run may hold further
    `tile.on_threads`, but no tile op or barrier of its own.

    | Outside any `tile.on_threads` | Is run by |
    |---|---|
    | Scalars, control flow, waits, arrivals and fences | Every role |
    | `tile.sync_threads` | Every role, as `tile.sync_roles` |
    | An op on tiles, or a parallel loop | The role that has its fragments, or else the first. If it touches more than fragments, the others wait for it |
    | A store that all threads would make alike | The first role, and the others wait for it |
    | Any other store or atomic | Every role. If it writes shared memory, the roles meet before and after it, unless it stands in a branch on the thread with a wait or an arrival |

    ```mlir
    func.func @example(%Y: memref<128xf32>, %blocks: index, %value: f32) {
      %c0 = arith.constant 0 : index
      tile.launch (%x) in (%blocks) threads(256) manual {
        %a = tile.shared : !tile.shared<128xf32>
        tile.simt (%t) {
          tile.on_threads 0 to 128 {
            tile.fill %a, %value : !tile.shared<128xf32>
          }
          tile.sync_threads
          tile.on_threads 128 to 256 {
            tile.copy %a to %Y[%c0] : !tile.shared<128xf32> to memref<128xf32>
          }
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins I64Attr:$first, I64Attr:$end);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$first `to` $end attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    /// The first thread that runs the body, and the one after the last.
    std::pair<int64_t, int64_t> getThreadRange() {
      return {getFirstAttr().getInt(), getEndAttr().getInt()};
    }
  }];
}

def Tile_RegisterBudgetOp : Tile_ManualOp<"register_budget", [Tile_Orders]> {
  let summary = "Sets how many registers each thread of a role has";
  let description = [{
    **Manual.** PTX's `setmaxnreg`. It stands in a `tile.simt` that has a
    `tile.on_threads`, and gives the `registers` of each role that would run it. The role
    has that many from its start. If one role has a budget, all must.

    ```mlir
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(384) manual {
        tile.simt (%t) {
          tile.on_threads 0 to 128 {
            tile.register_budget 24
          }
          tile.on_threads 128 to 384 {
            tile.register_budget 240
          }
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins I64Attr:$registers);
  let assemblyFormat = "$registers attr-dict";
}

def Tile_SyncRolesOp : Tile_ManualOp<"sync_roles", [Tile_Orders, Tile_Arrival]> {
  let summary = "Waits for every role of the block";
  let description = [{
    **Manual.** A block-wide barrier under warp specialization. What any role does
    before the op happens before what any role does after it. All roles must run the
    same number of these ops.
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_MbarriersOp : Tile_ManualOp<"mbarriers"> {
  let summary = "Allocates mbarriers, which count arrivals";
  let description = [{
    **Manual.** Gives an mbarrier for each number in `arrivals`, and with `repeat` that
    many times as many, up to 1,024. The ops that use one take its index modulo their
    count. They are set up once, when the block starts.

    A barrier goes through phases 0, 1, 2 and so on. A phase ends when that many
    threads have arrived, and every copy that notifies it has landed. Some role must
    await each phase before any role arrives in the next.

    ```mlir
    !a = !tile.shared<64x64xf16>
    func.func @example(%A: memref<?x64xf16>, %blocks: index) {
      %c0 = arith.constant 0 : index
      tile.launch (%x) in (%blocks) threads(128) manual {
        %a = tile.shared : !a
        %full = tile.mbarriers [128]
        tile.copy %A[%x, %c0] to %a notify %full[%c0] : memref<?x64xf16> to !a
        tile.arrive %full[%c0]
        tile.await_phase %full[%c0] parity %c0
      }
      return
    }
    ```
  }];
  let arguments = (ins DenseI64ArrayAttr:$arrivals, Optional<Index>:$repeat);
  let results = (outs Res<Tile_MbarriersType, "", [MemAlloc]>:$barriers);
  let assemblyFormat = "$arrivals (`repeat` `(` $repeat^ `)`)? attr-dict";
}

def Tile_ArriveOp : Tile_ManualOp<"arrive", [Tile_Orders, Tile_Arrival]> {
  let summary = "Arrives at an mbarrier";
  let description = [{
    **Manual.** Each thread of the role, or of a block without roles, arrives once.
    Whoever awaits this phase sees all that they have done, but for `async` gemms
    that they have not awaited. With `count`, only that many of the threads arrive, once
    all have come this far.
  }];
  let arguments = (ins Tile_MbarriersType:$barriers, Index:$index,
                       Optional<Index>:$count);
  let builders = [OpBuilder<(ins "Value":$barriers, "Value":$index), [{
    build($_builder, $_state, barriers, index, Value());
  }]>];
  let assemblyFormat = "$barriers `[` $index `]` (`count` $count^)? attr-dict";
  let hasVerifier = 0;
}

def Tile_AwaitPhaseOp : Tile_ManualOp<"await_phase", [Tile_Orders]> {
  let summary = "Waits until a phase of an mbarrier has ended";
  let description = [{
    **Manual.** Only the lowest bit of `parity` counts, so the phase must be the
    barrier's current one or the one before. A fresh barrier has ended phase -1.
  }];
  let arguments = (ins Tile_MbarriersType:$barriers, Index:$index, Index:$parity);
  let assemblyFormat = "$barriers `[` $index `]` `parity` $parity attr-dict";
  let hasVerifier = 0;
}

#endif // TILE_DIALECT_MANUALOPS_TD
