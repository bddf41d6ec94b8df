"""cuRAND's generators of random bits. Each thread keeps the state of one in its variables."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tile_mlir._frontend.tracing.allocations import declare_variable
from tile_mlir._frontend.tracing.control import only_if, serial
from tile_mlir._frontend.tracing.trace import pin, record
from tile_mlir._frontend.tree.buffers import Element
from tile_mlir._frontend.tree.dtypes import DType, float32, float64, uint32, uint64
from tile_mlir._frontend.tree.expressions import Expr, Var, cast, select
from tile_mlir._frontend.tree.statements import Op
from tile_mlir.language._bits import clz
from tile_mlir.language._floats import apply


def _declare(dtype: DType, values: Sequence[Any]) -> list[Element]:
    return [declare_variable(dtype, each) for each in values]


def _assign(variables: Sequence[Element], values: Sequence[Any]) -> None:
    for variable, value in zip(variables, pin(list(values)), strict=True):
        variable.store(value)


def _skip(
    count: Expr,
    jump: Sequence[Element],
    advance: Callable[[Sequence[Element]], None],
    square: Callable[[Sequence[Element]], Sequence[Expr]],
) -> None:
    """Makes `count` jumps, in a step for each of its bits."""
    with serial(0, 64 - clz(count)) as bit:
        with only_if((count >> bit & 1) != 0):
            advance(jump)
        _assign(jump, square(jump))


class Philox:
    """Philox4x32-10, which computes any four words from their number."""

    def __init__(self, seed: Expr, sequence: Expr, offset: Expr) -> None:
        self._seed, self._sequence, self._position = _declare(uint64, [seed, sequence, offset])

    def draw_word(self) -> Any:
        position, words = self._position, [Var("word", uint32) for _ in range(4)]
        record(Op("tile.philox {0}, {1}, {2}", [self._seed, position >> 2, self._sequence], words))
        pairs = [select((position & 1) == 0, *words[at : at + 2]) for at in (0, 2)]
        word = pin(select((position & 2) == 0, *pairs))
        position.store(position + 1)
        return word

    def draw_uniform(self, dtype: DType) -> Expr:
        """Above 0, and at most 1."""
        least = 2.0**-33 if dtype is float32 else 2.0**-32
        return apply("fma", cast(self.draw_word(), dtype), 2.0**-32, least)


class Xorwow:
    """Marsaglia's xorshift of five words, plus a counter.

    A step is linear in the 160 bits. So n steps are the polynomial x**n of one step, modulo the
    step's characteristic polynomial. A polynomial is five words too, with the lowest first.
    """

    _CHARACTERISTIC = 0x1_00000F0E_0F3C0035_00062121_08610030_00060001
    _INCREMENT = 362437
    _SEQUENCE_BITS = 67

    def __init__(self, seed: Expr, sequence: Expr, offset: Expr) -> None:
        a = (cast(seed, uint32) ^ 0xAAD26B49) * uint32(1099087573)
        b = (cast(seed >> 32, uint32) ^ 0xF7DCEFDD) * uint32(2591861531)
        words = [a + 123456789, a ^ 362436069, b + 521288629, b ^ 88675123, a + 5783321]
        self._words = _declare(uint32, words)
        count = a + b + 6615241 + cast(offset, uint32) * self._INCREMENT
        self._counter = declare_variable(uint32, count)
        for jumps, bits in ((sequence, self._SEQUENCE_BITS), (offset, 0)):
            jump = _declare(uint32, self._split(self._raise_x(bits)))
            _skip(jumps, jump, self._advance, lambda p: self._evaluate(p, p, self._multiply_by_x))

    @staticmethod
    def _split(polynomial: int) -> list[Expr]:
        return [cast(polynomial >> 32 * n & 0xFFFFFFFF, uint32) for n in range(5)]

    @classmethod
    def _raise_x(cls, bits: int) -> int:
        """To the power `2**bits`."""
        power = 0b10
        for _ in range(bits):
            # Squaring spreads the bits.
            power = int("0".join(f"{power:b}"), 2)
            while power.bit_length() > 160:
                power ^= cls._CHARACTERISTIC << power.bit_length() - 161
        return power

    @staticmethod
    def _step(words: Sequence[Expr]) -> list[Expr]:
        mixed = words[0] ^ words[0] >> 2
        return [*words[1:], words[4] ^ words[4] << 4 ^ mixed ^ mixed << 1]

    @classmethod
    def _multiply_by_x(cls, words: Sequence[Expr]) -> list[Expr]:
        parts = zip(words, [cast(0, uint32), *words], cls._split(cls._CHARACTERISTIC), strict=False)
        return [(own << 1 | below >> 31) ^ part * (words[4] >> 31) for own, below, part in parts]

    @staticmethod
    def _evaluate(
        polynomial: Sequence[Expr], start: Sequence[Expr], step: Callable[..., list[Expr]]
    ) -> list[Element]:
        """The polynomial of `step`, applied to `start`."""
        total, term, rest = (_declare(uint32, each) for each in ([0] * 5, start, polynomial))
        with serial(0, 5):
            with serial(0, 32) as bit:
                factor = rest[0] >> bit & 1
                _assign(total, [a ^ b * factor for a, b in zip(total, term, strict=True)])
                _assign(term, step(term))
            _assign(rest[:-1], rest[1:])
        return total

    def _advance(self, polynomial: Sequence[Expr]) -> None:
        _assign(self._words, self._evaluate(polynomial, self._words, self._step))

    def draw_word(self) -> Any:
        _assign(self._words, self._step(self._words))
        self._counter.store(self._counter + self._INCREMENT)
        return pin(self._words[4] + self._counter)

    def draw_uniform(self, dtype: DType) -> Expr:
        if dtype is float32:
            return apply("fma", cast(self.draw_word(), dtype), 2.0**-32, 2.0**-33)
        fraction = cast(self.draw_word(), uint64) ^ cast(self.draw_word(), uint64) << 21
        return apply("fma", cast(fraction, dtype), 2.0**-53, 2.0**-54)


class _Recurrence:
    """A multiple recursive generator of order 3. A matrix of 3 x 3 is listed row by row."""

    _SEQUENCE_BITS = 76

    def __init__(self, modulus: int, factors: Sequence[int], start: Sequence[Expr]) -> None:
        self._modulus = modulus
        self._matrix = [0, 1, 0, 0, 0, 1, *(each % modulus for each in factors)]
        self._state = _declare(uint64, [each % modulus for each in start])

    def _multiply(self, matrix: Sequence[Any], other: Sequence[Any]) -> list[Any]:
        """Of Python's integers or of the kernel's. `other` has one column or three."""

        def dot(row: Sequence[Any], column: Sequence[Any]) -> Any:
            terms = (a * b % self._modulus for a, b in zip(row, column, strict=True))
            return functools.reduce(operator.add, terms) % self._modulus

        count = len(other) // 3
        return [dot(matrix[at : at + 3], other[n::count]) for at in (0, 3, 6) for n in range(count)]

    def _advance(self, matrix: Sequence[Any]) -> None:
        _assign(self._state, self._multiply(matrix, self._state))

    def _square(self, matrix: Sequence[Any]) -> list[Any]:
        return self._multiply(matrix, matrix)

    def seek(self, sequence: Expr, offset: Expr) -> None:
        stride = self._matrix
        for _ in range(self._SEQUENCE_BITS):
            stride = self._square(stride)
        for count, matrix in ((sequence, stride), (offset, self._matrix)):
            _skip(count, _declare(uint64, matrix), self._advance, self._square)

    def draw(self) -> Any:
        self._advance(self._matrix)
        return pin(self._state[2])


class Mrg32k3a:
    """L'Ecuyer's difference of two recurrences."""

    _MODULUS = 4294967087

    def __init__(self, seed: Expr, sequence: Expr, offset: Expr) -> None:
        salted = (seed & 0xFFFFFFFF ^ 0x55555555, seed >> 32 ^ 0xAAAAAAAA)
        a, b = (select(seed == 0, 1, each) * 12345 for each in salted)
        self._first = _Recurrence(self._MODULUS, (-810728, 1403580, 0), (a, b, a))
        self._second = _Recurrence(4294944443, (-1370589, 0, 527612), (b, a, b))
        self._first.seek(sequence, offset)
        self._second.seek(sequence, offset)

    def _draw(self) -> Expr:
        """From 1 to the modulus."""
        a, b = self._first.draw(), self._second.draw()
        return cast(a - b + select(a > b, 0, self._MODULUS), float64)

    def draw_word(self) -> Any:
        return cast(apply("exact_mul", self._draw(), 1.000000048662), uint32)

    def draw_uniform(self, dtype: DType) -> Expr:
        return cast(apply("exact_mul", self._draw(), 2.3283065498378288e-10), dtype)


GENERATORS = {
    "curandStatePhilox4_32_10_t": Philox,
    "curandStateXORWOW_t": Xorwow,
    "curandStateMRG32k3a_t": Mrg32k3a,
}
