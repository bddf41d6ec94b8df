"""Runs the statements of one block. A value has a last dimension for the threads, or none."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .memory import Array, Ref
from .numbers import apply, as_array, cast, demand

_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.BitAnd: np.bitwise_and,
    ast.BitOr: np.bitwise_or,
    ast.BitXor: np.bitwise_xor,
    ast.LShift: np.left_shift,
    ast.RShift: np.right_shift,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
}
_MAX_ITERATIONS = 16


@dataclass
class _Loop:
    """The threads that have jumped."""

    broken: np.ndarray
    continued: np.ndarray


def _name_call(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else call.func.id


class Machine:
    def __init__(
        self, functions: dict[str, Any], shape: Any, block: int, warp: int, events: set[str]
    ) -> None:
        self.functions, self.block, self.warp, self.events = functions, block, warp, events
        self.thread_shape = shape if isinstance(shape, tuple) else (shape, 1)
        self.numbers = np.arange(math.prod(self.thread_shape), dtype=np.int32)
        self.active = np.ones(len(self.numbers), bool)
        self.names: dict[str, Any] = {"b": np.int32(block)}
        # The seed, and each thread's sequence and position.
        self.generator: list[Any] = []
        self._loops: list[_Loop] = []

    @property
    def threads(self) -> np.ndarray:
        return np.flatnonzero(self.active)

    def spread(self, value: Any) -> np.ndarray:
        array = as_array(self.load(value))
        return np.broadcast_to(array, (*array.shape[:-1], len(self.numbers)))

    def scatter(self, values: np.ndarray) -> np.ndarray:
        """From the active threads to all. The others get a value that no check objects to."""
        result = np.ones((*values.shape[:-1], len(self.numbers)), values.dtype)
        result[..., self.active] = values
        return result

    def load(self, value: Any) -> Any:
        if isinstance(value, Array) and value.space == "variable":
            value = Ref(value, [], [])
        if not isinstance(value, Ref) or not value.is_point:
            return value
        return self.scatter(value.array.read(value.locate_elements(self.threads)))

    def store(self, target: Array | Ref, value: Any) -> None:
        ref = Ref.of(target, len(self.numbers))
        values = cast(self.spread(value)[..., self.active], ref.array.dtype)
        ref.array.write(ref.locate_elements(self.threads), values)

    def value(self, node: ast.expr) -> Any:
        return self.load(self.evaluate(node))

    def evaluate(self, node: ast.expr) -> Any:
        """Leaves an element or a variable unread."""
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return self.names[node.id]
            case ast.Tuple() | ast.List():
                return tuple(map(self.evaluate, node.elts))
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                return {self.evaluate(key): self.evaluate(value) for key, value in pairs}
            case ast.Lambda():
                return eval(ast.unparse(node), {})
            case ast.BinOp():
                op = _OPERATORS[type(node.op)]
                return apply(op, self.value(node.left), self.value(node.right))
            case ast.Compare():
                op = _OPERATORS[type(node.ops[0])]
                return apply(op, self.value(node.left), self.value(node.comparators[0]))
            case ast.BoolOp():
                return apply(_OPERATORS[type(node.op)], *map(self.value, node.values))
            case ast.UnaryOp(op=ast.USub()):
                return -self.value(node.operand)
            case ast.UnaryOp(op=ast.Not()):
                return ~cast(self.value(node.operand), "bool")
            case ast.Subscript():
                return self._subscript(self.evaluate(node.value), node.slice)
        return self._call(node)

    def _subscript(self, array: Array, key: ast.expr) -> Ref:
        starts, extents = [], []
        for dim, each in enumerate(key.elts if isinstance(key, ast.Tuple) else [key]):
            start, extent = 0, array.shape[dim]
            if not isinstance(each, ast.Slice):
                start, extent = self.value(each), None
            elif each.lower:
                start = self.value(each.lower)
                extent = int(self.spread(self.value(each.upper) - start)[self.threads[0]])
            demand(as_array(start).dtype.kind in "iu", "an index is no integer")
            starts.append(self.spread(start).astype(int))
            extents.append(extent)
        return Ref(array, starts, extents)

    def _call(self, call: ast.Call) -> Any:
        name = _name_call(call)
        self.events.add(name)
        keywords = {each.arg: self.evaluate(each.value) for each in call.keywords}
        return self.functions[name](self, *map(self.evaluate, call.args), **keywords)

    def run(self, body: list[ast.stmt]) -> None:
        for statement in body:
            if self.active.any():
                self._run_statement(statement)

    def jump(self, is_break: bool) -> None:
        mask = self._loops[-1].broken if is_break else self._loops[-1].continued
        mask |= self.active
        self.active = np.zeros_like(self.active)

    def _run_statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets=[ast.Name(name)]) if not self._is_variable(name, node.value):
                value = self.evaluate(node.value)
                self.names[name] = value if isinstance(node.value, ast.Call) else self.load(value)
            case ast.Assign():
                self.store(self.evaluate(node.targets[0]), self.value(node.value))
            case ast.AugAssign():
                op, target = _OPERATORS[type(node.op)], self.evaluate(node.target)
                self.store(target, apply(op, self.load(target), self.value(node.value)))
            case ast.Expr():
                self.evaluate(node.value)
            case ast.If():
                self._branch(node.test, node.body, node.orelse)
            case ast.For() if _name_call(node.iter) == "Parallel":
                self._run_parallel(node)
            case ast.For():
                self._run_serial(node)
            case ast.While():
                self._repeat(lambda _: self.value(node.test), node.body)
            case ast.With():
                self._run_with(node.items[0].context_expr, node.body)
            case ast.Break() | ast.Continue():
                self.jump(isinstance(node, ast.Break))

    def _is_variable(self, name: str, value: ast.expr) -> bool:
        is_new = isinstance(value, ast.Call) and _name_call(value) == "alloc_var"
        return not is_new and getattr(self.names.get(name), "space", "") == "variable"

    def _run_with(self, call: ast.Call, body: list[ast.stmt]) -> None:
        self.events.add(_name_call(call))
        if _name_call(call) == "While":
            self._repeat(lambda _: self.value(call.args[0]), body)
        else:
            self._branch(call.args[0], body[0].body, body[1].body if body[1:] else [])

    def _branch(self, test: ast.expr, then: list[ast.stmt], otherwise: list[ast.stmt]) -> None:
        entered, holds = self.active, cast(self.spread(self.value(test)), "bool")
        self.active = entered & holds
        self.run(then)
        left, self.active = self.active, entered & ~holds
        self.run(otherwise)
        self.active = self.active | left

    def _repeat(self, begin: Callable[[int], Any], body: list[ast.stmt]) -> None:
        """`begin` starts the iteration of that number, and says which threads have one."""
        loop = _Loop(np.zeros_like(self.active), np.zeros_like(self.active))
        self._loops.append(loop)
        iteration = 0
        while self.active.any():
            demand(iteration < _MAX_ITERATIONS, "a loop is too long")
            goes_on = self.spread(begin(iteration))
            loop.broken |= self.active & ~goes_on
            self.active = self.active & goes_on
            self.run(body)
            self.active, loop.continued = self.active | loop.continued, np.zeros_like(self.active)
            iteration += 1
        self.active = self._loops.pop().broken

    def _run_serial(self, node: ast.For) -> None:
        stop = self.value(node.iter.args[0])

        def begin(iteration: int) -> Any:
            self.names[node.target.id] = np.int32(iteration)
            return iteration < stop

        self._repeat(begin, node.body)

    def _find_owners(self, node: ast.For, names: list[str], shape: list[int]) -> np.ndarray:
        """The loop's layout, or that of a fragment which it spans, or else each thread in turn."""
        in_turn = np.resize(self.threads, math.prod(shape))
        if not self.active.all():
            return in_turn
        for keyword in node.iter.keywords:
            self.events.add("loop_layout")
            return self.evaluate(keyword.value)
        for each in ast.walk(node):
            if isinstance(each, ast.Subscript):
                array = self.names.get(each.value.id)
                spans = ast.unparse(each.slice).strip("()") == ", ".join(names)
                if spans and array and array.owners is not None and list(array.shape) == shape:
                    return array.owners[:1]
        return in_turn

    def _run_parallel(self, node: ast.For) -> None:
        names = [each.id for each in getattr(node.target, "elts", [node.target])]
        shape = [self.value(each) for each in node.iter.args]
        owners = self._find_owners(node, names, shape).ravel()
        entered, pending = self.active, np.arange(len(owners))
        while len(pending):
            threads, firsts = np.unique(owners[pending], return_index=True)
            self.active = np.isin(self.numbers, threads)
            indices = np.unravel_index(pending[firsts] % math.prod(shape), shape)
            for name, index in zip(names, indices, strict=True):
                self.names[name] = self.scatter(index.astype(np.int32))
            self.run(node.body)
            pending = np.delete(pending, firsts)
        self.active = entered
