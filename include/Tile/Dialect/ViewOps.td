//===- ViewOps.td - Other ways to see a tile ---------------*- tablegen -*-===//

#ifndef TILE_DIALECT_VIEWOPS_TD
#define TILE_DIALECT_VIEWOPS_TD

include "Tile/Dialect/TileTypes.td"
include "mlir/Interfaces/ViewLikeInterface.td"

class Tile_ViewLikeOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [Tile_InKernel, Pure, ViewLikeOpInterface]> {
  let results = (outs Tile_AnyTile:$tile);
  let hasVerifier = 1;
}

def Tile_SliceOp : Tile_ViewLikeOp<"slice", [AttrSizedOperandSegments]> {
  let summary = "A region of a tile";
  let description = [{
    Gives the region of `source` that starts at the indices, as a tile of the same
    kind and element type that shares its elements. The dimensions pair up as for
    `tile.copy`. It takes one compile-time operand for each `?` extent.

    Where the region lies outside the source, a load gives its pad value and a
    store is dropped. An op that reads one region of a tile and writes another
    behaves as if it had read everything first.

    ```mlir
    !whole = !tile.shared<2x64x128xf16>
    !half = !tile.shared<64x64xf16>
    func.func @example(%blocks: index, %slot: index) {
      %c0 = arith.constant 0 : index
      %c64 = arith.constant 64 : index
      tile.launch (%x) in (%blocks) threads(128) {
        %whole = tile.shared : !whole
        %half = tile.slice %whole[%slot, %c0, %c64] : !whole to !half
      }
      return
    }
    ```
  }];
  let arguments = (ins Tile_AnyTile:$source, Variadic<Index>:$origin,
                       OptionalAttr<DenseI64ArrayAttr>:$along,
                       Variadic<Index>:$dynamic_extents);
  let assemblyFormat = [{
    $source `[` $origin `]` (`along` $along^)? (`(` $dynamic_extents^ `)`)?
    attr-dict `:` type($source) `to` type($tile)
  }];
  let extraClassDeclaration = [{
    Value getViewSource() { return getSource(); }
    /// For each dimension of the slice, the source's.
    SmallVector<int64_t> getSourceDims();
  }];
}

def Tile_ViewOp : Tile_ViewLikeOp<"view"> {
  let summary = "A tile's bits in another shape or type";
  let description = [{
    Gives a tile of the same kind and number of bits that shares them with
    `source`. Both are read in row-major order, and the first of several narrow
    elements is the low end of a wide one. It takes one compile-time operand for
    each `?` extent. A local array has views too, whose elements are as wide as its own.

    ```mlir
    !halves = !tile.shared<64x64xf16>
    !words = !tile.shared<2048xi32>
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %halves = tile.shared : !halves
        %words = tile.view %halves : !halves to !words
      }
      return
    }
    ```
  }];
  let arguments = (ins Tile_Viewable:$source, Variadic<Index>:$dynamic_extents);
  let results = (outs Tile_Viewable:$tile);
  let assemblyFormat = [{
    $source (`(` $dynamic_extents^ `)`)? attr-dict `:` type($source) `to` type($tile)
  }];
  let extraClassDeclaration = "Value getViewSource() { return getSource(); }";
}

def Tile_TensorAtOp : Tile_Op<"tensor_at", [Pure, AttrSizedOperandSegments]> {
  let summary = "A tensor at an address, or another tensor's bytes in a new type";
  let description = [{
    Makes a tensor inside a kernel. It takes one operand for each `?` among the sizes, and
    with a `strided` layout one for each `?` among the strides. Accesses are checked against
    those sizes, and nothing checks the sizes themselves.

    If `base` is a tensor, the result starts at its first element and shares its memory.
    An i64 is an address, which must be a multiple of the size of an element. Tensors at
    addresses may overlap one another, but no argument that either side writes.

    ```mlir
    func.func @example(%Table: memref<?xi64>, %n: index, %blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %address = tile.load %Table[%x] : memref<?xi64>
        %rows = tile.tensor_at %address sizes(%n) : i64 to memref<?x64xf32>
        %first = tile.load %rows[%x, %x] : memref<?x64xf32>
      }
      return
    }
    ```
  }];
  let arguments = (ins AnyTypeOf<[I64, Tile_Tensor]>:$base, Variadic<Index>:$dynamic_sizes,
                       Variadic<Index>:$dynamic_strides);
  let results = (outs Tile_Tensor:$tensor);
  let assemblyFormat = [{
    $base (`sizes` `(` $dynamic_sizes^ `)`)? (`strides` `(` $dynamic_strides^ `)`)?
    attr-dict `:` type($base) `to` type($tensor)
  }];
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_VIEWOPS_TD
