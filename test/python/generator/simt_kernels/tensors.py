"""Types, their data, and the ways in which a tensor reaches a kernel."""

import math

import numpy as np

from .draft import Buffer, Draft, Shape, Value
from .layouts import INDICES, draw_layout
from .model.numbers import E4M3, E8M0, FP4, as_dtype, cast, count_bits, is_float

# The types that have arithmetic, and those that are first converted, with their weights.
COMPUTED = {"int32": 6, "uint32": 2, "int64": 1, "float32": 4, "float16": 1.5, "bfloat16": 1}
COMPUTED |= {"float64": 1.5}
STORED = COMPUTED | {"int4": 1.2, "uint4": 0.8, FP4: 1.5, E8M0: 0.7, E4M3: 0.4, "int8": 0.6}
STORED |= {"uint8": 0.6, "int16": 0.4, "uint16": 0.3, "uint64": 0.3, "bool": 0.3}


def _draw_values(d: Draft, shape: Shape, dtype: str) -> np.ndarray:
    """Small numbers, but for unsigned words, whose arithmetic wraps."""
    rng = np.random.default_rng(d.rng.getrandbits(32))
    if dtype == E8M0:
        return cast(2.0 ** rng.integers(-2, 3, shape), dtype)
    if dtype == FP4:
        return rng.integers(0, 16, shape, np.uint8).view(as_dtype(FP4))
    if is_float(dtype):
        return cast(rng.integers(-7, 8, shape) / d.pick([1, 1, 2, 4]), dtype)
    if dtype.startswith("u"):
        return cast(rng.integers(0, d.pick([16, 2**32]), shape), dtype)
    return cast(rng.integers(0, 2, shape) if dtype == "bool" else rng.integers(-8, 8, shape), dtype)


def _pack(values: np.ndarray) -> np.ndarray:
    if count_bits(values.dtype) > 4:
        return values
    codes = values.view(np.uint8) & 15
    return codes[..., 0::2] | codes[..., 1::2] << 4


def _pass_pointer(d: Draft, shape: Shape, dtype: str, data: np.ndarray) -> str:
    """Each block's tensor is a row of a table, or all have one."""
    strides = ""
    if len(shape) == 2 and count_bits(dtype) > 4 and d.chance(0.4):
        strides = f", strides={1, shape[0]}"
    if d.chance(0.5):
        address = d.add_argument("P", "T.ptr", data.ravel())
    else:
        rows = np.stack([np.roll(data.ravel(), n) for n in range(d.blocks)])
        address = d.add_argument("R", f"T.Tensor(({d.blocks},), T.ptr)", rows) + "[b]"
    return f'T.make_tensor({address}, {shape}, "{dtype}"{strides})'


def add_tensor(d: Draft, prefix: str, values: np.ndarray) -> Buffer:
    """A parameter, or a view of one, or the tensor at an address."""
    shape, dtype, data = values.shape, values.dtype.name, _pack(values)
    kinds = {"plain": 10, "dynamic": 1, "view": 1.2, "pointer": 1.2 * d.machine.has_addresses}
    kind = d.pick(kinds) if shape and dtype != "bool" else "plain"
    name = d.name(prefix)
    if kind == "pointer":
        d.declare(f"{name} = {_pass_pointer(d, shape, dtype, data)}")
    elif kind == "view":
        fitting = [f"int{8 * n}" for n in (1, 2, 4, 8) if data.nbytes % n == 0]
        words = data.ravel().view(d.pick(fitting))
        whole = d.add_argument("B", f'T.Tensor({words.shape}, "{words.dtype}")', words)
        d.declare(f'{name} = T.view({whole}, {shape}, "{dtype}")')
    else:
        sizes = str(shape)
        if kind == "dynamic":
            sizes = sizes.replace(str(shape[0]), f'T.dynamic("size_of_{name}")', 1)
        d.text.arguments[name] = f'T.Tensor({sizes}, "{dtype}")', data
        can_move = kind == "plain" and 0 < len(shape) <= len(INDICES) and count_bits(dtype) > 4
        if can_move and d.chance(0.06):
            d.declare(f"T.annotate_layout({{{name}: {draw_layout(d, shape)}}})")
    return Buffer(name, shape, dtype, "global")


def _fill_bytes(shape: Shape, dtype: str) -> Shape:
    return (*shape[:-1], shape[-1] + shape[-1] % 2) if count_bits(dtype) == 4 else shape


def add_input(d: Draft, shape: Shape, dtype: str) -> Buffer:
    tensor = add_tensor(d, "X", np.asarray(_draw_values(d, _fill_bytes(shape, dtype), dtype)))
    d.text.inputs.append(tensor)
    return tensor


def add_target(d: Draft, shape: Shape, dtype: str) -> Buffer:
    """An output that has no part for each block."""
    return add_tensor(d, "Y", np.full(_fill_bytes(shape, dtype), 2).astype(as_dtype(dtype)))


def add_output(d: Draft, shape: Shape, dtype: str, *indices: str) -> str:
    """A subscript of a new tensor, in the part that belongs to this run of the scope."""
    origin = d.scope.origin
    tensor = add_target(d, (*(each.extent for each in origin), *shape), dtype)
    return f"{tensor.name}[{', '.join([*(each.name for each in origin), *indices]) or '()'}]"


def _store_buffer(d: Draft, buffer: Buffer) -> None:
    slices = [f"0:{extent}" for extent in buffer.shape]
    if buffer.space == "local":
        target = add_output(d, (d.threads, *buffer.shape), buffer.dtype, "t", *slices)
    elif d.chance(0.2) and math.prod(buffer.shape) > 1:
        ragged = tuple(max(1, extent - d.pick([0, 1, 2])) for extent in buffer.shape)
        target = add_output(d, ragged, buffer.dtype, *["0"] * len(ragged))
    else:
        target = add_output(d, buffer.shape, buffer.dtype, *slices)
    d.emit(f"T.copy({buffer.name}, {target})")


def store_pending(d: Draft) -> None:
    """What another line has read is sometimes left out, so that the compiler may drop it."""
    for made in d.scope.pending:
        if not isinstance(made, Value):
            if d.count_uses(made.name) < 3 or made is d.scope.pending[-1] or d.chance(0.6):
                _store_buffer(d, made)
        elif made.is_variable or d.count_uses(made.name) < 2 or d.chance(0.3):
            d.emit(f"{add_output(d, (d.threads,), made.dtype, 't')} = {made.name}")
    d.scope.pending = ()
