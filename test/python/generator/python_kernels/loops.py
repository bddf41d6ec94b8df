"""The heads of serial loops, all of which end within a few iterations."""

from contextlib import contextmanager
from dataclasses import replace

from .expressions import Expressions
from .formats import INTEGERS, SIGNED, TYPES

JUMPS = ("break", "continue")


def _draw_step(e):
    """Its text, or None, and the type that it has."""
    if e.draft.chance(0.35):
        return None, "int32"
    if e.draft.chance(0.55):
        return str(e.rng.choice([1, 2, 3, -1, -1, -2, -3])), "int32"
    dtype = e.rng.choice(INTEGERS + SIGNED)
    return e.load(dtype, [1, 2, 3, -1, -2, -3]), dtype


def _draw_bounds(e):
    """Two that lie close together, often at the end of a type, and the types that they have."""
    rng = e.rng
    first = rng.choice([*INTEGERS, "int32", "int32", "uint64", "uint64"])
    second = first if e.draft.chance(0.6) else rng.choice(INTEGERS)
    low = max(TYPES[first].low, TYPES[second].low)
    high = min(TYPES[first].high, TYPES[second].high)
    centre = rng.choice([0, 0, 2, low, high, high, (high + 1) // 2])
    if e.draft.chance(0.15):
        first, second, centre = "uint64", "uint64", rng.choice([2**63, 2**63 + 5, 2**64 - 1])
    near = range(centre - 3, centre + 4)
    bounds, dtypes = [], []
    for dtype in (first, second):
        number = rng.choice(near)
        if e.draft.chance(0.25) and TYPES["int64"].holds(number):
            bounds.append(str(number))
            dtypes.append("int32" if TYPES["int32"].holds(number) else "int64")
        else:
            bounds.append(e.load(dtype, near))
            dtypes.append(dtype)
    if centre == 0 and e.draft.chance(0.3):
        return bounds[1:], dtypes[1:]
    return bounds, dtypes


@contextmanager
def _open_range(draft, scope):
    e, counter = Expressions(draft, scope), draft.name("i")
    bounds, dtypes = _draw_bounds(e)
    step, step_type = _draw_step(e)
    if draft.chance(0.15):
        bounds, dtypes = [str(draft.rng.choice([0, 1, 1, 2, 3]))], []
    if step and len(bounds) == 2:
        bounds.append(step)
        dtypes.append(step_type)
    function = draft.rng.choice(["range"] * 4 + ["T.serial", "T.unroll"])
    with draft.block(f"for {counter} in {function}({', '.join(bounds)}):"):
        # Only the value of a wider counter is promised, and not its type.
        if all(TYPES[each].high < 2**31 for each in dtypes):
            yield scope.add(values=[("integer", counter)]), counter
        else:
            wide = f"T.uint64({counter})"
            yield scope.add(values=[("integer", wide)]), f"{wide} % 1000003"


@contextmanager
def _open_while(draft, scope):
    e, counter = Expressions(draft, scope), draft.name("w")
    draft.emit(f"{counter} = T.alloc_var(T.{draft.rng.choice(INTEGERS)})")
    limit = e.load(draft.rng.choice(INTEGERS), range(4))
    scope = scope.add(values=[("integer", counter)])
    e = Expressions(draft, scope)
    head = draft.rng.choice(
        [
            "while True:",
            f"while {counter} < {limit}:",
            lambda: f"while {counter} < 3 and {e.condition(1)}:",
        ]
    )
    with draft.block(head):
        draft.emit(f"{counter} += 1")
        if head == "while True:":
            with draft.block(f"if {counter} > {limit}:"):
                draft.emit("break")
        yield scope, counter


def open_loop(draft, scope):
    """Gives the scope of the body, and an integer that tells its iterations apart."""
    return (_open_while if draft.chance(0.25) else _open_range)(draft, replace(scope, jumps=JUMPS))
