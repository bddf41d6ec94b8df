"""Layouts that an author might give, and many that none would."""

import math

from .values import width

MAX_REGISTERS = 64


def _factors(number):
    factors = []
    for divisor in range(2, number + 1):
        while number % divisor == 0:
            factors.append(divisor)
            number //= divisor
    return factors


def _digit(spans, dim, extent):
    """The next digit of a dimension, whose span it widens."""
    spans[dim] *= extent
    return f"{extent}:d{dim}*{spans[dim] // extent}"


def fragment_layout(k, shape):
    """Or nothing, if the threads would have too many elements."""
    spans = [1] * len(shape)
    dim = len(shape) - 1
    runs = [k.pick([1, 1, 2, 4, 8]) if shape[dim] >= 8 else 1]
    registers, threads = [_digit(spans, dim, runs[0])], []
    factors = _factors(k.threads)
    k.rng.shuffle(factors)
    for factor in factors:
        unfilled = [d for d, extent in enumerate(shape) if spans[d] < extent]
        if not unfilled or k.chance(0.1):
            threads.append(f"{factor}:replica")
            continue
        dim = dim if dim in unfilled and k.chance(0.7) else k.pick(unfilled)
        threads.append(_digit(spans, dim, factor))
    for dim, extent in enumerate(shape):
        runs.append(-(-extent // spans[dim]))
        registers.append(_digit(spans, dim, runs[-1]))
    for digits in (registers, threads):
        if k.chance(0.25):
            k.rng.shuffle(digits)
    if math.prod(runs) > MAX_REGISTERS:
        return ""
    lists = f"registers = [{', '.join(registers)}], threads = [{', '.join(threads)}]"
    return f"#tile.fragment_layout<{lists}>"


def shared_layout(k, shape, type_):
    """And the bytes that it spans: boxes of rows, padded rows, or any order of the dimensions."""
    spans = [1] * len(shape)
    dims = list(reversed(range(len(shape))))
    if k.chance(0.25):
        k.rng.shuffle(dims)
    first, swizzle = shape[dims[0]], k.pick([0, 0, 32, 64, 128])
    box = k.pick([first, first + k.pick([1, 4, 8]), *[(swizzle or 16) // width(type_)] * 3])
    box = box if box <= 2 * first else first
    digits = [_digit(spans, dims[0], box)]
    digits += [_digit(spans, dim, shape[dim]) for dim in dims[1:]]
    digits.append(_digit(spans, dims[0], -(-first // box)))
    size = math.prod(spans) * width(type_)
    swizzle = swizzle if swizzle and size % swizzle == 0 else 0
    return f"#tile.shared_layout<[{', '.join(digits)}], swizzle = {swizzle}>", size
