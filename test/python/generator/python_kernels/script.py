"""A case as a script that needs nothing but Tile. Running it checks the kernel."""

import numpy as np

PLAIN_CALL = """

def call(compiled, found, device):
    return compiled(*found.values())
"""
_MAIN = """

def check(**options):
    names = list(ARGUMENTS)
    compiled = tile_mlir.compile(kernel, [names.index(name) for name in ALLOCATED], **options)
    found = {name: copy(value) for name, value in ARGUMENTS.items() if name not in ALLOCATED}
    outputs = call(compiled, found, options["device"])
    found.update(zip(ALLOCATED, [outputs] if len(ALLOCATED) == 1 else outputs or []))
    faults = []
    for name, expected in (ARGUMENTS | EXPECTED).items():
        if isinstance(expected, np.ndarray):
            actual = np.asarray(found[name])
            bits = f"u{expected.itemsize}"
            are_nan = (actual != actual) & (expected != expected)
            wrong = np.argwhere((actual.view(bits) != expected.view(bits)) & ~are_nan).tolist()
            for at in map(tuple, wrong[:1]):
                faults.append(f"{name}{list(at)} is {actual[at]}, but Python gives {expected[at]}")
    return faults


if __name__ == "__main__":
    sys.exit("\\n".join(check(**OPTIONS)) or None)
"""
_IMPORTS = """\
import sys
from copy import copy

import ml_dtypes
import numpy as np
from numpy import inf, nan

import tile_mlir
"""


def _spell(value):
    if not isinstance(value, np.ndarray):
        return repr(value)
    return f'np.array({value.tolist()}, "{value.dtype}")'


def _spell_dict(name, values):
    items = "".join(f'    "{key}": {_spell(value)},\n' for key, value in values.items())
    return f"{name} = {{\n{items}}}\n"


def write_script(case, call=PLAIN_CALL, **options):
    """Its `check` takes the options of `compile`, and lists the tensors that are wrong."""
    changed = {
        name: array
        for name, array in case.expected.items()
        if array.tobytes() != case.arguments[name].tobytes()
    }
    return "".join(
        [
            f"{_IMPORTS}{case.source}\n\n",
            f"OPTIONS = {options}\nALLOCATED = {case.allocated}\n",
            _spell_dict("ARGUMENTS", case.arguments),
            _spell_dict("EXPECTED", changed),
            call,
            _MAIN,
        ]
    )
