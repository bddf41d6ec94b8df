//===- ComputeOps.td - Products, reductions and scans ------*- tablegen -*-===//

#ifndef TILE_DIALECT_COMPUTEOPS_TD
#define TILE_DIALECT_COMPUTEOPS_TD

include "Tile/Dialect/TileTypes.td"

def Tile_GemmOp : Tile_CollectiveOp<"gemm", [Tile_MatrixOpInterface,
    DeclareOpInterfaceMethods<Tile_AsyncWorkOpInterface, ["isInFlight", "leaveInFlight"]>,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Adds a matrix product to a fragment";
  let description = [{
    Adds `a` (M x K) times `b` (K x N) to `accumulator` (M x N). With
    `transpose_a`, `a` is K x M; with `transpose_b`, `b` is N x K. `clear` drops
    the accumulator's old value first, and `clear_if` does so on a condition.

    | `a` and `b` | Accumulator | Runs on |
    |---|---|---|
    | f16 | f32 or f16 | Tensor cores, if the shapes allow |
    | bf16 | f32 | The same |
    | An 8-bit float | f32 | The same, on chips that have the type |
    | i8, signed | i32, which must not overflow | Tensor cores, if the shapes allow |
    | f32 with `tf32` | f32 | The same |
    | f32 | f32 | Scalar multiply-add, or CDNA's matrix cores |

    `tf32` lets the hardware ignore all but 10 bits of each operand's fraction. No
    other operand is rounded, but gfx90a takes subnormal f16 and bf16 for zero. The
    order of the additions is unspecified. Either operand may be a fragment.

    NVIDIA's tensor cores may cut a sum of 8-bit floats to 13 bits of fraction. So
    each 128 terms, or fewer, are summed apart and promoted to the f32 accumulator, as
    cuBLAS does by default. `fast_accum` leaves the whole sum to the tensor cores.
    That is faster, but a sum of 4096 positive terms can then come out 7% too small.

    `policy` says how warps should share the accumulator: `full_row` gives
    each whole rows, `full_col` whole columns, and `square`, the default, leaves
    it to the compiler. It changes speed only. The compiler adds `using`.

    In a manual launch a gemm may be `async`, if wgmma can take it. It is then in flight
    until a `tile.await_gemm`. Meanwhile nothing may write its shared operands. If an op
    needs one of its fragments, the compiler adds a wait, with a remark. Another
    `async` gemm into the same accumulator needs no wait.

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
                       UnitAttr:$clear, UnitAttr:$tf32,
                       OptionalAttr<Tile_WarpPolicy>:$policy,
                       OptionalAttr<Tile_InstructionAttr>:$instruction,
                       UnitAttr:$async, Tile_FlagSince<1>:$fast_accum);
  let builders = [OpBuilder<(ins "Value":$a, "Value":$b, "Value":$accumulator,
                                 CArg<"bool", "false">:$transposeA,
                                 CArg<"bool", "false">:$transposeB), [{
    build($_builder, $_state, a, b, accumulator, Value(), transposeA, transposeB,
          false, false, WarpPolicyAttr(), InstructionAttr());
  }]>];
  let assemblyFormat = [{
    $a `,` $b `into` $accumulator
    oilist(`transpose_a` $transpose_a | `transpose_b` $transpose_b
           | `clear` $clear | `clear_if` `(` $clear_if `)` | `tf32` $tf32
           | `policy` `(` $policy `)` | `using` `(` qualified($instruction) `)`
           | `async` $async | `fast_accum` `` $fast_accum)
    attr-dict `:` type($a) `,` type($b) `into` qualified(type($accumulator))
  }];
  let extraClassDeclaration = [{
    int64_t getM() { return getAccumulator().getType().getDimSize(0); }
    int64_t getN() { return getAccumulator().getType().getDimSize(1); }
    int64_t getK() { return getA().getType().getDimSize(getKDimOfA()); }
    /// The dimension of each operand that is summed over.
    int getKDimOfA() { return getTransposeA() ? 0 : 1; }
    int getKDimOfB() { return getTransposeB() ? 1 : 0; }
    int getKDimOf(OpOperand &operand) {
      return &operand == &getAMutable() ? getKDimOfA() : getKDimOfB();
    }
    /// The type that is multiplied: the operands' element type, or tf32.
    Type getFactorType();
    Type getSumType() { return getAccumulator().getType().getElementType(); }
    /// The chip's instruction called `name` for this gemm's types, or null.
    const MatrixInstruction *findInstruction(StringRef name);
    const MatrixInstruction *getMatrixInstruction();
    bool promotesSums();
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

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
    take integers. `dest` holds no floats of 8 bits or fewer.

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
