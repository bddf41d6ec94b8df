"""Kernels and macros, from their Python functions."""

import ast
import dataclasses
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from types import GenericAlias, MappingProxyType
from typing import Any

from tile_mlir._frontend.printing.printer import print_function
from tile_mlir._frontend.printing.writer import quote
from tile_mlir._frontend.syntax.source import Source
from tile_mlir._frontend.tracing.allocations import OpenSizesError
from tile_mlir._frontend.tracing.annotations import Handle, Ref, Variable, make_parameter
from tile_mlir._frontend.tracing.frames import Frame, Unavailable
from tile_mlir._frontend.tracing.trace import tracing
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.dtypes import as_dtype
from tile_mlir._frontend.tree.expressions import as_expr
from tile_mlir._frontend.tree.function import Arithmetic, Function, OpenSizes, Parameter
from tile_mlir._frontend.tree.sizes import solve
from tile_mlir._frontend.tree.statements import Op, list_arrays
from tile_mlir._support.places import refuse


def check_attribute(key: str) -> None:
    """Passes a function's attribute if it is a hint. A call checks for overlap in any case."""
    if key not in ("tir.noalias", "tirx.noalias"):
        raise refuse(
            f"out of scope: the attribute {key!r} is for TVM's passes; "
            "give options to jit, or to T.annotate_pass_configs"
        )


class PrimFunc(Function):
    """What `T.prim_func` gives."""

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    @property
    def buffer_map(self) -> Mapping[Parameter, Buffer]:
        """A tensor among `params` is its own buffer."""
        return {each: each for each in self.params if isinstance(each, Buffer)}

    @property
    def attrs(self) -> Mapping[str, Any]:
        found = {
            "global_symbol": self.name,
            "tilelang_out_idx": [number - len(self.params) for number in self.outputs],
            "tilelang_pass_configs": dict(self.pass_configs),
            "tilelang_compile_flags": list(self.compile_flags),
        }
        return MappingProxyType({key: value for key, value in found.items() if value})

    def with_attr(self, key: str | Mapping[str, Any], value: Any = None) -> "PrimFunc":
        """A copy that has this attribute, or these."""
        if not isinstance(key, str):
            return functools.reduce(lambda made, item: made.with_attr(*item), key.items(), self)
        result = dataclasses.replace(self, printed={})
        if key == "global_symbol":
            result.name = str(value)
        elif key == "tilelang_pass_configs":
            result.pass_configs = dict(value)
        elif key == "tilelang_compile_flags":
            result.compile_flags = [value] if isinstance(value, str) else list(value)
        else:
            check_attribute(key)
        return result

    with_attrs = with_attr

    def show(self) -> None:
        print(self.script())

    def script(self) -> str:
        """Its tile IR."""
        return print_function(self, Arithmetic())

    __str__ = script


def as_prim_func(value: object) -> PrimFunc:
    if not isinstance(value, PrimFunc):
        raise refuse(f"expected a function under @T.prim_func, found {type(value).__name__}")
    return value


def drop_unused_tensors(function: PrimFunc) -> PrimFunc:
    """A copy that takes no tensor that it neither uses nor returns."""
    if function.open_sizes is not None:
        raise function.place.refuse(
            "the unused tensors of a function whose tiles have dynamic sizes are not known; "
            "leave out apply_simplify or simplify_prim_func"
        )
    returned = [function.params[number] for number in function.outputs]
    used = {each.base for each in list_arrays(function.body)} | set(returned)
    params = [each for each in function.params if not isinstance(each, Buffer) or each in used]
    numbers = {id(each): number for number, each in enumerate(params)}
    outputs = [numbers[id(each)] for each in returned]
    return dataclasses.replace(function, params=params, outputs=outputs, printed={})


# A function's arguments, its parameters so far, and what adds to those as it runs.
Preparation = tuple[Sequence[Any], Mapping[str, Parameter], Callable[[str, Any], Any]]


def _prepare(source: Source) -> Preparation:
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
    return values, parameters, declare


def prim_func(function: Any) -> PrimFunc:
    return trace_function(Source(function), _prepare, {})


def trace_function(
    source: Source,
    prepare: Callable[[Source], Preparation],
    constants: Mapping[str, int],
    sizes: Mapping[str, int] = MappingProxyType({}),
) -> PrimFunc:
    """`constants` are for `T.const`, and `sizes` for those of `T.dynamic` that tiles have."""
    values, parameters, declare = prepare(source)
    lack = None
    try:
        with source.place.refusing_depth(), tracing(constants, sizes) as trace:
            result = source.rewritten(Frame(declare), *values)
    except OpenSizesError as error:
        result, lack = tuple(trace.outputs), error
    returned = [] if result is None else list(result) if isinstance(result, tuple) else [result]
    if sorted(map(id, returned)) != sorted(map(id, trace.outputs)):
        raise source.place.refuse("a kernel must return each tensor of T.empty, and nothing else")
    outputs = [len(parameters) + trace.outputs.index(each) for each in returned]
    name = source.function.__name__
    params = [parameters[each] for each in source.parameters if each in parameters] + trace.outputs
    params = [each.get_parameter() if isinstance(each, Handle) else each for each in params]
    params = [each.base if isinstance(each, Buffer) else each for each in params]
    options = trace.pass_configs, trace.compile_flags
    function = PrimFunc(name, source.place, params, trace.body, outputs, *options)
    if lack is not None:
        frozen = source.freeze()
        _leave_open(
            function, lack, lambda n: trace_function(frozen, prepare, constants, {**sizes, **n})
        )
    return function


def _leave_open(
    function: PrimFunc, lack: OpenSizesError, trace: Callable[[Mapping[str, int]], PrimFunc]
) -> None:
    if not lack.names <= {each.size.name for each in solve(function.params)}:
        raise lack
    message = quote(f"this is compiled anew for each value of {', '.join(sorted(lack.names))}")
    function.body = [Op("tile.assert {0}, " + message, [as_expr(False)], place=function.place)]
    function.open_sizes = OpenSizes(lack.names, trace)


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
