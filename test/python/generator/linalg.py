"""Random chains of linalg ops on tensors, with what NumPy makes of them.

The reference runs the converted program, so it cannot check the conversion.
"""

import itertools
import random
from dataclasses import dataclass

import numpy as np

SIZES = (1, 3, 8, 24, 65, 136)
# Whole numbers up to this are exact in f32, and so is a sum of products that stays below it.
LIMIT = 2**23
TYPES = {np.dtype(np.float16): "f16", np.dtype(np.float32): "f32"}
BINARY = {"addf": np.add, "subf": np.subtract, "maximumf": np.maximum, "minnumf": np.fmin}


@dataclass
class Tensor:
    name: str
    data: np.ndarray


class Chain:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.open_sizes = {size for size in SIZES if self.random.random() < 0.4}
        self.numbers = itertools.count()
        self.inputs, self.made, self.lines = [], [], []

    def spell(self, data):
        sizes = ["?" if size in self.open_sizes else str(size) for size in data.shape]
        return f"tensor<{'x'.join(sizes)}x{TYPES[data.dtype]}>"

    def define(self, text):
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        return name

    def find(self, *shape):
        """An earlier tensor of that shape, or a new argument."""
        known = [each for each in self.inputs + self.made if each.data.shape == shape]
        if known and self.random.random() < 0.7:
            return self.random.choice(known)
        values = np.random.default_rng(self.random.getrandbits(32)).integers(-2, 3, shape)
        tensor = Tensor(f"%in{len(self.inputs)}", values.astype(self.random.choice(list(TYPES))))
        self.inputs.append(tensor)
        return tensor

    def start(self, shape):
        """An f32 destination: filled, or an earlier tensor."""
        earlier = [t for t in self.made if t.data.shape == shape and t.data.dtype == np.float32]
        if earlier and self.random.random() < 0.4:
            return self.random.choice(earlier)
        data = np.full(shape, self.random.choice([0, 0, -3]), np.float32)
        sizes = [self.define(f"arith.constant {n} : index") for n in shape if n in self.open_sizes]
        type_ = self.spell(data)
        room = self.define(f"tensor.empty({', '.join(sizes)}) : {type_}")
        value = self.define(f"arith.constant {data.flat[0]:.1f} : f32")
        fill = f"linalg.fill ins({value} : f32) outs({room} : {type_}) -> {type_}"
        return Tensor(self.define(fill), data)

    def emit(self, operands, maps, kinds, body, result):
        """The body gets the operands as f32 values %x0, %x1, ..., and defines %r."""
        loops = ", ".join(f"d{loop}" for loop in range(len(kinds)))
        spelled = ", ".join(
            f"affine_map<({loops}) -> ({', '.join(f'd{loop}' for loop in each)})>" for each in maps
        )
        arguments, casts = [], []
        for index, tensor in enumerate(operands):
            is_half = tensor.data.dtype == np.float16
            arguments.append(f"%h{index}: f16" if is_half else f"%x{index}: f32")
            casts += [f"%x{index} = arith.extf %h{index} : f16 to f32"] * is_half
        *ins, out = operands
        iterators = ", ".join(f'"{kind}"' for kind in kinds)
        name = self.define(
            f"linalg.generic {{indexing_maps = [{spelled}], iterator_types = [{iterators}]}}\n"
            f"ins({', '.join(each.name for each in ins)} : "
            f"{', '.join(self.spell(each.data) for each in ins)}) "
            f"outs({out.name} : {self.spell(out.data)}) {{\n^bb0({', '.join(arguments)}):\n"
            + "\n".join([*casts, body, "linalg.yield %r : f32"])
            + f"\n}} -> {self.spell(out.data)}"
        )
        self.made.append(Tensor(name, result.astype(np.float32)))

    def add_elementwise(self, source):
        rank = source.data.ndim
        order = list(range(rank))
        if self.random.random() < 0.3:
            self.random.shuffle(order)
        turned = source.data.transpose(np.argsort(order))
        kept = [loop for loop in range(rank) if self.random.random() < 0.7] or [rank - 1]
        other = self.find(*(turned.shape[loop] for loop in kept))
        spread = np.expand_dims(other.data, [loop for loop in range(rank) if loop not in kept])
        op = self.random.choice(list(BINARY))
        operands = [source, other, self.start(turned.shape)]
        result = BINARY[op](turned.astype(np.float32), spread)
        body = f"%r = arith.{op} %x0, %x1 : f32"
        self.emit(operands, [order, kept, range(rank)], ["parallel"] * rank, body, result)

    def add_reduction(self, source):
        rank = source.data.ndim
        axis = self.random.randrange(rank)
        op = self.random.choice(["addf", "maximumf", "minnumf"])
        total = BINARY[op].reduce(source.data.astype(np.float64), axis)
        if rank == 1 or abs(source.data.astype(np.float64)).sum(axis).max() > LIMIT:
            return
        out = self.start(total.shape)
        kinds = ["reduction" if loop == axis else "parallel" for loop in range(rank)]
        maps = [range(rank), [loop for loop in range(rank) if loop != axis]]
        body = f"%r = arith.{op} %x0, %x1 : f32"
        self.emit([source, out], maps, kinds, body, BINARY[op](total, out.data))

    def add_product(self, source):
        rank = source.data.ndim
        depth, width = source.data.shape[-1], self.random.choice(SIZES)
        if rank == 1 or 4 * depth * float(abs(source.data).max()) ** 2 > LIMIT:
            return
        is_turned = self.random.random() < 0.5
        other = self.find(*((width, depth) if is_turned else (depth, width)))
        if depth * float(abs(source.data).max()) * float(abs(other.data).max()) > LIMIT:
            return
        right = other.data.T if is_turned else other.data
        total = source.data.astype(np.float64) @ right.astype(np.float64)
        out = self.start(total.shape)
        pair = [rank - 1, rank] if is_turned else [rank, rank - 1]
        maps = [[*range(rank - 1), rank], pair, range(rank)]
        body = "%p = arith.mulf %x0, %x1 : f32\n%r = arith.addf %x2, %p : f32"
        kinds = ["parallel"] * rank + ["reduction"]
        self.emit([source, other, out], maps, kinds, body, total + out.data)


def generate(seed):
    """The source, its inputs, and its results."""
    chain = Chain(seed)
    pick = chain.random
    first = chain.find(*[2] * pick.randrange(2), pick.choice(SIZES), pick.choice(SIZES))
    for _ in range(pick.randint(1, 6)):
        steps = [chain.add_elementwise] * 2 + [chain.add_product] * 2 + [chain.add_reduction]
        pick.choice(steps)(pick.choice(chain.made[-2:] or [first]))
    if not chain.made:
        chain.add_elementwise(first)
    results = [each for each in chain.made[:-1] if pick.random() < 0.2] + chain.made[-1:]
    arguments = ", ".join(f"{each.name}: {chain.spell(each.data)}" for each in chain.inputs)
    types = ", ".join(chain.spell(each.data) for each in results)
    source = "\n".join(
        [
            f"func.func @chain({arguments}) -> ({types}) {{",
            *chain.lines,
            f"return {', '.join(each.name for each in results)} : {types}\n}}",
        ]
    )
    return source, [each.data for each in chain.inputs], [each.data for each in results]
