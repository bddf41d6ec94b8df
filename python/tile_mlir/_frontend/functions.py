"""Kernels and macros, from their Python functions."""

import ast
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tile_mlir._frontend.buffers import Buffer, Space
from tile_mlir._frontend.dtypes import DType, as_dtype
from tile_mlir._frontend.expressions import Var
from tile_mlir._frontend.frames import Frame
from tile_mlir._frontend.places import Place, refuse
from tile_mlir._frontend.source import Source, walk_own
from tile_mlir._frontend.statements import Block
from tile_mlir._frontend.trace import tracing
from tile_mlir._frontend.variables import describe, view

Parameter = Buffer | Var


@dataclass(frozen=True)
class ArrayKind:
    """`T.Tensor` and its like, which make annotations by a call or by brackets."""

    space: Space
    is_strided: bool = False

    def __call__(self, shape: Any, *rest: Any, **keywords: Any) -> Buffer:
        names = ("strides", "dtype") if self.is_strided else ("dtype", "data")
        given = dict(zip(names, rest, strict=False)) | keywords
        if len(rest) > len(names) or not set(given) <= set(names):
            raise refuse(f"Tile supports only a shape, '{names[0]}' and '{names[1]}' here")
        dtype = given.get("dtype", "float32")
        if given.get("data") is not None:
            return view(given["data"], shape, dtype)
        return describe(self.space, shape, dtype, given.get("strides"))

    def __getitem__(self, key: Any) -> Buffer:
        is_shape = not isinstance(key, tuple) or not any(isinstance(k, str | Sequence) for k in key)
        return self(key) if is_shape else self(*key)


class Ref:
    """Annotates a macro's parameter that assignments write through."""

    def __class_getitem__(cls, dtype: Any) -> type:
        return cls


@dataclass(eq=False)
class PrimFunc:
    """A traced function."""

    name: str
    place: Place
    params: list[Parameter]
    body: Block
    # The numbers of the parameters that it returns.
    outputs: list[int] = field(default_factory=list)

    def script(self) -> str:
        """Its tile IR."""
        from tile_mlir._frontend.printer import print_function

        return print_function(self).text

    __str__ = script


def _make_parameter(name: str, annotation: Any) -> Parameter | None:
    if isinstance(annotation, Buffer) and annotation.space == "global":
        tensor = Buffer("global", annotation.shape, annotation.dtype, annotation.given_strides)
        tensor.name, tensor.place = name, annotation.place
        return tensor
    return Var(name, annotation) if isinstance(annotation, DType) else None


def prim_func(function: Any) -> PrimFunc:
    source = Source(function)
    parameters = []
    for name in source.parameters:
        annotation = source.find_annotation(name)
        if annotation is int or annotation is float or annotation is bool:
            annotation = as_dtype(annotation)
        parameter = _make_parameter(name, annotation)
        if parameter is None:
            raise source.place.refuse(
                f"parameter '{name}' needs a type such as T.Tensor((M, N), dtype) or T.int32"
            )
        parameters.append(parameter)
    return trace_function(source, parameters, parameters, {})


def trace_function(
    source: Source,
    values: Sequence[Any],
    parameters: Sequence[Parameter],
    constants: Mapping[str, int],
    declare: Callable[[str, Any], Any] | None = None,
) -> PrimFunc:
    with tracing(constants) as trace:
        result = source.rewritten(Frame(declare), *values)
    returned = [] if result is None else list(result) if isinstance(result, tuple) else [result]
    if sorted(map(id, returned)) != sorted(map(id, trace.outputs)):
        raise source.place.refuse("a kernel must return each tensor of T.empty, and nothing else")
    outputs = [len(parameters) + trace.outputs.index(each) for each in returned]
    name = source.function.__name__
    params = [*parameters, *trace.outputs]
    return PrimFunc(name, source.place, params, trace.body, outputs)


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
        named = (n.arg for n in nodes if n.annotation and "Ref" in ast.unparse(n.annotation))
        return {name for name in named if self._source.find_annotation(name) is Ref}

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        frame = Frame()
        values = self._source.bind(*arguments, **keywords)
        passed = [
            frame.refer(name, value) if name in self._references else value
            for name, value in zip(self._source.parameters, values, strict=True)
        ]
        return self._source.rewritten(frame, *passed)


class _AllDeclaredError(Exception):
    """Ends a trace that looks only for the parameters' types."""


class _Undeclared:
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"'{self._name}', whose annotation has not been reached"

    def __getattr__(self, _: str) -> Any:
        raise refuse(f"'{self._name}' is used before the statement that annotates it")

    def __getitem__(self, _: Any) -> Any:
        return self.anything


class EagerFunction:
    """A function that takes its tensors beside its compile-time values."""

    def __init__(self, source: Source) -> None:
        self._source = source
        own = list(walk_own(source.definition))
        self._in_body = {
            ast.unparse(node.target)
            for node in own
            if isinstance(node, ast.AnnAssign) and node.value is None
        } & set(source.parameters)
        self._annotations = {name: self._find_annotation(name) for name in source.parameters}
        # The parameters that a call passes on to the kernel.
        self.run_time_names = [
            name
            for name, annotation in self._annotations.items()
            if name in self._in_body or isinstance(annotation, Buffer | DType | ArrayKind)
        ]
        called = {
            ast.unparse(node.func).split(".")[-1] for node in own if isinstance(node, ast.Call)
        }
        # If not, the function returns a `prim_func`.
        self.is_eager = bool(self.run_time_names or "Kernel" in called)

    def _find_annotation(self, name: str) -> Any:
        try:
            return self._source.find_annotation(name)
        except NameError:
            # A postponed annotation may name what only a type checker imports.
            return None

    def _prepare(
        self, given: Mapping[str, Any]
    ) -> tuple[list[Any], dict[str, Parameter], Callable[[str, Any], Any]]:
        """The function's arguments, the parameters known so far, and what adds to those."""
        found: dict[str, Parameter] = {}

        def declare(name: str, annotation: Any) -> Any:
            parameter = _make_parameter(name, annotation)
            if parameter is None:
                raise refuse(f"'{name}' needs a type such as T.Tensor((M, N), dtype) or T.int32")
            found[name] = parameter
            return parameter

        values = []
        for name in self._source.parameters:
            if name not in self.run_time_names:
                values.append(given[name])
            elif name in self._in_body:
                values.append(_Undeclared(name))
            else:
                values.append(declare(name, self._annotations[name]))
        return values, found, declare

    def find_parameters(self, given: Mapping[str, Any]) -> tuple[dict[str, Parameter], list[str]]:
        """The run-time parameters, whose shapes hold the names of T.const, and those names."""
        values, found, declare = self._prepare(given)

        def declare_until_done(name: str, annotation: Any) -> Any:
            parameter = declare(name, annotation)
            if len(found) == len(self.run_time_names):
                raise _AllDeclaredError
            return parameter

        with tracing(None) as trace:
            try:
                if self._in_body:
                    self._source.rewritten(Frame(declare_until_done), *values)
            except _AllDeclaredError:
                pass
        return found, trace.declared

    def trace(self, given: Mapping[str, Any], constants: Mapping[str, int]) -> PrimFunc:
        values, found, declare = self._prepare(given)
        function = trace_function(self._source, values, [], constants, declare)
        parameters = [found[name] for name in self.run_time_names if name in found]
        function.params[:0] = parameters
        function.outputs = [number + len(parameters) for number in function.outputs]
        return function
