//===- TileBase.td - The dialect and its base classes ------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILEBASE_TD
#define TILE_DIALECT_TILEBASE_TD

include "Tile/Dialect/Interfaces.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::mlir::tile";
  let summary = "GPU kernels as data flow between tiles";
  let description = [{
    The author says which tiles move where and what is multiplied. The compiler
    chooses thread mappings, swizzles, software pipelining, barriers and warp
    specialization.

    Ops marked **unstable** are made by the passes. They are verified and can be
    read and tested, but they may change and source programs may not use them.
    Those marked **manual** need a `manual` launch.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let extraClassDeclaration = [{
  private:
    void registerAttributes();
    void registerTypes();
  }];
}

// The op runs on the device, and its tiles come straight from their allocation.
// An op on a local array may also be host code.
def Tile_InKernel : NativeOpTrait<"InKernel"> {
  let cppNamespace = "::mlir::tile";
}
// The threads of a block run the op together, so no parallel loop may hold it.
def Tile_Collective : NativeOpTrait<"Collective"> {
  let cppNamespace = "::mlir::tile";
}
// The lanes of a warp run the op together.
def Tile_WarpCollective : NativeOpTrait<"WarpCollective"> {
  let cppNamespace = "::mlir::tile";
}

// Only passes make the op.
def Tile_Unstable : NativeOpTrait<"Unstable"> {
  let cppNamespace = "::mlir::tile";
}
// A source program may have the op only in a manual launch.
def Tile_Manual : NativeOpTrait<"Manual"> {
  let cppNamespace = "::mlir::tile";
}

// The op is an arrival: other roles or blocks may proceed once it has run.
def Tile_Arrival : NativeOpTrait<"Arrival"> {
  let cppNamespace = "::mlir::tile";
}

// Ops that order other ops write this resource, so that nothing moves or
// deletes them although they change no data.
def Tile_Ordering : Resource<"::mlir::tile::OrderingResource">;
def Tile_Orders : MemoryEffects<[MemWrite<Tile_Ordering>]>;

// A flag that bytecode holds from `version` of the dialect on. In text it is a
// keyword of an `oilist` and nothing more.
class Tile_FlagSince<int version> : _cls_UnitProp {
  let parser = "$_storage = true;";
  let printer = "";
  let readFromMlirBytecode = "if (getBytecodeVersion($_reader) >= " # version # [{ &&
        ::mlir::failed($_reader.readBool($_storage)))
      return ::mlir::failure();
  }];
}

// A list that bytecode holds from `version` of the dialect on. It is empty by
// default.
class Tile_ListSince<int version, Property element> : ArrayProp<element> {
  let defaultValue = interfaceType # "()";
  let storageTypeValueOverride = "{}";
  let readFromMlirBytecode = "if (getBytecodeVersion($_reader) >= " # version # ") {" #
      ArrayProp<element>.readFromMlirBytecode # "}";
}

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits>;

class Tile_CollectiveOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [Tile_InKernel, Tile_Collective]>;

class Tile_UnstableOp<string mnemonic, list<Trait> traits = []>
    : Tile_CollectiveOp<mnemonic, traits # [Tile_Unstable]>;

class Tile_ManualOp<string mnemonic, list<Trait> traits = []>
    : Tile_CollectiveOp<mnemonic, traits # [Tile_Manual]> {
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_TILEBASE_TD
