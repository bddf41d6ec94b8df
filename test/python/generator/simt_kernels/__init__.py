"""Random Python kernels in which threads, warps and tile ops meet, with NumPy's results.

The writers keep a kernel free of races, and `model` computes its results from the text. A statement
whose result is not exactly defined is drawn again.
"""

import ast
import contextlib
import random
import re
from collections.abc import Callable
from typing import Any

from ..python_kernels import Case
from . import model
from .control import write_return, write_step
from .draft import Draft, Machine
from .features import list_features
from .roles import write_roles
from .tensors import store_pending

__all__ = ["Machine", "generate", "make_case"]

_THREADS = {32: 3, 64: 6, 96: 1.5, 128: 5, 192: 0.5, 256: 0.7, (16, 4): 0.5, (32, 2): 0.5}
_THREADS |= {1: 0.6, 2: 0.3, 5: 0.4, 8: 0.5, 24: 0.5, 33: 0.5, 48: 1, 100: 0.7, (5, 3): 0.2}
_MAX_ATTEMPTS = 20
# Every chip has 64 KiB, of which the compiler may need some.
_MAX_SHARED_BYTES = 48 << 10


def make_case(source: str, arguments: dict[str, Any], warp: int) -> Case:
    """Drops the data of arguments that the kernel no longer has."""
    names = [each.arg for each in ast.parse(source).body[-1].args.args]
    given = {name: arguments[name] for name in names}
    expected, events = model.run(source, given, warp)
    return Case(source, given, [], expected, list_features(source, events))


def _finish(d: Draft) -> Case:
    data = {name: each[1] for name, each in d.text.arguments.items()}
    return make_case(d.write_source(), data, d.machine.warp)


def _append(d: Draft, write: Callable[[Draft], None]) -> None:
    d.text.start = len(d.text.lines)
    for _ in range(_MAX_ATTEMPTS):
        saved = d.save()
        write(d)
        with contextlib.suppress(model.UnfitError):
            if d.text.shared_bytes <= _MAX_SHARED_BYTES:
                _finish(d)
                return
        d.restore(saved)


def _write_kernel(rng: random.Random, machine: Machine, has_roles: bool) -> Draft:
    choices = {64: 1, 128: 1, 256: 1} if has_roles else _THREADS
    d = Draft(rng, machine, rng.choices(list(choices), list(choices.values()))[0])
    steps = [write_roles] if has_roles else [write_step] * d.pick([2, 3, 3, 4, 5])
    if not has_roles and d.chance(0.15):
        steps[-2:-2] = [write_return]
    for write in [*steps, store_pending]:
        _append(d, write)
    return d


def generate(seed: int, machine: Machine) -> Case:
    """The same case for a seed on every computer."""
    rng = random.Random(seed)
    has_roles = rng.random() < 0.12 and machine.has_roles
    while True:
        case = _finish(_write_kernel(rng, machine, has_roles))
        if re.search(r"\bY\d", case.source):
            return case
