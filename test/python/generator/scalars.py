"""Accesses of single elements, and arithmetic that keeps numbers whole."""

from .bounds import LARGEST, at_most, converted, wrapped
from .values import INTEGERS, literal, width

FUNCTIONS = ["exp", "exp2", "expm1", "sin", "cos", "tan", "tanh", "erf", "round", "floor"]
POSITIVE_FUNCTIONS = ["log", "log2", "log10", "log1p", "sqrt", "rsqrt", "powf"]


def constant(k, number, type_):
    return k.bounds.set(k.value(f"arith.constant {literal(number, type_)}", type_), abs(number))


def apply(k, op, *operands):
    """A Python number is a constant of the first operand's type. The result has no bound yet."""
    type_ = operands[0].type
    operands = [constant(k, x, type_) if isinstance(x, int | float) else x for x in operands]
    return k.value(f"{op} {', '.join(map(str, operands))} : {type_}", type_)


def cast(k, op, x, type_):
    return k.value(f"arith.{op} {x} : {x.type} to {type_}", type_)


def read(k, array, indices):
    pad = k.pick([-1, 1]) if k.odd(0.1) else 0
    flag = f"pad({literal(pad, array.type)})" if pad else ""
    x = k.value(f"tile.load {array.at(indices)} {flag} : {array.mlir}", array.type)
    return k.bounds.set(x, lambda bound: max(bound, abs(pad)), array)


def write(k, x, array, indices, *, limit=None, partly=True):
    x = convert(k, x, array.type, limit)
    k.emit(f"tile.store {x}, {array.at(indices)} : {array.mlir}")
    k.bounds.copy(x, array, partly=partly)


def look_up(k, table, index):
    """An index from a tensor of integers."""
    return cast(k, "index_cast", read(k, table, [index]), "index")


def clamp(k, x, limit):
    """Gives an integer as it is, and a float as f32."""
    if x.type in INTEGERS:
        x = apply(k, "arith.remsi", x, min(limit + 1, LARGEST[x.type]))
    else:
        x = apply(k, "arith.minimumf", convert(k, x, "f32"), limit)
        x = apply(k, "arith.maximumf", x, -limit)
    return k.bounds.set(x, limit)


def convert(k, x, type_, limit=None):
    """Clamps what is too large for the type or the limit, or could become so in a loop."""
    room = LARGEST[type_] // (8 if k.counters else 2)
    if limit or (x.type != type_ and k.bounds[x] > room):
        limit = min(limit or room, room)
        x = clamp(k, x, limit) if k.bounds[x] > limit else x
    old = x.type
    if old == type_:
        return x
    if old in INTEGERS and type_ in INTEGERS:
        op = "extsi" if width(old) < width(type_) else "trunci"
    elif old == "f32":
        op = "fptosi" if type_ in INTEGERS else "truncf"
    elif type_ == "f32":
        op = "sitofp" if old in INTEGERS else "extf"
    else:
        return convert(k, convert(k, x, "f32"), type_)
    result = cast(k, op, x, type_)
    return k.bounds.set(result, lambda b: converted(at_most(b, LARGEST[type_]), old, type_), x)


def from_index(k, index):
    small = cast(k, "index_cast", k.arith("remui", index, k.pick([2, 3, 5])), "i32")
    return k.bounds.set(small, 4)


def to_index(k, x, count):
    """Some index below `count`."""
    return k.arith("remui", cast(k, "index_cast", convert(k, x, "i32"), "index"), count)


def is_positive(k, x):
    x = convert(k, x, "f32")
    return apply(k, f"arith.cmpf {k.pick(['ogt', 'oge'])},", x, 0)


def combine(k, x, y, op=None):
    type_ = k.pick(["f16", "bf16", "i32", "i16", "i64"]) if k.odd(0.3) else "f32"
    op = op or k.pick(["add", "add", "sub", "max", "min", "mul", "select"])
    limit = {"f32": 2**24, "i64": 2**24, "i32": 2**20}.get(type_, 128)
    x, y = convert(k, x, type_, limit), convert(k, y, type_, 2 if op == "mul" else limit)
    if op == "select":
        result = k.value(f"arith.select {is_positive(k, y)}, {x}, {y} : {type_}", type_)
    elif type_ in INTEGERS:
        result = apply(k, f"arith.{op}{'si' if op in ('max', 'min') else 'i'}", x, y)
    else:
        result = apply(k, f"arith.{op}{'imumf' if op in ('max', 'min') else 'f'}", x, y)
        # A product may be -0.
        result = apply(k, "arith.addf", result, 0) if op == "mul" else result

    def rule(a, b):
        bound = {"add": a + b, "sub": a + b, "mul": a * b}.get(op, max(a, b))
        return wrapped(bound, type_) if type_ in INTEGERS else converted(bound, "exact", type_)

    return k.bounds.set(result, rule, x, y)


def function(k, x):
    """The last bits of a function's result, in which no device may differ."""
    if x.type in INTEGERS and k.chance(0.5):
        x = apply(k, f"math.{k.pick(['ctlz', 'cttz', 'ctpop', 'absi'])}", x)
        return k.bounds.set(apply(k, "arith.andi", x, 3), 3)
    type_ = k.pick(["f32", "f32", "f16", "bf16"])
    x = apply(k, "arith.mulf", convert(k, x, type_, 8), 0.171875)
    name = k.pick(FUNCTIONS + POSITIVE_FUNCTIONS)
    if name in POSITIVE_FUNCTIONS:
        x = apply(k, "arith.addf", apply(k, "math.absf", x), 0.5)
    x = apply(k, f"math.{name}", x, *[1.5] * (name == "powf"))
    bits = cast(k, "bitcast", x, f"i{8 * width(type_)}")
    return k.bounds.set(apply(k, "arith.remsi", bits, 5), 4)


def unpack(k, packed, position):
    """One of the 4-bit numbers in an integer."""
    bits = 8 * width(packed.type)
    shift = cast(k, "index_cast", k.arith("muli", position, 4), packed.type)
    if k.chance(0.5):
        x = apply(k, "arith.andi", apply(k, "arith.shrui", packed, shift), 15)
        return k.bounds.set(apply(k, "arith.subi", x, 8), 8)
    shift = apply(k, "arith.subi", constant(k, bits - 4, packed.type), shift)
    return k.bounds.set(apply(k, "arith.shrsi", apply(k, "arith.shli", packed, shift), bits - 4), 8)
