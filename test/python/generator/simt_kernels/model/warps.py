"""What threads do together: the active ones take part. Barriers need nothing in lockstep."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .machine import Machine
from .numbers import COMBINERS, cast, combine, demand

ALL_LANES = 0xFFFFFFFF
# From a lane's number in its group and the operand, the lane that it reads.
_SOURCES = {
    "shfl_sync": lambda lane, operand, width: operand % width,
    "shfl_xor": lambda lane, bits, width: np.where(lane ^ bits < width, lane ^ bits, lane),
    "shfl_up": lambda lane, step, width: np.where(lane >= step, lane - step, lane),
    "shfl_down": lambda lane, step, width: np.where(lane + step < width, lane + step, lane),
}


def _shuffle(find: Any, m: Machine, value: Any, operand: Any, width: int = 32) -> np.ndarray:
    lanes, given = m.numbers % width, m.spread(operand)
    demand(find is not _SOURCES["shfl_xor"] or (given < width).all(), "a lane is in another group")
    sources = (m.numbers - lanes + find(lanes, given, width))[m.active]
    demand(np.isin(sources, m.threads), "a shuffle reads a lane that does not take part")
    return m.scatter(m.spread(value)[..., sources])


def _list_peers(m: Machine, size: int) -> np.ndarray:
    """For each thread, which threads of its group are active."""
    return (m.numbers[:, None] // size == m.numbers // size) & m.active


def _as_bits(m: Machine, chosen: np.ndarray, size: int) -> np.ndarray:
    return (chosen.astype("u8") << (m.numbers % size).astype("u8")).sum(1)


def _ballot(m: Machine, predicate: Any, mask: int = ALL_LANES) -> np.ndarray:
    lanes = _as_bits(m, _list_peers(m, m.warp) & cast(m.spread(predicate), "bool"), m.warp)
    return lanes if mask == ALL_LANES else lanes & np.uint64(mask)


def _any(m: Machine, predicate: Any, mask: int = ALL_LANES) -> np.ndarray:
    return (_ballot(m, predicate, mask) != 0).astype("i4")


def _all(m: Machine, predicate: Any, mask: int = ALL_LANES) -> np.ndarray:
    return (_ballot(m, predicate, mask) == _ballot(m, True, mask)).astype("i4")


def _match_any(m: Machine, value: Any) -> np.ndarray:
    own = m.spread(value)
    bits = own.copy().view(f"u{own.itemsize}")
    return _as_bits(m, _list_peers(m, 32) & (bits[:, None] == bits), 32).astype("u4")


def _match_all(m: Machine, value: Any) -> np.ndarray:
    return np.where(_match_any(m, value) == _match_any(m, 0), ALL_LANES, 0).astype("u4")


def reduce_lanes(combiner: str, m: Machine, value: Any) -> np.ndarray:
    result = m.spread(value).copy()
    for warp in np.unique(m.threads // m.warp):
        lanes = m.active & (m.numbers // m.warp == warp)
        result[..., lanes] = combine(combiner, result[..., lanes], -1)
    return result


def _count(m: Machine, predicate: Any) -> np.int32:
    return np.int32(cast(m.spread(predicate), "bool")[m.active].sum())


def _get_thread(m: Machine, dim: int = 0) -> np.ndarray:
    return divmod(m.numbers, np.int32(m.thread_shape[0]))[1 - dim]


def _leave(m: Machine) -> None:
    m.active = np.zeros_like(m.active)


_BARRIERS = ["sync_warp", "sync_threads", "named_barrier_arrive", "set_max_nreg"]
_BARRIERS += ["mbarrier_arrive", "mbarrier_wait_parity", "ptx_wait_group"]
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_shuffle, find) for name, find in _SOURCES.items()},
    **{f"warp_reduce_{op}": partial(reduce_lanes, op) for op in COMBINERS if op != "bitxor"},
    **dict.fromkeys(_BARRIERS, lambda *_: None),
    "ballot": _ballot,
    "ballot_sync": _ballot,
    "activemask": lambda m: _ballot(m, True),
    "any_sync": _any,
    "all_sync": _all,
    "match_any_sync": _match_any,
    "match_all_sync": _match_all,
    "syncthreads_count": _count,
    "syncthreads_or": lambda m, predicate: np.int32(_count(m, predicate) > 0),
    "syncthreads_and": lambda m, predicate: np.int32(_count(m, predicate) == m.active.sum()),
    "get_thread_binding": _get_thread,
    "get_lane_idx": lambda m: m.numbers % m.warp,
    "get_warp_idx": lambda m: m.numbers // m.warp,
    "shuffle_elect": lambda m, extent: (m.numbers % extent if extent else m.numbers) == 0,
    "thread_return": _leave,
    "loop_break": lambda m: m.jump(is_break=True),
    "continue_loop": lambda m: m.jump(is_break=False),
}
