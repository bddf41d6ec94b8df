"""Adapts a kernel's text to the oracle, where Python lets no object take over an operator.

Branches, loops and jumps stay Python's own. Each call that this adds is a name of `oracle.HELPERS`.
"""

import ast


def _call(node, name, *arguments):
    function = ast.copy_location(ast.Name(name, ast.Load()), node)
    return ast.copy_location(ast.Call(function, list(arguments), []), node)


def _constant(node, value):
    return ast.copy_location(ast.Constant(value), node)


def _is_call(node, name):
    return isinstance(node, ast.Call) and getattr(node.func, "attr", None) == name


def _as_load(target):
    fields = dict(ast.iter_fields(target)) | {"ctx": ast.Load()}
    return ast.copy_location(type(target)(**fields), target)


def _assign(node, target, value):
    if isinstance(target, ast.Name):
        value = _call(node, "_assign", _call(node, "locals"), _constant(node, target.id), value)
        return ast.copy_location(ast.Assign([target], value), node)
    if isinstance(target, ast.Attribute):
        place = _call(node, "vars", target.value), _constant(node, target.attr)
    else:
        place = target.value, target.slice
    return ast.copy_location(ast.Expr(_call(node, "_assign", *place, value)), node)


def _loop_over_threads(body):
    """From `tx = T.get_thread_binding()` to the next barrier, each thread runs the statements."""
    for first, node in enumerate(body):
        if isinstance(node, ast.Assign) and _is_call(node.value, "get_thread_binding"):
            ends = (n for n, each in enumerate(body) if n > first and _is_barrier(each))
            end = next(ends)
            loop = ast.For(node.targets[0], _call(node, "_threads"), body[first + 1 : end], [])
            return [*body[:first], ast.copy_location(loop, node), *_loop_over_threads(body[end:])]
    return body


def _is_barrier(node):
    return isinstance(node, ast.Expr) and _is_call(node.value, "sync_threads")


class _Rewriter(ast.NodeTransformer):
    def _leave_alone(self, node):
        return node

    visit_Name = visit_Constant = visit_Attribute = visit_arguments = _leave_alone  # noqa: N815

    def visit_With(self, node):
        [item] = node.items
        loop = ast.For(item.optional_vars, item.context_expr, _loop_over_threads(node.body), [])
        return self.visit(ast.copy_location(loop, node))

    def visit_For(self, node):
        self.generic_visit(node)
        if isinstance(node.iter, ast.Call) and getattr(node.iter.func, "id", None) == "range":
            node.iter.func.id = "_range"
        return node

    def visit_Assign(self, node):
        self.generic_visit(node)
        [target] = node.targets
        if isinstance(target, ast.Tuple):
            held = ast.copy_location(ast.Name("_held", ast.Store()), node)
            result = [ast.copy_location(ast.Assign([held], _call(node, "_hold", node.value)), node)]
            value = _call(node, "next", _as_load(held))
            return result + [_assign(node, each, value) for each in target.elts]
        if _is_call(node.value, "alloc_var"):
            return node
        return _assign(node, target, node.value)

    def visit_AugAssign(self, node):
        self.generic_visit(node)
        value = ast.copy_location(ast.BinOp(_as_load(node.target), node.op, node.value), node)
        return _assign(node, node.target, value)

    def visit_BoolOp(self, node):
        self.generic_visit(node)
        return _call(node, "_and" if isinstance(node.op, ast.And) else "_or", *node.values)

    def visit_UnaryOp(self, node):
        self.generic_visit(node)
        return _call(node, "_not", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_IfExp(self, node):
        """Both arms are evaluated, since the type depends on both."""
        self.generic_visit(node)
        return _call(node, "_select", node.test, node.body, node.orelse)

    def visit_Compare(self, node):
        self.generic_visit(node)
        if isinstance(node.ops[0], ast.In | ast.NotIn):
            found = _call(node, "_contains", node.left, *node.comparators)
            return found if isinstance(node.ops[0], ast.In) else _call(node, "_not", found)
        links = [
            ast.copy_location(ast.Compare(left, [op], [right]), node)
            for left, op, right in zip(
                [node.left, *node.comparators], node.ops, node.comparators, strict=False
            )
        ]
        return _call(node, "_and", *links) if len(links) > 1 else node

    def visit_Slice(self, node):
        self.generic_visit(node)
        stop = node.upper
        is_sum = isinstance(stop, ast.BinOp) and isinstance(stop.op, ast.Add)
        is_fixed = is_sum and node.lower and isinstance(stop.right, ast.Constant)
        if is_fixed and ast.dump(stop.left) == ast.dump(node.lower):
            return _call(node, "_run", node.lower, stop.right)
        return node


def rewrite(source):
    """The module without its imports, whose names the oracle supplies."""
    module = ast.parse(source)
    module.body = [each for each in module.body if not isinstance(each, ast.Import)]
    return _Rewriter().visit(module)
