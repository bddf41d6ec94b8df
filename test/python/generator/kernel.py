"""The state of one launch while its body is written."""

import math
import re
from contextlib import contextmanager

from .bounds import UnfitError, at_most
from .program import SHARED_KIB
from .values import Value

# Every allocation may be padded to the period of the widest swizzle.
ALIGNMENT = 1024
# No more statements than this have scratch tiles in use at once.
OVERLAP = 3


class Kernel:
    def __init__(self, program, blocks):
        self.program, self.blocks = program, blocks
        self.rng, self.style, self.bounds = program.rng, program.style, program.bounds
        self.pick = self.rng.choice
        self.product = ("f32", "f32") if self.odd(0.08) else self.style.product
        self.choose_sizes()
        self.lines, self.allocations = [], []
        # The tiles, slices and views in scope, and those that have been written whole.
        self.tiles, self.defined = [], set()
        # Those that end with the region that is being written.
        self.scoped = []
        # Tensors that come round again, by their use, rank and type.
        self.tensors = {}
        self.counters = []
        self.stages = 0
        # Whether the host could decide the control flow round this place.
        self.is_host_control = True
        self.is_per_thread = False
        # The compiler refuses atomics on a tile that is written through a narrower view.
        self.updated, self.narrowed = set(), set()
        self.shared_bytes, self.scratches = 0, []

    def choose_sizes(self):
        """Those of the gemms. Other tiles borrow them, so that statements meet."""
        if self.odd(0.2):
            self.threads = self.pick([32, 64, 96, 128, 160, 256, 1024])
            self.m, self.n = (self.pick([1, 5, 8, 16, 24, 32, 33, 64]) for _ in "mn")
            self.k = self.pick([1, 7, 8, 16, 24, 32])
        elif self.style.target == "sm_90a" and self.chance(0.85):
            groups = self.pick([1, 1, 1, 2, 2, 3, 4])
            self.threads = 128 * groups
            self.m = 64 * self.pick([1, groups, groups, 2])
            self.n = self.pick([8, 16, 24, 32, 48, 64, 96, 128]) * self.pick([1, groups])
            self.k = self.pick([16, 32, 32, 48, 64])
        else:
            warps = self.pick([1, 2, 3, 4, 4, 4, 8])
            self.threads = self.style.warp_size * warps
            self.m = 16 * self.pick([1, 2, 4, warps, warps, 2 * warps])
            self.n = self.pick([8, 16, 24, 32, 48, 64, 128])
            self.k = self.pick([16, 32, 32, 48, 64])
        self.threads += -self.threads % self.style.warp_size
        if not self.odd(0.3):
            if self.style.is_amd:
                self.n += -self.n % 16
            unit = 32 if "8" in self.product[0] else 16
            self.k = -(-self.k // unit) * unit
            if self.style.theme == "attention":
                self.m, self.n = self.rows_for_warps(), -(-self.n // unit) * unit
        registers = self.pick([32, 32, 64, 128])
        if self.style.theme == "textbook" and self.chance(0.5):
            self.m, self.n, registers = self.rows_for_warps(), self.pick([64, 128, 192, 256]), 128
        if self.style.theme == "plain":
            self.threads = self.pick([128, 256, 256] if self.blocks < 100 else [128])
            self.m, self.n, self.k = self.threads // 2, self.pick([32, 64]), self.pick([32, 64])
        if self.style.is_large:
            self.threads, self.m, self.n, registers = 256, 128, 256, 128
        at_most(self.m * max(self.n, self.k), registers * self.threads)

    def rows_for_warps(self):
        return 16 * self.threads // self.style.warp_size

    def chance(self, probability):
        return self.rng.random() < probability

    def odd(self, probability):
        """Whether to leave a fast path. Programs with little oddness keep to all of them."""
        return self.chance(probability * self.style.oddness)

    def varies(self, probability):
        """Whether to depart from the textbook's loop, though perhaps on a fast path."""
        return self.style.theme != "textbook" and self.chance(probability)

    def shape(self):
        m, n, k = self.m, self.n, self.k
        return self.pick([(m, n), (m, n), (m, k), (k, n), (n, k), (k, m), (n,), (m,), (2, k, n)])

    # -- Text

    def emit(self, line):
        self.lines.append(line)

    def value(self, text, type_="index"):
        value = Value(self.program.name("v"), type_)
        self.emit(f"{value} = {text}")
        return value

    def arith(self, op, left, right):
        """On indices. A Python number is a constant."""
        left, right = (f"%c{x}" if isinstance(x, int) else x for x in (left, right))
        return self.value(f"arith.{op} {left}, {right} : index")

    def compare(self, predicate, left, right):
        return self.arith(f"cmpi {predicate},", left, right)

    def count(self, number):
        """Known at compile time or not."""
        return f"%c{number}" if self.chance(0.5) else self.program.index(number)

    @contextmanager
    def scope(self, head):
        outer, self.scoped = self.scoped, []
        self.emit(head + " {")
        yield
        self.emit("}")
        self.tiles = [tile for tile in self.tiles if tile not in self.scoped]
        self.scoped = outer

    @contextmanager
    def nested(self, head, *, iterations=1, counter="%block", by_host=False):
        """The region may not run, so what it defines stays undefined after it."""
        defined, outer = set(self.defined), self.is_host_control
        self.is_host_control &= by_host
        self.counters.append(counter)
        with self.scope(head), self.bounds.region(max(1, iterations)):
            yield
        self.counters.pop()
        self.defined, self.is_host_control = defined, outer

    # -- Tiles

    def is_defined(self, tile):
        return tile in self.defined or (bool(tile.source) and self.is_defined(tile.source))

    def define(self, tile, line):
        self.emit(line)
        self.defined.add(tile)

    def reserve(self, size, count=1):
        """Shared memory for the whole kernel."""
        self.shared_bytes += count * math.ceil(size / ALIGNMENT) * ALIGNMENT

    def reserve_stages(self, tile):
        """On AMD the stages take registers, or what shared memory is spare."""
        if tile.space == "shared" and not self.style.is_amd:
            self.reserve(tile.root.bytes * (2 if tile.root.layout else 1), self.stages)

    def scratch(self, *tiles, in_place=(), extra=0):
        """A statement may convert the layouts of `tiles`, and of the views among `in_place`."""
        self.scratches.append((tiles, in_place, extra))

    def count_scratch(self, tiles, in_place, extra):
        # A tile that is ever written through a narrower view is a view everywhere.
        views = [tile for tile in (*tiles, *in_place) if tile.source or tile in self.narrowed]
        converted = [tile.root for tile in (*tiles, *views) if tile.space == "fragment"]
        sizes = [tile.bytes for tile in (*views, *converted)]
        return sum(size + ALIGNMENT for size in [*sizes, extra] if size)

    def check_limits(self):
        scratch = sorted(self.count_scratch(*statement) for statement in self.scratches)
        if "reuse-shared" not in self.style.disabled:
            scratch = scratch[-OVERLAP:]
        at_most(self.shared_bytes + sum(scratch), (SHARED_KIB[self.style.target] - 2) * 1024)
        at_most(len(self.updated & self.narrowed), 0)
        # A launch that writes no tensor is compiled to nothing.
        if not any(re.search(r"to memref|tile.(store|atomic).*memref", x) for x in self.lines):
            raise UnfitError
        # A copy may take a tensor map among the 4096 bytes of parameters.
        copies = sum("tile.copy" in line and "memref" in line for line in self.lines)
        at_most(128 * copies + 48 * len(self.program.arguments), 4096)
