//===- ClusterOps.td - Work between a cluster's blocks -----*- tablegen -*-===//

#ifndef TILE_DIALECT_CLUSTEROPS_TD
#define TILE_DIALECT_CLUSTEROPS_TD

include "Tile/Dialect/TileTypes.td"

def Tile_ClusterArriveOp : Tile_ManualOp<"cluster_arrive", [Tile_Orders, Tile_Arrival]> {
  let summary = "Arrives at the cluster's barrier";
  let description = [{
    **Manual.** PTX's `barrier.cluster.arrive`. It must alternate with
    `tile.cluster_wait`, in every role that has not exited.

    ```mlir
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) cluster [2] manual {
        tile.cluster_arrive
        tile.cluster_wait
      }
      return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_ClusterWaitOp : Tile_ManualOp<"cluster_wait", [Tile_Orders]> {
  let summary = "Waits until the whole cluster has arrived";
  let description = [{
    **Manual.** Afterwards the block sees what the cluster's other blocks wrote to
    tensors, or by `tile.remote_copy`, before they arrived.
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_ClusterSyncOp : Tile_ManualOp<"cluster_sync", [Tile_Orders, Tile_Arrival]> {
  let summary = "Arrives at the cluster's barrier, and waits there";
  let description = "**Manual.** A `tile.cluster_arrive` and a `tile.cluster_wait`.";
  let assemblyFormat = "attr-dict";
}

def Tile_RemoteArriveOp : Tile_ManualOp<"remote_arrive", [Tile_Orders, Tile_Arrival]> {
  let summary = "Arrives at an mbarrier of another block";
  let description = [{
    **Manual.** A `tile.arrive` at the mbarrier of the cluster's block `rank`, which may be
    the block itself. Ranks count along the grid's first dimension fastest.
  }];
  let arguments = (ins Tile_MbarriersType:$barriers, Index:$index, Index:$rank,
                       Optional<Index>:$count);
  let assemblyFormat = "$barriers `[` $index `]` `in` $rank (`count` $count^)? attr-dict";
}

def Tile_RemoteCopyOp : Tile_ManualOp<"remote_copy", [AttrSizedOperandSegments]> {
  let summary = "Copies to the shared memory of another block";
  let description = [{
    **Manual.** Copies a region of `source` to a region of `dest` in the cluster's block
    `rank`, through distributed shared memory. The regions start at the indices, and have
    `extents` in the tiles' last dimensions. Elements outside either tile are not copied.
    Both tiles are allocations with one element type, of at least 8 bits.

    The other block sees the elements once it has awaited a later `tile.remote_arrive` or
    arrival at the cluster's barrier. The compiler keeps every block of the cluster from
    starting before the others, and from ending before them.

    ```mlir
    !part = !tile.shared<64x64xf32>
    !parts = !tile.shared<2x64x64xf32>
    func.func @example(%blocks: index) {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      tile.launch (%x) in (%blocks) threads(128) cluster [2] manual {
        %part = tile.shared : !part
        %parts = tile.shared : !parts
        %full = tile.mbarriers [256]
        %rank = arith.remui %x, %c2 : index
        tile.remote_copy %part[%c0, %c0] to %parts[%rank, %c0, %c0] in %c0 extents [64, 64]
            : !part to !parts
        tile.remote_arrive %full[%c0] in %c0
      }
      return
    }
    ```
  }];
  let arguments = (ins Arg<Tile_SharedType, "", [MemRead]>:$source,
                       Variadic<Index>:$source_origin,
                       Arg<Tile_SharedType, "", [MemWrite]>:$dest,
                       Variadic<Index>:$dest_origin, Index:$rank,
                       DenseI64ArrayAttr:$extents);
  let assemblyFormat = [{
    $source `[` $source_origin `]` `to` $dest `[` $dest_origin `]` `in` $rank
    `extents` $extents attr-dict `:` qualified(type($source)) `to` qualified(type($dest))
  }];
}

#endif // TILE_DIALECT_CLUSTEROPS_TD
