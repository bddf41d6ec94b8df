//===- Passes.td - Copies and math as loops ----------------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_EXPAND_PASSES_TD
#define TILE_TRANSFORMS_EXPAND_PASSES_TD

include "Tile/Transforms/PassBase.td"

def ExpandMathPass : Tile_Pass<"expand-math"> {
  let summary = "Compute math functions without a vendor's library";
  let description = [{
    Needs no earlier pass. Rewrites the exponentials, logarithms, trigonometric
    functions and the like in launches as polynomials, which give the same bits on every
    device; `arith.remf` as an exact long division, and `tile.philox` as its rounds. With the flag `afn`, a function
    uses the hardware's approximation instead.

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

def EmulateWarpsPass : Tile_Pass<"emulate-warps"> {
  let summary = "Give warp ops a serial meaning, for the reference";
  let description = [{
    Needs the stage `source`. A loop over the threads that holds warp ops becomes a
    `tile.threads` again, in which all threads pass each warp op together, and exchange its
    operands through a tile. `tile-split-threads` can then cut the code there.

    ```
    %y = tile.shuffle %x, %lane
    ```
    becomes
    ```
    tile.store %x, %cells[%t]  tile.sync_threads
    %y = tile.load %cells[%t / 32 * 32 + %lane % 32]  tile.sync_threads
    ```
  }];
}

def ExpandCopiesPass : Tile_Pass<"expand-copies"> {
  let summary = "Turn the remaining copies and fills into parallel loops";
  let description = [{
    Needs specialised source. Afterwards there is no `tile.copy` and no `tile.fill`. If
    the tiles have layouts, the loop takes the layout of its fragment, or else a
    coalesced one.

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

#endif // TILE_TRANSFORMS_EXPAND_PASSES_TD
