"""Per-thread code."""

from . import copies, scalars, sums
from .values import STORABLE, Value


class Threads:
    """The body of a `tile.threads`, as phases between barriers."""

    def __init__(self, k, thread):
        self.k, self.thread = k, thread
        self.local = Value(k.program.name("l"), k.pick(STORABLE), "local", (k.pick([1, 2, 4]),))
        k.emit(f"{self.local} = tile.local : {self.local.mlir}")
        for slot in range(self.local.size):
            x = scalars.from_index(k, k.arith("addi", thread, slot))
            scalars.write(k, x, self.local, [f"%c{slot}"])
        # Scalars of earlier phases that are still in scope.
        self.kept, self.depth = [], len(k.counters)

    def slot(self):
        k, size = self.k, self.local.size
        return [k.arith("remui", self.thread if k.odd(0.3) else k.rng.randrange(size), size)]

    def place(self, shape):
        """Indices that differ for each thread, and may be out of range."""
        k = self.k
        number = k.pick(
            [
                lambda: self.thread,
                lambda: k.arith("subi", k.threads - 1, self.thread),
                lambda: k.arith("xori", self.thread, k.pick([1, 16, 32])),
                lambda: k.arith("muli", self.thread, k.pick([2, 3])),
            ]
        )()
        indices = []
        for extent in shape[:0:-1]:
            indices.insert(0, k.arith("remui", number, extent))
            number = k.arith("divui", number, extent)
        return [number, *indices]

    def phase(self, *, is_last=False):
        k = self.k
        old, new = k.pick([k.shape(), (k.threads,)]), k.pick([k.shape(), (k.threads,)])
        old = copies.source(k, old)
        new = copies.source(k, new, suits=lambda tile: tile.root is not old.root)
        tensor, corner = copies.region(k, (k.threads,), k.pick(STORABLE), written=True)
        # Those choices may have loaded elements that a thread is about to write.
        k.emit("tile.sync_threads")
        k.scratch(old, new, extra=self.local.bytes * k.threads)

        x = scalars.read(k, old, self.place(old.shape))
        x = scalars.combine(k, x, scalars.read(k, self.local, self.slot()))
        if self.kept:
            x = scalars.combine(k, x, k.pick(self.kept))
        if len(k.counters) == self.depth:
            self.kept.append(x)
        scalars.write(k, x, self.local, self.slot())
        if k.chance(0.4):
            with k.scope(f"scf.if {k.compare('ult', self.thread, k.rng.randint(1, k.threads))}"):
                scalars.write(k, x, new, self.place(new.shape))
        else:
            scalars.write(k, x, new, self.place(new.shape))
        if k.chance(0.5):
            scalars.write(k, x, tensor, ["%block", k.arith("addi", corner[1], self.thread)])
        if k.chance(0.2):
            bins = k.program.tensor([5], k.pick(["i32", "f32"]))
            x, index = scalars.clamp(k, x, 8), k.arith("remui", self.thread, 6)
            sums.atomic(k, k.pick(sums.COMBINERS), x, bins, [index], k.threads * k.blocks)
        if not is_last:
            k.emit("tile.sync_threads")
