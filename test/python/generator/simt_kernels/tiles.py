"""Tile ops, which the threads of a uniform or a selected scope run together."""

import math

from .atomics import draw_operation
from .draft import Buffer, Draft, Shape
from .layouts import draw_layout, draw_ownership
from .model.numbers import E8M0, count_bits, is_float
from .tensors import COMPUTED, STORED, add_input, add_target
from .threads import draw_view

_EXTENTS = {1: 0.5, 2: 1, 3: 0.7, 4: 2, 6: 0.7, 8: 3, 12: 0.5, 16: 3, 24: 0.4, 32: 2, 64: 1}
_EXTENTS |= {100: 0.2, 128: 0.7}


def draw_shape(d: Draft, rank: int = 0) -> Shape:
    """Small, so that no thread has many elements, but sometimes enough for vector accesses."""
    limit = min(512, 8 * max(len(d.scope.span), 3))
    known = [each.shape for each in list_tiles(d) if rank in (0, len(each.shape))]
    if known and d.chance(0.5):
        return d.pick_recent(known)
    if rank in (0, 2) and len(d.scope.span) >= 32 and d.chance(0.25):
        columns = d.pick([32, 64, 128, 256])
        return max(1, min(2048, len(d.scope.span) * d.pick([4, 8, 16])) // columns), columns
    rank = rank or d.pick({1: 3, 2: 6, 3: 0.7})
    while not 1 < math.prod(shape := tuple(d.pick(_EXTENTS) for _ in range(rank))) <= limit:
        pass
    return shape


def list_tiles(d: Draft) -> list[Buffer]:
    return [each for each in d.scope.buffers if each.space != "local"]


def add_tile(d: Draft, shape: Shape, dtype: str, space: str = "") -> Buffer:
    tile = d.allocate(space or d.pick(["shared", "fragment", "fragment"]), shape, dtype)
    if not d.chance(0.25):
        return tile
    given = draw_layout(d, shape) if tile.space == "shared" else draw_ownership(d, shape).spell()
    d.declare(f"T.annotate_layout({{{tile.name}: {given}}})")
    return tile._replace(has_layout=tile.space == "fragment")


def _draw_wider(d: Draft, dtype: str) -> str:
    """A type that has arithmetic, and holds the small values of the given one."""
    if dtype in COMPUTED and d.chance(0.8):
        return dtype
    if is_float(dtype):
        return d.pick(["float32", "float32", "float64"])
    return dtype if dtype in ("uint32", "uint64") else d.pick(["int32", "int32", "int64"])


def load_tile(d: Draft, shape: Shape, dtype: str, space: str = "") -> Buffer:
    """From a tensor that may be larger or smaller, or have another type."""
    is_converted = dtype in COMPUTED and d.chance(0.3)
    own = d.pick(STORED) if is_converted else dtype
    is_ragged = E8M0 not in (own, dtype) and d.chance(0.3)
    sizes = [max(1, n + d.pick([-1, 0, 2, 8]) * is_ragged) for n in shape]
    starts = [d.pick([0, 0, 1, 2]) * is_ragged for _ in shape]
    last = [each for each in d.scope.origin if d.chance(0.7)][-1:]
    tensor = add_input(d, (*(each.extent for each in last), *sizes), own)
    tile = add_tile(d, shape, dtype, space)
    indices = ", ".join([*(each.name for each in last), *map(str, starts)])
    is_async = tile.space == "shared" and own == dtype and d.chance(0.15)
    d.emit(f"T.{'async_' * is_async}copy({tensor.name}[{indices}], {tile.name})")
    if is_async:
        d.emit("T.ptx_wait_group(0)")
    return tile


def pick_source(d: Draft, rank: int = 0) -> Buffer:
    tiles = [each for each in list_tiles(d) if rank in (0, len(each.shape))]
    if tiles and d.chance(0.8):
        return d.pick_recent(tiles)
    return load_tile(d, draw_shape(d, rank), d.pick(STORED))


def write_load(d: Draft) -> None:
    d.publish(load_tile(d, draw_shape(d), d.pick(STORED)))


def write_conversion(d: Draft) -> None:
    source = pick_source(d)
    dest = add_tile(d, source.shape, d.pick(STORED))
    d.emit(f"T.copy({source.name}, {dest.name})")
    d.publish(dest)


def write_view(d: Draft) -> None:
    source = pick_source(d)
    if view := draw_view(d, source):
        # No later line may write one name while it reads the other.
        d.scope.frozen |= {source.name, view.name}
        d.publish(view)


def write_reshape(d: Draft) -> None:
    source = pick_source(d)
    *outer, last = source.shape
    group = d.pick([n for n in range(1, last + 1) if last % n == 0])
    forms = [(math.prod(source.shape),), (math.prod(outer) * last // group, group)]
    shape = d.pick(forms + [(*outer, last // group, group)] * 2 * (len(outer) < 2))
    view = source._replace(name=d.name("V"), shape=shape)
    d.emit(f"{view.name} = T.reshape({source.name}, {shape})")
    d.scope.frozen |= {source.name, view.name}
    d.publish(view)
    if d.chance(0.6):
        write_reduction(d)


def write_slice(d: Draft) -> None:
    source = pick_source(d)
    shape = tuple(d.pick([extent, max(1, extent // 2)]) for extent in source.shape)
    starts = [d.pick([0, whole - part]) for whole, part in zip(source.shape, shape, strict=True)]
    slices = ", ".join(f"{at}:{at + n}" for at, n in zip(starts, shape, strict=True))
    dest = add_tile(d, shape, source.dtype)
    d.emit(f"T.copy({source.name}[{slices}], {dest.name})")
    d.publish(dest)


def write_transpose(d: Draft) -> None:
    source = pick_source(d, d.pick([2, 2, 2, 3]))
    dest = add_tile(d, (*source.shape[:-2], *source.shape[:-3:-1]), source.dtype)
    d.emit(f"T.transpose({source.name}, {dest.name})")
    d.publish(dest)


def write_reduction(d: Draft) -> None:
    source = pick_source(d)
    dtype, dim = _draw_wider(d, source.dtype), d.rng.randrange(len(source.shape))
    ops = ["sum", "max", "min", *["abssum", "absmax"] * (dtype[0] != "u")]
    ops = ["sum"] if dtype == "uint64" else ops
    op = d.pick(ops + ["bitand", "bitor", "bitxor"] * 2 * (not is_float(dtype)))
    shape, clears = (*source.shape[:dim], *source.shape[dim + 1 :]) or (1,), d.chance(0.7)
    dest = add_tile(d, shape, dtype) if clears else load_tile(d, shape, dtype)
    d.emit(f"T.reduce_{op}({source.name}, {dest.name}, dim={dim}, clear={clears})")
    d.publish(dest)


def write_scan(d: Draft) -> None:
    source = pick_source(d)
    dtype = _draw_wider(d, source.dtype)
    is_in_place = dtype == source.dtype and source.name not in d.scope.frozen and d.chance(0.4)
    dest = source if is_in_place else add_tile(d, source.shape, dtype)
    name = "cumsum" if dtype == "uint64" else d.pick(["cummax", "cummax", "cumsum"])
    options = f"dim={d.rng.randrange(len(source.shape))}, reverse={d.chance(0.3)}"
    d.emit(f"T.{name}({source.name}, {dest.name}, {options})")
    d.publish(dest)


def write_region_atomic(d: Draft) -> None:
    source = pick_source(d)
    op, dtype = draw_operation(d)
    if is_float(source.dtype) != is_float(dtype) or count_bits(source.dtype) > count_bits(dtype):
        source = load_tile(d, source.shape, dtype)
    # Sums of floats with either sign might round in some orders.
    op = "max" if op == "add" and is_float(dtype) else op
    d.emit(f"T.atomic_{op}({add_target(d, source.shape, dtype).name}, {source.name})")


def write_gemm(d: Draft) -> None:
    dtype, total = d.pick([("float16", "float32"), ("bfloat16", "float32"), ("int8", "int32")])
    m, n, k = d.pick([16, 16, 32, 64]), d.pick([8, 16]), d.pick([16, 32])
    is_transposed = d.chance(0.5)
    a = load_tile(d, (m, k), dtype, d.pick(["shared", "shared", "fragment"]))
    b = load_tile(d, (n, k) if is_transposed else (k, n), dtype, "shared")
    c = add_tile(d, (m, n), total, "fragment")
    d.emit(f"T.fill({c.name}, {d.pick([0, 1])})")
    d.emit(f"T.gemm({a.name}, {b.name}, {c.name}, transpose_B={is_transposed})")
    d.publish(c)
