//===- DebugOps.td - Printing, assertions and assumptions --*- tablegen -*-===//

#ifndef TILE_DIALECT_DEBUGOPS_TD
#define TILE_DIALECT_DEBUGOPS_TD

include "Tile/Dialect/TileTypes.td"

def Tile_PrintOp : Tile_Op<"print", [Tile_InKernel,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Prints a line";
  let description = [{
    Writes the text and then up to 31 scalars to standard output, with spaces
    between. It runs as often as a `tile.store` in its place would, and lines come
    in any order. Given one tile, it prints a line for each element, with its
    indices and its value.

    ```mlir
    func.func @example(%blocks: index, %scale: f32) {
      tile.launch (%x) in (%blocks) threads(128) {
        tile.print "block and scale:" (%x, %scale : index, f32)
      }
      return
    }
    ```
  }];
  let arguments = (ins StrAttr:$text,
      Variadic<AnyTypeOf<[AnySignlessInteger, Index, AnyFloat, Tile_AnyTile]>>:$values);
  let assemblyFormat = "$text (` ` `(` $values^ `:` type($values) `)`)? attr-dict";
  let hasVerifier = 1;
}

def Tile_AssertOp : Tile_Op<"assert", [Tile_Orders]> {
  let summary = "Fails the call unless a condition holds";
  let description = [{
    In host code an assertion costs kernels nothing: the call fails with the text and
    the location, and launches no more. The simulator and the reference do the same
    inside a launch. A GPU prints the text and the location and stops the kernel,
    after which its context is unusable.

    ```mlir
    func.func @example(%blocks: index, %length: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %fits = arith.cmpi ult, %x, %length : index
        tile.assert %fits, "too many blocks"
      }
      return
    }
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$text);
  let assemblyFormat = "$condition `,` $text attr-dict";
}

// The allocation effect keeps the op from being deleted. Unlike a write, it
// lets CSE merge the loads on either side.
def Tile_AssumeOp : Tile_Op<"assume", [MemoryEffects<[MemAlloc<Tile_Ordering>]>]> {
  let summary = "Promises that a condition holds";
  let description = [{
    The compiler may rely on the condition from here to the end of the region. It learns
    ranges from comparisons, and alignments from `x % n == 0`. A GPU does not compute the condition.

    If the op is in no branch or serial loop of its launch, and the host can compute the
    condition, then the call checks it and fails before that launch. The simulator and the
    reference check every assumption. If a false one is not caught, the results are
    undefined, but no store leaves its tensor.

    ```mlir
    func.func @example(%offsets: memref<?xi32>, %blocks: index) {
      %c0 = arith.constant 0 : i32
      %c8 = arith.constant 8 : i32
      tile.launch (%x) in (%blocks) threads(128) {
        %offset = tile.load %offsets[%x] : memref<?xi32>
        %rest = arith.remsi %offset, %c8 : i32
        %aligned = arith.cmpi eq, %rest, %c0 : i32
        tile.assume %aligned
      }
      return
    }
    ```
  }];
  let arguments = (ins I1:$condition,
      DefaultValuedStrAttr<StrAttr, "an assumption must hold">:$message);
  let assemblyFormat = "$condition attr-dict";
}

#endif // TILE_DIALECT_DEBUGOPS_TD
