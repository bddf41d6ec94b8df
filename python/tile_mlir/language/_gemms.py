"""Matrix products. Keywords that go unused are hints."""

from enum import IntEnum
from typing import Any

from tile_mlir._frontend.tracing import copies
from tile_mlir._frontend.tracing.control import only_if
from tile_mlir._frontend.tracing.copies import as_window, hold_region, squeeze
from tile_mlir._frontend.tracing.trace import record
from tile_mlir._frontend.tree.buffers import Region, as_region
from tile_mlir._frontend.tree.dtypes import boolean, int16, int32
from tile_mlir._frontend.tree.expressions import Const, as_integer, cast, is_run_time
from tile_mlir._frontend.tree.integers import as_constant
from tile_mlir._frontend.tree.statements import Op, Window
from tile_mlir._support.places import refuse, refuse_keywords
from tile_mlir.language._structure import assume
from tile_mlir.language._tiles import stage


class GemmWarpPolicy(IntEnum):
    Square = 0
    FullRow = 1
    FullCol = 2


_POLICIES = ("", " policy(full_row)", " policy(full_col)")
_TYPES = " : {0.type}, {1.type} into {2.type}"


def _as_matrix(value: Any) -> Window:
    region = as_region(value)
    if len(region.dims) > 2 or len(region.shape) < 2:
        raise refuse(f"T.gemm needs matrices, found {region}")
    return as_window(region, squeeze(region) if len(region.dims) == 2 else region.shape[-2:])


def _as_factor(value: Any) -> Window:
    """The dialect's integers are signed."""
    region = as_region(value)
    if not region.dtype.is_signed and region.dtype.bits < 32:
        region = stage(region, int16 if region.dtype.bits <= 8 else int32, is_read=True)
    elif not region.dtype.is_signed:
        raise refuse(f"Tile does not support a T.gemm of {region.dtype}")
    return _as_matrix(region)


def _as_operands(matrices: tuple[Any, Any, Any]) -> list[Window]:
    operands = [_as_factor(matrices[0]), _as_factor(matrices[1]), _as_matrix(matrices[2])]
    if operands[2].buffer.space != "fragment":
        raise refuse(f"T.gemm adds to a fragment, found the shared tile {operands[2].buffer}")
    return operands


def _spell_options(
    operands: list[Window], transpose_A: bool, transpose_B: bool, policy: GemmWarpPolicy
) -> str:
    options = " transpose_a" * bool(transpose_A) + " transpose_b" * bool(transpose_B)
    types = {each.buffer.dtype.mlir for each in operands[:2]}
    options += " tf32" * ("f32" in types and "f64" not in types)
    return options + _POLICIES[GemmWarpPolicy(policy)]


def _clear_if(condition: Any, accumulator: Any) -> None:
    if is_run_time(condition) or condition:
        with only_if(condition):
            copies.fill(accumulator, 0)


def gemm(
    A: Any,
    B: Any,
    C: Any,
    transpose_A: bool = False,
    transpose_B: bool = False,
    policy: GemmWarpPolicy = GemmWarpPolicy.Square,
    clear_accum: Any = False,
    k_pack: int = 1,
    mbar: Any = None,
    annotations: Any = None,
) -> None:
    """Adds the product of `A` and `B` to `C`. Of float32 operands, 10 bits of fraction count."""
    refuse_keywords("T.gemm", mbar=mbar)
    if any(as_region(each).is_empty for each in (A, B, C)):
        _multiply_nothing((A, B, C), transpose_A, transpose_B, clear_accum)
        return
    record(make_gemm((A, B, C), transpose_A, transpose_B, policy, clear_accum))


def _multiply_nothing(
    matrices: tuple[Any, Any, Any], transpose_A: bool, transpose_B: bool, clear_accum: Any
) -> None:
    a, b, c = (_as_matrix(each).shape for each in matrices)
    (m, k), (other_k, n) = a[::-1] if transpose_A else a, b[::-1] if transpose_B else b
    if k != other_k or c != (m, n):
        raise refuse(f"T.gemm cannot add the product of {[m, k]} and {[other_k, n]} to {list(c)}")
    _clear_if(clear_accum, matrices[2])


def make_gemm(
    matrices: tuple[Any, Any, Any],
    transpose_A: bool,
    transpose_B: bool,
    policy: GemmWarpPolicy,
    clear_accum: Any,
    is_async: bool = False,
) -> Op:
    operands = _as_operands(matrices)
    clears = cast(clear_accum, boolean)
    options = (" clear" if clears else "") if isinstance(clears, Const) else " clear_if({3})"
    options += _spell_options(operands, transpose_A, transpose_B, policy)
    options += " async" * is_async + "{fast_accum}" * operands[0].buffer.dtype.is_float8
    text = f"tile.gemm {{0}}, {{1}} into {{2}}{options}{_TYPES}"
    return Op(text, operands if isinstance(clears, Const) else [*operands, clears])


def _record_variant(
    name: str,
    matrices: tuple[Any, Any, Any],
    transpose_A: bool,
    transpose_B: bool,
    policy: GemmWarpPolicy,
    clear_accum: Any,
    clause: str,
    *more: Window,
) -> None:
    """`clause` spells the operands after the accumulator, from number 3 on."""
    operands = _as_operands(matrices)
    _clear_if(clear_accum, matrices[2])
    options = _spell_options(operands, transpose_A, transpose_B, policy)
    text = f"tile.{name} {{0}}, {{1}} into {{2}} {clause}{options}{_TYPES}"
    record(Op(text, [*operands, *more]))


def gemm_sp(
    A_sparse: Any,
    E: Any,
    B: Any,
    C: Any,
    transpose_A: bool = False,
    transpose_E: bool = False,
    transpose_B: bool = False,
    policy: GemmWarpPolicy = GemmWarpPolicy.Square,
    clear_accum: Any = False,
    wg_wait: int = 0,
    annotations: Any = None,
    k_pack: int = 1,
) -> None:
    """A `gemm` whose A has 2:4 sparsity. `E` has the positions of the elements that it keeps."""
    clause = f"metadata({{3}}{' transposed' * bool(transpose_E)} : {{3.type}})"
    options = transpose_A, transpose_B, policy, clear_accum
    _record_variant("sparse_gemm", (A_sparse, B, C), *options, clause, _as_matrix(E))


def _select_scales(scales: Any, k_start: Any, k: int, granularity: Any) -> Window:
    """The columns for this tile. Those of `scales` repeat along K."""
    region = hold_region(scales)
    if not region.dtype.is_float:
        raise refuse(
            f"out of scope: scales that are packed into {region.dtype} are Blackwell's; "
            "pass a tile of float8_e8m0fnu or of another float"
        )
    columns, size = _as_matrix(region).shape[1], as_constant(granularity, "a granularity")
    if size < 1 or (k % size and size % k) or columns % (count := max(k // size, 1)):
        raise refuse(f"{region} does not cover K = {k} with a scale for each {size} elements")
    assume(k_start % k == 0)
    first = 0 if count == columns else k_start // size % columns
    origin = (*region.origin[:-1], region.origin[-1] + as_integer(first))
    part = Region(region.buffer, origin, (*region.shape[:-1], count))
    return as_window(part, part.shape[-2:])


def gemm_blockscaled(
    A: Any,
    B: Any,
    C: Any,
    SFA: Any,
    SFB: Any,
    transpose_A: bool = False,
    transpose_B: bool = False,
    policy: GemmWarpPolicy = GemmWarpPolicy.Square,
    clear_accum: Any = False,
    *,
    k_start: Any,
    sf_a_granularity_k: int,
    sf_b_granularity_k: int,
    mbar: Any = None,
    use_2cta: bool = False,
    sf_layout: str | None = None,
    annotations: Any = None,
) -> None:
    """Adds `(A * SFA) @ (B * SFB)`. `k_start` is where the tiles start along the whole K."""
    if mbar is not None or use_2cta or sf_layout not in (None, "rowmajor"):
        raise refuse("out of scope: mbar, use_2cta and sf_layout are for Blackwell; leave them out")
    k = _as_matrix(A).shape[not transpose_A]
    given = (SFA, sf_a_granularity_k), (SFB, sf_b_granularity_k)
    scales = [_select_scales(tile, k_start, k, size) for tile, size in given]
    clause = "scales({3}, {4} : {3.type}, {4.type})"
    options = transpose_A, transpose_B, policy, clear_accum
    _record_variant("scaled_gemm", (A, B, C), *options, clause, *scales)
