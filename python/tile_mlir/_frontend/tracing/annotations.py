"""The types that parameters are annotated with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.tracing.allocations import describe, view
from tile_mlir._frontend.tree.buffers import Buffer, Space
from tile_mlir._frontend.tree.dtypes import DType
from tile_mlir._frontend.tree.expressions import Var
from tile_mlir._frontend.tree.function import Parameter
from tile_mlir._support.places import refuse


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


def make_parameter(name: str, annotation: Any) -> Parameter | None:
    dtype = annotation.dtype if isinstance(annotation, Buffer) else annotation
    if isinstance(dtype, DType) and dtype.lanes > 1:
        raise refuse(f"'{name}' cannot be passed as {dtype}; pass {dtype.element}, and use T.view")
    if isinstance(annotation, Buffer) and annotation.space == "global":
        tensor = Buffer("global", annotation.shape, annotation.dtype, annotation.given_strides)
        tensor.name, tensor.place = name, annotation.place
        return tensor
    return Var(name, annotation) if isinstance(annotation, DType) else None
