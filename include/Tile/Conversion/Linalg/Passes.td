//===- Passes.td - From linalg to launches -----------------*- tablegen -*-===//

#ifndef TILE_CONVERSION_LINALG_PASSES_TD
#define TILE_CONVERSION_LINALG_PASSES_TD

include "mlir/Pass/PassBase.td"

def BufferizePass : Pass<"tile-bufferize", "::mlir::ModuleOp"> {
  let summary = "Turn functions on tensors into functions that Tile can call";
  let description = [{
    Upstream's one-shot bufferisation, with the options that an entry point needs.
    Arguments become dense and are not written, unless they are marked
    `bufferization.writable`. Each result becomes a last argument, and keeps its
    attributes. It changes every function on tensors, so a compiler that bufferises for itself
    leaves it out.
  }];
}

def LinalgToTilePass : Pass<"convert-linalg-to-tile", "::mlir::ModuleOp"> {
  let summary = "Turn bufferised linalg ops into fused launches";
  let description = [{
    Takes products, elementwise ops and reductions along one dimension, named or
    generic, and `memref.copy`. Neighbours that have one shape of result, and at most
    one product or reduction among them, share a launch. A `memref.alloc` that only
    launches use becomes a workspace, or nothing if one launch does. An allocation
    that other code uses too gets a warning. Any other linalg op stays, with a remark.

    ```
    linalg.fill ins(%zero) outs(%sum)
    linalg.matmul ins(%A, %B) outs(%sum)
    linalg.generic ins(%sum, %bias) outs(%C) { ... }
    ```
    becomes
    ```
    tile.launch (%block) in (%blocks) threads(%threads) {
      tile.pipelined %k ... { tile.copy ...  tile.copy ...  tile.gemm ... }
      tile.parallel (%i, %j) ... { ... }
      tile.copy %result to %C[%m, %n]
    }
    ```
  }];
  let options = [
    Option<"target", "target", "std::string", "",
           "The chip to choose tiles for, which is recorded on the module">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
                           "::mlir::tile::TileDialect"];
}

#endif // TILE_CONVERSION_LINALG_PASSES_TD
