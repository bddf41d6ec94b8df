"""What a long run must have met, lest a change to the generator drop something in silence."""

import re

from .arithmetic import ARITHMETIC, BIT_OPS, COMPARISONS, SHIFTS
from .formats import TYPES

TILES = ("shared", "fragment")
# What the oracle reports when it runs it.
EVENTS = [
    *(f"integer {op}" for op in (*ARITHMETIC, *BIT_OPS, *SHIFTS, *COMPARISONS) if op != "truediv"),
    *(f"float {op}" for op in (*ARITHMETIC, *COMPARISONS)),
    *(f"{kind} {op}" for kind in ("integer", "float") for op in ("min", "max")),
    *["mixed signs", "key found", "key not found", "copy to tfloat32"],
    *["negative step", "counter past 2^63", "loop of one iteration", "tile with an extent of 1"],
    *(f"local of rank {rank}" for rank in (1, 2, 3)),
    *(f"{op} outside {space}" for op in ("load", "store") for space in ("tensor", "local", *TILES)),
    *(
        f"{op} of {part}"
        for op in ("copy", "fill", "atomic", "reduction")
        for part in ("one element", *(f"a slice of {space}" for space in ("tensor", *TILES)))
    ),
    *["negative constant index", "point as an origin", "run-time length", "atomic by every thread"],
]
# What the text shows.
PATTERNS = {name: rf"T\.{name}\b" for name in TYPES} | {
    "in a tuple": r" in \([^\n]*,\)\)",
    "in a list": r" in \[[^\n]*\]\)",
    "in a set": r" in \{-?\d+[,}]",
    "in a dict": r" in \{-?\d+:",
    "in a range": r" in range\([-\d, ]*\)\)",
    "chained comparison": r" [<>]=? [\w.\[\]]+ [<>=!]=? [^\n:]*\)",
    "and": r" and ",
    "or": r" or ",
    "not": r"\(not ",
    "conditional expression": r"\S if .* else ",
    "abs": r"abs\(",
    "elif": r"elif ",
    "while": r"while ",
    "break": r"break",
    "continue": r"continue",
    "run-time step": r"for .* in range\([^,]*, [^,]*, [Xp]",
    "Python's loop": r"for c\d+ in ",
    "macro": r"@T\.macro",
    "variable in a list": r"= \[T\.alloc_var",
    "variable in a dict": r": T\.alloc_var",
    "variable in an attribute": r"a=T\.alloc_var",
    "T.Pipelined": r"T\.Pipelined",
    "per-thread code": r"get_thread_binding",
    "dynamic size": r"T\.dynamic",
    "grid of one block": r"T\.Kernel\(1, threads",
    "tensor of one element": r"T\.Tensor\(\(1,\)",
    "parallel loop of one iteration": r"T\.Parallel\(1(, 1)?\)",
    "parallel sum": r"[SF]\d+\[([^,\n]*|0, \w+)\] [+-]= ",
    "parallel maximum or minimum": r"[SF]\d+\[.*\] = T\.m(ax|in)",
    "parallel update by // or %": r"[SF]\d+\[\w+ (//|%) .*\] \S?= ",
    "parallel update of one element": r"[SF]\d+\[(0|-1)\] \S?= ",
    "parallel update with no combiner": r"[SF]\d+\[.*\] [*^|&]= ",
}
FEATURES = [*PATTERNS, *EVENTS, "allocated output"]


def list_features(source, events):
    shown = [name for name, pattern in PATTERNS.items() if re.search(pattern, source)]
    return shown + [name for name in EVENTS if name in events]
