"""Passes over what a test asserts of generated CUDA, since Tile generates none.

A test's module is rewritten as it is imported. An `assert` on the text is still evaluated, but its
value is dropped. A statement that picks the text apart may fail to find what it looks for. Every
other statement runs as it is written, so values are still checked.
"""

import ast
import importlib.abc
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType, TracebackType

# The attributes that give the text.
_SOURCES = ("get_kernel_source", "kernel_source", "get_host_source")
# A statement that names one of these checks values, even if a variable in it once held text.
_ARRAY_LIBRARIES = ("torch", "np", "numpy")
# What `index`, `next`, `match.group` and the like raise, or a name that they left unset.
_NOT_FOUND = (AttributeError, LookupError, NameError, StopIteration, TypeError, ValueError)
_GUARD = "__generated_text__"

_Scope = ast.Module | ast.FunctionDef


class _Guard:
    """Stands round a statement on the text. No error from within Tile is passed over."""

    def __init__(self) -> None:
        self.count = 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(trace)]
        if not isinstance(error, _NOT_FOUND) or any(m.startswith("tile_mlir") for m in modules):
            return False
        self.count += 1
        return True

    def drop(self, holds: object) -> None:
        self.count += not holds


guard = _Guard()


def _walk_own(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes under a scope, but not those of the functions in it."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, ast.FunctionDef):
            yield from _walk_own(child)


def _list_targets(target: ast.AST) -> set[str]:
    names = (node for node in ast.walk(target) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


class _Flow:
    """Follows the text through the variables, arguments and results of one module's functions."""

    def __init__(self, module: ast.Module) -> None:
        functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]
        self._functions = {node.name: node for node in functions if node in module.body}
        self._variables: dict[_Scope, set[str]] = defaultdict(set)
        # The places in a function's returned tuple that hold text, or None for its whole result.
        self._returned: dict[str, set[int | None]] = defaultdict(set)
        scopes: list[_Scope] = [module, *functions]
        known = -1
        while known < self._count_facts():
            known = self._count_facts()
            for scope in scopes:
                for node in _walk_own(scope):
                    self._follow(node, scope)

    def _count_facts(self) -> int:
        return sum(map(len, self._variables.values())) + sum(map(len, self._returned.values()))

    def _find_returned(self, node: ast.AST) -> set[int | None]:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            return self._returned[node.func.id]
        return set()

    def reads_variable(self, node: ast.AST, scope: _Scope) -> bool:
        names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
        return any(n.id in self._variables[scope] and isinstance(n.ctx, ast.Load) for n in names)

    def is_text(self, node: ast.AST, scope: _Scope) -> bool:
        """Whether its value comes from the text."""
        return self.reads_variable(node, scope) or any(
            getattr(each, "attr", "") in _SOURCES or None in self._find_returned(each)
            for each in ast.walk(node)
        )

    def _assign(self, target: ast.expr, value: ast.expr, scope: _Scope) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for pair in zip(target.elts, value.elts, strict=False):
                self._assign(*pair, scope)
        elif isinstance(target, ast.Tuple) and self._find_returned(value) - {None}:
            for place, element in enumerate(target.elts):
                if place in self._find_returned(value):
                    self._variables[scope] |= _list_targets(element)
        elif self.is_text(value, scope):
            self._variables[scope] |= _list_targets(target)

    def _follow(self, node: ast.AST, scope: _Scope) -> None:
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value, scope)
            case ast.For(target, value) | ast.NamedExpr(target, value):
                self._assign(target, value, scope)
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.AugAssign(target, _, value):
                self._assign(target, value, scope)
            case ast.Return(ast.expr() as value) if isinstance(scope, ast.FunctionDef):
                parts = enumerate(value.elts) if isinstance(value, ast.Tuple) else [(None, value)]
                self._returned[scope.name] |= {n for n, part in parts if self.is_text(part, scope)}
            case ast.Call(ast.Name(name), arguments, keywords) if name in self._functions:
                callee = self._functions[name]
                passed = list(zip((each.arg for each in callee.args.args), arguments, strict=False))
                passed += [(each.arg, each.value) for each in keywords if each.arg]
                self._variables[callee] |= {n for n, value in passed if self.is_text(value, scope)}


def _uses_arrays(node: ast.AST) -> bool:
    return any(getattr(each, "id", "") in _ARRAY_LIBRARIES for each in ast.walk(node))


def _split(condition: ast.expr) -> list[ast.expr]:
    if isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.And):
        return [part for value in condition.values for part in _split(value)]
    return [condition]


class _Rewriter(ast.NodeTransformer):
    def __init__(self, module: ast.Module) -> None:
        self._flow = _Flow(module)
        self._scope: _Scope = module

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, self._scope = self._scope, node
        self.generic_visit(node)
        self._scope = outer
        return node

    def _guard(self, node: ast.stmt) -> ast.stmt:
        if not self._flow.reads_variable(node, self._scope) or _uses_arrays(node):
            return node
        item = ast.withitem(ast.Name(_GUARD, ast.Load()))
        return ast.copy_location(ast.With([item], [node]), node)

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        return self._guard(node)

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        return self._guard(node)

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        drop = ast.Attribute(ast.Name(_GUARD, ast.Load()), "drop", ast.Load())
        return [
            self._guard(ast.copy_location(ast.Expr(ast.Call(drop, [part], [])), node))
            if self._flow.is_text(part, self._scope) and not _uses_arrays(part)
            else ast.copy_location(ast.Assert(part, node.msg), node)
            for part in _split(node.test)
        ]


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        module = ast.parse(self.get_data(self.path), self.path)
        rewritten = ast.fix_missing_locations(_Rewriter(module).visit(module))
        code: CodeType = compile(rewritten, self.path, "exec", dont_inherit=True)
        return code

    def exec_module(self, module: ModuleType) -> None:
        setattr(module, _GUARD, guard)
        super().exec_module(module)


class _Finder(importlib.abc.MetaPathFinder):
    def __init__(self, root: Path) -> None:
        self._root = root

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(fullname, path)
        if not (spec and isinstance(spec.loader, SourceFileLoader)):
            return None
        file = Path(spec.loader.path)
        text = file.read_bytes() if file.is_relative_to(self._root) else b""
        if not any(name.encode() in text for name in _SOURCES):
            return None
        spec.loader = _Loader(fullname, spec.loader.path)
        return spec


def pass_over_in(root: Path) -> None:
    """Rewrites the modules under `root` that are imported from now on."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder(root))
