"""Ops on regions: as one tile op where there is one, and else element by element."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from tile_mlir._frontend.tracing.control import parallel, serial
from tile_mlir._frontend.tracing.trace import current, current_launch, pin, record
from tile_mlir._frontend.tree.buffers import (
    Buffer,
    Element,
    Region,
    as_region,
    find_element,
    refuse_crossing,
)
from tile_mlir._frontend.tree.dtypes import DType, boolean, float32, int8, tfloat32
from tile_mlir._frontend.tree.expressions import Expr, Var, Vector, as_expr, binary, cast
from tile_mlir._frontend.tree.integers import Count, are_equal, get_limits
from tile_mlir._frontend.tree.statements import Atomic, Index, Op, Pad, Parallel, Window
from tile_mlir._support.places import refuse

# A group of mbarriers, and the index of one.
Notice = tuple[Buffer, Index]


def as_window(region: Region, shape: Sequence[Count] | None = None) -> Window:
    """A region of a tile, in a shape that differs from its own by extents of 1 at most."""
    buffer = region.buffer
    if not buffer.is_tile:
        raise refuse(f"expected a shared tile or a fragment, found the {buffer.space} {buffer}")
    if any(isinstance(extent, Expr) for extent in region.shape):
        raise refuse(f"this needs extents that are known at compile time, found {region}")
    extents = tuple(map(int, region.shape if shape is None else shape))
    is_whole = all(map(are_equal, region.shape, buffer.shape)) and all(
        are_equal(start, 0) for start in region.origin
    )
    # A gemm or TMA can take the only stage of a tile as a slice, but not as a view.
    is_stage = buffer.space == "shared" and len(extents) == 2 < len(buffer.shape)
    if is_whole and not is_stage:
        return Window(buffer, extents)
    along = _find_dims(extents, region) or tuple(range(len(region.shape)))
    return Window(buffer, extents, region.origin, {dim: int(region.shape[dim]) for dim in along})


def _find_dims(shape: Sequence[Count], region: Region) -> tuple[int, ...] | None:
    """For each extent, a dimension of the region that has it; the last ones, if they do."""
    for dims in reversed(list(itertools.combinations(range(len(region.shape)), len(shape)))):
        is_match = all(are_equal(region.shape[d], n) for d, n in zip(dims, shape, strict=True))
        if is_match and set(region.dims) <= set(dims):
            return dims
    return None


def squeeze(region: Region) -> list[Count]:
    return [region.shape[dim] for dim in region.dims]


def hold_region(value: Any) -> Region:
    """With the bounds that it has now, whatever an op on it writes."""
    region = as_region(value)
    return Region(region.buffer, pin(region.origin), pin(region.shape))


def _stretch(point: Region, other: Region, element: Element) -> Region:
    rank = len(point.shape)
    extents = other.shape if len(other.shape) <= rank else squeeze(other)
    if len(extents) > rank:
        raise refuse(f"{other} has more dimensions than {point.buffer}")
    shape = (1,) * (rank - len(extents)) + tuple(extents)
    for distance, extent in zip(element.from_end, shape, strict=False):
        if 0 < distance < get_limits(as_expr(extent))[1]:
            raise refuse_crossing(-distance)
    return Region(point.buffer, point.origin, shape)


def _match_inner(source: Any, dest: Any) -> tuple[Any, Any]:
    """TileLang copies the extents of the side that is nearer to the threads, or else the source's.

    The other side is given those where that touches nothing outside what its slice names.
    """
    sides = [source, dest]
    if not all(isinstance(each, Buffer | Region) for each in sides) or all(
        isinstance(each, Buffer) for each in sides
    ):
        return source, dest
    regions = [as_region(each) for each in sides]
    levels = [{"global": 0, "shared": 1}.get(each.buffer.space, 2) for each in regions]
    side = int(levels[0] >= levels[1])
    inner, outer = regions[1 - side], regions[side]
    shape = list(outer.shape)
    for dim, wanted in zip(outer.dims, squeeze(inner), strict=False):
        if isinstance(own := shape[dim], int) and isinstance(wanted, int) and wanted:
            ends = are_equal(outer.origin[dim] + own, outer.buffer.shape[dim])
            is_padded = own < wanted and ends and outer.buffer.space == "global"
            if is_padded or (own > wanted and side == 1):
                shape[dim] = wanted
    sides[side] = Region(outer.buffer, outer.origin, tuple(shape))
    return sides[0], sides[1]


def pair(source: Any, dest: Any) -> tuple[Region, Region]:
    """Two regions of the same extents, but for those that are 1 or known only at run time."""
    a, b = hold_region(source), hold_region(dest)
    if (point := find_element(source)) is not None:
        a = _stretch(a, b, point)
    elif (point := find_element(dest)) is not None:
        b = _stretch(b, a, point)
    if len(a.dims) != len(b.dims) or any(
        isinstance(m, int) and isinstance(n, int) and m != n
        for m, n in zip(squeeze(a), squeeze(b), strict=True)
    ):
        raise refuse(f"the shapes differ: {a} and {b}")
    return a, b


def for_each(
    regions: Sequence[Region], act: Callable[..., Any], is_shared: bool = False, layout: Any = None
) -> None:
    """Calls `act` with an element of each region, for the offsets that all of them have.

    Each thread takes all elements of a local array, unless the work `is_shared` among them.
    """
    current_launch("this op")
    if any(each.is_empty for each in regions):
        return
    extents = []
    for sizes in zip(*map(squeeze, regions), strict=True):
        least = as_expr(sizes[0])
        for size in sizes[1:]:
            least = least if are_equal(least, size) else binary("min", least, size)
        extents.append(least)
    with ExitStack() as loops:
        if extents and (is_shared or not any(each.buffer.space == "local" for each in regions)):
            offsets = loops.enter_context(parallel(extents, layout))
        else:
            offsets = [loops.enter_context(serial(0, extent)) for extent in extents]
        act(*(region.at(offsets) for region in regions))


def converts_natively(source: DType, dest: DType) -> bool:
    return source is dest or (source.is_signed and dest.is_signed)


def _is_scattered(array: Buffer) -> bool:
    """Whether it is a tensor whose layout does more than reorder its dimensions."""
    relocation = current_launch("this op").relocations.get(array.base)
    return relocation is not None and relocation.layout is not None


def _has_tile_op(*regions: Region) -> bool:
    return (
        current().find_owner(Parallel) is None
        and any(each.buffer.is_tile for each in regions)
        and not any(each.is_empty or _is_scattered(each.buffer) for each in regions)
        and all(each.buffer.space != "local" and each.dtype.lanes == 1 for each in regions)
        and all(isinstance(extent, int) for each in regions for extent in each.shape)
    )


def _record_copy(source: Region, dest: Region, options: str, notice: Notice | None = None) -> None:
    """The tile keeps its own shape if it can, since a fast path needs a whole tile."""
    tile, other = (dest, source) if dest.buffer.is_tile else (source, dest)
    shapes = [tile.shape, other.shape, squeeze(tile) or [1]]
    if notice and (tile.shape != tile.buffer.shape or len(tile.shape) > len(squeeze(tile)) == 2):
        # Of the parts of a tile, TMA fills only matrices.
        shapes.reverse()
    shape = next(s for s in shapes if _find_dims(s, tile) and _find_dims(s, other))
    if other.buffer.is_tile:
        windows = [as_window(source, shape), as_window(dest, shape)]
        record(Op(f"tile.copy {{0}} to {{1}}{options} : {{0.type}} to {{1.type}}", windows))
        return
    origin = ", ".join(f"{{{2 + dim}}}" for dim in range(len(other.origin)))
    along = f" along {list(_find_dims(shape, other) or ())}{options}"
    operands: list[Window | Buffer | Index] = [as_window(tile, shape), other.buffer]
    operands += [*map(Index, other.origin), *(notice or ())]
    if notice:
        along += f" notify {{{len(operands) - 2}}}[{{{len(operands) - 1}}}]"
    if tile is dest:
        text = f"tile.copy {{1}}[{origin}] to {{0}}{along}{{pad}} : {{1.type}} to {{0.type}}"
    else:
        text = f"tile.copy {{0}} to {{1}}[{origin}]{along} : {{0.type}} to {{1.type}}"
    record(Op(text, operands))


def multicast(source: Any, dest: Any, ranks: Sequence[int], notice: Notice | None = None) -> None:
    a, b = pair(*_match_inner(source, dest))
    if not (_has_tile_op(a, b) and a.dtype is b.dtype and a.buffer.space == "global"):
        raise refuse(f"a multicast needs TMA, which cannot copy {a} to {b} here")
    _record_copy(a, b, f" multicast {list(ranks)}", notice)


def finish_conversion(source: DType, dest: Region) -> None:
    """Rounds what a tile op has written, since those take tfloat32 for float32."""
    if _needs_rounding(source, dest.dtype):
        for_each([dest], lambda each: each.store(cast(each, float32)))


def _needs_rounding(source: DType, dest: DType) -> bool:
    """A narrower float fits as it is."""
    return dest is tfloat32 and (source is float32 or not source.is_float)


def _find_pad(tensor: Buffer) -> Expr | int:
    """The safe value that the author has set so far, or else 0."""
    statements = (each for scope in current().scope.climb() for each in reversed(scope.block))
    pads = (s.value for s in statements if isinstance(s, Pad) and s.tensor.base is tensor.base)
    return next(pads, 0)


def copy(
    source: Any,
    dest: Any,
    disable_tma: bool = False,
    notice: Notice | None = None,
    layout: Any = None,
    is_async: bool = False,
) -> None:
    """`layout` is for the loop, if it becomes one. The threads of a `tile.copy` cannot be seen."""
    a, b = pair(*_match_inner(source, dest))
    # A tile is rounded in place, so that its load can still be asynchronous.
    can_finish = not _needs_rounding(a.dtype, b.dtype) or (b.buffer.is_tile and not notice)
    if a.dims and _has_tile_op(a, b) and converts_natively(a.dtype, b.dtype) and can_finish:
        is_load = (a.buffer.space, b.buffer.space) == ("global", "shared")
        is_async &= is_load and not _needs_rounding(a.dtype, b.dtype)
        _record_copy(a, b, " disable_tma" * disable_tma + " async" * is_async, notice)
        finish_conversion(a.dtype, b)
        return
    # What a short slice leaves of a tile is padding, as at a tensor's edge.
    loads = a.buffer.space == "global" and b.buffer.space != "global"
    if loads and any(isinstance(n, Expr) for n in a.shape):
        fill(b, _find_pad(a.buffer))
    for_each([b, a], Element.store, layout=layout)


def fill(dest: Any, value: Any) -> None:
    region = hold_region(dest)
    element = pin(cast(value, region.dtype))
    if _has_tile_op(region):
        stored = cast(element, int8) if region.dtype is boolean else element
        record(Op("tile.fill {0}, {1} : {0.type}", [as_window(region), stored]))
    else:
        for_each([region], lambda target: target.store(element))


def combine(combiner: str, a: Any, b: Any) -> Any:
    """`combiner` is named as in the dialect. A maximum or a minimum passes over NaN."""
    op = {"and": "and_", "or": "or_"}.get(combiner, combiner.removesuffix("_num"))
    return b if combiner == "exchange" else binary(op, a, b)


def spell_combiner(combiner: str, dtype: DType) -> str:
    """The dialect's integers have no sign, so its maximum and minimum say how to read them."""
    kind = combiner.removesuffix("_num")
    return f"{kind}_unsigned" if dtype.kind == "uint" and kind in ("max", "min") else combiner


def update_element(combiner: str, target: Any, value: Any) -> Expr:
    """Gives the old value."""
    current_launch("an atomic")
    if target.dtype.lanes > 1:
        places: Any = [Element(lane.buffer, pin(lane.operands)) for lane in target.split()]
        lanes = zip(places, pin(cast(value, target.dtype)).split(), strict=True)
        return Vector([update_element(combiner, *lane) for lane in lanes])
    if target.buffer.space == "local":
        old: Var = pin(target)
        target.store(combine(combiner, old, value))
        return old
    if target.dtype is boolean:
        raise refuse(f"Tile does not support an atomic {combiner} of {target.dtype}")
    combiner = spell_combiner(combiner, target.dtype)
    return record(Atomic(target, cast(value, target.dtype), combiner, Var("old", target.dtype))).old


def _update_each(regions: Sequence[Region], update: Callable[..., Any]) -> None:
    """The block updates a region once, but every thread would make an atomic in no loop."""
    is_shared = regions[0].buffer.space != "local" and current().find_owner(Parallel) is None
    with ExitStack() as loops:
        if is_shared and not regions[0].dims:
            loops.enter_context(parallel([1]))
        for_each(regions, update, is_shared)


def update_region(combiner: str, dest: Any, source: Any) -> None:
    """One value, or a region of one element, updates every element of a larger `dest`."""
    if isinstance(source, Buffer | Region) and not as_region(source).dims and as_region(dest).dims:
        source = as_region(source).at([])
    if isinstance(source, Expr | int | float):
        value = pin(source)
        _update_each([hold_region(dest)], lambda target: update_element(combiner, target, value))
        return
    a, b = pair(source, dest)
    if a.dims and _has_tile_op(a, b) and a.dtype.is_signed and b.dtype.is_signed:
        _record_copy(a, b, f" atomic({combiner})")
    else:
        _update_each([b, a], lambda target, value: update_element(combiner, target, value))
