"""Each thread's stream of random numbers, with the bits of one of cuRAND's generators."""

import math
from typing import Any

from tile_mlir._frontend.tracing.trace import current_launch, pin
from tile_mlir._frontend.tree.dtypes import float32, float64, uint64
from tile_mlir._frontend.tree.expressions import Expr, cast
from tile_mlir._support.places import refuse
from tile_mlir.language._floats import apply
from tile_mlir.language._generators import GENERATORS


def rng_init(
    seed: Any, seq: Any = None, off: Any = 0, generator: str = "curandStatePhilox4_32_10_t"
) -> None:
    """By default, each thread along the grid's first dimension has a sequence of its own."""
    launch = current_launch("T.rng_init")
    if generator not in GENERATORS:
        raise refuse(f"the generator must be one of {', '.join(GENERATORS)}, found {generator!r}")
    if seq is None:
        extent = launch.thread_shape[0]
        seq = launch.counters[0] * extent + launch.thread % extent
    launch.generator = GENERATORS[generator](*(pin(cast(n, uint64)) for n in (seed, seq, off)))


def _get_generator() -> Any:
    generator = current_launch("a random number").generator
    if generator is None:
        raise refuse("a T.rng_init must come first")
    return generator


def rng_rand() -> Any:
    """The next 32 bits."""
    return _get_generator().draw_word()


def rng_rand_float(bit: int = 32, dist: str = "uniform") -> Expr:
    """A normal number comes from two uniform ones, by Box and Muller's method in float32."""
    if bit not in (32, 64) or dist not in ("uniform", "normal"):
        raise refuse(f"expected 32 or 64 bits, and 'uniform' or 'normal'; found {bit} and {dist!r}")
    draw, dtype = _get_generator().draw_uniform, float32 if bit == 32 else float64
    if dist == "uniform":
        return cast(draw(dtype), dtype)
    radius = apply("sqrt", -2 * apply("log", draw(float32)))
    return cast(radius * apply("sin", 2 * math.pi * draw(float32)), dtype)
