//===- PassBase.td - What the transforms have in common ----*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_PASSBASE_TD
#define TILE_TRANSFORMS_PASSBASE_TD

include "mlir/Pass/PassBase.td"

class Tile_Pass<string name> : Pass<"tile-" # name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect", "::mlir::tile::TileDialect"];
}

#endif // TILE_TRANSFORMS_PASSBASE_TD
