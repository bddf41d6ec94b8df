//===- TransferOps.td - Copies by special instructions -----*- tablegen -*-===//

#ifndef TILE_DIALECT_TRANSFEROPS_TD
#define TILE_DIALECT_TRANSFEROPS_TD

include "Tile/Dialect/TileTypes.td"
include "mlir/Interfaces/ViewLikeInterface.td"

defvar Tile_Transfer = DeclareOpInterfaceMethods<Tile_AsyncWorkOpInterface,
    ["isInFlight", "leaveInFlight", "emitWait"]>;

def Tile_TensorMapOp : Tile_Op<"tensor_map", [Pure, Tile_Unstable,
                                              ViewLikeOpInterface]> {
  let summary = "Describes a tensor to TMA";
  let description = [{
    **Unstable.** Host code. Accesses through the map are accesses of the tensor.
  }];
  let arguments = (ins Tile_Tensor:$tensor);
  let results = (outs Tile_TensorMapType:$map);
  let assemblyFormat =
      "$tensor attr-dict `:` type($tensor) `->` qualified(type($map))";
  let extraClassDeclaration = "Value getViewSource() { return getTensor(); }";
  let hasVerifier = 1;
}

def Tile_TmaLoadOp : Tile_UnstableOp<"tma_load", [AttrSizedOperandSegments,
    Tile_Transfer]> {
  let summary = "Copies a region of a tensor to a shared tile by TMA";
  let description = [{
    **Unstable.** A `tile.copy` with zero padding and no conversion. With a
    `signal` it is in flight until `tile.await_load`; inside `tile.produce`, until
    its slot is consumed; with `notify`, as the copy would be.

    `multicast` is cluster multicast: all blocks of the cluster load the same region
    into the same slot of their ring. Each block fetches some of the region's boxes,
    and sends them to all. `ranks` is the `multicast` of a copy that notifies.
  }];
  let arguments = (ins Arg<Tile_TensorMapType, "", [MemRead]>:$map,
                       Variadic<Index>:$origin,
                       Arg<Tile_SharedType, "", [MemWriteAt<0, FullEffect>]>:$tile,
                       DenseI64ArrayAttr:$along,
                       Optional<Tile_SignalType>:$signal,
                       Optional<Tile_MbarriersType>:$barriers,
                       Optional<Index>:$barrier_index, UnitAttr:$multicast,
                       OptionalAttr<DenseI64ArrayAttr>:$ranks);
  let assemblyFormat = [{
    $map `[` $origin `]` `to` $tile `along` $along (`signal` $signal^)?
    (`notify` $barriers^ `[` $barrier_index `]`)? (`multicast` $multicast^)?
    (`ranks` $ranks^)? attr-dict
    `:` qualified(type($map)) `to` qualified(type($tile))
  }];
  let hasVerifier = 1;
}

def Tile_TmaStoreOp : Tile_UnstableOp<"tma_store", [Tile_Transfer]> {
  let summary = "Copies a shared tile to a region of a tensor by TMA";
  let description = [{
    **Unstable.** A `tile.copy` with no conversion and no negative index. With
    `async` it is in flight until `tile.await_store`.
  }];
  let arguments = (ins Arg<Tile_SharedType, "", [MemRead]>:$tile,
                       Arg<Tile_TensorMapType, "", [MemWrite]>:$map,
                       Variadic<Index>:$origin, DenseI64ArrayAttr:$along,
                       UnitAttr:$async);
  let assemblyFormat = [{
    $tile `to` $map `[` $origin `]` `along` $along (`async` $async^)? attr-dict
    `:` qualified(type($tile)) `to` qualified(type($map))
  }];
  let hasVerifier = 1;
}

def Tile_StorePiecesOp : Tile_UnstableOp<"store_pieces", [Tile_Transfer]> {
  let summary = "Copies a fragment to a region of a tensor, a warp's piece at a time";
  let description = [{
    **Unstable.** A `tile.copy` with no negative index, from a fragment of which
    each warp holds whole boxes of the map. `staging` has the same number of buffers
    for each warp, one box each. A warp fills its own buffers one after another, and
    TMA stores them, so no warp waits for another. With `add`, TMA adds to the tensor
    atomically.

    With `async` the last pieces are in flight until `tile.await_store`, or until the
    next such op needs their buffers.
  }];
  let arguments = (ins Arg<Tile_FragmentType, "", [MemRead]>:$source,
                       Arg<Tile_SharedType, "", [MemWrite]>:$staging,
                       Arg<Tile_TensorMapType, "", [MemWrite]>:$map,
                       Variadic<Index>:$origin, DenseI64ArrayAttr:$along,
                       UnitAttr:$add, UnitAttr:$async);
  let assemblyFormat = [{
    $source `through` $staging `to` $map `[` $origin `]` `along` $along
    (`add` $add^)? (`async` $async^)? attr-dict `:` qualified(type($source))
    `through` qualified(type($staging)) `to` qualified(type($map))
  }];
  let extraClassDeclaration = [{
    /// The rows of a box, which are one warp's rows in a tensor-core
    /// instruction.
    static constexpr int64_t kRows = 16;
    /// Whether each warp holds whole boxes that are `columns` wide.
    static bool canCut(FragmentType source, int64_t columns, const Chip &chip);
    int64_t getBufferCount();
  }];
  let hasVerifier = 1;
}

def Tile_AsyncCopyOp : Tile_UnstableOp<"async_copy", [AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<Tile_AsyncWorkOpInterface>]> {
  let summary = "Starts one thread's copy of a few elements to shared memory";
  let description = [{
    **Unstable.** `cp.async`, or AMD's direct load to LDS. Copies `length` neighbours,
    which are 4, 8 or 16 aligned bytes, or writes zeros unless `in_range`. It is in
    flight until its group is awaited.
  }];
  let arguments = (ins Arg<Tile_Tensor, "", [MemRead]>:$source,
                       Variadic<Index>:$source_indices,
                       Arg<MemRefRankOf<[AnyType], [1]>, "", [MemWrite]>:$dest,
                       Variadic<Index>:$dest_indices, I1:$in_range, I64Attr:$length);
  let assemblyFormat = [{
    $source `[` $source_indices `]` `to` $dest `[` $dest_indices `]` `length` $length
    `if` $in_range attr-dict `:` type($source) `to` type($dest)
  }];
  let hasVerifier = 1;
}

def Tile_StoreMatrixOp : Tile_UnstableOp<"store_matrix"> {
  let summary = "Copies a fragment to a shared tile in 8x8 matrices";
  let description = [{
    **Unstable.** A `tile.copy` to a tile of 16-bit elements, from a fragment whose
    layout is made of the matrices that a warp stores with one `stmatrix`.
  }];
  let arguments = (ins Arg<Tile_FragmentType, "", [MemRead]>:$source,
                       Arg<Tile_SharedType, "", [MemWriteAt<0, FullEffect>]>:$dest);
  let assemblyFormat = [{
    $source `to` $dest attr-dict
    `:` qualified(type($source)) `to` qualified(type($dest))
  }];
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_TRANSFEROPS_TD
