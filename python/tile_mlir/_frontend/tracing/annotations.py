"""The types that parameters are annotated with."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.tracing.allocations import describe, view
from tile_mlir._frontend.tree.buffers import Buffer, Space
from tile_mlir._frontend.tree.dtypes import DType, as_dtype, int32, int64, uint64
from tile_mlir._frontend.tree.expressions import Size, Var
from tile_mlir._frontend.tree.function import Parameter
from tile_mlir._support.places import here, refuse, refuse_keywords


@dataclass(frozen=True)
class ArrayKind:
    """`T.Tensor` and its like, which make annotations by a call or by brackets."""

    space: Space
    is_strided: bool = False

    def __call__(self, shape: Any, *rest: Any, **keywords: Any) -> Buffer:
        names = ("strides", "dtype") if self.is_strided else ("dtype", "data")
        given = dict(zip(names, rest, strict=False)) | keywords
        if len(rest) > len(names) or not set(given) <= {*names, "strides", "scope"}:
            raise refuse(f"Tile supports only a shape, '{names[0]}' and '{names[1]}' here")
        dtype, scope = given.get("dtype", "float32"), given.get("scope")
        if given.get("data") is None:
            result = describe(self.space, shape, dtype, given.get("strides"))
        else:
            refuse_keywords("a view", strides=given.get("strides"))
            result = view(given["data"], shape, dtype)
        if scope and scope.removesuffix(".dyn").rpartition(".")[2] != result.space:
            raise refuse(f"this is a {result.space} array, found the scope {scope!r}")
        return result

    def __getitem__(self, key: Any) -> Buffer:
        is_shape = not isinstance(key, tuple) or not any(isinstance(k, str | Sequence) for k in key)
        return self(key) if is_shape else self(*key)


class Ref:
    """Annotates a macro's parameter that assignments write through."""

    def __class_getitem__(cls, dtype: Any) -> type:
        return cls


class _StandsForVar(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, Var)


class Variable(metaclass=_StandsForVar):
    """`T.Var`. A call gives a value that a tensor's shape or `T.let` is to define.

    As the annotation of a macro's parameter, it means `T.Ref`.
    """

    def __new__(cls, name: str, dtype: Any = "int32") -> Any:
        own = as_dtype(dtype)
        if own.lanes > 1:
            raise refuse(f"a {own} cannot be declared without a value; use T.alloc_var")
        return Size(name, own) if own in (int32, int64) else Var(name, own)


_numbers = itertools.count()
DType.declare = lambda dtype: Variable(f"unnamed{next(_numbers)}", dtype)


class Handle(Var):
    """A parameter of the type `T.handle`, which `T.match_buffer` makes a tensor."""

    def __init__(self, name: str) -> None:
        super().__init__(name, uint64)
        self.place = here()
        self.tensor: Parameter | None = None

    def get_tensor(self) -> Parameter:
        if self.tensor is None:
            raise self.place.refuse(f"the handle '{self.name}' needs a T.match_buffer")
        return self.tensor


def make_parameter(name: str, annotation: Any) -> Parameter | None:
    if annotation is Handle:
        return Handle(name)
    dtype = annotation.dtype if isinstance(annotation, Buffer) else annotation
    if isinstance(dtype, DType) and dtype.lanes > 1:
        raise refuse(f"'{name}' cannot be passed as {dtype}; pass {dtype.element}, and use T.view")
    if isinstance(annotation, Buffer) and annotation.space == "global":
        tensor = Buffer("global", annotation.shape, annotation.dtype, annotation.given_strides)
        tensor.name, tensor.place = name, annotation.place
        return tensor
    return Var(name, annotation) if isinstance(annotation, DType) else None
