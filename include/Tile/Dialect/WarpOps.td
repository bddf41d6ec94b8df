//===- WarpOps.td - What the lanes of a warp do together ---*- tablegen -*-===//

#ifndef TILE_DIALECT_WARPOPS_TD
#define TILE_DIALECT_WARPOPS_TD

include "Tile/Dialect/TileTypes.td"

class Tile_WarpOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [Tile_WarpCollective, Tile_Orders]>;

def Tile_LaneValue : AnyTypeOf<[AnySignlessInteger, AnyFloat]>;

def Tile_WarpSizeOp : Tile_Op<"warp_size", [Pure]> {
  let summary = "The number of lanes in a warp";
  let description = [{
    32, or 64 on CDNA. It is known at compile time, like a `tile.param`. Thread `t` is
    lane `t % size` of warp `t / size`.
  }];
  let results = (outs Index:$size);
  let assemblyFormat = "attr-dict";
}

def Tile_ShuffleOp : Tile_WarpOp<"shuffle", [AllTypesMatch<["value", "result"]>]> {
  let summary = "Gives each lane the value of another";
  let description = [{
    A *warp op*. Like the others, it stands in per-thread code, and the lanes of a warp
    that reach it by the same branches, in the same iteration, run it together. No mask
    names them.

    The result is the `value` of lane number `lane`, or with `xor` of the lane whose number
    differs from this one's in those bits. Numbers are taken modulo the warp's size. If
    that lane does not run the op, the result is unspecified.

    ```mlir
    func.func @example(%X: memref<128xf32>, %blocks: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      tile.launch (%x) in (%blocks) threads(128) {
        tile.simt (%t) {
          %own = tile.load %X[%t] : memref<128xf32>
          %first = tile.shuffle %own, %c0 : f32
          %neighbour = tile.shuffle xor %first, %c1 : f32
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins UnitAttr:$butterfly, Tile_LaneValue:$value, Index:$lane);
  let results = (outs Tile_LaneValue:$result);
  let assemblyFormat = "(`xor` $butterfly^)? $value `,` $lane attr-dict `:` type($value)";
}

def Tile_BallotOp : Tile_WarpOp<"ballot"> {
  let summary = "Tells which lanes find a condition true";
  let description = [{
    A warp op, and the basis of every vote. Bit n of the result is set if lane n runs
    the op and its `condition` holds.

    ```mlir
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        tile.simt (%t) {
          %is_first = arith.cmpi eq, %t, %x : index
          %lanes = tile.ballot %is_first
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins I1:$condition);
  let results = (outs I64:$lanes);
  let assemblyFormat = "$condition attr-dict";
}

def Tile_MatchOp : Tile_WarpOp<"match"> {
  let summary = "Tells which lanes hold the same value";
  let description = [{
    A warp op. Bit n of the result is set if lane n runs the op with this lane's `value`.

    ```mlir
    func.func @example(%X: memref<128xi32>, %blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        tile.simt (%t) {
          %key = tile.load %X[%t] : memref<128xi32>
          %lanes = tile.match %key : i32
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins AnyTypeOf<[I32, I64]>:$value);
  let results = (outs I64:$lanes);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Tile_ReduceLanesOp : Tile_WarpOp<"reduce_lanes", [AllTypesMatch<["value", "result"]>]> {
  let summary = "Combines the values of a warp's lanes";
  let description = [{
    A warp op. Each lane that runs it gets the same result. The combiners are those of
    `tile.reduce`, and each step rounds to the value's type.

    ```mlir
    func.func @example(%X: memref<128xf32>, %blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        tile.simt (%t) {
          %own = tile.load %X[%t] : memref<128xf32>
          %sum = tile.reduce_lanes add %own : f32
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, Tile_LaneValue:$value);
  let results = (outs Tile_LaneValue:$result);
  let assemblyFormat = "$combiner $value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Tile_SyncWarpOp : Tile_WarpOp<"sync_warp"> {
  let summary = "Orders the accesses of a warp's lanes";
  let description = [{
    A warp op. What the lanes that run it have done before it happens before what they do
    after it. No other warp op orders accesses.
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_MmaSyncOp : Tile_WarpOp<"mma_sync", [
    AllTypesMatch<["c0", "c1", "c2", "c3", "d0", "d1", "d2", "d3"]>]> {
  let summary = "Multiplies matrices that a warp holds in its registers";
  let description = [{
    A warp op, which every lane must run: PTX's `mma.sync` of 16 x 8 elements, with 32
    bytes of K. It takes four words of A, two of B and four elements of the accumulator,
    in the layouts of the PTX ISA. The `factor` is f16, bf16, tf32 or an 8-bit float, with
    sums of f32, or i8 with sums of i32. Only NVIDIA's chips have it.

    ```mlir
    func.func @example(%word: i32, %sum: f32, %blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        tile.simt (%t) {
          %d:4 = tile.mma_sync f16 (%word, %word, %word, %word) (%word, %word)
              (%sum, %sum, %sum, %sum) : f32
        }
      }
      return
    }
    ```
  }];
  defvar Sum = AnyTypeOf<[F32, I32]>;
  let arguments = (ins TypeAttr:$factor, I32:$a0, I32:$a1, I32:$a2, I32:$a3,
                       I32:$b0, I32:$b1, Sum:$c0, Sum:$c1, Sum:$c2, Sum:$c3);
  let results = (outs Sum:$d0, Sum:$d1, Sum:$d2, Sum:$d3);
  let assemblyFormat = [{
    $factor ` ` `(` $a0 `,` $a1 `,` $a2 `,` $a3 `)` ` ` `(` $b0 `,` $b1 `)` ` `
    `(` $c0 `,` $c1 `,` $c2 `,` $c3 `)` attr-dict `:` type($c0)
  }];
  let extraClassDeclaration = [{
    /// The chip's instruction, or null if it lacks one.
    const MatrixInstruction *getInstruction();
  }];
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_WARPOPS_TD
