"""The same bits as lanes of another width. Lane 0 has the lowest bits, as in memory."""

import functools
import operator
from collections.abc import Sequence

from tile_mlir._frontend.tree.dtypes import DType, as_dtype, boolean
from tile_mlir._frontend.tree.expressions import Expr, cast, join_lanes
from tile_mlir._support.places import refuse


def unsigned(bits: int) -> DType:
    return as_dtype(f"uint{bits}")


def bitcast(value: Expr, to: DType) -> Expr:
    """Of a scalar, to a type of its size."""
    return value if value.dtype is to else Expr("bitcast", to, value)


def _merge(parts: Sequence[Expr], bits: int) -> Expr:
    wide = unsigned(max(bits, 32))
    shifted = (cast(part, wide) << n * part.dtype.bits for n, part in enumerate(parts))
    return cast(functools.reduce(operator.or_, shifted), unsigned(bits))


def regroup_bits(value: Expr, to: DType) -> Expr:
    source = value.dtype
    if source.bits * source.lanes != to.bits * to.lanes or boolean in (source.element, to.element):
        raise refuse(f"a {source} cannot be reinterpreted as a {to}; cast it to that size")
    lanes = value.split()
    if source.bits != to.bits:
        lanes = [bitcast(lane, unsigned(source.bits)) for lane in lanes]
    if source.bits > to.bits:
        shifts = range(0, source.bits, to.bits)
        lanes = [cast(lane >> shift, unsigned(to.bits)) for lane in lanes for shift in shifts]
    elif source.bits < to.bits:
        count = to.bits // source.bits
        lanes = [_merge(lanes[at : at + count], to.bits) for at in range(0, len(lanes), count)]
    return join_lanes([bitcast(lane, to.element) for lane in lanes])
