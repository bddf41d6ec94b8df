"""A function's text, and the names that it sees."""

import __future__

import ast
import copy
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

from tile_mlir._frontend.syntax.rewrite import list_parameters, make_arguments, rewrite
from tile_mlir._support.places import Place

# By the `id` of the code, which the entry keeps alive. Nested functions are entered with their
# parent, so a file that is edited while it runs cannot change a kernel that is traced later.
_definitions: dict[int, tuple[CodeType, ast.FunctionDef]] = {}


def _enter(code: CodeType, definition: ast.FunctionDef) -> None:
    _definitions[id(code)] = code, definition
    nested = {
        (node.name, min([node.lineno, *(each.lineno for each in node.decorator_list)])): node
        for node in ast.walk(definition)
        if isinstance(node, ast.FunctionDef)
    }
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and (inner.co_name, inner.co_firstlineno) in nested:
            _enter(inner, nested[inner.co_name, inner.co_firstlineno])


def get_known_definition(code: CodeType) -> ast.FunctionDef | None:
    """That of a kernel or a macro, or of a function in one."""
    return _definitions.get(id(code), (None, None))[1]


def _find_definition(code: CodeType) -> ast.FunctionDef:
    if id(code) not in _definitions:
        place = Place(code.co_filename, code.co_firstlineno)
        try:
            lines, first = inspect.getsourcelines(code)
            # Unlike dedenting, this leaves columns and strings as they are.
            head = "if True:\n" if lines[0][0].isspace() else "\n"
            module = ast.increment_lineno(ast.parse(head + "".join(lines)), first - 2)
        except (OSError, SyntaxError):
            module = ast.Module([], [])
        found = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
        definition = next(found, None)
        if definition is None or definition.name != code.co_name:
            raise place.refuse(
                f"Python does not have the text of '{code.co_name}'; "
                "define it with 'def', in a file or a notebook"
            )
        _enter(code, definition)
    return _definitions[id(code)][1]


def _find_enclosing_names(code: CodeType) -> dict[str, Any]:
    """The locals of the running functions whose text holds `code`."""
    names: dict[str, Any] = {}
    frame: FrameType | None = sys._getframe()
    while frame:
        if any(each is code for each in frame.f_code.co_consts):
            code = frame.f_code
            if frame.f_locals is not frame.f_globals:
                names = dict(frame.f_locals) | names
        frame = frame.f_back
    return names


def walk_own(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes under a function, but not those of the functions in it."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, ast.FunctionDef | ast.ClassDef):
            yield from walk_own(child)


def _vary(definition: ast.FunctionDef, **changes: Any) -> ast.FunctionDef:
    result = copy.copy(definition)
    vars(result).update(changes, decorator_list=[])
    return result


@functools.cache
def _compile(definition: ast.FunctionDef, file: str, cells: tuple[str, ...]) -> CodeType:
    """The code of a function that has these names in its closure."""
    # The `def` would otherwise make its own name one of the closure.
    head: list[ast.stmt] = [] if definition.name in cells else [ast.Global([definition.name])]
    outer = _vary(
        definition, name="<closure>", args=make_arguments(*cells), body=[*head, definition]
    )
    module = ast.fix_missing_locations(ast.Module([outer], []))
    # The annotations of nested functions stay text, for `Source.find_annotation`.
    code: CodeType = compile(
        module, file, "exec", __future__.annotations.compiler_flag, dont_inherit=True
    )
    for name in (outer.name, definition.name):
        code = next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)
    return code


_rewrite = functools.cache(rewrite)


def _copy_cell(cell: CellType) -> CellType:
    return CellType() if cell == CellType() else CellType(cell.cell_contents)


class Source:
    """Make one while the function's decorator runs."""

    def __init__(self, function: Any) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"expected a Python function, found {type(function).__name__}")
        code = function.__code__
        self.function = function
        self.definition = _find_definition(code)
        self.place = Place(code.co_filename, self.definition.lineno)
        self.parameters = list_parameters(self.definition)
        self._cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        # Python keeps no cell for a name that only a postponed annotation uses.
        enclosing = _find_enclosing_names(code)
        for name in self._list_annotation_names():
            if name in enclosing and name not in self._cells:
                self._cells[name] = CellType(enclosing[name])

    def freeze(self) -> "Source":
        """A copy in which each global and each name of the closure keeps its present value."""
        frozen, own = copy.copy(self), self.function
        frozen._cells = {name: _copy_cell(cell) for name, cell in self._cells.items()}
        frozen.function = FunctionType(own.__code__, dict(own.__globals__), closure=own.__closure__)
        frozen.function.__annotations__ = own.__annotations__
        vars(frozen).pop("rewritten", None)
        return frozen

    @property
    def captured(self) -> list[Any]:
        """The values of the enclosing functions that only its annotations use."""
        own = self.function.__code__.co_freevars
        return [cell.cell_contents for name, cell in self._cells.items() if name not in own]

    @functools.cached_property
    def annotated_in_body(self) -> set[str]:
        """The parameters that a statement annotates."""
        return {
            ast.unparse(node.target)
            for node in walk_own(self.definition)
            if isinstance(node, ast.AnnAssign) and node.value is None
        } & set(self.parameters)

    def _list_annotation_names(self) -> Iterator[str]:
        for node in ast.walk(self.definition):
            if isinstance(node, ast.arg | ast.AnnAssign) and node.annotation:
                yield from (n.id for n in ast.walk(node.annotation) if isinstance(n, ast.Name))

    def _instantiate(self, definition: ast.FunctionDef) -> FunctionType:
        code = _compile(definition, self.place.file, tuple(self._cells))
        closure = tuple(self._cells[each] for each in code.co_freevars)
        return FunctionType(code, self.function.__globals__, closure=closure)

    def find_annotation(self, parameter: str) -> Any:
        """Its value, or None."""
        given = self.function.__annotations__.get(parameter)
        # A type's name is a str too, but of a subclass.
        if type(given) is not str:
            return given
        node = next(n for n in ast.walk(self.definition.args) if getattr(n, "arg", 0) == parameter)
        text = getattr(node, "annotation", None)
        if isinstance(text, ast.Constant) and isinstance(text.value, str):
            text = ast.increment_lineno(ast.parse(text.value, mode="eval").body, text.lineno - 1)
        return self._instantiate(_make_getter(self.definition, text))()

    @functools.cached_property
    def rewritten(self) -> Callable[..., Any]:
        """Takes a `Frame`, and a value for each of `parameters`."""
        with self.place.refusing_depth():
            return self._instantiate(_rewrite(self.definition))

    @functools.cached_property
    def bind(self) -> Callable[..., tuple[Any, ...]]:
        """Takes what the function takes, and gives a value for each of `parameters`."""
        binder = self._instantiate(_make_binder(self.definition))
        binder.__defaults__ = self.function.__defaults__
        binder.__kwdefaults__ = self.function.__kwdefaults__
        binder.__qualname__ = self.function.__qualname__
        return binder


@functools.cache
def _make_getter(like: ast.FunctionDef, value: ast.expr) -> ast.FunctionDef:
    return _vary(like, args=make_arguments(), body=[ast.Return(value)])


@functools.cache
def _make_binder(like: ast.FunctionDef) -> ast.FunctionDef:
    values = ast.Tuple([ast.Name(name, ast.Load()) for name in list_parameters(like)], ast.Load())
    return _vary(like, body=[ast.Return(values)])
