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
    `min_registers` is what each thread must start with for the roles' exchange
    of registers to end; the runtime checks it against the loaded kernel.
  }];
  let arguments = (ins SymbolRefAttr:$kernel, Variadic<Index>:$grid,
                       Variadic<AnyType>:$arguments, I64Attr:$threads,
                       I64Attr:$shared_bytes, I64Attr:$min_registers);
  let assemblyFormat = [{
    $kernel `grid` `(` $grid `)` `threads` $threads `shared_bytes` $shared_bytes
    `min_registers` $min_registers (`(` $arguments^ `:` type($arguments) `)`)?
    attr-dict
  }];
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
    **Unstable.** PTX's `bar.sync`. It stands in for `nvvm.barrier`, whose text
    does not parse again when a location follows it.
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<15>]>:$id,
                       ConfinedAttr<I32Attr, [IntPositive]>:$threads);
  let assemblyFormat = "$id `threads` $threads attr-dict";
}

def Tile_PinOp : Tile_Op<"pin", [Tile_Unstable, Tile_Orders]> {
  let summary = "Ties a register to a place in the program";
  let description = [{
    **Unstable.** Returns its operand and emits no instruction. LLVM does not know
    that a wgmma works on its accumulator between the fence and the wait.
    Arithmetic on either side cannot cross this op.
  }];
  let arguments = (ins F32:$value);
  let results = (outs F32:$result);
  let assemblyFormat = "$value attr-dict";
}

#endif // TILE_DIALECT_LOWEREDOPS_TD
