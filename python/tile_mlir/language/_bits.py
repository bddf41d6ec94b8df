"""CUDA's functions of an integer's bits."""

from typing import Any

from tile_mlir._frontend.tree.bits import regroup_bits, unsigned
from tile_mlir._frontend.tree.dtypes import as_dtype, int32, promote, uint32, uint64
from tile_mlir._frontend.tree.expressions import Expr, as_integer, binary, cast, select


def _count(op: str, value: Any) -> Expr:
    """As in C, a narrow integer is first widened to 32 bits."""
    wide = cast(value, promote(as_integer(value).dtype, int32))
    return cast(Expr(op, wide.dtype, wide), int32)


def count_ones(x: Any) -> Expr:
    return _count("ctpop", x)


def clz(x: Any) -> Expr:
    return _count("ctlz", x)


def find_first_set(value: Any) -> Expr:
    """The place of the lowest set bit, counted from 1, or else 0."""
    return select(as_integer(value) == 0, 0, _count("cttz", value) + 1)


def find_nth_set(mask: Any, base: Any, offset: Any) -> Expr:
    """Set bit number `offset` from `base` on, downward if that is negative, or else all ones."""
    ones, start, steps = cast(-1, uint32), cast(base, uint32) & 31, cast(offset, int32)
    window = select(steps < 0, ones >> 31 - start, select(steps > 0, ones, 1) << start)
    bits = cast(mask, uint32) & window
    total = count_ones(bits)
    rank = select(steps < 0, total + steps + 1, binary("max", steps, 1))
    place = cast(0, uint32)
    for width in (16, 8, 4, 2, 1):
        place += select(count_ones(bits & ~(ones << place + width)) < rank, width, 0)
    return select((rank >= 1) & (rank <= total), place, ones)


def reverse_bits(x: Expr) -> Expr:
    """Of an unsigned integer, by exchanging ever smaller halves."""
    width = x.dtype.bits
    while width := width // 2:
        low = cast(x.dtype.limits[1] // ((1 << width) + 1), x.dtype)
        x = (x & low) << width | (x >> width) & low
    return x


def _concatenate(low: Expr, high: Expr) -> Expr:
    both: Expr = cast(high, uint64) << 32 | cast(low, uint64)
    return both


def permute_bytes(x: Expr, y: Expr, selector: Expr) -> Expr:
    """Each nibble of the selector picks, by its low three bits, one of the eight bytes."""
    both = _concatenate(x, y)
    picked = [both >> 8 * (selector >> 4 * n & 7) for n in range(4)]
    return regroup_bits(unsigned(8).with_lanes(4)(*picked), uint32)


def funnel_left(low: Expr, high: Expr, count: Expr) -> Expr:
    return cast(_concatenate(low, high) << count >> 32, uint32)


def funnel_right(low: Expr, high: Expr, count: Expr) -> Expr:
    return cast(_concatenate(low, high) >> count, uint32)


def multiply_high(a: Expr, b: Expr) -> Expr:
    """Of integers of 32 bits."""
    wide = f"{a.dtype.kind}64"
    return cast(cast(a, wide) * cast(b, wide) >> 32, a.dtype)


def add_dot_product(a: Expr, b: Expr, c: Expr) -> Expr:
    """Of the four bytes of `a` and `b`, which are unsigned if those are."""
    lanes = [regroup_bits(each, as_dtype(f"{each.dtype.kind}8x4")) for each in (a, b)]
    return cast(sum((lanes[0] * lanes[1]).split(), c), c.dtype)
