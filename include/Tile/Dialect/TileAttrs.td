//===- TileAttrs.td - Layouts and choices ------------------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILEATTRS_TD
#define TILE_DIALECT_TILEATTRS_TD

include "Tile/Dialect/TileBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

class Tile_Attr<string name, string attrMnemonic> : AttrDef<Tile_Dialect, name> {
  let mnemonic = attrMnemonic;
}

def Tile_FragmentLayoutAttr : Tile_Attr<"FragmentLayout", "fragment_layout"> {
  let summary = "Which register of which thread holds each element";
  let description = [{
    Two lists of digits, fastest first, decode the register number and the
    thread number into coordinates, which add up. The digit `4:d1*2` takes four
    values, each two further along dimension 1. Threads that differ only in a
    digit such as `4:replica` hold the same elements.

    ```mlir
    #layout = #tile.fragment_layout<registers = [2:d1*1, 2:d0*8],
                                    threads = [4:d1*2, 8:d0*1, 4:d0*16]>
    ```
  }];
  let parameters = (ins AttrParameter<"FragmentLayout", "",
                                      "const FragmentLayout &">:$value);
  let hasCustomAssemblyFormat = 1;
}

def Tile_SharedLayoutAttr : Tile_Attr<"SharedLayout", "shared_layout"> {
  let summary = "Where each element lies in shared memory";
  let description = [{
    The digits decode an element's offset. A swizzle of 32, 64 or 128 bytes then
    permutes the 16-byte chunks within spans of that width.

    ```mlir
    #layout = #tile.shared_layout<[64:d1*1, 128:d0*1, 2:d1*64], swizzle = 128>
    ```
  }];
  let parameters = (ins AttrParameter<"SharedLayout", "",
                                      "const SharedLayout &">:$value);
  let hasCustomAssemblyFormat = 1;
}

def Tile_InstructionAttr : Tile_Attr<"Instruction", "instruction"> {
  let summary = "The tensor-core instruction of a gemm, and its split";
  let description = [{
    Names an instruction of the chip's table and its width `n`. The groups of
    threads that issue it cut the accumulator into `rows` x `columns` parts. If
    there are more groups than parts, `replicas` of them compute each.

    ```mlir
    #choice = #tile.instruction<"wgmma", n = 256, rows = 2, columns = 1>
    ```
  }];
  let parameters = (ins StringRefParameter<>:$name, "int64_t":$n,
                        "int64_t":$rows, "int64_t":$columns,
                        DefaultValuedParameter<"int64_t", "1">:$replicas);
  let assemblyFormat = "`<` $name `,` struct($n, $rows, $columns, $replicas) `>`";
}

def Tile_BackEndAttr : Tile_Attr<"BackEnd", "back_end"> {
  let summary = "The target of a `gpu.module` that holds Tile's kernels";
  let description = [{
    Tile's pipelines leave every other `gpu.module` alone. Upstream's
    `gpu-module-to-binary` compiles such a module with Tile's own back end, for
    the chip of the module around it.

    ```mlir
    gpu.module @kernels [#tile.back_end] {}
    ```
  }];
}

defvar Tile_ByteOffset = ConfinedAttr<I64Attr, [IntNonNegative]>;

class Tile_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::tile";
}

def Tile_WarpPolicy : Tile_Enum<"WarpPolicy", "how warps share an accumulator", [
  I32EnumAttrCase<"Square", 0, "square">,
  I32EnumAttrCase<"FullRow", 1, "full_row">,
  I32EnumAttrCase<"FullCol", 2, "full_col">]>;

def Tile_Approximation : Tile_Enum<"Approximation", "a function of the hardware", [
  I32EnumAttrCase<"Exp2", 0, "exp2">,
  I32EnumAttrCase<"Log2", 1, "log2">,
  I32EnumAttrCase<"Rsqrt", 2, "rsqrt">,
  I32EnumAttrCase<"Tanh", 3, "tanh">,
  I32EnumAttrCase<"Sin", 4, "sin">,
  I32EnumAttrCase<"Cos", 5, "cos">]>;

def Tile_Combiner : Tile_Enum<"Combiner", "how two elements become one", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Max", 1, "max">,
  I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"MaxNum", 3, "max_num">,
  I32EnumAttrCase<"MinNum", 4, "min_num">,
  I32EnumAttrCase<"And", 5, "and">,
  I32EnumAttrCase<"Or", 6, "or">,
  I32EnumAttrCase<"Xor", 7, "xor">,
  I32EnumAttrCase<"Exchange", 8, "exchange">,
  I32EnumAttrCase<"MaxUnsigned", 9, "max_unsigned">,
  I32EnumAttrCase<"MinUnsigned", 10, "min_unsigned">]>;

def Tile_Scope : Tile_Enum<"Scope", "the threads that see an order", [
  I32EnumAttrCase<"Block", 0, "block">,
  I32EnumAttrCase<"Device", 1, "device">,
  I32EnumAttrCase<"System", 2, "system">]>;

def Tile_RoleKind : Tile_Enum<"RoleKind", "what the warps of a role are for", [
  I32EnumAttrCase<"Manual", 0, "manual">,
  I32EnumAttrCase<"Consumer", 1, "consumer">,
  I32EnumAttrCase<"Producer", 2, "producer">]>;

def Tile_PanelOrder : Tile_Enum<"PanelOrder", "what a panel of blocks spans", [
  I32EnumAttrCase<"Rows", 0, "rows">,
  I32EnumAttrCase<"Columns", 1, "columns">]>;

#endif // TILE_DIALECT_TILEATTRS_TD
