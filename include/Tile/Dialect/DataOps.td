//===- DataOps.td - Tiles and the data flow between them ---*- tablegen -*-===//

#ifndef TILE_DIALECT_DATAOPS_TD
#define TILE_DIALECT_DATAOPS_TD

include "Tile/Dialect/TileTypes.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

class Tile_ElementOf<string array, string scalar> : TypesMatchWith<
    scalar # " has the element type of " # array, array, scalar,
    "::llvm::cast<::mlir::ShapedType>($_self).getElementType()">;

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
      "build($_builder, $_state, type, ValueRange(), IntegerAttr());">];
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
    | Float to float | Round to nearest, ties to even |
    | Integer to integer | Sign-extend or truncate |
    | Integer to float | Signed, rounded to f32 first |
    | Float to integer | Toward zero; undefined out of range |

    `disable_tma` keeps the copy on ordinary loads and stores.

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
                       UnitAttr:$disable_tma);
  let builders = [OpBuilder<(ins "Value":$source, "Value":$dest), [{
    build($_builder, $_state, source, ValueRange(), dest, ValueRange(),
          DenseI64ArrayAttr(), TypedAttr(), UnitAttr());
  }]>];
  let assemblyFormat = [{
    $source (`[` $source_indices^ `]`)? `to` $dest (`[` $dest_indices^ `]`)?
    (`along` $along^)? oilist(`pad` `(` $pad `)` | `disable_tma` $disable_tma)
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

def Tile_GemmOp : Tile_CollectiveOp<"gemm", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Adds a matrix product to a fragment";
  let description = [{
    Adds `a` (M x K) times `b` (K x N) to `accumulator` (M x N). With
    `transpose_a`, `a` is K x M; with `transpose_b`, `b` is N x K. `clear` drops
    the accumulator's old value first, and `clear_if` does so on a condition.

    | `a` and `b` | Accumulator | Runs on |
    |---|---|---|
    | f16 or bf16 | f32 | Tensor cores, if the shapes allow |
    | f32 | f32 | Scalar multiply-add |

    No operand is rounded. The order of the additions is unspecified. An operand
    that is a fragment is copied to shared memory first.

    `policy` says how warps would rather share the accumulator: `full_row` gives
    each whole rows, `full_col` whole columns, and `square`, the default, leaves
    it to the compiler. It changes speed only. The compiler adds `using` and
    `async`; an asynchronous gemm is in flight until a `tile.await_gemm`.

    ```mlir
    !a = !tile.shared<64x32xf16>
    !b = !tile.shared<128x32xf16>
    !sum = !tile.fragment<64x128xf32>
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %a = tile.shared : !a
        %b = tile.shared : !b
        %sum = tile.fragment : !sum
        tile.gemm %a, %b into %sum transpose_b clear policy(full_row)
            : !a, !b into !sum
      }
      return
    }
    ```
  }];
  let arguments = (ins Tile_AnyTile:$a, Tile_AnyTile:$b,
                       Tile_FragmentType:$accumulator, Optional<I1>:$clear_if,
                       UnitAttr:$transpose_a, UnitAttr:$transpose_b,
                       UnitAttr:$clear, OptionalAttr<Tile_WarpPolicy>:$policy,
                       OptionalAttr<Tile_InstructionAttr>:$instruction,
                       UnitAttr:$async);
  let assemblyFormat = [{
    $a `,` $b `into` $accumulator
    oilist(`transpose_a` $transpose_a | `transpose_b` $transpose_b
           | `clear` $clear | `clear_if` `(` $clear_if `)`
           | `policy` `(` $policy `)` | `using` `(` qualified($instruction) `)`
           | `async` $async)
    attr-dict `:` type($a) `,` type($b) `into` qualified(type($accumulator))
  }];
  let extraClassDeclaration = [{
    int64_t getM() { return getAccumulator().getType().getDimSize(0); }
    int64_t getN() { return getAccumulator().getType().getDimSize(1); }
    int64_t getK() { return getA().getType().getDimSize(getKDimOfA()); }
    /// The dimension of each operand that is summed over.
    int getKDimOfA() { return getTransposeA() ? 0 : 1; }
    int getKDimOfB() { return getTransposeB() ? 1 : 0; }
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_LoadOp : Tile_Op<"load", [Tile_InKernel,
                                   Tile_ElementOf<"array", "result">]> {
  let summary = "Reads one element";
  let description = [{
    Reads an element of a tile or a tensor. Out of range, it gives `pad`, or zero.
    Outside a parallel loop, every thread gets the same value.

    ```mlir
    func.func @example(%lengths: memref<?xi32>, %blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %length = tile.load %lengths[%x] pad(-1 : i32) : memref<?xi32>
      }
      return
    }
    ```
  }];
  let arguments = (ins Arg<Tile_AnyArray, "", [MemRead]>:$array,
                       Variadic<Index>:$indices,
                       OptionalAttr<TypedAttrInterface>:$pad);
  let results = (outs AnyType:$result);
  let assemblyFormat =
      "$array `[` $indices `]` (`pad` `(` $pad^ `)`)? attr-dict `:` type($array)";
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store", [Tile_InKernel,
                                     Tile_ElementOf<"array", "value">]> {
  let summary = "Writes one element";
  let description = [{
    Writes an element of a tile or a tensor. Out of range, it does nothing.
    Outside a parallel loop, the block stores once.

    ```mlir
    func.func @example(%flags: memref<?xi32>, %blocks: index, %value: i32) {
      tile.launch (%x) in (%blocks) threads(128) {
        tile.store %value, %flags[%x] : memref<?xi32>
      }
      return
    }
    ```
  }];
  let arguments = (ins AnyType:$value, Arg<Tile_AnyArray, "", [MemWrite]>:$array,
                       Variadic<Index>:$indices);
  let assemblyFormat =
      "$value `,` $array `[` $indices `]` attr-dict `:` type($array)";
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_DATAOPS_TD
