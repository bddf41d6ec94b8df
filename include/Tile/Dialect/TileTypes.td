//===- TileTypes.td - Tiles, rings and tensor maps ---------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILETYPES_TD
#define TILE_DIALECT_TILETYPES_TD

include "Tile/Dialect/TileAttrs.td"
include "mlir/IR/BuiltinTypeInterfaces.td"

class Tile_Type<string name, string typeMnemonic, list<Trait> traits = []>
    : TypeDef<Tile_Dialect, name, traits> {
  let mnemonic = typeMnemonic;
}

class Tile_TileType<string name, string typeMnemonic>
    : Tile_Type<name, typeMnemonic, [ShapedTypeInterface]> {
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        "Type":$elementType,
                        OptionalParameter<name # "LayoutAttr">:$layout);
  let builders = [TypeBuilderWithInferredContext<
      (ins "ArrayRef<int64_t>":$shape, "Type":$elementType,
           CArg<name # "LayoutAttr", "{}">:$layout),
      "return $_get(elementType.getContext(), shape, elementType, layout);">];
  let assemblyFormat =
      "`<` custom<Shape>($shape, $elementType) (`,` qualified($layout)^)? `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool hasRank() const { return true; }
    ShapedType cloneWith(std::optional<ArrayRef<int64_t>> shape,
                         Type elementType) const {
      return get(shape.value_or(getShape()), elementType, getLayout());
    }
  }];
}

def Tile_SharedType : Tile_TileType<"Shared", "shared"> {
  let summary = "a tile in shared memory";
  let description = [{
    A mutable array that all threads of a block can reach. An extent of `?` comes
    from `tile.param`. The compiler adds the layout, unless the author has.

    ```mlir
    !tile = !tile.shared<128x?xf16>
    ```
  }];
}

def Tile_FragmentType : Tile_TileType<"Fragment", "fragment"> {
  let summary = "a tile in registers";
  let description = [{
    A mutable array whose elements are dealt out among the threads of a block.
    An extent of `?` comes from `tile.param`. The compiler adds the layout, unless
    the author has.

    ```mlir
    !tile = !tile.fragment<128x128xf32>
    ```
  }];
}

def Tile_LocalType : Tile_Type<"Local", "local", [ShapedTypeInterface]> {
  let summary = "an array of one thread";
  let description = [{
    See `tile.local`. It holds what a tile can or i1, and may have no dimensions.
    An extent of `?` comes from `tile.param`.

    ```mlir
    !array = !tile.local<8xf32>
    !flag = !tile.local<i1>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, "Type":$elementType);
  let assemblyFormat = "`<` custom<Shape>($shape, $elementType) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool hasRank() const { return true; }
    ShapedType cloneWith(std::optional<ArrayRef<int64_t>> shape,
                         Type elementType) const {
      return get(getContext(), shape.value_or(getShape()), elementType);
    }
  }];
}

def Tile_RingType : Tile_Type<"Ring", "ring"> {
  let summary = "a queue of shared tiles";
  let description = [{
    **Unstable.** The buffers of a software pipeline: a number of slots, each with one
    of every listed tile.

    ```mlir
    !ring = !tile.ring<3 x [!tile.shared<64x32xf16>, !tile.shared<32x64xf16>]>
    ```
  }];
  let parameters = (ins "int64_t":$slots, ArrayRefParameter<"Type">:$tiles);
  let assemblyFormat = "`<` $slots `x` ` ` `[` $tiles `]` `>`";
  let genVerifyDecl = 1;
}

def Tile_SignalType : Tile_Type<"Signal", "signal"> {
  let summary = "a notice that a load has landed";
  let description = "**Unstable.** An mbarrier. See `tile.signal`.";
}

def Tile_MbarriersType : Tile_Type<"Mbarriers", "mbarriers"> {
  let summary = "barriers that count arrivals";
  let description = "**Manual.** See `tile.mbarriers`.";
}

def Tile_TensorMapType : Tile_Type<"TensorMap", "tensor_map"> {
  let summary = "a tensor as TMA sees it";
  let description = [{
    **Unstable.** Gives the box that one instruction moves, with an extent for
    each dimension of the tensor, and the swizzle in bytes.

    ```mlir
    !map = !tile.tensor_map<128x64xf16, swizzle = 128>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$box, "Type":$elementType,
                        "int64_t":$swizzle);
  let assemblyFormat =
      "`<` custom<Shape>($box, $elementType) `,` struct($swizzle) `>`";
  let genVerifyDecl = 1;
}

def Tile_AnyTile : AnyTypeOf<[Tile_SharedType, Tile_FragmentType], "a tile",
                             "::mlir::ShapedType">;

def Tile_Viewable : AnyTypeOf<[Tile_SharedType, Tile_FragmentType, Tile_LocalType],
                              "a tile or a local array", "::mlir::ShapedType">;

def Tile_Tensor : Type<CPred<"::mlir::tile::isTensorType($_self)">,
    "a strided memref of rank 1 to 8, in the default memory space, of a type "
    "that tiles can hold", "::mlir::MemRefType">;

def Tile_AnyArray : AnyTypeOf<[Tile_AnyTile, Tile_Tensor], "",
                              "::mlir::ShapedType">;

def Tile_Addressable : AnyTypeOf<[Tile_AnyTile, Tile_Tensor, Tile_LocalType], "",
                                 "::mlir::ShapedType">;

class Tile_ElementOf<string array, string scalar> : TypesMatchWith<
    scalar # " has the element type of " # array, array, scalar,
    "::llvm::cast<::mlir::ShapedType>($_self).getElementType()">;

#endif // TILE_DIALECT_TILETYPES_TD
