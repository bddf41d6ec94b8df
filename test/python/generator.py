"""Random legal programs whose results are the same, bit for bit, on every device.

Only the order of a gemm's additions could differ. So every tile is either *small*, and holds whole
numbers up to 4, or *wide*. Gemms read small tiles, and a wide one grows only by adding small terms.
Each block has a slice of its own of every tensor that is written.
"""

import math
import random
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from support import program

DTYPES = {"i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "f16": "f2", "f32": "f4"}
SHARED_BUDGET = 200 * 1024
MAX_DEPTH = 2


@dataclass(frozen=True)
class Tile:
    name: str
    space: str
    shape: tuple
    type: str
    wide: bool

    @property
    def bytes(self):
        return math.prod(self.shape) * int(self.type.lstrip("bfi")) // 8


@dataclass
class Case:
    source: str
    options: dict
    # Arrays and numbers, by the names of the arguments.
    arguments: dict


class Generator:
    def __init__(self, rng, oddness):
        self.rng = rng
        self.oddness = oddness
        self.pick = rng.choice
        if not self.odd(0.2):
            self.threads = self.pick([128, 128, 256, 256, 384, 512])
            groups = self.threads // 128
            self.m = 64 * self.pick([1, groups if groups < 4 else 2, 2])
            self.n = self.pick([8, 16, 24, 48, 64, 96, 128, 192]) * self.pick([1, groups])
            self.k = self.pick([16, 32, 32, 48, 64])
        else:
            self.threads = self.pick([32, 64, 96, 128, 160, 256, 1024])
            self.m, self.n = (self.pick([1, 5, 8, 16, 24, 33, 64]) for _ in "mn")
            self.k = self.pick([1, 7, 8, 16, 24])
        self.operand_type = self.pick(["bf16", "f32"]) if self.odd(0.2) else "f16"
        self.grid = self.pick([(1,), (2,), (1, 2), (2, 2)])
        self.lines, self.tiles, self.types, self.values = [], [], {}, {}
        self.tensors = {}
        self.defined = set()
        self.counters = []
        self.stages = 0
        self.shared_bytes = 0
        self.numbers = iter(range(10**6))

    # -- Scalars, tensors and tiles

    def chance(self, probability):
        return self.rng.random() < probability

    def odd(self, probability):
        """Whether to leave a fast path. Programs with little oddness keep to all of them."""
        return self.chance(probability * self.oddness)

    def value(self, text):
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        return name

    def argument(self, type_, value):
        name = f"T{len(self.types)}"
        self.types[name], self.values[name] = type_, value
        return "%" + name

    def count(self, number):
        """Known at compile time or not."""
        return f"%c{number}" if self.chance(0.5) else self.argument("index", number)

    def tensor(self, shape, type_, *, written):
        """It is about twice as large as a tile of that shape, and often ragged."""
        sizes = [max(1, int(extent * self.pick([0.6, 1, 2, 2.5]))) for extent in shape]
        if not self.odd(0.2):
            sizes[-1] = -(-sizes[-1] // 16) * 16
        sizes = [math.prod(self.grid)] * written + sizes
        type_ = "f32" if type_ == "bf16" else type_
        data = np.random.default_rng(self.rng.getrandbits(32)).integers(-2, 3, sizes)
        extents = [self.pick([str(size), "?"]) for size in sizes]
        return self.argument("x".join([*extents, type_]), data.astype(DTYPES[type_]))

    def offset(self, extent):
        """Mostly a multiple of the extent, but sometimes odd or negative."""
        base = self.pick(["%c0", "%block", *self.counters * 3])
        base = self.value(f"arith.remui {base}, %c3 : index")
        offset = self.value(f"arith.muli {base}, %c{extent} : index")
        if self.odd(0.15):
            op = self.pick(["addi", "subi"])
            return self.value(f"arith.{op} {offset}, %c{self.pick([1, 3, 8, 16])} : index")
        return offset

    def region(self, tile, *, written, type_=None):
        """A place in a tensor. Tensors for small tiles come round again, so loads meet stores."""
        type_ = type_ or tile.type
        key = (len(tile.shape), type_, written, tile.wide)
        if key not in self.tensors or self.chance(0.4):
            self.tensors[key] = self.tensor(tile.shape, type_, written=written)
        indices = ["%block"] * written + [self.offset(extent) for extent in tile.shape]
        return f"{self.tensors[key]}[{', '.join(indices)}]"

    def shape(self):
        m, n, k = self.m, self.n, self.k
        return self.pick([(m, n), (m, k), (k, n), (n, k), (k, m), (n,), (m,), (2, k, n)])

    def tile(self, shape, *, type_=None, space=None, wide=False):
        fits = [
            tile
            for tile in self.tiles
            if (tile.shape, tile.wide) == (shape, wide)
            and type_ in (None, tile.type)
            and space in (None, tile.space)
        ]
        if fits and self.chance(0.75):
            return self.pick(fits)
        types = ["f16", "f32", "bf16"] + ([] if wide else [*DTYPES, "f16", "f16"])
        space = space or self.pick(["shared", "shared", "fragment"])
        if math.prod(shape) > 128 * self.threads and not wide:
            space = "shared"
        tile = Tile(f"t{len(self.tiles)}", space, shape, type_ or self.pick(types), wide)
        self.tiles.append(tile)
        self.shared_bytes += tile.bytes * (space == "shared")
        return tile

    def source(self, shape, **kind):
        """A tile that holds values."""
        tile = self.tile(shape, **kind)
        if tile not in self.defined:
            self.pick([self.load, self.load, self.load, self.fill])(tile)
        return tile

    def define(self, tile, line):
        self.lines.append(line)
        self.defined.add(tile)

    def convert(self, value, old, new):
        """Through f32, which holds every value here."""
        if old != "f32":
            value = self.value(f"arith.{'sitofp' if 'i' in old else 'extf'} {value} : {old} to f32")
        if new != "f32":
            op = "fptosi" if "i" in new else "truncf"
            value = self.value(f"arith.{op} {value} : f32 to {new}")
        return value

    # -- Statements

    def load(self, tile=None):
        tile = tile or self.tile(self.shape())
        type_ = self.pick(list(DTYPES)) if self.odd(0.1) else None
        region = self.region(tile, written=self.odd(0.2) and not tile.wide, type_=type_)
        flags = ""
        if self.odd(0.1):
            element = self.types[region[1:].split("[")[0]].split("x")[-1]
            flags = self.pick(
                ["disable_tma", f"pad({'1' if 'i' in element else '1.0'} : {element})"]
            )
        self.shared_bytes += tile.bytes * self.stages * (tile.space == "shared")
        self.define(tile, f"tile.copy {region} to %{tile.name} {flags}")

    def store(self, tile=None):
        tile = tile or self.source(self.shape())
        type_ = self.pick(["f16", "f32"]) if tile.wide else None
        self.lines.append(
            f"tile.copy %{tile.name} to {self.region(tile, written=True, type_=type_)}"
        )

    def fill(self, tile=None):
        tile = tile or self.tile(self.shape())
        number = self.value(f"arith.constant {self.rng.randint(-2, 2)}.0 : f32")
        self.define(tile, f"tile.fill %{tile.name}, {self.convert(number, 'f32', tile.type)}")

    def copy(self):
        wide = self.chance(0.4)
        shape = (self.m, self.n) if wide else self.shape()
        source = self.source(shape, wide=wide)
        dest = self.tile(shape, wide=wide)
        self.shared_bytes += source.bytes + dest.bytes
        self.define(dest, f"tile.copy %{source.name} to %{dest.name}")

    def operand(self, shape, word):
        transposed = self.chance(0.3)
        shape = shape[::-1] if transposed else shape
        space = "fragment" if self.odd(0.1) else "shared"
        tile = self.tile(shape, type_=self.operand_type, space=space)
        if tile not in self.defined or not self.odd(0.4):
            (self.parallel if self.odd(0.15) else self.load)(tile)
        self.shared_bytes += tile.bytes * (tile.space == "fragment")
        return tile, word if transposed else ""

    def accumulator(self, shape):
        return self.tile(shape, type_="f32", space="fragment", wide=True)

    def gemm(self):
        # The second form takes the first one's shape as its A, as attention does.
        chains = self.odd(0.2) and self.k % 8 == 0
        n, k = (self.k, self.n) if chains else (self.n, self.k)
        a, first = self.operand((self.m, k), "transpose_a")
        b, second = self.operand((k, n), "transpose_b")
        total = self.accumulator((self.m, n))
        clear = ""
        if total not in self.defined or self.odd(0.1):
            clear = "clear"
        elif self.odd(0.1):
            clear = f"clear_if({self.condition()})"
        policy = self.pick(["", "", "policy(full_row)", "policy(full_col)"])
        flags = f"{first} {second} {clear} {policy}"
        self.define(total, f"tile.gemm %{a.name}, %{b.name} into %{total.name} {flags}")

    def parallel(self, dest=None):
        """Adds a small tile, perhaps transposed or broadcast, to any tile of the same shape."""
        dest = dest or self.tile(self.shape())
        wide = [t for t in self.tiles if t.wide and t.shape == dest.shape and t in self.defined]
        first = self.pick(wide) if wide and self.chance(0.7) else self.source(dest.shape)
        dims = list(range(len(dest.shape)))
        used = self.pick([dims, dims, dims[::-1], dims[:1], dims[-1:]])
        second = self.source(tuple(dest.shape[dim] for dim in used))
        if second == dest:
            used = dims
        partly = dest in self.defined and self.chance(0.25)
        extents = [self.rng.randint(1, extent + 2) if partly else extent for extent in dest.shape]
        self.shared_bytes += sum(t.bytes for t in {dest, first, second} if t.space == "fragment")

        at = ", ".join(f"%i{dim}" for dim in dims)
        self.lines.append(f"tile.parallel ({at}) in ({', '.join(map(str, extents))}) {{")
        x = self.convert(self.value(f"tile.load %{first.name}[{at}]"), first.type, "f32")
        y = self.value(f"tile.load %{second.name}[{', '.join(f'%i{dim}' for dim in used)}]")
        y = self.convert(y, second.type, "f32")
        if self.odd(0.2):
            y = self.value(f"math.{self.pick(['exp2', 'tanh', 'erf'])} {y} : f32")
            y = self.value(f"math.roundeven {y} : f32")
        op = self.pick(["addf", "subf", "maximumf"])
        result = self.value(f"arith.{op} {x}, {y} : f32")
        if not dest.wide:
            result = self.value(f"arith.minimumf {result}, %four : f32")
            result = self.value(f"arith.maximumf {result}, %minus_four : f32")
        store = f"tile.store {self.convert(result, 'f32', dest.type)}, %{dest.name}[{at}]"
        if dest in self.defined and self.chance(0.2):
            store = f"scf.if {self.value(f'arith.cmpf ogt, {x}, %zero : f32')} {{\n{store}\n}}"
        self.define(dest, store + "\n}")

    def update_accumulator(self):
        self.parallel(self.accumulator((self.m, self.n)))

    def store_accumulator(self):
        self.store(self.source((self.m, self.n), type_="f32", space="fragment", wide=True))

    def element(self, tile):
        indices = ", ".join(f"%c{self.rng.randint(0, extent)}" for extent in tile.shape)
        self.shared_bytes += tile.bytes * (tile.space == "fragment")
        return f"%{tile.name}[{indices}]"

    def move_element(self):
        source, dest = self.source(self.shape()), self.source(self.shape())
        value = self.convert(
            self.value(f"tile.load {self.element(source)}"), source.type, dest.type
        )
        self.lines.append(f"tile.store {value}, {self.element(dest)}")

    def condition(self):
        if self.chance(0.25):
            tile = self.source(self.shape())
            value = self.convert(self.value(f"tile.load {self.element(tile)}"), tile.type, "f32")
            return self.value(f"arith.cmpf oge, {value}, %zero : f32")
        number = self.pick(["%block", self.count(self.pick([0, 1])), *self.counters * 2])
        parity = self.value(f"arith.remui {number}, %c2 : index")
        return self.value(f"arith.cmpi eq, {parity}, %c0 : index")

    @contextmanager
    def nested(self, head, counter="%block"):
        """The region may not run, so what it defines stays undefined after it."""
        defined = set(self.defined)
        self.lines.append(head + " {")
        self.counters.append(counter)
        yield
        self.counters.pop()
        self.lines.append("}")
        self.defined = defined

    def branch(self):
        with self.nested(f"scf.if {self.condition()}"):
            self.statements(1, 2)
        if self.chance(0.3):
            with self.nested("else"):
                self.statements(1, 2)

    def loop(self, *, pipelined=None):
        if pipelined is None:
            pipelined = self.chance(0.7)
        if self.chance(0.8):
            self.source((self.m, self.n), type_="f32", space="fragment", wide=True)
        stages = self.rng.randint(0, 4) if pipelined else 0
        trips = max(
            0, self.pick([0, 1, stages - 1, stages, stages + 1, stages + 2, 2 * stages + 1])
        )
        trips = min(trips, 3) if self.counters else trips
        first, step = self.pick([0, 0, 3]), self.pick([1, 1, 2])
        counter = f"%k{len(self.counters)}"
        head = (
            f"{counter} = {self.count(first)} to {self.count(first + trips * step)} step %c{step}"
        )
        head = f"tile.pipelined {head} stages({stages})" if pipelined else f"scf.for {head}"
        outer, self.stages = self.stages, stages
        with self.nested(head, counter):
            self.statements(0, self.odd(1))
            self.gemm()
            self.statements(0, 2 * self.odd(1))
        self.stages = outer

    def statements(self, fewest, most):
        kinds = [self.load, self.store, self.fill, self.copy, self.gemm, self.gemm, self.parallel]
        kinds += [self.update_accumulator, self.store_accumulator, self.move_element]
        if len(self.counters) < MAX_DEPTH:
            kinds += [self.branch, self.loop, self.loop]
        for _ in range(self.rng.randint(fewest, most)):
            self.pick(kinds)()

    def generate(self):
        self.lines += [
            "%four = arith.constant 4.0 : f32",
            "%minus_four = arith.constant -4.0 : f32",
        ]
        row = self.value(f"arith.muli %y, %c{self.grid[0]} : index") if self.grid[1:] else "%c0"
        self.lines.append(f"%block = arith.addi {row}, %x : index")
        self.statements(0, 2)
        self.loop(pipelined=self.chance(0.9))
        self.statements(0, 2)
        for tile in list(self.tiles):
            if tile in self.defined and (tile.wide or self.chance(0.3)):
                self.store(tile)

        panels = ["", "rasterize(rows 1)", "rasterize(columns 2)"]
        source = program(
            ", ".join(f"{name}: {type_}" for name, type_ in self.types.items()),
            "\n".join(self.lines),
            grid=self.grid,
            threads=self.threads,
            launch=self.pick(panels) if self.grid[1:] else "",
            **{t.name: f"{t.space}<{'x'.join(map(str, t.shape))}x{t.type}>" for t in self.tiles},
        )
        optimizations = ["tma", "roles", "roles", "stage-stores", "reuse-shared"]
        disabled = sorted({name for name in optimizations if self.chance(0.12)})
        return Case(source, {"disable": disabled}, self.values)


def generate(seed):
    """The same case for a seed on every machine."""
    rng = random.Random(seed)
    oddness = rng.choice([0, 0.3, 0.6, 1])
    while True:
        generator = Generator(rng, oddness)
        case = generator.generate()
        if (
            generator.shared_bytes <= SHARED_BUDGET
            and generator.m * generator.n <= 128 * generator.threads
        ):
            return case
