"""The types of scalars: their ranges, and how a number rounds to each."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np


class Integer:
    is_float = False

    def __init__(self, name):
        self.name = name
        self.numpy = np.dtype(name)
        self.bits = 8 * self.numpy.itemsize
        self.low = 0 if name == "bool" else int(np.iinfo(name).min)
        self.high = 1 if name == "bool" else int(np.iinfo(name).max)

    def holds(self, number):
        return self.low <= number <= self.high

    def wrap(self, number):
        return (number - self.low) % (self.high - self.low + 1) + self.low


class Float:
    is_float = True

    def __init__(self, name):
        self.name = name
        stored = "float32" if name == "tfloat32" else name
        self.numpy = np.dtype(getattr(ml_dtypes, stored, stored))
        self.bits = 8 * self.numpy.itemsize
        facts = ml_dtypes.finfo(self.numpy)
        self.fraction_bits = 10 if name == "tfloat32" else facts.nmant
        self.least_exponent = facts.minexp
        self.high = float(facts.max)
        self.low = -self.high
        # Arithmetic on such a type is done in float32.
        self.is_storage = self.bits == 8 or name == "tfloat32"

    def round(self, number):
        """To the nearest, with ties to even. None if the result is not defined."""
        if self.bits == 64 or math.isnan(number):
            return float(number)
        if math.isinf(number):
            return None if self.bits == 8 else number
        unit = 2.0 ** (max(math.frexp(number)[1] - 1, self.least_exponent) - self.fraction_bits)
        # Python would round a large integer to a float64 first.
        is_large = isinstance(number, int) and abs(number) > 2**53
        size = abs(round(number / Fraction(unit) if is_large else number / unit) * unit)
        if size > self.high:
            size = self.high if self.bits == 8 else math.inf
        return 0.0 if size == 0 and self.name.endswith("fnuz") else math.copysign(size, number)


SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = SIGNED + UNSIGNED
FLOATS = ["float16", "bfloat16", "float32"]
FLOAT8S = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"]
TYPES = {name: Integer(name) for name in ("bool", *INTEGERS)}
TYPES |= {name: Float(name) for name in (*FLOATS, "float64", "tfloat32", *FLOAT8S)}
BOOL = TYPES["bool"]
