"""Runs a kernel's text in plain Python, on a model of `T` that shares no code with Tile.

Blocks, threads and the iterations of a parallel loop run one after another. The generator writes
only kernels whose results do not depend on that order.
"""

import functools
import itertools
from types import SimpleNamespace

import numpy as np

from . import arithmetic, arrays, log
from .arithmetic import INT32, INT64, UINT64, Scalar, binary, select, use
from .arrays import Array
from .formats import TYPES
from .rewrite import rewrite


class Variable(Scalar):
    """What `T.alloc_var` gives. Assigning to whatever holds it stores to it."""

    def store(self, x):
        x = use(arithmetic.cast(x, self.type))
        self.value, self.is_rounded = x.value, x.is_rounded
        return self


def _as_value(x):
    return use(x) if isinstance(x, Scalar) else x


def _assign(holder, key, x):
    if isinstance(holder, Array):
        holder[key] = x
        return None
    old = holder.get(key) if isinstance(holder, dict) else holder[key]
    return old.store(x) if isinstance(old, Variable) else _as_value(x)


def _range(*bounds):
    """Python's values. The generator casts a counter whose type is not int32 before it uses it."""
    bounds = [use(each) for each in bounds]
    values = range(*(each.value for each in bounds))
    is_narrow = all(arithmetic.promote(each.type, INT32) is INT32 for each in bounds)
    if len(values) == 1:
        log.events.add("loop of one iteration")
    if values and values.step < 0:
        log.events.add("negative step")
    for value in values:
        if not INT64.holds(value):
            log.events.add("counter past 2^63")
        yield Scalar(INT32 if is_narrow else INT64 if INT64.holds(value) else UINT64, value)


def _count(*extents):
    for indices in itertools.product(*(range(use(each).value) for each in extents)):
        counters = [Scalar(INT32, each) for each in indices]
        yield counters if len(counters) > 1 else counters[0]


def _macro(function):
    names = function.__code__.co_varnames
    references = {names.index(name) for name in function.__annotations__}
    return lambda *values: _as_value(
        function(*(x if n in references else _as_value(x) for n, x in enumerate(values)))
    )


def _fold(function):
    return lambda *values: functools.reduce(function, values)


HELPERS = {
    "_assign": _assign,
    "_hold": lambda values: iter([_as_value(each) for each in values]),
    "_range": _range,
    "_run": arrays.Run,
    "_and": _fold(lambda a, b: select(a, b, a)),
    "_or": _fold(lambda a, b: select(a, a, b)),
    "_not": arithmetic.negate,
    "_select": select,
    "_contains": arithmetic.contains,
}


class _Type:
    def __init__(self, type_):
        self.type = type_

    def __call__(self, x):
        return arithmetic.cast(x, self.type)


class _Block:
    """How many threads run the current statement."""

    def __init__(self):
        self.size = self.running = 0

    def launch(self, *extents, threads):
        self.size = self.running = threads
        return _count(*extents)

    def share_out(self, *extents, thread=None):
        outer, self.running = self.running, 1
        yield from _count(*extents or [self.size])
        self.running = outer

    def update(self, op, dest, source):
        arrays.update(op, dest, source, self.running)


def _allocate(space, shape, dtype):
    if space == "local":
        log.events.add(f"local of rank {len(shape)}")
    elif 1 in shape:
        log.events.add("tile with an extent of 1")
    return Array(space, shape, dtype.type)


def _make_language(block):
    partial = functools.partial
    names = {name: _Type(type_) for name, type_ in TYPES.items()}
    for op in ("add", "max", "min"):
        names[f"atomic_{op}"] = partial(block.update, op)
    for name, op in {"sum": "add", "max": "max", "min": "min"}.items():
        names[f"reduce_{name}"] = partial(arrays.reduce, op, False)
        names[f"reduce_abs{name}"] = partial(arrays.reduce, op, True)
    for space in ("shared", "fragment", "local"):
        names[f"alloc_{space}"] = partial(_allocate, space)
    return SimpleNamespace(
        **names,
        prim_func=lambda function: function,
        macro=_macro,
        Ref=None,
        Tensor=lambda shape, dtype: None,
        dynamic=lambda name: None,
        Kernel=block.launch,
        Parallel=block.share_out,
        thread_binding=block.share_out,
        sync_threads=lambda: None,
        serial=_range,
        unroll=_range,
        grid=_count,
        Pipelined=lambda *bounds, num_stages: _range(*bounds),
        alloc_var=lambda dtype, init=0: Variable(dtype.type, None).store(init),
        copy=arrays.copy,
        fill=arrays.fill,
        clear=lambda dest: arrays.fill(dest, 0),
        cast=lambda x, dtype: dtype(x),
        reinterpret=lambda x, dtype: arithmetic.reinterpret(x, dtype.type),
        if_then_else=select,
        abs=abs,
        min=_fold(partial(binary, "min")),
        max=_fold(partial(binary, "max")),
        floordiv=partial(binary, "floordiv"),
    )


def run(source, arguments):
    """Takes the type and the data of each argument, and gives each tensor as the kernel leaves it.

    `log` then tells what the run has met.
    """
    log.unfit_lines.clear()
    log.events.clear()
    block = _Block()
    names = {"T": _make_language(block), "_threads": block.share_out, **HELPERS}
    values = {}
    for name, (type_, data) in arguments.items():
        is_tensor = isinstance(data, np.ndarray)
        values[name] = (
            Array("tensor", data.shape, type_, data) if is_tensor else Scalar(type_, data)
        )
    with np.errstate(all="ignore"):
        exec(compile(rewrite(source), log.FILE, "exec"), names)
        names["kernel"](**values)
        return {name: x.to_numpy() for name, x in values.items() if isinstance(x, Array)}
