"""The names that a function's code can reach."""

import ast
import dis
import re
import weakref
from types import CodeType
from typing import NamedTuple

from tile_mlir._frontend.source import get_known_definition

_GLOBAL_OPS = ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "IMPORT_NAME")
_ATTRIBUTE_OPS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")
# A postponed annotation, or a name for `getattr`.
_EXPRESSION = re.compile(r"[\w.]+(\(.*\)|\[.*\])?")


class Mentions(NamedTuple):
    globals: frozenset[str]
    attributes: frozenset[str]
    modules: frozenset[str]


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


def find_mentions(code: CodeType) -> Mentions:
    """With those of the functions in it."""
    if code not in _known:
        steps = [(step.opname, step.argval) for step in dis.get_instructions(code)]
        words = _list_annotation_words(code)
        own = Mentions(
            frozenset([*words, *(name for op, name in steps if op in _GLOBAL_OPS)]),
            frozenset([*words, *(name for op, name in steps if op in _ATTRIBUTE_OPS)]),
            frozenset(name for op, name in steps if op == "IMPORT_NAME"),
        )
        inner = [find_mentions(each) for each in code.co_consts if isinstance(each, CodeType)]
        _known[code] = Mentions(*map(frozenset.union, own, *inner))
    return _known[code]
