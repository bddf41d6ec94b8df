//===- Passes.td - Allocation, waits and barriers ----------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_MEMORY_PASSES_TD
#define TILE_TRANSFORMS_MEMORY_PASSES_TD

include "Tile/Transforms/PassBase.td"

def AllocateSharedPass : Tile_Pass<"allocate-shared"> {
  let summary = "Place shared tiles and rings in one arena";
  let description = [{
    Needs layouts, and no asynchronous work yet: the waits are placed afterwards, by
    bytes, so they cannot lengthen a live range. Tiles that are never live together
    share bytes. Afterwards every shared tile and ring has an offset. If the chip has
    too little shared memory, the error lists each tile.

    ```
    %a = tile.shared : !tile.shared<64x64xf16, #shared>
    ```
    becomes
    ```
    tile.launch ... attributes {tile.shared_bytes = 8192} {
      %a = tile.shared at 0 : !tile.shared<64x64xf16, #shared>
    ```
  }];
  let options = [Option<"reuseShared", "reuse-shared", "bool", "true",
                        "Let tiles share bytes">];
}

def RetireGemmsPass : Tile_Pass<"retire-gemms"> {
  let summary = "List the tiles that each manual wait for gemms frees";
  let description = [{
    Needs layouts. In a manual launch, makes each `tile.await_gemm` list the tiles of
    the gemms that it may finish, on any path, except an accumulator that a later gemm
    may still be using. A wait that no gemm reaches is erased. A role's plain gemms are
    awaited at once if the role also has `async` ones, and a wait is added before any op
    that could disturb the fragments of a gemm in flight.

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
    Needs placed tiles, and runs after software pipelining. Work is awaited just before
    the first op that conflicts with it or arrives at a barrier, or at the end of its
    block. What an author has made asynchronous is left alone. Stores in pieces stay in
    flight from one iteration of a loop to the next, if nothing in the loop conflicts
    with them. The release of a slot that a gemm is reading moves down to the next wait
    for that gemm.

    If nothing in a loop conflicts with its gemms but the release of rings that a
    producer fills, the gemms stay in flight across the back edge and each slot is
    released one iteration late. That takes two slots.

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
  let summary = "Resolve memory hazards with barriers and proxy fences";
  let description = [{
    Needs placed tiles and waits. Puts a barrier between any two accesses that overlap
    in shared or global memory, one of them a write, on every path: back edges and
    skipped loops too. It leaves one out where the same thread makes both accesses of
    each element. An ordinary access followed by an asynchronous one also gets a
    proxy fence, and so does an ordinary access before an author's arrival, if any role
    accesses the same memory asynchronously.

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

#endif // TILE_TRANSFORMS_MEMORY_PASSES_TD
