//===- RingOps.td - Queues of tiles ------------------------*- tablegen -*-===//

#ifndef TILE_DIALECT_RINGOPS_TD
#define TILE_DIALECT_RINGOPS_TD

include "Tile/Dialect/TileTypes.td"

def Tile_RingOp : Tile_UnstableOp<"ring"> {
  let summary = "Allocates multi-buffered shared tiles, as a queue";
  let description = [{
    **Unstable.** A ring is the multi-buffering of a software pipeline, with a slot
    for each stage. Slots are produced, consumed and released in one circular order.
    The ring keeps its own position for each of the three, so it carries on through
    any control flow. `at` is its byte offset in shared memory.

    TMA fills a plain ring, whose ops wait on a full and an empty mbarrier for each
    slot. Parallel loops fill one that is `by_threads`, with asynchronous copies. Its
    ops only step through the slots: `tile.await_copies` and barriers do the waiting.

    ```mlir
    !t = !tile.shared<64x64xf16>
    !ring = !tile.ring<2 x [!t]>
    !map = !tile.tensor_map<64x64xf16, swizzle = 0>
    func.func @example(%A: memref<64x64xf16>, %i: index) {
      %map = tile.tensor_map %A : memref<64x64xf16> -> !map
      tile.launch (%x) in (%i) threads(128) {
        %ring = tile.ring : !ring
        tile.produce %ring : !ring {
        ^bb0(%empty: !t):
          tile.tma_load %map[%i, %i] to %empty along [0, 1] : !map to !t
        }
        %full = tile.consume %ring : !ring
        tile.release %ring keep 0 : !ring
      }
      return
    }
    ```
  }];
  let arguments = (ins UnitAttr:$by_threads, OptionalAttr<Tile_ByteOffset>:$offset);
  let results = (outs Res<Tile_RingType, "", [MemAlloc]>:$ring);
  let assemblyFormat = [{
    (`by_threads` $by_threads^)? (`at` $offset^)? attr-dict `:` qualified(type($ring))
  }];
  let extraClassDeclaration = [{
    /// A ring's location fuses the locations of the tiles that it has replaced.
    ::mlir::Location getLocOfTile(size_t index);
  }];
}

def Tile_ProduceOp : Tile_UnstableOp<"produce", [NoTerminator, SingleBlock,
    RecursiveMemoryEffects, Tile_Orders]> {
  let summary = "Fills the next slot of a ring";
  let description = [{
    **Unstable.** The producer's acquire and commit. Waits until the next slot is
    free, starts the loads of its body on the slot's tiles, and commits the slot. A
    `fresh` slot is known to be free, so it is not waited for.
  }];
  let arguments = (ins Tile_RingType:$ring, UnitAttr:$fresh);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      "$ring (`fresh` $fresh^)? attr-dict `:` qualified(type($ring)) $region";
  let hasVerifier = 1;
}

def Tile_ConsumeOp : Tile_UnstableOp<"consume", [Tile_Orders,
    RangedTypesMatchWith<"results are the ring's tiles", "ring", "tiles",
                         "::llvm::cast<RingType>($_self).getTiles()">]> {
  let summary = "Takes the next slot of a ring";
  let description = [{
    **Unstable.** The consumer's wait. Waits until the loads of the oldest committed
    slot have landed, and gives its tiles. The slot is held until it is released.
  }];
  let arguments = (ins Tile_RingType:$ring);
  let results = (outs Variadic<Tile_SharedType>:$tiles);
  let assemblyFormat = "$ring attr-dict `:` qualified(type($ring))";
}

def Tile_ReleaseOp : Tile_UnstableOp<"release", [Tile_Orders]> {
  let summary = "Hands a slot back to the producer";
  let description = [{
    **Unstable.** The consumer's release. Frees the oldest held slot, if more than
    `keep` are held. Each warp must have finished with it.
  }];
  let arguments = (ins Tile_RingType:$ring,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$keep);
  let assemblyFormat = "$ring `keep` $keep attr-dict `:` qualified(type($ring))";
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_RINGOPS_TD
