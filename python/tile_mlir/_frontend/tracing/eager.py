"""Functions in the eager style, whose bodies say which parameters are tensors."""

import ast
import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from tile_mlir._frontend.syntax.source import Source, walk_own
from tile_mlir._frontend.tracing.annotations import ArrayKind, make_parameter
from tile_mlir._frontend.tracing.frames import Frame, Unavailable
from tile_mlir._frontend.tracing.functions import PrimFunc, trace_function
from tile_mlir._frontend.tracing.trace import tracing
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.dtypes import DType
from tile_mlir._frontend.tree.function import Parameter
from tile_mlir._support.places import refuse


class _AllDeclaredError(Exception):
    """Ends a trace that looks only for the parameters' types."""


class EagerFunction:
    """A function that takes its tensors beside its compile-time values."""

    def __init__(self, source: Source) -> None:
        self._source = source
        own = list(walk_own(source.definition))
        # The parameters that a statement annotates. A call may do without those.
        self.in_body = source.annotated_in_body
        self._annotations = {name: self._find_annotation(name) for name in source.parameters}
        # The parameters that a call passes on to the kernel.
        self.run_time_names = [
            name
            for name, annotation in self._annotations.items()
            if name in self.in_body or isinstance(annotation, Buffer | DType | ArrayKind)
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
        """The function's arguments, the parameters known so far, and what adds to those.

        `given` has the compile-time values, and None for each tensor that a call does without.
        """
        found: dict[str, Parameter] = {}

        def declare(name: str, annotation: Any) -> Any:
            parameter = make_parameter(name, annotation)
            if parameter is None:
                raise refuse(f"'{name}' needs a type such as T.Tensor((M, N), dtype) or T.int32")
            found[name] = parameter
            return parameter

        values = []
        for name in self._source.parameters:
            if name in given:
                values.append(given[name])
            elif name in self.in_body:
                values.append(Unavailable(f"'{name}' before the statement that annotates it"))
            else:
                values.append(declare(name, self._annotations[name]))
        return values, found, declare

    def find_parameters(self, given: Mapping[str, Any]) -> tuple[dict[str, Parameter], list[str]]:
        """The run-time parameters, whose shapes hold the names of T.const, and those names."""
        values, found, declare = self._prepare(given)

        def declare_until_done(name: str, annotation: Any) -> Any:
            parameter = declare(name, annotation)
            if found.keys() | given.keys() >= set(self.run_time_names):
                raise _AllDeclaredError
            return parameter

        with (
            self._source.place.refusing_depth(),
            tracing(None, {}) as trace,
            contextlib.suppress(_AllDeclaredError),
        ):
            if self.in_body - given.keys():
                self._source.rewritten(Frame(declare_until_done), *values)
        return found, trace.declared

    def trace(self, given: Mapping[str, Any], constants: Mapping[str, int]) -> PrimFunc:
        return trace_function(self._source, lambda _: self._prepare(given), constants)
