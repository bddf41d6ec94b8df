"""Gemms with manual warp specialization. The reference cannot run one, so each has a plain twin."""

from dataclasses import dataclass

from .values import Value

BLOCKS = 4


@dataclass
class Consumer:
    threads: int
    first_row: int
    rows: int
    # How many gemms its waits leave in flight. None if they are plain.
    pending: int | None
    reduces: bool


def _slice(name, whole, origin, shape):
    part = Value(name, whole.type, "shared", shape)
    return part, f"{part} = tile.slice {whole.at(origin)} : {whole.mlir} to {part.mlir}"


def _copy(source, dest, source_at=None, dest_at=None, options=""):
    ends = [each.at(at) if at else each for each, at in ((source, source_at), (dest, dest_at))]
    return f"tile.copy {ends[0]} to {ends[1]} {options} : {source.mlir} to {dest.mlir}"


class Product:
    """A producer fills stages of A and B. Each consumer multiplies some rows of A."""

    def __init__(self, program):
        self.program, rng = program, program.rng
        pick = rng.choice
        self.stages, self.iterations = pick([1, 2, 2, 3]), pick([0, 1, 2, 3, 5, 7])
        self.n, self.k = pick([16, 32, 64, 96]), pick([16, 32, 64, 128])
        self.producers, self.place = pick([32, 32, 64, 128]), rng.random()
        self.consumers, self.m = [], 0
        for _ in range(pick([1, 1, 2])):
            threads = pick([128, 128, 128, 256, 32, 96])
            waits = [None, 0, 0, *[1] * 3 * (self.stages > 1)] if threads % 128 == 0 else [None]
            self.consumers.append(
                Consumer(threads, self.m, threads // 2, pick(waits), rng.random() < 0.4)
            )
            self.m += threads // 2
        self.has_budget, self.cluster = rng.random() < 0.4, pick([1, 1, 2, 4])
        self.options = [pick(["notify"] * 4 + ["", "disable_tma notify"]) for _ in "ab"]
        self.transposes = rng.random() < 0.5

        type_, depth = pick(["f16", "bf16"]), max(1, self.iterations * self.k - pick([0, 0, 8, 3]))
        self.b_shape = (self.n, self.k) if self.transposes else (self.k, self.n)
        self.all_a = Value("%all_a", type_, "shared", (self.stages, self.m, self.k))
        self.all_b = Value("%all_b", type_, "shared", (self.stages, *self.b_shape))
        self.a = program.tensor([BLOCKS, self.m - pick([0, 5]), depth], type_, -1, 1)
        self.b = program.tensor([self.n, depth] if self.transposes else [depth, self.n], type_)
        self.products, self.swapped = (
            program.tensor([BLOCKS, self.m, self.n], "f32") for _ in "ps"
        )
        self.largest = program.tensor([BLOCKS, self.m], "f32")
        self.end = pick([f"%c{self.iterations}", program.index(self.iterations)])

    def _loop(self, body):
        return [
            f"scf.for %iteration = %c0 to {self.end} step %c1 {{",
            f"%stage = arith.remui %iteration, %c{self.stages} : index",
            f"%lap = arith.divui %iteration, %c{self.stages} : index",
            *body,
            "}",
        ]

    def _load(self, options):
        a, slice_a = _slice("%a", self.all_a, ["%stage", "%c0", "%c0"], (self.m, self.k))
        b, slice_b = _slice("%b", self.all_b, ["%stage", "%c0", "%c0"], self.b_shape)
        return [
            *[slice_a, slice_b, f"%k = arith.muli %iteration, %c{self.k} : index"],
            _copy(self.a, a, ["%x", "%c0", "%k"], options=options[0]),
            _copy(self.b, b, ["%c0", "%k"] if self.transposes else ["%k", "%c0"], None, options[1]),
        ]

    def _sum(self, own):
        return Value(f"%sum{own.first_row}", "f32", "fragment", (own.rows, self.n))

    def _start(self, own):
        total = self._sum(own)
        return [
            f"{total} = tile.fragment : {total.mlir}",
            f"tile.fill {total}, %zero : {total.mlir}",
        ]

    def _multiply(self, own, options=""):
        row, total = own.first_row, self._sum(own)
        a, slice_a = _slice(
            f"%a{row}", self.all_a, ["%stage", f"%c{row}", "%c0"], (own.rows, self.k)
        )
        b, slice_b = _slice(f"%b{row}", self.all_b, ["%stage", "%c0", "%c0"], self.b_shape)
        options += " transpose_b" * self.transposes
        types = f"{a.mlir}, {b.mlir} into {total.mlir}"
        return [slice_a, slice_b, f"tile.gemm {a}, {b} into {total} {options} : {types}"]

    def _store(self, own):
        total, corner = self._sum(own), ["%x", f"%c{own.first_row}", "%c0"]
        lines = [_copy(total, self.products, dest_at=corner)]
        if own.reduces:
            rows = Value(f"%max{own.first_row}", "f32", "fragment", (own.rows,))
            types = f"{total.mlir} into {rows.mlir}"
            lines += [
                f"{rows} = tile.fragment : {rows.mlir}",
                f"tile.reduce max {total} along 1 into {rows} clear : {types}",
                _copy(rows, self.largest, dest_at=corner[:2]),
            ]
        return lines

    def _swap(self):
        """Takes the whole product of a neighbour in the cluster."""
        theirs = Value("%theirs", "f32", "shared", (16, self.n))
        return [
            f"{theirs} = tile.shared : {theirs.mlir}",
            f"%other = arith.xori %x, %c{self.cluster - 1} : index",
            f"scf.for %row = %c0 to %c{self.m} step %c16 {{",
            _copy(self.products, theirs, ["%other", "%row", "%c0"]),
            _copy(theirs, self.swapped, dest_at=["%x", "%row", "%c0"]),
            "}",
        ]

    def _produce(self):
        options = [each.replace("notify", "notify %full[%stage]") for each in self.options]
        wait = [
            "%last = arith.subi %lap, %c1 : index",
            "tile.await_phase %empty[%iteration] parity %last",
        ]
        return self._loop([*wait, *self._load(options), "tile.arrive %full[%stage]"])

    def _consume(self, own):
        body = ["tile.await_phase %full[%stage] parity %lap"]
        if own.pending is None:
            body += self._multiply(own)
        else:
            body += [*self._multiply(own, "async"), f"tile.await_gemm pending {own.pending}"]
        body += [
            f"%is_due = arith.cmpi uge, %iteration, %c{own.pending or 0} : index",
            "scf.if %is_due {",
            f"%done = arith.subi %iteration, %c{own.pending or 0} : index",
            "tile.arrive %empty[%done]",
            "}",
        ]
        return [
            *self._start(own),
            *self._loop(body),
            "tile.await_gemm pending 0",
            *self._store(own),
        ]

    def _launch(self, head, body):
        tiles = [f"{each} = tile.shared : {each.mlir}" for each in (self.all_a, self.all_b)]
        self.program.lines = [
            "%zero = arith.constant 0.0 : f32",
            f"tile.launch (%x) in (%c{BLOCKS}) {head} {{",
            *tiles,
            *body,
            "}",
        ]
        return self.program.text()

    def write_plain(self):
        each = self.consumers
        body = [line for own in each for line in self._start(own)]
        body += self._loop(self._load(["", ""]) + [x for own in each for x in self._multiply(own)])
        body += [line for own in each for line in self._store(own)]
        return self._launch("threads(128)", [*body, "tile.sync_grid", *self._swap()])

    def write_manual(self):
        meet = ["tile.sync_roles"] if self.cluster == 1 else ["tile.cluster_sync"]
        roles = [(own.threads, 96, self._consume(own) + meet) for own in self.consumers]
        producer = self.producers, 56, self._produce() + meet + self._swap()
        roles.insert(round(self.place * len(roles)), producer)
        threads, registers, bodies = map(list, zip(*roles, strict=True))
        budget = f"registers {registers} blocks_per_sm 1" * self.has_budget
        body = [
            f"%full = tile.mbarriers [{self.producers}] repeat(%c{self.stages})",
            f"%empty = tile.mbarriers {[sum(threads) - self.producers] * self.stages}",
            f"tile.roles threads {threads} {budget} {{",
        ]
        for lines in bodies:
            body += [*lines, "}" if lines is bodies[-1] else "}, {"]
        cluster = f"cluster [{self.cluster}]" * (self.cluster > 1)
        return self._launch(f"threads({threads[0]}) {cluster} manual", body)
