"""Sorting, top-k, argmax and argmin along a dimension of a tile, which TileLang lacks."""

from typing import Any

from tile_mlir._frontend.tracing import copies
from tile_mlir._frontend.tracing.allocations import allocate
from tile_mlir._frontend.tracing.copies import as_window, hold_region, squeeze
from tile_mlir._frontend.tracing.trace import record
from tile_mlir._frontend.tree.buffers import Region, as_region
from tile_mlir._frontend.tree.dtypes import DType, int32
from tile_mlir._frontend.tree.integers import as_constant
from tile_mlir._frontend.tree.statements import Op
from tile_mlir._support.places import refuse
from tile_mlir.language._tiles import find_working_type, normalize_dim


def _find_shape(source: Region, axis: int, result: Region) -> list[int]:
    """That of `result`, with the extents of 1 that it may leave out."""
    shape = [as_constant(each, "an extent of a sort") for each in source.shape]
    for count in [*result.shape, 1]:
        shape[axis] = as_constant(count, "an extent of a sort")
        if [each for each in shape if each != 1] == squeeze(result):
            return shape
    raise refuse(f"{result} must have the shape of {source} outside dimension {axis}")


def _sort(src: Any, dim: int, values: Any, indices: Any, options: str, is_one: bool) -> None:
    source = hold_region(src)
    axis, dtype = normalize_dim(dim, source), find_working_type(source.dtype)
    wanted: dict[str, tuple[Any, DType]] = {"values": (values, dtype), "indices": (indices, int32)}
    text = f"tile.sort {{0}} along {axis}{options}{' unsigned' * (dtype.kind == 'uint')}"
    tile = source if source.buffer.is_tile and source.dtype is dtype else None
    if tile is None:
        tile = as_region(allocate("fragment", source.shape, dtype))
        copies.copy(source, tile)
    operands, later = [as_window(tile)], []
    for name, (given, own) in wanted.items():
        if given is None:
            continue
        dest = hold_region(given)
        shape = _find_shape(source, axis, dest)
        if is_one and shape[axis] != 1:
            raise refuse(f"{dest} must lack dimension {axis} of {source}, or have it as 1")
        if not (dest.buffer.is_tile and dest.dtype is own):
            later.append((as_region(allocate("fragment", shape, own)), dest))
            dest = later[-1][0]
        text += f" {name}({{{len(operands)}}} : {{{len(operands)}.type}})"
        operands.append(as_window(dest, shape))
    record(Op(text + " : {0.type}", operands))
    for result, dest in later:
        copies.copy(result, dest)


def topk(
    src: Any, values: Any = None, indices: Any = None, dim: int = -1, largest: bool = True
) -> None:
    """The first k elements of a `sort`, and their positions. k is the results' extent."""
    _sort(src, dim, values, indices, " descending nan_first" * bool(largest), is_one=False)


def sort(
    src: Any, values: Any = None, indices: Any = None, dim: int = -1, descending: bool = False
) -> None:
    """Stable, and in place if it is given no result. NaN counts as the greatest number."""
    topk(src, src if values is None and indices is None else values, indices, dim, descending)


def argmax(src: Any, indices: Any, dim: int = -1, values: Any = None) -> None:
    """The position of each line's first NaN, or else of its first maximum."""
    _sort(src, dim, values, indices, " descending nan_first", is_one=True)


def argmin(src: Any, indices: Any, dim: int = -1, values: Any = None) -> None:
    """The position of each line's first NaN, or else of its first minimum."""
    _sort(src, dim, values, indices, " nan_first", is_one=True)
