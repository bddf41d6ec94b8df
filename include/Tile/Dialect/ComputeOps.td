//===- ComputeOps.td - Reductions, scans and sorts ---------*- tablegen -*-===//

#ifndef TILE_DIALECT_COMPUTEOPS_TD
#define TILE_DIALECT_COMPUTEOPS_TD

include "Tile/Dialect/TileTypes.td"

def Tile_ReduceOp : Tile_CollectiveOp<"reduce", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Combines the elements of a tile along one dimension";
  let description = [{
    Combines each line of `source` along `dim` with an element of `dest`, whose
    shape is the source's without that dimension, or with extent 1 there. The old
    value counts once, or with `clear` not at all. `abs` takes the magnitude of
    each element of the source first.

    Elements are converted as by `tile.copy`: to f32 if `dest` holds floats, which
    are rounded once at the end, and else to its integers, which are signed and
    wrap. The order of the additions is unspecified. `max` and `min` give NaN if
    any element is NaN, and take -0 to be less than +0. `max_num` and `min_num` pass
    over NaN, unless there is nothing else, and may give either zero. `and`, `or` and `xor`
    take integers, as do `max_unsigned` and `min_unsigned`. `dest` holds no floats of 8 bits or fewer.

    ```mlir
    !scores = !tile.fragment<64x128xf32>
    !rows = !tile.fragment<64xf32>
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %scores = tile.fragment : !scores
        %largest = tile.fragment : !rows
        tile.reduce max abs %scores along 1 into %largest clear : !scores into !rows
      }
      return
    }
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, UnitAttr:$abs,
                       Tile_AnyTile:$source, I64Attr:$dim, Tile_AnyTile:$dest,
                       UnitAttr:$clear);
  let builders = [OpBuilder<(ins "Combiner":$combiner, "Value":$source, "int64_t":$dim,
                                 "Value":$dest, "bool":$clear),
      "build($_builder, $_state, combiner, false, source, dim, dest, clear);">];
  let assemblyFormat = [{
    $combiner (`abs` $abs^)? $source `along` $dim `into` $dest (`clear` $clear^)?
    attr-dict `:` type($source) `into` type($dest)
  }];
  let extraClassDeclaration = [{
    /// For each dimension of `dest`, the source's, or FragmentLayout::kNoDim.
    SmallVector<int> getKeptDims();
  }];
  let hasVerifier = 1;
}

def Tile_ScanOp : Tile_CollectiveOp<"scan"> {
  let summary = "Combines the elements of a tile up to each position";
  let description = [{
    Sets each element of `dest` to the combination of the source's elements along `dim`
    up to and including that position, or with `reverse` from it on. The two may be one
    tile. Combiners, types and order are as for `tile.reduce`.

    ```mlir
    !scores = !tile.shared<64x16xf32>
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %scores = tile.shared : !scores
        tile.scan max %scores along 1 to %scores : !scores to !scores
      }
      return
    }
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, Arg<Tile_AnyTile, "", [MemRead]>:$source,
                       I64Attr:$dim,
                       Arg<Tile_AnyTile, "", [MemWriteAt<1, FullEffect>]>:$dest,
                       UnitAttr:$reverse);
  let assemblyFormat = [{
    $combiner $source `along` $dim `to` $dest (`reverse` $reverse^)?
    attr-dict `:` type($source) `to` type($dest)
  }];
  let hasVerifier = 1;
}

def Tile_CumsumOp : Tile_CollectiveOp<"cumsum"> {
  let summary = "Sums the elements of a tile up to each position";
  let description = [{
    A shorthand for `tile.scan add`.

    ```mlir
    !gates = !tile.shared<64x16xf32>
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %gates = tile.shared : !gates
        tile.cumsum %gates along 0 to %gates reverse : !gates to !gates
      }
      return
    }
    ```
  }];
  let arguments = (ins Arg<Tile_AnyTile, "", [MemRead]>:$source, I64Attr:$dim,
                       Arg<Tile_AnyTile, "", [MemWriteAt<1, FullEffect>]>:$dest,
                       UnitAttr:$reverse);
  let assemblyFormat = [{
    $source `along` $dim `to` $dest (`reverse` $reverse^)?
    attr-dict `:` type($source) `to` type($dest)
  }];
  let hasVerifier = 1;
}

def Tile_SortOp : Tile_CollectiveOp<"sort", [AttrSizedOperandSegments]> {
  let summary = "Sorts a tile along one dimension, or finds its top k";
  let description = [{
    Orders each line of `source` along `dim`, from the least element up, or with
    `descending` from the greatest down. `values` takes the first k elements in that order,
    and `indices` their positions in the line. Either may be left out. They have the
    source's shape, but for the extent k along `dim`. With a k of 1, the op is an
    argmin or an argmax. `values` may be the source.

    Equal elements keep their order, and -0 equals +0. NaNs come last, or with
    `nan_first` first, and lose their payloads. Integers are signed, unless the op says
    `unsigned`. Indices are i32 or i64.

    ```mlir
    !scores = !tile.fragment<16x256xf32>
    !experts = !tile.fragment<16x8xi32>
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %scores = tile.fragment : !scores
        %experts = tile.fragment : !experts
        tile.sort %scores along 1 descending indices(%experts : !experts) : !scores
      }
      return
    }
    ```
  }];
  let arguments = (ins Arg<Tile_AnyTile, "", [MemRead]>:$source, I64Attr:$dim,
      Arg<Optional<Tile_AnyTile>, "", [MemWriteAt<1, FullEffect>]>:$values,
      Arg<Optional<Tile_AnyTile>, "", [MemWriteAt<1, FullEffect>]>:$indices,
      UnitAttr:$descending, UnitAttr:$nan_first, UnitAttr:$is_unsigned);
  let assemblyFormat = [{
    $source `along` $dim
    oilist(`descending` $descending | `nan_first` $nan_first | `unsigned` $is_unsigned
           | `values` `(` $values `:` type($values) `)`
           | `indices` `(` $indices `:` type($indices) `)`)
    attr-dict `:` type($source)
  }];
  let extraClassDeclaration = [{
    /// That of `values` and of `indices`.
    ArrayRef<int64_t> getResultShape() {
      return (getValues() ? getValues() : getIndices()).getType().getShape();
    }
  }];
  let hasVerifier = 1;
}

def Tile_WarpReduceOp : Tile_UnstableOp<"warp_reduce"> {
  let summary = "The part of a reduction that needs no shared memory";
  let description = [{
    **Unstable.** Combines what each thread holds along `dim`, and then what lanes
    of one warp can exchange by shuffles. `partial` has one position along `dim`
    for each group of threads that is still unreduced. If it has one for each thread,
    there are no shuffles.
  }];
  let arguments = (ins Tile_Combiner:$combiner, UnitAttr:$abs,
      Arg<Tile_FragmentType, "", [MemRead]>:$source, I64Attr:$dim,
      Arg<Tile_FragmentType, "", [MemWriteAt<1, FullEffect>]>:$partial);
  let assemblyFormat = [{
    $combiner (`abs` $abs^)? $source `along` $dim `to` $partial attr-dict
    `:` qualified(type($source)) `to` qualified(type($partial))
  }];
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_COMPUTEOPS_TD
