"""What a long run must have met, lest a change to the generator drop something in silence."""

import re

from . import model
from .tensors import STORED

# What the model reports when a thread runs it.
EVENTS = [*model.FUNCTIONS, "If", "While", "loop_layout", "layout of a tensor"]
EVENTS += ["atomic on a region"]
# What the text shows.
PATTERNS = {name: f'"{name}"' for name in STORED} | {
    "part of a warp": r"threads=(2|5|8|24|33|48|100)\)",
    "one thread": r"threads=1\)",
    "threads in two dimensions": r"threads=\(",
    "tile op under a condition on the thread": r"if t [<>]=? \d+:\n +T\.copy",
    "parallel loop under a condition on the thread": r"if t [<>]=? \d+:\n.* in T\.Parallel",
    "named barrier": r"sync_threads\(\d",
    "replicas": r"replicate=",
    "memory order": r"memory_order=",
    "pointer": r": T\.ptr",
    "table of pointers": r"T\.ptr\)",
    "view of a tensor": r"T\.view\(B",
    "view of a tile": r"T\.view\([SF]",
    "view of a local array": r"T\.view\(L",
    "None for a tensor": r"\bN\d",
    "rank 0": r"\[\(\)\]",
}
FEATURES = [*PATTERNS, *EVENTS]


def list_features(source: str, events: set[str]) -> list[str]:
    shown = [name for name, pattern in PATTERNS.items() if re.search(pattern, source)]
    return [*shown, *(name for name in EVENTS if name in events and name not in shown)]
