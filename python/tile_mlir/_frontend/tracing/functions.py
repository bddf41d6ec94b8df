"""Kernels and macros, from their Python functions."""

import ast
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tile_mlir._frontend.printing.printer import print_function
from tile_mlir._frontend.syntax.source import Source
from tile_mlir._frontend.tracing.annotations import Handle, Ref, Variable, make_parameter
from tile_mlir._frontend.tracing.frames import Frame, Unavailable
from tile_mlir._frontend.tracing.trace import tracing
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.dtypes import as_dtype
from tile_mlir._frontend.tree.function import Function, Parameter
from tile_mlir._support.places import refuse


class PrimFunc(Function):
    """What `T.prim_func` gives."""

    def script(self) -> str:
        """Its tile IR."""
        return print_function(self)

    __str__ = script


def as_prim_func(value: object) -> PrimFunc:
    if not isinstance(value, PrimFunc):
        raise refuse(f"expected a function under @T.prim_func, found {type(value).__name__}")
    return value


def prim_func(function: Any) -> PrimFunc:
    source = Source(function)
    parameters = {}

    def declare(name: str, annotation: Any) -> Parameter:
        if annotation is int or annotation is float or annotation is bool:
            annotation = as_dtype(annotation)
        parameter = make_parameter(name, annotation)
        if parameter is None:
            raise source.place.refuse(
                f"parameter '{name}' needs a type such as T.Tensor((M, N), dtype) or T.int32"
            )
        parameters[name] = parameter
        return parameter

    values = [
        Unavailable(f"'{name}' before the statement that annotates it")
        if name in source.annotated_in_body
        else declare(name, source.find_annotation(name))
        for name in source.parameters
    ]
    return trace_function(source, values, parameters, {}, declare)


def trace_function(
    source: Source,
    values: Sequence[Any],
    parameters: Mapping[str, Parameter],
    constants: Mapping[str, int],
    declare: Callable[[str, Any], Any] | None = None,
) -> PrimFunc:
    """`declare` may add to `parameters` as the function runs."""
    with source.place.refusing_depth(), tracing(constants) as trace:
        result = source.rewritten(Frame(declare), *values)
    returned = [] if result is None else list(result) if isinstance(result, tuple) else [result]
    if sorted(map(id, returned)) != sorted(map(id, trace.outputs)):
        raise source.place.refuse("a kernel must return each tensor of T.empty, and nothing else")
    outputs = [len(parameters) + trace.outputs.index(each) for each in returned]
    name = source.function.__name__
    params = [parameters[each] for each in source.parameters if each in parameters] + trace.outputs
    params = [each.get_parameter() if isinstance(each, Handle) else each for each in params]
    params = [each.base if isinstance(each, Buffer) else each for each in params]
    options = trace.pass_configs, trace.compile_flags
    return PrimFunc(name, source.place, params, trace.body, outputs, *options)


class Macro:
    """A function whose statements stand where it is called."""

    def __init__(self, function: Any) -> None:
        self._source = Source(function)
        functools.update_wrapper(self, function)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    @functools.cached_property
    def _references(self) -> set[str]:
        """Other annotations only document a macro, and need not be valid."""
        nodes = (n for n in ast.walk(self._source.definition.args) if isinstance(n, ast.arg))
        named = (
            n.arg
            for n in nodes
            if n.annotation and re.search(r"Ref|\.Var$", ast.unparse(n.annotation))
        )
        found = {name: self._source.find_annotation(name) for name in named}
        return {name for name, kind in found.items() if kind is Ref or kind is Variable}

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        frame = Frame()
        values = self._source.bind(*arguments, **keywords)
        passed = [
            frame.refer(name, value) if name in self._references else value
            for name, value in zip(self._source.parameters, values, strict=True)
        ]
        return self._source.rewritten(frame, *passed)
