"""Each thread's stream of random numbers, with the bits of cuRAND's Philox generator."""

import math
from typing import Any, NamedTuple

from tile_mlir._frontend.tracing.allocations import declare_variable
from tile_mlir._frontend.tracing.trace import current_launch, pin, record
from tile_mlir._frontend.tree.buffers import Element
from tile_mlir._frontend.tree.dtypes import float32, float64, uint32, uint64
from tile_mlir._frontend.tree.expressions import Expr, Var, cast, select
from tile_mlir._frontend.tree.statements import Op
from tile_mlir._support.places import refuse
from tile_mlir.language._floats import apply

_PHILOX = "curandStatePhilox4_32_10_t"


class _Generator(NamedTuple):
    seed: Element
    sequence: Element
    # The number of words drawn so far.
    position: Element


def rng_init(seed: Any, seq: Any = None, off: Any = 0, generator: str = _PHILOX) -> None:
    """By default, each thread along the grid's first dimension has a sequence of its own."""
    launch = current_launch("T.rng_init")
    if generator != _PHILOX:
        raise refuse(f"Tile has only the generator {_PHILOX!r}, found {generator!r}")
    if seq is None:
        extent = launch.thread_shape[0]
        seq = launch.counters[0] * extent + launch.thread % extent
    launch.generator = _Generator(*(declare_variable(uint64, each) for each in (seed, seq, off)))


def rng_rand() -> Any:
    """The next 32 bits."""
    generator = current_launch("T.rng_rand").generator
    if generator is None:
        raise refuse("a T.rng_init must come first")
    seed, sequence, position = generator
    words = [Var("word", uint32) for _ in range(4)]
    record(Op("tile.philox {0}, {1}, {2}", [seed, position >> 2, sequence], words))
    pairs = [select((position & 1) == 0, *words[at : at + 2]) for at in (0, 2)]
    word = pin(select((position & 2) == 0, *pairs))
    position.store(position + 1)
    return word


def _draw_uniform(bits: int) -> Expr:
    """Above 0, and at most 1."""
    if bits == 32:
        return apply("fma", cast(rng_rand(), float32), 2.0**-32, 2.0**-33)
    fraction = cast(rng_rand(), uint64) ^ cast(rng_rand(), uint64) << 21
    return apply("fma", cast(fraction, float64), 2.0**-53, 2.0**-54)


def rng_rand_float(bit: int = 32, dist: str = "uniform") -> Expr:
    """A normal number comes from two uniform ones, by Box and Muller's method in float32."""
    if bit not in (32, 64) or dist not in ("uniform", "normal"):
        raise refuse(f"expected 32 or 64 bits, and 'uniform' or 'normal'; found {bit} and {dist!r}")
    if dist == "uniform":
        return _draw_uniform(bit)
    radius = apply("sqrt", -2 * apply("log", _draw_uniform(32)))
    return cast(radius * apply("sin", 2 * math.pi * _draw_uniform(32)), f"float{bit}")
