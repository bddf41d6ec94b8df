"""The names that a function's code can reach."""

import ast
import dis
import re
import weakref
from types import CodeType
from typing import Any, NamedTuple

from tile_mlir._frontend.syntax.source import get_known_definition

_GLOBAL_OPS = ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "IMPORT_NAME")
_ATTRIBUTE_OPS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")
_CALL_OPS = ("PRECALL", "CALL", "CALL_FUNCTION")
# A postponed annotation, or a name for `getattr`.
_EXPRESSION = re.compile(r"[\w.]+(\(.*\)|\[.*\])?")


class Mentions(NamedTuple):
    globals: frozenset[str]
    attributes: frozenset[str]
    modules: frozenset[str]
    # Names of any kind whose value is somewhere asked only for its size, and somewhere for more.
    measured: frozenset[str]
    opened: frozenset[str]


_known: weakref.WeakKeyDictionary[CodeType, Mentions] = weakref.WeakKeyDictionary()


def _list_annotation_words(code: CodeType) -> list[str]:
    """Python compiles no code for the annotations in a body, but the front end evaluates them."""
    definition = get_known_definition(code)
    nodes = ast.walk(definition) if definition else ()
    texts = [ast.unparse(node.annotation) for node in nodes if isinstance(node, ast.AnnAssign)]
    texts += [c for c in code.co_consts if isinstance(c, str) and _EXPRESSION.fullmatch(c)]
    tuples = (each for each in code.co_consts if isinstance(each, tuple))
    texts += [c for each in tuples for c in each if isinstance(c, str)]
    return re.findall(r"[^\W\d]\w*", " ".join(texts))


def _is_measured(steps: list[tuple[str, Any]], at: int) -> bool:
    """Whether the value that this step loads goes to `len`, or to an attribute such as `shape`."""
    op, argument = steps[at + 1]
    if op == "LOAD_ATTR":
        return argument in ("shape", "dtype", "ndim", "size", "itemsize")
    while steps[at][0] == "LOAD_ATTR":
        at -= 1
    is_variable = steps[at][0] in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")
    return (
        op in _CALL_OPS
        and argument == 1
        and is_variable
        and steps[at - 1] == ("LOAD_GLOBAL", "len")
    )


def _names_its_attribute(steps: list[tuple[str, Any]], at: int) -> bool:
    """Whether this step begins a call such as `getattr(a.b, "name", default)`."""
    if steps[at] != ("LOAD_GLOBAL", "getattr"):
        return False
    rest = [step for step in steps[at + 2 :] if step[0] != "LOAD_ATTR"]
    count = next((n for n, (op, _) in enumerate(rest) if not op.startswith("LOAD_")), 0)
    return (
        count > 0
        and rest[0][0] == "LOAD_CONST"
        and rest[count][0] in _CALL_OPS
        and rest[count][1] == count + 1
    )


def find_mentions(code: CodeType) -> Mentions:
    """With those of the functions in it."""
    if code not in _known:
        steps = [(step.opname, step.argval) for step in dis.get_instructions(code)]
        # Such a call reaches no other attribute than `hasattr` would.
        steps = [
            ("LOAD_GLOBAL", "hasattr") if _names_its_attribute(steps, at) else step
            for at, step in enumerate(steps)
        ]
        words = _list_annotation_words(code)
        loads = [
            (name, _is_measured(steps, at))
            for at, (op, name) in enumerate(steps)
            if op in (*_GLOBAL_OPS, *_ATTRIBUTE_OPS, "LOAD_DEREF")
        ]
        own = Mentions(
            frozenset([*words, *(name for op, name in steps if op in _GLOBAL_OPS)]),
            frozenset([*words, *(name for op, name in steps if op in _ATTRIBUTE_OPS)]),
            frozenset(name for op, name in steps if op == "IMPORT_NAME"),
            frozenset(name for name, is_measured in loads if is_measured),
            frozenset([*words, *(name for name, is_measured in loads if not is_measured)]),
        )
        inner = [find_mentions(each) for each in code.co_consts if isinstance(each, CodeType)]
        _known[code] = Mentions(*map(frozenset.union, own, *inner))
    return _known[code]
