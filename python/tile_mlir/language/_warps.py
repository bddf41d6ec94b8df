"""What the lanes of a warp do together. Those that reach a call take part, whatever its mask."""

from collections.abc import Callable
from typing import Any

from tile_mlir._frontend.tracing.control import make_counter
from tile_mlir._frontend.tracing.trace import current_launch, pin, record, record_value
from tile_mlir._frontend.tree.bits import regroup_bits
from tile_mlir._frontend.tree.dtypes import as_dtype, boolean, float32, int32, uint32, uint64
from tile_mlir._frontend.tree.expressions import (
    Const,
    Expr,
    as_expr,
    as_integer,
    cast,
    map_lanes,
    select,
)
from tile_mlir._frontend.tree.integers import as_constant
from tile_mlir._frontend.tree.statements import Index, Op
from tile_mlir._support.places import here, refuse

_ALL_LANES = 0xFFFFFFFF
_WIDEST_WARP = 64


def _get_thread() -> Expr:
    return current_launch("a warp op").thread


def _get_warp_size(given: Any = None) -> Any:
    """The chip's, unless one is given."""
    if given is not None:
        return given
    launch = current_launch("a warp op")
    if launch.warp_size is None:
        launch.warp_size = make_counter(1, _WIDEST_WARP + 1)
        launch.body.insert(0, Op("tile.warp_size", (), [launch.warp_size], place=here()))
    return launch.warp_size


def get_lane_idx(warp_size: Any = None) -> Any:
    return _get_thread() % _get_warp_size(warp_size)


def get_warp_idx(warp_size: Any = None) -> Any:
    return _get_thread() // _get_warp_size(warp_size)


def get_warp_group_idx(warp_size: Any = None, warps_per_group: Any = None) -> Any:
    return get_warp_idx(warp_size) // (4 if warps_per_group is None else warps_per_group)


def shuffle_elect(thread_extent: int) -> Any:
    """True for one thread in each group of that many, or with 0 for one in the block."""
    extent = as_constant(thread_extent, "the number of threads")
    return (_get_thread() % extent if extent else _get_thread()) == 0


def _as_width(width: Any) -> int:
    count = as_constant(width, "the width of a shuffle")
    if not 1 <= count <= _WIDEST_WARP or count & count - 1:
        raise refuse(f"the width must be a power of two up to the warp's size, found {count}")
    return count


def _shuffle(value: Any, lane: Any, mode: str = "") -> Any:
    text, source = f"tile.shuffle{mode} {{0}}, {{1}} : {{0.type}}", Index(pin(as_integer(lane)))
    return map_lanes(lambda each: record_value(text, each.dtype, each, source), pin(as_expr(value)))


def shfl_sync(value: Any, srcLane: Any, width: int = 32, mask: Any = _ALL_LANES) -> Any:
    """The value of that lane, counted within this lane's group of `width`."""
    count = _as_width(width)
    return _shuffle(value, _get_thread() // count * count + (cast(srcLane, int32) & count - 1))


def _limit(delta: Any, width: int) -> Any:
    """The hardware reads only as many bits of a distance as a lane's number has."""
    return cast(delta, int32) & max(width, 32) - 1


def shfl_xor(value: Any, delta: Any, width: int = 32, mask: Any = _ALL_LANES) -> Any:
    """A lane keeps its own value if the other lies in a later group of `width`."""
    count, thread = _as_width(width), _get_thread()
    bits = _limit(delta, count)
    if count >= 32 or (isinstance(bits, Const) and bits.value < count):
        return _shuffle(value, bits, " xor")
    return _shuffle(value, select((thread ^ bits) // count > thread // count, 0, bits), " xor")


def shfl_down(value: Any, delta: Any, width: int = 32, mask: Any = _ALL_LANES) -> Any:
    """The last `delta` lanes of each group keep their own values."""
    count, thread = _as_width(width), _get_thread()
    step = _limit(delta, count)
    return _shuffle(value, select(thread % count + step < count, thread + step, thread))


def shfl_up(value: Any, delta: Any, width: int = 32, mask: Any = _ALL_LANES) -> Any:
    """The first `delta` lanes of each group keep their own values."""
    count, thread = _as_width(width), _get_thread()
    step = _limit(delta, count)
    return _shuffle(value, select(thread % count >= step, thread - step, thread))


def define_tvm_shuffle(shuffle: Callable[..., Any]) -> Callable[..., Any]:
    """TVM's order of the arguments. Its last is the chip's own number."""
    return lambda mask, value, lane, width, warp_size: shuffle(value, lane, width, mask)


def sync_warp(mask: Any = None) -> None:
    current_launch("T.sync_warp")
    record(Op("tile.sync_warp"))


def _keep_named(lanes: Expr, mask: Any) -> Any:
    """The default mask names all lanes, even of a warp of 64."""
    named = as_integer(mask)
    if isinstance(named, Const) and named.value in (_ALL_LANES, -1):
        return lanes
    return lanes & cast(named if named.dtype.bits == 64 else cast(named, uint32), uint64)


def ballot_sync(predicate: Any, mask: Any = _ALL_LANES) -> Any:
    """A uint64 with a bit for each lane of `mask` whose predicate holds."""
    current_launch("a vote")
    return _keep_named(record_value("tile.ballot {0}", uint64, cast(predicate, boolean)), mask)


def ballot(predicate: Any) -> Any:
    return ballot_sync(predicate)


def activemask() -> Any:
    return ballot_sync(True)


def tvm_warp_activemask() -> Expr:
    return cast(activemask(), uint32)


def any_sync(predicate: Any, mask: Any = _ALL_LANES) -> Expr:
    return cast(ballot_sync(predicate, mask) != 0, int32)


def all_sync(predicate: Any, mask: Any = _ALL_LANES) -> Expr:
    return cast(ballot_sync(~cast(predicate, boolean), mask) == 0, int32)


def match_any_sync(value: Any, mask: Any = _ALL_LANES) -> Any:
    """A bit for each lane of `mask` whose value has the same bits, among this lane's 32."""
    own, half = as_expr(value), _get_thread() % _get_warp_size() // 32 * 32
    if own.dtype.is_float:
        own = regroup_bits(own, as_dtype(f"int{own.dtype.bits}"))
    key = own if own.dtype.bits >= 32 else cast(own, int32)
    lanes = record_value("tile.match {0} : {0.type}", uint64, key)
    return cast(lanes >> half, uint32) & cast(mask, uint32)


def match_all_sync(value: Any, mask: Any = _ALL_LANES) -> Any:
    """The mask if all its lanes hold the same bits, and otherwise 0."""
    agree = match_any_sync(value, mask) == match_any_sync(0, mask)
    return select(agree, cast(mask, uint32), cast(0, uint32))


def reduce_lanes(combiner: str, value: Any) -> Any:
    own = as_expr(value)
    dtype = own.dtype
    current_launch("a warp's reduction")
    if dtype.lanes > 1:
        return map_lanes(lambda lane: reduce_lanes(combiner, lane), pin(own))
    if dtype is boolean or (dtype.is_float and dtype.bits < 16):
        wide = cast(own, float32 if dtype.is_float else int32)
        return cast(reduce_lanes(combiner, wide), dtype)
    # The op takes integers for signed, and flipping the top bit keeps their order.
    flip = Const(1 << dtype.bits - 1, dtype) if dtype.kind == "uint" and "_num" in combiner else 0
    text = f"tile.reduce_lanes {combiner} {{0}} : {{0.type}}"
    return record_value(text, dtype, own ^ flip) ^ flip if flip else record_value(text, dtype, own)


def define_reduction(combiner: str) -> Callable[[Any], Any]:
    return lambda value: reduce_lanes(combiner, value)
