"""Making short vectors, taking them apart, and arithmetic on packed pairs."""

from collections.abc import Callable, Sequence
from typing import Any

from tile_mlir._frontend.tree.buffers import as_value
from tile_mlir._frontend.tree.expressions import Expr, as_expr, as_integer, binary, cast, join_lanes
from tile_mlir._frontend.tree.integers import as_constant
from tile_mlir._support.places import refuse

_PAIRS = ("float16x2", "bfloat16x2", "float32x2")


def Broadcast(value: Any, lanes: int) -> Expr:
    scalar = as_expr(value)
    return cast(scalar, scalar.dtype.with_lanes(as_constant(lanes, "the number of lanes")))


def Ramp(base: Any, stride: Any, lanes: int) -> Expr:
    """Lane n is `base + n * stride`."""
    firsts = Broadcast(as_integer(base), lanes).split()
    return join_lanes([first + as_integer(stride) * n for n, first in enumerate(firsts)])


def Shuffle(vectors: Sequence[Any], indices: Sequence[Any]) -> Expr:
    """Picks from the lanes of all the vectors or scalars, which are numbered in order."""
    lanes = [lane for each in vectors for lane in as_expr(as_value(each)).split()]
    picks = [as_constant(each, "a lane's number") for each in indices]
    if len(types := dict.fromkeys(lane.dtype for lane in lanes)) != 1:
        raise refuse(f"the lanes must have one type, found {', '.join(types) or 'none'}")
    if not picks or not all(0 <= pick < len(lanes) for pick in picks):
        raise refuse(f"there are lanes 0 to {len(lanes) - 1}, found {picks}")
    return join_lanes([lanes[pick] for pick in picks])


def extract_lane(vector: Any, lane: Any) -> Expr:
    if (dtype := as_expr(as_value(vector)).dtype).lanes == 1:
        raise refuse(f"T.extract_lane needs a vector, found a {dtype}")
    return Shuffle([vector], [lane])


def vectorlow(dtype: Any, vec: Expr) -> Expr:
    return cast(Shuffle([vec], range(vec.dtype.lanes // 2)), dtype)


def vectorhigh(dtype: Any, vec: Expr) -> Expr:
    return cast(Shuffle([vec], range(vec.dtype.lanes // 2, vec.dtype.lanes)), dtype)


def vectorcombine(dtype: Any, vec1: Expr, vec2: Expr) -> Expr:
    return cast(Shuffle([vec1, vec2], range(vec1.dtype.lanes + vec2.dtype.lanes)), dtype)


def _as_pairs(*values: Any) -> list[Expr]:
    pairs = [as_expr(as_value(each)) for each in values]
    types = [each.dtype for each in pairs]
    if len(set(types)) > 1 or types[0] not in _PAIRS:
        raise refuse(f"this needs one of {', '.join(_PAIRS)} throughout, found {', '.join(types)}")
    return pairs


def define_packed(op: str) -> Callable[[Any, Any], Expr]:
    return lambda x, y: binary(op, *_as_pairs(x, y))


def abs2(x: Any) -> Expr:
    return abs(_as_pairs(x)[0])


def fma2(x: Any, y: Any, z: Any) -> Expr:
    pairs = _as_pairs(x, y, z)
    return Expr("fma", pairs[0].dtype, *pairs)
