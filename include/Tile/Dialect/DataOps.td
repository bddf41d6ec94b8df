//===- DataOps.td - Tiles and the data flow between them ---*- tablegen -*-===//

#ifndef TILE_DIALECT_DATAOPS_TD
#define TILE_DIALECT_DATAOPS_TD

include "Tile/Dialect/TileTypes.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def Tile_SharedOp : Tile_CollectiveOp<"shared"> {
  let summary = "Allocates a tile in shared memory";
  let description = [{
    Takes one compile-time operand for each `?` extent. The contents start
    undefined. The tile never escapes: only `tile` ops may use it, so it is not
    selected, yielded or passed to a function.

    `at` is the byte offset that the compiler has given it.

    ```mlir
    func.func @example(%blocks: index) {
      %rows = tile.param "rows" = 64
      tile.launch (%x) in (%blocks) threads(128) {
        %a = tile.shared(%rows) : !tile.shared<?x32xf16>
      }
      return
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$dynamic_extents,
                       OptionalAttr<Tile_ByteOffset>:$offset);
  let results = (outs Res<Tile_SharedType, "", [MemAlloc]>:$tile);
  let builders = [OpBuilder<(ins "Type":$type),
      "build($_builder, $_state, type, ValueRange(), IntegerAttr());">,
    OpBuilder<(ins "ArrayRef<Count>":$extents, "Type":$element)>];
  let assemblyFormat = [{
    (`(` $dynamic_extents^ `)`)? (`at` $offset^)? attr-dict
    `:` qualified(type($tile))
  }];
  let hasVerifier = 1;
}

def Tile_FragmentOp : Tile_CollectiveOp<"fragment"> {
  let summary = "Allocates a tile in registers";
  let description = [{
    Takes one compile-time operand for each `?` extent. The contents start
    undefined. Like a shared tile, a fragment never escapes.

    ```mlir
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %sum = tile.fragment : !tile.fragment<128x128xf32>
      }
      return
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$dynamic_extents);
  let results = (outs Res<Tile_FragmentType, "", [MemAlloc]>:$tile);
  let builders = [OpBuilder<(ins "Type":$type),
      "build($_builder, $_state, type, ValueRange());">,
    OpBuilder<(ins "ArrayRef<Count>":$extents, "Type":$element)>];
  let assemblyFormat =
      "(`(` $dynamic_extents^ `)`)? attr-dict `:` qualified(type($tile))";
  let hasVerifier = 1;
}

def Tile_CopyOp : Tile_CollectiveOp<"copy", [AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Copies a whole tile";
  let description = [{
    Copies between two tiles of one shape, or between a tile and the region of a
    tensor that starts at the given indices and has the tile's shape. The tile's
    dimensions run along the tensor's last ones, or along those that `along`
    lists in rising order. The region has extent 1 in the others.

    Where the region lies outside the tensor, a load gives `pad`, or zero, and a
    store is dropped.

    | Conversion | Rule |
    |---|---|
    | Float to float | Round to nearest, ties to even. An 8-bit float saturates |
    | Integer to integer | Sign-extend or truncate |
    | Integer to float | Signed, rounded to f32 first |
    | Float to integer | Toward zero; undefined out of range |

    With `atomic`, each element is combined with the destination's as by
    `tile.atomic`. `disable_tma` keeps the copy away from TMA.

    An `async` copy from a tensor to a shared tile may stay in flight until a
    `tile.await_copies` covers its group.

    In a manual launch, a copy from a tensor to a shared tile may `notify` an mbarrier.
    The copy is then in flight until that mbarrier's current phase ends. It does not
    count as an arrival.

    `multicast` lists ranks of the cluster's blocks, in rising order, which must all run
    the copy. The first of them loads its region into the tiles of all, by TMA. Any other
    block loads its own. With `notify`, the author must see to it that each of those
    tiles is free by then. Without, the blocks wait for one another.

    ```mlir
    func.func @example(%Q: memref<?x?x8x64xf16>, %b: index, %m: index, %h: index) {
      %c0 = arith.constant 0 : index
      tile.launch (%x) in (%b) threads(128) {
        %q = tile.shared : !tile.shared<128x64xf16>
        tile.copy %Q[%x, %m, %h, %c0] to %q along [1, 3] pad(1.0 : f16)
            : memref<?x?x8x64xf16> to !tile.shared<128x64xf16>
      }
      return
    }
    ```
  }];
  let arguments = (ins Tile_AnyArray:$source, Variadic<Index>:$source_indices,
                       Tile_AnyArray:$dest, Variadic<Index>:$dest_indices,
                       OptionalAttr<DenseI64ArrayAttr>:$along,
                       OptionalAttr<TypedAttrInterface>:$pad,
                       UnitAttr:$disable_tma,
                       OptionalAttr<Tile_Combiner>:$atomic,
                       Optional<Tile_MbarriersType>:$barriers,
                       Optional<Index>:$barrier_index,
                       Tile_ListSince<1, I64Prop>:$multicast,
                       Tile_FlagSince<1>:$async);
  let builders = [
    OpBuilder<(ins "Value":$source, "Value":$dest, CArg<"ValueRange", "{}">:$origin,
                   CArg<"ArrayRef<int64_t>", "{}">:$along)>];
  let assemblyFormat = [{
    $source (`[` $source_indices^ `]`)? `to` $dest (`[` $dest_indices^ `]`)?
    (`along` $along^)? (`multicast` $multicast^)?
    oilist(`pad` `(` $pad `)` | `disable_tma` $disable_tma | `atomic` `(` $atomic `)`
           | `notify` $barriers `[` $barrier_index `]` | `async` $async)
    attr-dict `:` type($source) `to` type($dest)
  }];
  let extraClassDeclaration = [{
    /// The side that is a tensor, or null.
    TypedValue<MemRefType> getTensor();
    /// The side that is a tile; the destination if both are.
    TypedValue<ShapedType> getTile();
    /// Where the tensor's region starts.
    OperandRange getOrigin();
    /// For each dimension of the tile, the tensor's dimension.
    SmallVector<int64_t> getTensorDims();
  }];
  let hasVerifier = 1;
}

def Tile_FillOp : Tile_CollectiveOp<"fill", [Tile_ElementOf<"tile", "value">]> {
  let summary = "Sets every element of a tile";
  let description = [{
    The value has the tile's element type.

    ```mlir
    func.func @example(%blocks: index, %value: f32) {
      tile.launch (%x) in (%blocks) threads(128) {
        %sum = tile.fragment : !tile.fragment<64x64xf32>
        tile.fill %sum, %value : !tile.fragment<64x64xf32>
      }
      return
    }
    ```
  }];
  let arguments = (ins Arg<Tile_AnyTile, "", [MemWriteAt<0, FullEffect>]>:$tile,
                       AnyType:$value);
  let assemblyFormat = "$tile `,` $value attr-dict `:` type($tile)";
}

def Tile_Im2colOp : Tile_CollectiveOp<"im2col", [AttrSizedOperandSegments]> {
  let summary = "Copies the patches of a convolution to a tile";
  let description = [{
    `images` is N x H x W x C. Think of the matrix that has a row for each pixel of
    the convolution's output, by image, row and column, and a column for each
    position in the window, by row, column and channel. The op copies the region
    of that matrix that starts at `row` and `column`. It gives zero in the padding
    and outside the matrix.

    Each pair is a height and a width. Windows, strides and dilations are positive.

    ```mlir
    !images = memref<?x?x?x64xf16>
    !patches = !tile.shared<128x32xf16>
    func.func @example(%X: !images, %blocks: index, %k: index) {
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      tile.launch (%x) in (%blocks) threads(128) {
        %a = tile.shared : !patches
        tile.im2col %X[%x, %k] to %a window(%c3, %c3) strides(%c1, %c1)
            dilations(%c1, %c1) padding(%c1, %c1) : !images to !patches
      }
      return
    }
    ```
  }];
  let arguments = (ins Arg<Tile_Tensor, "", [MemRead]>:$images,
                       Index:$row, Index:$column,
                       Arg<Tile_AnyTile, "", [MemWriteAt<0, FullEffect>]>:$dest,
                       Variadic<Index>:$window, Variadic<Index>:$strides,
                       Variadic<Index>:$dilations, Variadic<Index>:$padding);
  let assemblyFormat = [{
    $images `[` $row `,` $column `]` `to` $dest `window` `(` $window `)`
    `strides` `(` $strides `)` `dilations` `(` $dilations `)`
    `padding` `(` $padding `)` attr-dict `:` type($images) `to` type($dest)
  }];
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_DATAOPS_TD
