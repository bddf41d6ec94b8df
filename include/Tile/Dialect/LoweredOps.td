//===- LoweredOps.td - Ops that outlive the tiles ----------*- tablegen -*-===//

#ifndef TILE_DIALECT_LOWEREDOPS_TD
#define TILE_DIALECT_LOWEREDOPS_TD

include "Tile/Dialect/TileTypes.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Tile_LaunchKernelOp : Tile_Op<"launch_kernel", [
    AttrSizedOperandSegments, Tile_Unstable,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Launches an outlined kernel";
  let description = [{
    **Unstable.** Host code. Each argument is one kernel parameter: a tensor is
    passed as the address of its first element, and a tensor map by value.

    `threads` counts every role. `shared_bytes` is the dynamic shared memory.
    `min_registers` is what each thread must start with for the roles' `setmaxnreg` to
    succeed; the runtime checks it against the loaded kernel.

    A `persistent` kernel shares out the grid itself, among any number of blocks in
    one row. The runtime starts as many as fit, and the op's number is for launchers
    that cannot ask the driver. A persistent kernel can also run without its
    `cluster`, and does so if the cluster does not divide the grid. `early` is
    programmatic dependent launch: the kernel may start before the previous one has
    ended.
  }];
  let arguments = (ins SymbolRefAttr:$kernel, Variadic<Index>:$grid,
                       Variadic<AnyType>:$arguments, I64Attr:$threads,
                       I64Attr:$shared_bytes, I64Attr:$min_registers,
                       OptionalAttr<DenseI64ArrayAttr>:$cluster,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$persistent,
                       UnitAttr:$early);
  let assemblyFormat = [{
    $kernel `grid` `(` $grid `)` `threads` $threads `shared_bytes` $shared_bytes
    `min_registers` $min_registers (`cluster` $cluster^)?
    (`persistent` $persistent^)? (`early` $early^)?
    (`(` $arguments^ `:` type($arguments) `)`)? attr-dict
  }];
  let extraClassDeclaration = [{
    /// The cluster's extents, padded to three dimensions.
    SmallVector<int64_t> getClusterShape();
  }];
  let hasVerifier = 1;
}

def Tile_LogOp : Tile_Op<"log", [Tile_Unstable]> {
  let summary = "Makes a log for one launch";
  let description = [{
    **Unstable.** Host code. A kernel that prints or asserts takes it as its last
    parameter, on a chip that has no system calls. The host waits for that launch,
    and then prints the log and reports a failed assertion.
  }];
  let results = (outs Res<MemRefRankOf<[I64], [1]>, "", [MemAlloc]>:$log);
  let assemblyFormat = "attr-dict `:` type($log)";
  let extraClassDeclaration = "static MemRefType getLogType(MLIRContext *context);";
  let hasVerifier = 1;
}

def Tile_ApproximateOp : Tile_Op<"approximate", [Pure, Tile_Unstable]> {
  let summary = "A function as the hardware approximates it";
  let description = [{
    **Unstable.** One instruction. All but `tanh` flush subnormals to zero.
  }];
  let arguments = (ins Tile_Approximation:$function, F32:$operand);
  let results = (outs F32:$result);
  let assemblyFormat = "$function $operand attr-dict";
}

def Tile_NamedBarrierOp : Tile_Op<"named_barrier", [Tile_Unstable, Tile_Orders]> {
  let summary = "Waits for some of a block's warps";
  let description = [{
    **Unstable.** PTX's `bar.sync`, or with `arrive` its `bar.arrive`, on the barrier
    whose number is `id`, `plus` a value. It stands in for `nvvm.barrier`, whose
    text does not parse again when a location follows it.
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<15>]>:$id,
                       ConfinedAttr<I32Attr, [IntPositive]>:$threads,
                       Optional<I32>:$plus, UnitAttr:$arrive);
  let assemblyFormat =
      "$id (`plus` $plus^)? `threads` $threads (`arrive` $arrive^)? attr-dict";
}

def Tile_WgmmaOp : Tile_Op<"wgmma", [Tile_Unstable, Tile_Orders,
                                     AllTypesMatch<["accumulator", "result"]>]> {
  let summary = "One wgmma instruction";
  let description = [{
    **Unstable.** PTX's `wgmma.mma_async` of 64 x `n` elements, which `nvvm` has only
    with A in shared memory. `a` is a descriptor, or four registers. The
    accumulator is an `!llvm.struct` of 32-bit registers, which `clear` ignores. An
    operand that is transposed runs along M or N in memory, and not along K.
  }];
  let arguments = (ins AnyType:$accumulator, Variadic<AnyTypeOf<[I32, I64]>>:$a,
                       I64:$b, I64Attr:$n, TypeAttr:$factor, TypeAttr:$sum,
                       UnitAttr:$transpose_a, UnitAttr:$transpose_b, UnitAttr:$clear);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    `(` $a `:` type($a) `)` `,` $b `into` $accumulator `n` $n $factor `to` $sum
    oilist(`transpose_a` $transpose_a | `transpose_b` $transpose_b | `clear` $clear)
    attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_PinOp : Tile_Op<"pin", [Tile_Unstable, Tile_Orders,
                                 AllTypesMatch<["value", "result"]>]> {
  let summary = "Ties a register to a place in the program";
  let description = [{
    **Unstable.** Returns its operand and emits no instruction. LLVM does not know
    that a wgmma works on its accumulator between the fence and the wait.
    Arithmetic on either side cannot cross this op.
  }];
  let arguments = (ins AnyTypeOf<[F32, I32]>:$value);
  let results = (outs AnyTypeOf<[F32, I32]>:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

#endif // TILE_DIALECT_LOWEREDOPS_TD
