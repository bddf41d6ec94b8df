//===- SyncOps.td - Waits, barriers and fences -------------*- tablegen -*-===//

#ifndef TILE_DIALECT_SYNCOPS_TD
#define TILE_DIALECT_SYNCOPS_TD

include "Tile/Dialect/TileTypes.td"

defvar Tile_Waits = DeclareOpInterfaceMethods<Tile_WaitOpInterface>;

def Tile_SignalOp : Tile_UnstableOp<"signal"> {
  let summary = "Allocates an mbarrier for one TMA load at a time";
  let description = [{
    **Unstable.** A `tile.tma_load` raises the signal when its data has landed,
    and `tile.await_load` waits for the signal. Loads and waits must alternate.
  }];
  let results = (outs Res<Tile_SignalType, "", [MemAlloc]>:$signal);
  let assemblyFormat = "attr-dict";
}

def Tile_AwaitLoadOp : Tile_UnstableOp<"await_load", [Tile_Orders, Tile_Waits]> {
  let summary = "Waits until a load has landed";
  let description = [{
    **Unstable.** Every thread waits for the signal, after which it may use `tile`.
  }];
  let arguments = (ins Tile_SignalType:$signal,
                       Arg<Tile_SharedType, "", [MemRead]>:$tile);
  let assemblyFormat = "$signal `,` $tile attr-dict `:` qualified(type($tile))";
}

def Tile_AwaitStoreOp : Tile_UnstableOp<"await_store", [Tile_Orders, Tile_Waits]> {
  let summary = "Waits for the stores in flight";
  let description = [{
    **Unstable.** The issuing thread waits for its bulk async-groups: until its TMA
    stores have read `tile`, and with a `map` until they have also written the tensor.
    Other threads need a barrier after the wait.
  }];
  let arguments = (ins Arg<Tile_SharedType, "", [MemRead]>:$tile,
                       Arg<Optional<Tile_TensorMapType>, "", [MemWrite]>:$map);
  let assemblyFormat = [{
    $tile `:` qualified(type($tile)) (`to` $map^ `:` qualified(type($map)))?
    attr-dict
  }];
}

def Tile_AwaitGemmOp : Tile_ManualOp<"await_gemm", [Tile_Orders, Tile_Waits]> {
  let summary = "Waits for all but the latest gemms";
  let description = [{
    **Manual.** PTX's `wgmma.wait_group`. Each warp waits until at most `pending` of
    its asynchronous gemms are in flight. The compiler adds `retire`: the
    accumulators, operands and rings that the finished ones were using.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$pending,
      Arg<Variadic<AnyTypeOf<[Tile_AnyTile, Tile_RingType]>>, "",
          [MemRead]>:$retired);
  let assemblyFormat = [{
    `pending` $pending (`retire` $retired^ `:` type($retired))? attr-dict
  }];
}

def Tile_CommitCopiesOp : Tile_CollectiveOp<"commit_copies", [Tile_Orders]> {
  let summary = "Closes a group of asynchronous copies";
  let description = [{
    PTX's `cp.async.commit_group`. The `async` copies since the last commit become one
    group, which may be empty.
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_AwaitCopiesOp : Tile_CollectiveOp<"await_copies", [Tile_Orders, Tile_Waits]> {
  let summary = "Waits for all but the latest groups of copies";
  let description = [{
    PTX's `cp.async.wait_group`. It waits until at most `pending` groups are in flight.
    Until then the author must not touch the elements that they write, nor write those
    that they read. The simulator checks this. The compiler adds the barriers.

    A launch with no such wait, or a manual one, finishes each copy at once, and so does
    a chip without groups.

    ```mlir
    func.func @example(%X: memref<?x64xf32>, %n: index) {
      %c0 = arith.constant 0 : index
      tile.launch (%x) in (%n) threads(128) {
        %s = tile.shared : !tile.shared<8x64xf32>
        tile.copy %X[%x, %c0] to %s async : memref<?x64xf32> to !tile.shared<8x64xf32>
        tile.commit_copies
        tile.await_copies pending 0
      }
      return
    }
    ```

    Only the compiler writes `fill`: the tiles and rings that the copies write. After a
    barrier the next slot of each ring is full, and the one that was released last is free.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$pending,
                       Arg<Variadic<AnyTypeOf<[Tile_RingType, Tile_SharedType]>>, "",
                           [MemWrite]>:$filled);
  let assemblyFormat =
      "`pending` $pending (`fill` $filled^ `:` qualified(type($filled)))? attr-dict";
}

def Tile_BarrierOp : Tile_UnstableOp<"barrier", [Tile_Orders]> {
  let summary = "Orders the accesses of a role's threads";
  let description = [{
    **Unstable.** Waits for all threads of the enclosing role, or of the block if
    it has no roles. With `warp`, each warp waits only for its own lanes. With
    `shared`, accesses of tensors stay unordered, and so may stay in flight.
  }];
  let arguments = (ins UnitAttr:$warp, UnitAttr:$shared);
  let assemblyFormat = "(`warp` $warp^)? (`shared` $shared^)? attr-dict";
}

def Tile_TakeTurnOp : Tile_UnstableOp<"take_turn", [Tile_Orders]> {
  let summary = "Waits for the warpgroup's turn in a ping-pong schedule";
  let description = [{
    **Unstable.** In ping-pong, the consumer warpgroups use the tensor cores in
    round-robin order. The op changes timing only, and orders no accesses. With
    `closing`, only the first warpgroup takes a turn, which ends the last round.
  }];
  let arguments = (ins UnitAttr:$closing);
  let assemblyFormat = "(`closing` $closing^)? attr-dict";
  let hasVerifier = 1;
}

def Tile_PassTurnOp : Tile_UnstableOp<"pass_turn", [Tile_Orders]> {
  let summary = "Gives the ping-pong turn to the next warpgroup";
  let description = [{
    **Unstable.** The counterpart of `tile.take_turn`. The op does not wait. With
    `opening`, only the last warpgroup passes, which starts the first round.
  }];
  let arguments = (ins UnitAttr:$opening);
  let assemblyFormat = "(`opening` $opening^)? attr-dict";
  let hasVerifier = 1;
}

def Tile_ProxyFenceOp : Tile_ManualOp<"proxy_fence", [Tile_Orders]> {
  let summary = "Orders ordinary accesses before asynchronous ones";
  let description = [{
    **Manual.** TMA and wgmma reach memory by a path of their own, the async
    proxy. A thread runs this fence between its own accesses and the barrier after
    which TMA or wgmma touch the same memory. The fence covers shared memory, and with
    `global` tensors too. The compiler adds any missing fence.
  }];
  let arguments = (ins UnitAttr:$global);
  let assemblyFormat = "(`global` $global^)? attr-dict";
}

#endif // TILE_DIALECT_SYNCOPS_TD
