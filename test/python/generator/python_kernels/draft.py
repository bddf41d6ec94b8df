"""A kernel that is being written: its arguments, its lines and its text."""

import itertools
import re
from contextlib import contextmanager

import numpy as np

from .data import draw_array, draw_number
from .formats import TYPES


class Line:
    """Its text is given, or comes from a function, which can then draw it again."""

    def __init__(self, depth, text):
        self.depth = depth
        self.draw = text if callable(text) else None
        self.text = text() if callable(text) else text


class Draft:
    def __init__(self, rng, warp_size):
        self.rng = rng
        self.threads = warp_size * rng.choice([1, 1, 1, 2, 4])
        self.grid = rng.choice([(1,), (1,), (1,), (2,), (2,), (3,), (1, 1), (1, 2), (2, 1)])
        self.blocks = int(np.prod(self.grid))
        # The type and the data of each argument, by name. The text may not use them all.
        self.arguments = {}
        # The outputs that a call allocates, and the tensors whose last size each call gives.
        self.allocated, self.dynamic = set(), set()
        self._numbers = itertools.count()
        self._macros, self._lines = [], []
        self._depth = 2

    def chance(self, probability):
        return self.rng.random() < probability

    def name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def add_argument(self, prefix, dtype, data):
        name = self.name(prefix)
        self.arguments[name] = TYPES[dtype], data
        return name

    def tensor(self, dtype, shape, flavour, prefix="X"):
        return self.add_argument(prefix, dtype, draw_array(self.rng, TYPES[dtype], shape, flavour))

    def scalar(self, dtype, flavour):
        number = draw_number(self.rng, TYPES[dtype], flavour)
        return self.add_argument("p", dtype, bool(number) if dtype == "bool" else number)

    def output(self, dtype, shape, is_allocated=False):
        """The kernel must read or add to one that is allocated, so that it starts at zero."""
        data = np.full(shape, 0 if is_allocated else 3, TYPES[dtype].numpy)
        name = self.add_argument("Y", dtype, data)
        if is_allocated:
            self.allocated.add(name)
        return name

    def emit(self, text):
        self._lines.append(Line(self._depth, text))

    @contextmanager
    def block(self, head):
        self.emit(head)
        self._depth += 1
        yield
        self._depth -= 1

    @contextmanager
    def macro(self, head):
        outer = self._lines, self._depth
        self._lines, self._depth = [], 0
        self.emit("@T.macro")
        with self.block(head):
            yield
        self._macros += [*self._lines, Line(0, ""), Line(0, "")]
        self._lines, self._depth = outer

    def list_used(self):
        words = set(re.findall(r"\w+", " ".join(each.text for each in self._macros + self._lines)))
        return {name: each for name, each in self.arguments.items() if name in words}

    def _declare(self, name):
        type_, data = self.arguments[name]
        if not isinstance(data, np.ndarray):
            return f"{name}: T.{type_.name},"
        sizes = list(map(str, data.shape))
        if name in self.dynamic:
            sizes[-1] = f'T.dynamic("size_of_{name}")'
        return f"{name}: T.Tensor(({', '.join(sizes)}{',' * (len(sizes) == 1)}), T.{type_.name}),"

    def list_lines(self):
        """All of the module. In the kernel, `b` is the number of the block."""
        imports = ["from types import SimpleNamespace", "", "import tile_mlir.language as T"]
        counters = "b" if len(self.grid) == 1 else "(bx, by)"
        launch = f"T.Kernel({', '.join(map(str, self.grid))}, threads={self.threads})"
        return [
            *(Line(0, text) for text in [*imports, "", ""]),
            *self._macros,
            Line(0, "@T.prim_func"),
            Line(0, "def kernel("),
            *(Line(1, self._declare(name)) for name in self.list_used()),
            Line(0, "):"),
            Line(1, f"with {launch} as {counters}:"),
            *[Line(2, f"b = by * {self.grid[0]} + bx")] * (len(self.grid) - 1),
            *self._lines,
        ]


def join_lines(lines):
    return "".join(f"{'    ' * each.depth}{each.text}\n" for each in lines)
