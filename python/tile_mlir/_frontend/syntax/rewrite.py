"""Rewrites a function so that running it traces it.

Python lets no object take over `if`, `and` or `=`, so each becomes a call of a `Frame`:

    x = a if p and q else b     x = F.choose(F.both(p, lambda: q), lambda: a, lambda: b)
                                x = F.assign("x", x)
    s.total = k in keys         F.fields(s).total = F.contains(k, keys)
    if p: ...                   B = F.branch(p)
    else: ...                   if B.enter(True): ...
                                if B.enter(False): ...
                                B.close()
    for i in range(n): ...      for i in F.iterate(F.range(range, n)):
                                    i = F.define("i", i)
                                    ...

Every statement keeps its file and line, so tracebacks and locations name the author's own.
"""

import ast
import itertools
import pickle
from typing import Any, Literal

# What code does with a value: uses all of it, takes an item or an attribute, or only changes it.
Access = Literal["whole", "item", "attribute", "add", "clear"]
# The methods that change a container without telling what it holds.
ADDERS = ("append", "appendleft", "extend", "add", "update", "clear")
FRAME = "__tile_frame__"


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _call(method: str, *arguments: Any, on: str = FRAME) -> ast.Call:
    nodes = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Attribute(_load(on), method, ast.Load()), nodes, [])


def _set(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def make_arguments(*names: str) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def _later(value: ast.expr) -> ast.Lambda:
    return ast.Lambda(make_arguments(), value)


def _rebind(method: str, *targets: ast.expr | None) -> list[ast.stmt]:
    nodes = (node for target in targets if target for node in ast.walk(target))
    names = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    return [_set(name, _call(method, name, _load(name))) for name in names]


def list_parameters(function: ast.FunctionDef) -> list[str]:
    own = function.args
    nodes = [*own.posonlyargs, *own.args, own.vararg, *own.kwonlyargs, own.kwarg]
    return [node.arg for node in nodes if node]


def _list_captured(root: ast.AST) -> list[str]:
    """The names that the patterns of `match` assign."""
    names = [n.name for n in ast.walk(root) if isinstance(n, ast.MatchAs | ast.MatchStar)]
    names += [n.rest for n in ast.walk(root) if isinstance(n, ast.MatchMapping)]
    return [name for name in names if name]


def _list_bound(root: ast.AST) -> set[str]:
    return set(_list_captured(root)) | {
        node.arg if isinstance(node, ast.arg) else node.id
        for node in ast.walk(root)
        if isinstance(node, ast.arg)
        or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    }


def _list_tests(function: ast.FunctionDef) -> set[ast.AST]:
    """The expressions of which only the truth counts."""
    tests: set[ast.AST] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.If | ast.While | ast.IfExp | ast.Assert):
            tests.add(node.test)
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            tests.add(node.operand)
        elif isinstance(node, ast.BoolOp) and node in tests:
            tests.update(node.values)
    return tests


def _find_accesses(function: ast.FunctionDef) -> dict[ast.AST, Access]:
    """For each expression whose value is not used whole."""
    accesses: dict[ast.AST, Access] = {}
    for node in ast.walk(function):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(owner, name))) if name in ADDERS:
                accesses[owner] = "clear" if name == "clear" else "add"
            case ast.Assign([ast.Subscript(owner)]):
                accesses[owner] = "add"
            case ast.Subscript(owner) if accesses.get(node) == "add":
                accesses[owner] = "add"
            case ast.Subscript(owner):
                accesses.setdefault(owner, "item")
            case ast.Attribute(owner):
                accesses.setdefault(owner, "attribute")
    return accesses


def _has_jump(node: ast.AST) -> bool:
    """Whether it holds a `break` or a `continue` of the loop around it."""
    inner = node.orelse if isinstance(node, ast.For | ast.While) else ast.iter_child_nodes(node)
    return isinstance(node, ast.Break | ast.Continue) or any(map(_has_jump, inner))


def _compare(left: ast.expr, op: ast.cmpop, right: ast.expr) -> ast.expr:
    if not isinstance(op, ast.In | ast.NotIn):
        return ast.Compare(left, [op], [right])
    contains = _call("contains", left, right)
    return contains if isinstance(op, ast.In) else _call("negate", contains)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, function: ast.FunctionDef) -> None:
        self._parameters = list_parameters(function)
        self._numbers = itertools.count()
        # Its own names, but for those that a comprehension or a lambda hides just now.
        self._names = _list_bound(function)
        self._hidden: set[str] = set()
        self._tests = _list_tests(function)
        self._accesses = _find_accesses(function)

    def visit(self, node: ast.AST) -> Any:
        result = super().visit(node)
        for each in result if isinstance(result, list) else [result]:
            if not hasattr(each, "lineno"):
                ast.copy_location(each, node)
                # A call is reported at the line where its callee's name ends.
                each.end_lineno = getattr(each, "lineno", None)
                each.end_col_offset = getattr(each, "col_offset", None)
        return result

    def _temporary(self) -> str:
        return f"__tile_{next(self._numbers)}__"

    def _leave_alone(self, node: ast.AST) -> ast.AST:
        """It has names of its own. A macro is rewritten by its decorator."""
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = _leave_alone  # noqa: N815

    def _visit_scope(self, node: Any) -> ast.AST:
        outer = self._names, self._hidden
        self._names, self._hidden = (
            self._names - _list_bound(node),
            self._hidden | _list_bound(node),
        )
        self.generic_visit(node)
        self._names, self._hidden = outer
        return node  # type: ignore[no-any-return]

    visit_Lambda = visit_ListComp = visit_SetComp = _visit_scope  # noqa: N815
    visit_DictComp = visit_GeneratorExp = _visit_scope  # noqa: N815

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if not isinstance(node.ctx, ast.Load) or node.id in self._hidden:
            return node
        method = "read" if node.id in self._names else "read_outer"
        return _call(method, node.id, node, self._accesses.get(node, "whole"))

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        node.value = _call("fields", node.value, self._accesses.get(node, "whole"))
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        callee = node.func
        self.generic_visit(node)
        node.func = ast.copy_location(_call("callee", node.func), callee)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        root = next((n.id for n in ast.walk(node.value) if isinstance(n, ast.Name)), "")
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            return _call("read_item", root, node, self._accesses.get(node, "whole"))
        node.value = _call("index", root, node.value)
        return node

    def visit_Match(self, node: ast.Match) -> ast.stmt:
        # Python allows no call in a pattern.
        patterns = [case.pattern for case in node.cases]
        for case in node.cases:
            case.pattern = ast.MatchAs()
        self.generic_visit(node)
        for case, pattern in zip(node.cases, patterns, strict=True):
            case.pattern = pattern
            case.body[:0] = [_set(n, _call("define", n, _load(n))) for n in _list_captured(pattern)]
        return node

    def visit_Nonlocal(self, node: ast.Nonlocal | ast.Global) -> list[ast.stmt]:
        return [node, *(ast.Expr(_call("adopt", name, _load(name))) for name in node.names)]

    visit_Global = visit_Nonlocal  # noqa: N815

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        node.value = _call("assign_inside", node.target.id, self.visit(node.value))
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        result = node.values[-1]
        for value in reversed(node.values[:-1]):
            method = "both" if isinstance(node.op, ast.And) else "either"
            result = _call(method, value, _later(result), node in self._tests)
        return result

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _call("negate", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        return _call("choose", node.test, _later(node.body), _later(node.orelse))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        return self._chain(node.left, node.ops, node.comparators)

    def _chain(self, left: ast.expr, ops: list[ast.cmpop], rights: list[ast.expr]) -> ast.expr:
        """`a < b < c` is `(lambda s, t: s < t and t < c)(a, b)`."""
        if len(ops) == 1:
            return _compare(left, ops[0], rights[0])
        first, middle = self._temporary(), self._temporary()
        rest = _later(self._chain(_load(middle), ops[1:], rights[1:]))
        both = _call("both", _compare(_load(first), ops[0], _load(middle)), rest, True)
        return ast.Call(ast.Lambda(make_arguments(first, middle), both), [left, rights[0]], [])

    def _take_held(self, value: ast.expr) -> ast.expr:
        """An item or an attribute that is assigned, alone or in a tuple, gives its value."""
        if isinstance(value, ast.Tuple):
            value.elts = list(map(self._take_held, value.elts))
            return value
        result: ast.expr = self.visit(value)
        return _call("take", result) if isinstance(value, ast.Attribute | ast.Subscript) else result

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        node.targets = [self.visit(target) for target in node.targets]
        node.value = self._take_held(node.value)
        is_several = isinstance(node.value, ast.List | ast.ListComp) or len(node.targets) > 1
        if is_several or isinstance(node.targets[0], ast.Tuple | ast.List):
            node.value = _call("hold", node.value)
        return [node, *_rebind("assign", *node.targets)]

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            return [node]
        check = ast.Expr(_call("read", node.target.id, _load(node.target.id)))
        return [check, node, *_rebind("assign", node.target)]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.stmt]:
        self.generic_visit(node)
        if node.value is not None:
            value = _call("convert", node.value, _later(node.annotation))
            return [ast.Assign([node.target], value), *_rebind("assign", node.target)]
        if isinstance(node.target, ast.Name) and (name := node.target.id) in self._parameters:
            return [_set(name, _call("annotate", name, _load(name), _later(node.annotation)))]
        return [ast.Pass()]

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        self.generic_visit(node)
        branch = self._temporary()
        return [
            _set(branch, _call("branch", node.test)),
            ast.If(_call("enter", True, on=branch), node.body, []),
            ast.If(_call("enter", False, on=branch), node.orelse or [ast.Pass()], []),
            ast.Expr(_call("close", on=branch)),
        ]

    def visit_For(self, node: ast.For) -> ast.stmt:
        call = node.iter
        is_range = isinstance(call, ast.Call) and ast.unparse(call.func) == "range"
        has_jump = any(map(_has_jump, node.body))
        self.generic_visit(node)
        if isinstance(call, ast.Call) and not call.keywords:
            node.iter = _call("range" if is_range else "make_iterable", call.func, *call.args)
        node.iter = _call("iterate", node.iter, bool(node.orelse), has_jump)
        node.body[:0] = _rebind("define", node.target)
        node.end_lineno, node.end_col_offset = node.lineno, node.col_offset
        return node

    def visit_While(self, node: ast.While) -> ast.stmt:
        is_endless = isinstance(node.test, ast.Constant) and bool(node.test.value)
        self.generic_visit(node)
        iterations = _call("repeat", _later(node.test), is_endless, bool(node.orelse))
        return ast.For(ast.Name(self._temporary(), ast.Store()), iterations, node.body, node.orelse)

    def visit_With(self, node: ast.With) -> ast.stmt:
        self.generic_visit(node)
        for item in node.items:
            if isinstance(item.optional_vars, ast.Tuple | ast.List):
                item.context_expr = _call("unpacking", item.context_expr)
        node.body[:0] = _rebind("define", *(item.optional_vars for item in node.items))
        node.end_lineno, node.end_col_offset = node.lineno, node.col_offset
        return node

    def visit_Break(self, node: ast.Break) -> ast.stmt:
        return ast.If(_call("jump", "break"), [node], [])

    def visit_Continue(self, node: ast.Continue) -> ast.stmt:
        return ast.If(_call("jump", "continue"), [node], [])

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        return ast.Return(_call("leave", node.value and self.visit(node.value)))

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        message = self.visit(node.msg) if node.msg else ast.Constant(ast.unparse(node.test))
        holds = _call("check", self.visit(node.test), _later(message))
        # Not an `assert`, which `python -O` would drop from the kernel.
        failure = ast.Raise(ast.Call(_load("AssertionError"), [message], []), None)
        return ast.If(holds, [ast.Pass()], [failure])


def rewrite(function: ast.FunctionDef) -> ast.FunctionDef:
    """The result takes a `Frame`, and then a value for each of the function's parameters."""
    # Several times as fast as copy.deepcopy.
    result: ast.FunctionDef = pickle.loads(pickle.dumps(function))
    rewriter = _Rewriter(result)
    names = list_parameters(function)
    body = [_set(name, _call("define", name, _load(name))) for name in names]
    for statement in result.body:
        new = rewriter.visit(statement)
        body += new if isinstance(new, list) else [new]
    result.args = make_arguments(FRAME, *names)
    result.body, result.decorator_list, result.returns = body, [], None
    result.end_lineno, result.end_col_offset = result.lineno, result.col_offset
    return result
