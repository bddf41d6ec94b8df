"""Ops on whole tiles. Keywords that go unused are hints."""

from typing import Any

from tile_mlir._frontend.tracing import copies
from tile_mlir._frontend.tracing.allocations import allocate
from tile_mlir._frontend.tracing.copies import as_window, converts_natively, hold_region, squeeze
from tile_mlir._frontend.tracing.trace import record
from tile_mlir._frontend.tree.buffers import (
    Buffer,
    Region,
    as_region,
)
from tile_mlir._frontend.tree.dtypes import DType, boolean, float32, int32, promote, tfloat32
from tile_mlir._frontend.tree.expressions import (
    Const,
    as_integer,
)
from tile_mlir._frontend.tree.integers import as_constant
from tile_mlir._frontend.tree.statements import Index, Op
from tile_mlir._support.places import refuse
from tile_mlir.language._hints import read_annotations
from tile_mlir.language._regions import reduce_in_thread


def copy(
    src: Any,
    dst: Any,
    *,
    coalesced_width: int | None = None,
    disable_tma: bool = False,
    eviction_policy: str | None = None,
    prefer_instruction: str | None = None,
    annotations: Any = None,
    loop_layout: Any = None,
) -> None:
    """Converts the type. A point such as `A[i, j]` takes the other side's extents."""
    given = read_annotations("T.copy", annotations)
    layout = loop_layout or given.get("parallel_loop_layout")
    copies.copy(src, dst, disable_tma or bool(given.get("disable_tma")), layout=layout)


def async_copy(
    src: Any,
    dst: Any,
    *,
    coalesced_width: int | None = None,
    annotations: Any = None,
    loop_layout: Any = None,
) -> None:
    """A copy that is a group of its own, and may stay in flight until `ptx_wait_group`."""
    layout = loop_layout or read_annotations("T.async_copy", annotations).get(
        "parallel_loop_layout"
    )
    copies.copy(src, dst, layout=layout, is_async=True)
    ptx_commit_group()


def ptx_commit_group() -> None:
    record(Op("tile.commit_copies"))


def ptx_wait_group(num: Any = 0) -> None:
    """Waits until at most `num` groups are in flight, or for all if that is a run-time value."""
    count = as_integer(num)
    record(Op(f"tile.await_copies pending {count.value if isinstance(count, Const) else 0}"))


def fill(buffer: Any, value: Any, annotations: Any = None) -> None:
    copies.fill(buffer, value)


def clear(buffer: Any, annotations: Any = None) -> None:
    copies.fill(buffer, 0)


def normalize_dim(dim: int, region: Region) -> int:
    rank = len(region.shape)
    if not -rank <= as_constant(dim, "dim") < rank:
        raise refuse(f"{region} has no dimension {dim}")
    return dim % rank


def stage(region: Region, dtype: DType, is_read: bool) -> Region:
    """The region, or a fragment in its place if a tile op cannot take it as `dtype`."""
    if region.buffer.space == "local":
        raise refuse(f"this needs a shared tile or a fragment, found the local {region.buffer}")
    # Only a copy rounds to tfloat32.
    is_exact = region.dtype is not tfloat32
    if region.buffer.is_tile and converts_natively(region.dtype, dtype) and is_exact:
        return region
    staged = allocate("fragment", region.shape, dtype)
    if is_read:
        copies.copy(region, staged)
    return as_region(staged)


def _stage_result(region: Region, dtype: DType, is_read: bool) -> Region:
    """An op computes in the type of its result, and the narrowest types have no arithmetic."""
    if not (region.buffer.is_tile and (region.dtype.is_narrow_float or region.dtype.is_packed)):
        return stage(region, dtype, is_read)
    staged = allocate("fragment", region.shape, dtype)
    if is_read:
        copies.copy(region, staged)
    return as_region(staged)


def find_working_type(dtype: DType) -> DType:
    """A type that has arithmetic, and in which the ops give what `dtype` would."""
    if dtype is tfloat32 or dtype.is_narrow_float:
        return float32
    if dtype.is_packed:
        return int32
    return promote(dtype, int32) if dtype is boolean else dtype


def _reduce(buffer: Any, out: Any, dim: int, combiner: str, is_abs: bool, clear: bool) -> None:
    source, dest = hold_region(buffer), hold_region(out)
    axis = normalize_dim(dim, source)
    kept = [*source.shape[:axis], *source.shape[axis + 1 :]]
    if [n for n in kept if n != 1] != squeeze(dest):
        raise refuse(f"reducing {source} along {dim} gives {kept}, found {dest}")
    if source.buffer.space == dest.buffer.space == "local":
        reduce_in_thread(source, dest, axis, combiner, is_abs, clear)
        return
    if source.is_empty and (dest.is_empty or combiner == "add" or not clear):
        if clear:
            copies.fill(dest, 0)
        return
    dtype = find_working_type(dest.dtype)
    result = _stage_result(dest, dtype, not clear)
    magnitude = " abs" * (is_abs and source.dtype.is_signed)
    combiner = copies.spell_combiner(combiner, dtype)
    text = (
        f"tile.reduce {combiner}{magnitude} {{0}} along {axis} into {{1}}{' clear' * bool(clear)}"
    )
    keeps_axis = len(dest.shape) == len(source.shape) or not kept
    shape = [*kept[:axis], *[1] * keeps_axis, *kept[axis:]]
    operands = [as_window(stage(source, dtype, True)), as_window(result, shape)]
    record(Op(text + " : {0.type} into {1.type}", operands))
    if result is not dest:
        copies.copy(result, dest)


def reduce_sum(
    buffer: Any,
    out: Any,
    dim: int = -1,
    clear: bool = True,
    batch: int = 1,
    annotations: Any = None,
) -> None:
    """`out` lacks the dimension, or has it as 1. Without `clear`, its old value is a term too."""
    _reduce(buffer, out, dim, "add", False, clear)


def reduce_abssum(
    buffer: Any,
    out: Any,
    dim: int = -1,
    batch: int = 1,
    annotations: Any = None,
    *,
    clear: bool = True,
) -> None:
    _reduce(buffer, out, dim, "add", True, clear)


def _define_extreme(combiner: str, is_abs: bool = False) -> Any:
    def reduce(
        buffer: Any,
        out: Any,
        dim: int = -1,
        clear: bool = True,
        batch: int = 1,
        nan_propagate: bool = False,
        annotations: Any = None,
    ) -> None:
        """Like `reduce_sum`. It ignores NaN, unless `nan_propagate` is set."""
        nan_propagate |= bool((annotations or {}).get("nan_propagate"))
        _reduce(buffer, out, dim, combiner + "_num" * (not nan_propagate), is_abs, clear)

    return reduce


reduce_max = _define_extreme("max")
reduce_min = _define_extreme("min")
reduce_absmax = _define_extreme("max", is_abs=True)


def _define_bitwise(combiner: str) -> Any:
    def reduce(
        buffer: Any,
        out: Any,
        dim: int = -1,
        clear: bool = True,
        batch: int = 1,
        annotations: Any = None,
    ) -> None:
        """Like `reduce_sum`, of integers."""
        _reduce(buffer, out, dim, combiner, False, clear)

    return reduce


reduce_bitand, reduce_bitor, reduce_bitxor = map(_define_bitwise, ("and", "or", "xor"))
_REDUCTIONS = {
    "sum": reduce_sum,
    "abssum": reduce_abssum,
    "max": reduce_max,
    "min": reduce_min,
    "absmax": reduce_absmax,
    "bitand": reduce_bitand,
    "bitor": reduce_bitor,
    "bitxor": reduce_bitxor,
}


def reduce(
    buffer: Any,
    out: Any,
    reduce_type: str,
    dim: int,
    clear: bool,
    batch: int = 1,
    annotations: Any = None,
) -> None:
    """What `reduce_sum` does if `reduce_type` is "sum", and so on."""
    if reduce_type not in _REDUCTIONS:
        raise refuse(
            f"the reduction must be one of {', '.join(_REDUCTIONS)}, found {reduce_type!r}"
        )
    _REDUCTIONS[reduce_type](buffer, out, dim, clear=clear, annotations=annotations)


def _scan(combiner: str, src: Any, dst: Any, dim: int, reverse: bool) -> None:
    source, dest = copies.pair(src, src if dst is None else dst)
    axis = normalize_dim(dim, source)
    if source.is_empty:
        return
    dtype = find_working_type(dest.dtype)
    result = _stage_result(dest, dtype, False)
    operands = [as_window(stage(source, dtype, True)), as_window(result, source.shape)]
    combiner = copies.spell_combiner(combiner, dtype)
    text = f"tile.scan {combiner} {{0}} along {axis} to {{1}}{' reverse' * bool(reverse)}"
    record(Op(text + " : {0.type} to {1.type}", operands))
    if result is not dest:
        copies.copy(result, dest)


def cumsum(
    src: Any, dst: Any = None, dim: int = 0, reverse: bool = False, annotations: Any = None
) -> None:
    """In place, if there is no `dst`."""
    _scan("add", src, dst, dim, reverse)


def cummax(
    src: Any, dst: Any = None, dim: int = 0, reverse: bool = False, annotations: Any = None
) -> None:
    """Like `cumsum`. It ignores NaN."""
    _scan("max_num", src, dst, dim, reverse)


def im2col(
    img: Buffer,
    col: Any,
    nhw_step: Any,
    c_step: Any,
    kernel: Any,
    stride: Any,
    dilation: Any,
    pad: Any,
    eviction_policy: str | None = None,
    annotations: Any = None,
) -> None:
    """Copies one tile of a convolution's patches. `img` is N x H x W x C; steps count tiles."""
    tile = as_window(as_region(col))
    if not isinstance(img, Buffer) or len(tile.shape) != 2:
        raise refuse(f"T.im2col needs a whole tensor and a matrix, found {img!r} and {col!r}")
    if not converts_natively(img.dtype, tile.buffer.dtype):
        raise refuse(f"T.im2col cannot convert {img.dtype} to {tile.buffer.dtype}")
    numbers = (nhw_step * tile.shape[0], c_step * tile.shape[1], kernel, stride, dilation, pad)
    text = (
        "tile.im2col {0}[{2}, {3}] to {1} window({4}, {4}) strides({5}, {5}) "
        "dilations({6}, {6}) padding({7}, {7}) : {0.type} to {1.type}"
    )
    record(Op(text, [img, tile, *(Index(as_integer(each)) for each in numbers)]))
    copies.finish_conversion(img.dtype, as_region(col))
