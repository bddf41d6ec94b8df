"""The host function: its arguments, its constants and its text."""

import itertools
import re
from dataclasses import dataclass

import numpy as np

from .bounds import Bounds
from .values import DTYPES, Value

NVIDIA_SHARES = {"sm_90a": 60, "sm_80": 16, "sm_86": 10, "sm_89": 14}
SHARED_KIB = {"sm_90a": 227, "sm_80": 163, "sm_86": 99, "sm_89": 99, "sm_100": 227, "sm_120": 99}
SHARED_KIB |= {"gfx90a": 64, "gfx942": 64, "gfx950": 160, "gfx1100": 64, "gfx1201": 64}
# The types of a gemm's operands and sums. Seeds cycle through them, so a short run has all.
PRODUCTS = [
    *[("f16", "f32")] * 4,
    *[("bf16", "f32")] * 2,
    ("f16", "f16"),
    ("f8E4M3FN", "f32"),
    ("f8E5M2", "f32"),
    ("i8", "i32"),
    ("tf32", "f32"),
]
# The optimisations that say when they apply.
SCHEDULES = [
    *["store-pieces", "group-blocks", "balance-blocks", "persist-grid", "pair-blocks"],
    *["split-sums", "defer-sums", "peel-masks", "delay-gemms", "take-turns", "overlap-launches"],
]
OPTIMIZATIONS = ["tma", "roles", "roles", "stage-stores", "reuse-shared", "peel-loops", *SCHEDULES]
FNUZ = {"f8E4M3FN": "f8E4M3FNUZ", "f8E5M2": "f8E5M2FNUZ"}


@dataclass(frozen=True)
class Style:
    """What all drafts of a seed share, so that dropping some favours no choice."""

    target: str
    disabled: list
    # From 0, which keeps to the fast paths, to 1.
    oddness: float
    product: tuple
    # What the first launch is built round: "textbook", "plain", "gemm", "attention", "mixed"
    # or "manual".
    theme: str
    # Whether its accumulator is large enough for warps to exchange registers. That is slow to
    # compile, so only every so many seeds get one.
    is_large: bool

    @property
    def is_amd(self):
        return self.target.startswith("gfx")

    @property
    def warp_size(self):
        return 64 if self.target.startswith("gfx9") else 32

    @classmethod
    def draw(cls, rng, seed, target):
        theme = rng.choices(["textbook", "gemm", "attention", "mixed"], [18, 30, 22, 30])[0]
        if seed % 4 == 1 and target in (None, "sm_90a"):
            theme, target = "plain", "sm_90a"
        if seed % 12 == 2 and target in (None, "sm_90a"):
            theme, target = "manual", "sm_90a"
        is_large = seed % 25 == 0
        theme = "textbook" if is_large else theme
        if not target:
            shares = NVIDIA_SHARES.values()
            target = "sm_90a" if is_large else rng.choices(list(NVIDIA_SHARES), shares)[0]
        factor, total = PRODUCTS[seed % len(PRODUCTS)]
        rate = 0.04 if theme == "plain" else 0.1
        return cls(
            target=target,
            disabled=sorted({name for name in OPTIMIZATIONS if rng.random() < rate}),
            oddness=rng.choice([0, 0.1] if theme in ("textbook", "plain") else [0, 0.3, 0.6, 1, 1]),
            product=(FNUZ.get(factor, factor) if target == "gfx942" else factor, total),
            theme=theme,
            is_large=is_large,
        )


class Program:
    def __init__(self, rng, style):
        self.rng, self.style = rng, style
        self.bounds = Bounds()
        self.lines = []
        # For each argument, its type and a function that makes its data.
        self.arguments = {}
        self.numbers = itertools.count()

    def name(self, prefix):
        return f"%{prefix}{next(self.numbers)}"

    def index(self, number):
        name = self.name("n")
        self.arguments[name] = "index", lambda: number
        return name

    def tensor(self, shape, type_, low=-2, high=2, *, distinct=False):
        """An argument that holds whole numbers from `low` to `high`."""
        hidden = tuple(dim for dim in range(len(shape)) if self.rng.random() < 0.5)
        tensor = Value(self.name("T"), type_, "tensor", tuple(shape), hidden=hidden)
        seed = self.rng.getrandbits(32)

        def make():
            rng = np.random.default_rng(seed)
            data = low + rng.choice(high - low + 1, shape, replace=not distinct)
            return data.astype(DTYPES[type_])

        self.arguments[tensor.name] = tensor.mlir, make
        self.bounds.known[tensor] = max(-low, high)
        return tensor

    def workspace(self, shape, type_):
        """It stands before the launch that is being written."""
        hidden = tuple(dim for dim in range(len(shape)) if self.rng.random() < 0.3)
        tensor = Value(self.name("W"), type_, "tensor", tuple(shape), hidden=hidden)
        sizes = ", ".join(self.index(shape[dim]) for dim in hidden)
        self.lines.append(f"{tensor} = tile.workspace{sizes and f'({sizes})'} : {tensor.mlir}")
        return tensor

    def inputs(self):
        return {name[1:]: make() for name, (_, make) in self.arguments.items()}

    def text(self):
        """Index constants such as %c64 are declared here."""
        numbers = sorted({int(n) for n in re.findall(r"%c(\d+)\b", "\n".join(self.lines))})
        parameters = ", ".join(f"{name}: {type_}" for name, (type_, _) in self.arguments.items())
        lines = [f"func.func @test({parameters}) {{"]
        lines += [f"%c{number} = arith.constant {number} : index" for number in numbers]
        depth, text = 0, ""
        for line in [*lines, *self.lines, "return", "}"]:
            depth -= line.startswith("}")
            text += "  " * depth + " ".join(line.split()) + "\n"
            depth += line.endswith("{")
        return text
