//===- GemmOps.td - Matrix products ------------------------*- tablegen -*-===//

#ifndef TILE_DIALECT_GEMMOPS_TD
#define TILE_DIALECT_GEMMOPS_TD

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
    | f64 | f64 | Scalar multiply-add |
    | i16 or i32, signed | i32 | Scalar multiply-add |

    Operands of two types, or of another type, are first converted to the narrowest
    of these that holds every value of both.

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
    /// The type that is multiplied: the operands' common type, or tf32.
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

// A gemm with further operands, which follow the accumulator.
class Tile_GemmVariant<string mnemonic, dag more, string format>
    : Tile_CollectiveOp<mnemonic> {
  let arguments = !con((ins Arg<Tile_AnyTile, "", [MemRead]>:$a,
                            Arg<Tile_AnyTile, "", [MemRead]>:$b,
                            Arg<Tile_FragmentType, "", [MemRead, MemWrite]>:$accumulator,
                            UnitAttr:$transpose_a, UnitAttr:$transpose_b, UnitAttr:$tf32,
                            OptionalAttr<Tile_WarpPolicy>:$policy), more);
  let assemblyFormat = "$a `,` $b `into` $accumulator " # format # [{
    oilist(`transpose_a` $transpose_a | `transpose_b` $transpose_b | `tf32` $tf32
           | `policy` `(` $policy `)`)
    attr-dict `:` type($a) `,` type($b) `into` qualified(type($accumulator))
  }];
  let hasVerifier = 1;
}

def Tile_SparseGemmOp : Tile_GemmVariant<"sparse_gemm",
    (ins Arg<Tile_AnyTile, "", [MemRead]>:$metadata, UnitAttr:$transpose_metadata),
    "`metadata` `(` $metadata (`transposed` $transpose_metadata^)? `:` type($metadata) `)`"> {
  let summary = "A gemm whose left operand has 2:4 sparsity";
  let description = [{
    A `tile.gemm` whose `a` holds only two of each four neighbours along K, and so is
    M x K/2. The other two are zero. Each row of `metadata` is a string of bits, from the
    low end of its first integer. It has four bits for each group of four: the positions
    of the two elements, which differ, with the first one's in the low bits. With
    `transposed`, those strings are its columns.

    Of f32, `a` holds one of each two neighbours, and the four bits are 0b0100 for the
    first and 0b1110 for the second. This is the encoding of PTX's `mma.sp`.

    ```mlir
    !a = !tile.shared<64x32xf16>
    !b = !tile.shared<64x128xf16>
    !bits = !tile.shared<64x4xi16>
    !sum = !tile.fragment<64x128xf32>
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %a = tile.shared : !a
        %b = tile.shared : !b
        %bits = tile.shared : !bits
        %sum = tile.fragment : !sum
        tile.sparse_gemm %a, %b into %sum metadata(%bits : !bits) : !a, !b into !sum
      }
      return
    }
    ```
  }];
  let extraClassDeclaration = [{
    static constexpr int64_t kGroupBits = 4;

    /// How many neighbours share `kGroupBits` of the metadata.
    int64_t getGroupSize() { return getA().getType().getElementType().isF32() ? 2 : 4; }
  }];
}

def Tile_ScaledGemmOp : Tile_GemmVariant<"scaled_gemm",
    (ins Arg<Tile_AnyTile, "", [MemRead]>:$a_scales,
         Arg<Tile_AnyTile, "", [MemRead]>:$b_scales),
    "`scales` `(` $a_scales `,` $b_scales `:` type($a_scales) `,` type($b_scales) `)`"> {
  let summary = "A gemm whose operands have block scales";
  let description = [{
    A `tile.gemm` of floats into f32, in which each block of an operand is multiplied by
    a scale. The extents of `a_scales` divide M and K, and those of `b_scales` divide N
    and K, whether or not an operand is transposed. So scales of 128 x 1 give each row of
    a 128 x 128 operand its own, and scales of 1 x 1 give one to the whole. Scales are
    floats of up to 32 bits, such as f8E8M0FNU.

    The products that share their two scales are summed first, and then scaled in f32.

    ```mlir
    !a = !tile.shared<64x128xf8E4M3FN>
    !scales = !tile.shared<64x4xf8E8M0FNU>
    !sum = !tile.fragment<64x64xf32>
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %a = tile.shared : !a
        %s = tile.shared : !scales
        %sum = tile.fragment : !sum
        tile.scaled_gemm %a, %a into %sum scales(%s, %s : !scales, !scales) transpose_b
            : !a, !a into !sum
      }
      return
    }
    ```
  }];
}

#endif // TILE_DIALECT_GEMMOPS_TD
