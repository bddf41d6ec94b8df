//===- ElementOps.td - Accesses of one element -------------*- tablegen -*-===//

#ifndef TILE_DIALECT_ELEMENTOPS_TD
#define TILE_DIALECT_ELEMENTOPS_TD

include "Tile/Dialect/TileTypes.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def Tile_LoadOp : Tile_Op<"load", [Tile_InKernel,
                                   Tile_ElementOf<"array", "result">]> {
  let summary = "Reads one element";
  let description = [{
    Reads an element of a tile, a tensor or a local array.
    Out of range, it gives `pad`, or zero. Outside a parallel loop and
    per-thread code, every thread gets the same value.

    ```mlir
    func.func @example(%lengths: memref<?xi32>, %blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %length = tile.load %lengths[%x] pad(-1 : i32) : memref<?xi32>
      }
      return
    }
    ```
  }];
  let arguments = (ins Arg<Tile_Addressable, "", [MemRead]>:$array,
                       Variadic<Index>:$indices,
                       OptionalAttr<TypedAttrInterface>:$pad);
  let results = (outs AnyType:$result);
  let builders = [OpBuilder<(ins "Value":$array, "ValueRange":$indices), [{
    build($_builder, $_state, cast<ShapedType>(array.getType()).getElementType(),
          array, indices, TypedAttr());
  }]>];
  let assemblyFormat =
      "$array `[` $indices `]` (`pad` `(` $pad^ `)`)? attr-dict `:` type($array)";
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store", [Tile_InKernel,
                                     Tile_ElementOf<"array", "value">]> {
  let summary = "Writes one element";
  let description = [{
    Writes an element of a tile, a tensor or a local array.
    Out of range, it does nothing. Outside a parallel loop and per-thread code,
    the block stores once.

    ```mlir
    func.func @example(%flags: memref<?xi32>, %blocks: index, %value: i32) {
      tile.launch (%x) in (%blocks) threads(128) {
        tile.store %value, %flags[%x] : memref<?xi32>
      }
      return
    }
    ```
  }];
  let arguments = (ins AnyType:$value, Arg<Tile_Addressable, "", [MemWrite]>:$array,
                       Variadic<Index>:$indices);
  let assemblyFormat =
      "$value `,` $array `[` $indices `]` attr-dict `:` type($array)";
  let hasVerifier = 1;
}

def Tile_AtomicOp : Tile_Op<"atomic", [Tile_InKernel,
    Tile_ElementOf<"array", "value">, Tile_ElementOf<"array", "old">]> {
  let summary = "Combines a value with one element, indivisibly";
  let description = [{
    Replaces an element of a tile or a tensor by its combination with `value`, or with
    `exchange` by `value` itself, and gives the old element. The combiners are those of
    `tile.reduce`, less `max_num` and `min_num`. Out of range, it does
    nothing and gives zero. It runs as often as a `tile.store` in its place would.

    Any number of iterations and blocks may update one element so, in any order.
    The op orders no other access, except with a `tile.fence`. `max` and `min` treat
    integers and NaN as `tile.reduce` does. On NVIDIA's chips, a sum of f32 in a tensor takes
    subnormal terms and results for zero, unless TMA makes it for a `tile.copy`.
    The op takes no 8-bit floats.
    A tile must be allocated in the type of the update, and not be
    written through a view of a narrower type.

    ```mlir
    func.func @example(%counts: memref<?xi32>, %bins: memref<?xi32>, %blocks: index) {
      %one = arith.constant 1 : i32
      tile.launch (%x) in (%blocks) threads(128) {
        tile.parallel (%i) in (256) {
          %bin = tile.load %bins[%i] : memref<?xi32>
          %at = arith.index_cast %bin : i32 to index
          %old = tile.atomic add %one, %counts[%at] : memref<?xi32>
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, AnyType:$value,
                       Arg<Tile_AnyArray, "", [MemRead, MemWrite]>:$array,
                       Variadic<Index>:$indices);
  let results = (outs AnyType:$old);
  let assemblyFormat =
      "$combiner $value `,` $array `[` $indices `]` attr-dict `:` type($array)";
  let hasVerifier = 1;
}

def Tile_PhiloxOp : Tile_Op<"philox", [Pure]> {
  let summary = "Four random words from a key and a counter";
  let description = [{
    The counter-based generator Philox4x32-10, as in Random123, cuRAND and Triton. The
    counter has 128 bits. Words are numbered from the low end of each operand.

    ```mlir
    func.func @example(%seed: i64, %step: i64, %blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %stream = arith.index_cast %x : index to i64
        %words:4 = tile.philox %seed, %step, %stream
      }
      return
    }
    ```
  }];
  let arguments = (ins I64:$key, I64:$counter_low, I64:$counter_high);
  let results = (outs I32:$word0, I32:$word1, I32:$word2, I32:$word3);
  let assemblyFormat = "operands attr-dict";
}

#endif // TILE_DIALECT_ELEMENTOPS_TD
