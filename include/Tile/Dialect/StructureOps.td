//===- StructureOps.td - Parameters, launches and loops ----*- tablegen -*-===//

#ifndef TILE_DIALECT_STRUCTUREOPS_TD
#define TILE_DIALECT_STRUCTUREOPS_TD

include "Tile/Dialect/TileTypes.td"
include "mlir/Interfaces/LoopLikeInterface.td"

def Tile_ParamOp : Tile_Op<"param", [Pure]> {
  let summary = "A named compile-time value";
  let description = [{
    Gives the value that the compiler is told for `name`, or else the default.
    `candidates` lists values that are worth trying; it does not restrict the
    value. Declarations of one name must agree.

    Tile extents, parallel extents, and counts of threads, stages, panels and splits
    may be any `arith` expression of parameters and constants.

    ```mlir
    func.func @example() {
      %rows = tile.param "block_M" = 128 candidates [64, 128, 256]
      return
    }
    ```
  }];
  let arguments = (ins StrAttr:$name, I64Attr:$default_value,
                       OptionalAttr<DenseI64ArrayAttr>:$candidates);
  let results = (outs Index:$result);
  let builders = [OpBuilder<(ins "StringRef":$name, "int64_t":$value),
      "build($_builder, $_state, name, value, DenseI64ArrayAttr());">];
  let assemblyFormat =
      "$name `=` $default_value (`candidates` $candidates^)? attr-dict";
  let hasVerifier = 1;
}

def Tile_WorkspaceOp : Tile_Op<"workspace"> {
  let summary = "Allocates a tensor for the launches of one call";
  let description = [{
    Host code. The tensor is dense, starts undefined, and lives to the end of the
    region that holds the op. It takes one operand for each `?` size. On a GPU it
    is allocated and freed in the order of the stream, so a graph can capture it.

    ```mlir
    func.func @example(%rows: index) {
      %partial = tile.workspace(%rows) : memref<?x64xf32>
      return
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$dynamic_sizes);
  let results = (outs Res<Tile_Tensor, "", [MemAlloc]>:$tensor);
  let assemblyFormat = "(`(` $dynamic_sizes^ `)`)? attr-dict `:` type($tensor)";
  let hasVerifier = 1;
}

def Tile_LaunchOp : Tile_Op<"launch", [AttrSizedOperandSegments, NoTerminator,
                                       SingleBlock, RecursiveMemoryEffects,
                                       Tile_Orders]> {
  let summary = "Runs a kernel on a grid of blocks";
  let description = [{
    Runs the body once for each point of a grid of one to three dimensions. The
    body may use any scalar or tensor of the host function. A grid with no points
    does nothing.

    A block runs its ops in order. Blocks run in any order, so no block may touch
    an element that another one writes, but by atomics or across a `tile.sync_grid`.

    `threads` is a whole number of warps. `rasterize(rows 8)` is block swizzling: it
    starts blocks in panels of 8 values of the second block index, so that blocks
    which run together share cache lines; `columns` makes panels of the first index,
    and a size of 0 leaves the order to the compiler. Neither changes the result.

    `splits(4)` asks for split-K: 4 blocks share the iterations of each block's main
    loop, if that loop only accumulates gemms. With 0 the compiler chooses, where it
    knows the sizes. Split-K changes only the order of the additions.

    In a `manual` launch the author says what runs at once, with the ops that are
    marked so. Such a launch may have a `cluster`: the extents of a thread block
    cluster, which must divide the grid. Other launches get their clusters from the
    compiler.

    ```mlir
    func.func @example(%width: index, %height: index) {
      tile.launch (%x, %y) in (%width, %height) threads(128) rasterize(rows 8) {
      }
      return
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$grid,
                       Optional<Index>:$dynamic_threads, I64Attr:$static_threads,
                       Optional<Index>:$dynamic_panel,
                       DefaultValuedAttr<I64Attr, "0">:$static_panel,
                       DefaultValuedAttr<Tile_PanelOrder,
                                         "PanelOrder::Rows">:$panel_order,
                       Optional<Index>:$dynamic_splits,
                       DefaultValuedAttr<I64Attr, "0">:$static_splits,
                       OptionalAttr<DenseI64ArrayAttr>:$cluster, UnitAttr:$manual);
  let regions = (region SizedRegion<1>:$region);
  let builders = [OpBuilder<(ins "ValueRange":$grid, "Count":$threads,
                                 "function_ref<void(ValueRange)>":$body)>];
  let extraClassDeclaration = [{
    /// The author's threads. Parameters must have been specialised.
    int64_t getThreads() { return static_cast<int64_t>(getStaticThreads()); }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_ParallelOp : Tile_CollectiveOp<"parallel", [NoTerminator, SingleBlock,
                                                     RecursiveMemoryEffects]> {
  let summary = "Runs independent iterations across the block's threads";
  let description = [{
    Runs the body once for each point of the extents. No iteration may touch an
    element that another one writes, except by atomics and by updates: where the
    indices show that several iterations load and store one element of a tile, each
    update counts, and sums add in any order. On a tensor that is refused. The body holds accesses of
    single elements, scalar arithmetic and `scf` control flow. `layout` says which
    thread should run each iteration, and changes speed only.

    An extent may be a value that is known only at run time. The loop then runs under a
    mask, and in strips unless the value's range shows it to be short.

    A fragment stays in registers when it is indexed by the loop's own variables, their
    digits and constants. A load may leave variables out, and so broadcast. Any other
    use may need a layout conversion through shared memory, with a remark.

    ```mlir
    func.func @example(%blocks: index) {
      tile.launch (%x) in (%blocks) threads(128) {
        %tile = tile.fragment : !tile.fragment<64x32xi32>
        tile.parallel (%i, %j) in (64, 32) {
          %row = arith.index_cast %i : index to i32
          tile.store %row, %tile[%i, %j] : !tile.fragment<64x32xi32>
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$dynamic_extents,
                       DenseI64ArrayAttr:$extents,
                       OptionalAttr<Tile_FragmentLayoutAttr>:$layout);
  let regions = (region SizedRegion<1>:$region);
  let builders = [OpBuilder<(ins "ArrayRef<int64_t>":$extents,
                                 "FragmentLayoutAttr":$layout)>,
                  OpBuilder<(ins "ArrayRef<Count>":$extents,
                                 "function_ref<void(ValueRange)>":$body)>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Tile_PipelinedOp : Tile_CollectiveOp<"pipelined", [
    NoTerminator, SingleBlock, RecursiveMemoryEffects,
    DeclareOpInterfaceMethods<LoopLikeOpInterface, [
      "getLoopInductionVars", "getLoopLowerBounds", "getLoopUpperBounds",
      "getLoopSteps"]>]> {
  let summary = "A loop that may be software-pipelined";
  let description = [{
    Means the same as `scf.for` with no carried values. The step is positive.

    `stages` changes speed and the use of shared memory only: it is the number of
    buffers of each tile whose load is prefetched (multi-buffering). With 0, nothing
    is prefetched.

    ```mlir
    func.func @example(%A: memref<?x64xf16>, %rows: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      tile.launch (%x) in (%c1) threads(128) {
        %a = tile.shared : !tile.shared<64x64xf16>
        tile.pipelined %k = %c0 to %rows step %c64 stages(3) {
          tile.copy %A[%k, %c0] to %a : memref<?x64xf16> to !tile.shared<64x64xf16>
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins Index:$lower_bound, Index:$upper_bound, Index:$step,
                       Optional<Index>:$dynamic_stages, I64Attr:$static_stages);
  let regions = (region SizedRegion<1>:$region);
  let builders = [OpBuilder<(ins "Value":$lowerBound, "Value":$upperBound,
                                 "Value":$step, "Count":$stages,
                                 "function_ref<void(Value)>":$body)>];
  let extraClassDeclaration = [{
    Value getInductionVar() { return getBody()->getArgument(0); }
    /// Parameters must have been specialised.
    int64_t getStages() { return static_cast<int64_t>(getStaticStages()); }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_STRUCTUREOPS_TD
