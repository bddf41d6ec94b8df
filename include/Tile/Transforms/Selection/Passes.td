//===- Passes.td - Instructions and layouts ----------------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_SELECTION_PASSES_TD
#define TILE_TRANSFORMS_SELECTION_PASSES_TD

include "Tile/Transforms/PassBase.td"

def ExpandScansPass : Tile_Pass<"expand-scans"> {
  let summary = "Turn cumulative sums into loops over shared memory";
  let description = [{
    Needs folded views. Afterwards there is no `tile.cumsum`. If there are enough lines,
    each thread sums its own. Otherwise the lines are cut into chunks, and each chunk
    starts from the cumulative sum of the totals before it.

    ```
    tile.cumsum %x along 1 to %y
    ```
    becomes
    ```
    tile.copy %x to %work
    tile.parallel (%i, %chunk) in (128, 1) { scf.for %j ... }
    tile.copy %work to %y
    ```
  }];
}

def SelectGemmsPass : Tile_Pass<"select-gemms"> {
  let summary = "Choose each gemm's instruction and warp split";
  let description = [{
    Needs specialised source. Gives the gemms of each accumulator the chip's first
    instruction that covers most of them exactly, and one split among the warps. Where
    rows are reduced or feed another gemm, each warp keeps whole rows. A gemm that does
    not get the fastest instruction, or is left to scalar multiply-add, gets a remark.

    Afterwards an operand is a fragment only if its instruction takes it from
    registers, and `clear_if` has become a conditional fill.

    ```
    tile.gemm %a, %b into %c
    ```
    becomes
    ```
    tile.gemm %a, %b into %c using(#tile.instruction<"wgmma", n = 256, rows = 2, columns = 1>)
    ```
  }];
}

def InferLayoutsPass : Tile_Pass<"infer-layouts"> {
  let summary = "Give every tile and parallel loop a layout";
  let description = [{
    Needs selected gemms. Layouts come from instructions and from the author, and
    spread through parallel loops, copies and reductions to other fragments. The
    rest are laid out for coalescing, or another way if that spares costlier layout
    conversions. Shared tiles get the widest swizzle that
    their gemms allow. A reduction becomes `tile.warp_reduce`, and a loop that
    combines the warps' results. If a loop only accumulates into its result, the threads
    combine theirs after that loop.

    Afterwards every load and store of a fragment finds its element in the
    executing thread's own registers. Where the layouts do not give that, the
    fragment gets a layout conversion through shared memory, with a remark.

    ```
    tile.parallel (%i, %j) in (64, 64) { ... tile.load %f[%i, %j] ... tile.load %f[%j, %i] }
    ```
    becomes
    ```
    tile.copy %f to %converted
    tile.parallel (%i, %j) in (64, 64) layout(#fragment) { ... tile.load %converted[%j, %i] }
    ```
  }];
}

def SelectCopiesPass : Tile_Pass<"select-copies"> {
  let summary = "Choose the instruction of each copy";
  let description = [{
    Needs layouts and annotated arguments. A copy between a tensor and a shared
    tile goes to TMA if it can, and else gets a remark with the reason. A copy
    from an accumulator's layout to a shared tile becomes `tile.store_matrix`.
    An `async` copy becomes a loop of `cp.async`, and its tile an operand of each wait.
    The rest stay, and become vector loads and stores.

    ```
    tile.copy %A[%m, %k] to %a
    ```
    becomes
    ```
    %map = tile.tensor_map %A                    // before the launch
    tile.tma_load %map[%m, %k] to %a along [0, 1]
    ```
  }];
  let options = [Option<"tma", "tma", "bool", "true", "Use TMA">];
}

def DeferSumsPass : Tile_Pass<"defer-sums"> {
  let summary = "Defer a row sum's reduction across lanes until after the loop";
  let description = [{
    Needs layouts. Where a loop only scales and adds to the sums of rows, each lane
    keeps its own partial sum, and one reduction across the lanes follows the loop. The
    sums must start at zero, and every op that scales or adds them must allow `reassoc`.

    ```
    loop { total *= factor  tile.warp_reduce add %x to %row  total += row }
    ```
    becomes
    ```
    loop { parts *= factor  tile.warp_reduce add %x to %own  parts += own }
    tile.warp_reduce add %parts to %total
    ```
  }];
}

#endif // TILE_TRANSFORMS_SELECTION_PASSES_TD
