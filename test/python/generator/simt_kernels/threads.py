"""What a thread does alone: variables, local arrays, packed pairs and random numbers."""

from .draft import Buffer, Counter, Draft, Value
from .expressions import draw_condition, draw_count, draw_expression, draw_index
from .model.numbers import FP4, count_bits, is_float
from .tensors import COMPUTED, STORED, add_input, add_output


def write_value(d: Draft) -> None:
    dtype = d.pick(STORED)
    d.define(draw_expression(d, dtype, 2), dtype)


def add_variable(d: Draft) -> Value:
    dtype = d.pick(COMPUTED)
    variable = Value(d.name("v"), dtype, is_variable=True)
    start = draw_expression(d, dtype, 0) if d.chance(0.5) else "1"
    d.emit(f'{variable.name} = T.alloc_var("{dtype}", {start})')
    d.publish(variable)
    return variable


def write_update(d: Draft) -> None:
    variables = [each for each in d.scope.values if each.is_variable]
    variable = d.pick(variables) if variables else add_variable(d)
    op = d.pick(["=", "+=", "+=", "-=", *["^="] * (not is_float(variable.dtype))])
    d.emit(f"{variable.name} {op} {draw_expression(d, variable.dtype)}")


def draw_view(d: Draft, buffer: Buffer) -> Buffer | None:
    """In another width, and in a type for which any bits are a number."""
    bits = buffer.shape[-1] * count_bits(buffer.dtype)
    types = ["int4", "uint4", FP4, "int8", "uint8", "uint16", "uint32", "uint64"]
    types = [each for each in types if bits % count_bits(each) == 0 and each != buffer.dtype]
    if not types or buffer.dtype == "bool" or bits % 8:
        return None
    dtype = d.pick(types)
    shape = (*buffer.shape[:-1], bits // count_bits(dtype))
    view = Buffer(d.name("V"), shape, dtype, buffer.space, buffer.has_layout)
    d.emit(f'{view.name} = T.view({buffer.name}, {shape}, "{dtype}")')
    return view


def write_local(d: Draft) -> None:
    count, dtype = d.pick([2, 4, 8]), d.pick(STORED)
    local = d.allocate("local", (count,), dtype)
    if d.chance(0.4):
        d.emit(f"T.copy({add_input(d, (d.threads, count), dtype).name}[t, :], {local.name})")
    else:
        counter = Counter(d.name("n"), count)
        head = f"for {counter.name} in {d.pick(['range', 'T.unroll', 'T.vectorized'])}({count}):"
        with d.block(head), d.narrow(counters=(*d.scope.counters, counter)):
            d.emit(f"{local.name}[{counter.name}] = {draw_expression(d, dtype)}")
    if d.chance(0.5) and (view := draw_view(d, local)):
        if d.chance(0.5) and not is_float(dtype):
            index = draw_index(d, view.shape[0])
            d.emit(f"{view.name}[{index}] = {draw_expression(d, view.dtype)}")
        local = local if d.chance(0.3) and dtype not in COMPUTED else view
    d.publish(local)


def _draw_pair(d: Draft, dtype: str) -> str:
    if d.chance(0.5):
        return f"T.{dtype}x2({draw_expression(d, dtype, 0)}, {draw_expression(d, dtype, 0)})"
    return f"{add_input(d, (2 * d.threads,), dtype).name}[T.Ramp(2 * t, 1, 2)]"


def write_pairs(d: Draft) -> None:
    dtype, name = d.pick(["float16", "bfloat16", "float32"]), d.name("pair")
    op = d.pick(["add2", "sub2", "mul2", "max2", "min2", "abs2", "fma2"])
    operands = [_draw_pair(d, dtype) for _ in range({"abs2": 1, "fma2": 3}.get(op, 2))]
    text = f"T.{op}({', '.join(operands)})"
    if d.scope.group > 1 and d.chance(0.3):
        text = f"T.shfl_xor({text}, 1)"
    d.emit(f"{name} = {text}")
    if d.chance(0.4):
        d.emit(f"{add_output(d, (2 * d.threads,), dtype, 'T.Ramp(2 * t, 1, 2)')} = {name}")
    elif d.chance(0.5):
        word = f"uint{2 * count_bits(dtype)}"
        d.define(f'T.reinterpret({name}, "{word}")', word)
    else:
        d.define(f"T.extract_lane({name}, {d.pick([0, 1])})", dtype)


def write_random(d: Draft) -> None:
    if not d.text.has_generator:
        d.text.has_generator = True
        rest = d.pick(["", f", t * 3 + b, {d.pick([0, 3, 2**34 - 1])}", f", {2**32 + 5}, t"])
        d.declare(f"T.rng_init({d.rng.getrandbits(d.pick([8, 31, 60]))}{rest})")
    if d.chance(0.5):
        d.define("T.rng_rand()", "uint32")
    elif d.chance(0.5):
        d.emit(f"{add_output(d, (d.threads,), 'float32', 't')} = T.rng_rand_float()")
    else:
        d.define("T.rng_rand_float() < 0.5", "bool")


def write_absent(d: Draft) -> None:
    """A call passes None for a tensor that only a line which Python skips would read."""
    size = d.pick([str(d.threads), f'T.dynamic("{d.name("size")}")'])
    name = d.add_argument("N", f'T.Tensor(({size},), "int32")', None)
    variable = add_variable(d)
    with d.block("if False:"):
        d.emit(f"{variable.name} = {name}[t]")


def write_elected(d: Draft) -> None:
    """One thread of each group stores, and with a group of the whole block, to a rank of 0."""
    extent, dtype = d.pick([0, 4, 32]), d.pick(COMPUTED)
    shape, indices = ((d.threads // extent + 1,), [f"t // {extent}"]) if extent else ((), [])
    also = f" and {draw_condition(d, 0)}" * d.chance(0.3)
    value = draw_expression(d, dtype) if d.chance(0.8) else draw_count(d, dtype)
    with d.block(f"if T.shuffle_elect({extent}){also}:"):
        d.emit(f"{add_output(d, shape, dtype, *indices)} = {value}")
