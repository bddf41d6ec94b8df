"""The numbers that a kernel is given."""

import math

import numpy as np

# Halfway cases of float16, bfloat16 and tfloat32, the ends of their ranges, and what IEEE 754 adds.
SPECIAL_FLOATS = [1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-11 + 2**-23]
SPECIAL_FLOATS += [
    0.0,
    0.0,
    1.0,
    0.1,
    2**-24,
    2**-25,
    1e-40,
    65504.0,
    65520.0,
    464.0,
    2.0**31,
    3e38,
]
SPECIAL_FLOATS += [math.inf, math.nan]


def _draw_integer(rng, type_, flavour):
    if type_.high == 1 or flavour == "small":
        return rng.randint(max(type_.low, -9), min(type_.high, 9))
    if flavour == "medium":
        # Products of two such numbers fit an int32.
        return rng.randint(max(type_.low, -30000), min(type_.high, 30000))
    if rng.random() < 0.5:
        return rng.randint(type_.low, type_.high)
    edge = rng.choice([0, type_.low, type_.high, 1 << type_.bits - 1, 1 << rng.randrange(64)])
    return type_.wrap(edge + rng.choice([-1, 0, 0, 1]))


def _draw_float(rng, type_, flavour):
    if flavour == "small":
        return type_.round(rng.randint(-20, 20) / 4)
    if flavour == "medium":
        return type_.round(rng.uniform(-100, 100))
    is_special = rng.random() < 0.5
    size = rng.choice(SPECIAL_FLOATS) if is_special else rng.random() * 2.0 ** rng.randint(-20, 30)
    if flavour == "finite" and not size < 60000:
        size = 500.0
    return type_.round(rng.choice([-1, 1]) * size) or rng.choice([0.0, -0.0])


def draw_number(rng, type_, flavour):
    """`flavour` is "small", "medium", "finite" or "wild", or the whole numbers to choose from."""
    if not isinstance(flavour, str):
        number = rng.choice([each for each in flavour if type_.low <= each <= type_.high])
        return float(number) if type_.is_float else number
    return (_draw_float if type_.is_float else _draw_integer)(rng, type_, flavour)


def draw_array(rng, type_, shape, flavour):
    numbers = [draw_number(rng, type_, flavour) for _ in range(math.prod(shape))]
    return np.array(numbers, type_.numpy).reshape(shape)
