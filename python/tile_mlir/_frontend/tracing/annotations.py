"""The types that parameters are annotated with."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.tracing.allocations import back_with_scalars, describe, view
from tile_mlir._frontend.tracing.trace import current, pin, record
from tile_mlir._frontend.tree.buffers import Buffer, Space
from tile_mlir._frontend.tree.dtypes import DType, as_dtype, handle, int32, int64, ptr, uint64
from tile_mlir._frontend.tree.expressions import Size, Var, as_integer
from tile_mlir._frontend.tree.function import Parameter
from tile_mlir._frontend.tree.statements import Declare, Launch
from tile_mlir._support.places import here, refuse

# The last two are hints.
_KEYWORDS = ("data", "strides", "scope", "align", "offset_factor")


@dataclass(frozen=True)
class ArrayKind:
    """`T.Tensor` and its like, which make annotations by a call or by brackets."""

    space: Space
    is_strided: bool = False

    def __call__(self, shape: Any, *rest: Any, **keywords: Any) -> Buffer:
        names = ("strides", "dtype") if self.is_strided else ("dtype", "data")
        given = dict(zip(names, rest, strict=False)) | keywords
        if len(rest) > len(names) or not set(given) <= {*names, *_KEYWORDS}:
            raise refuse(f"Tile supports only a shape, '{names[0]}' and '{names[1]}' here")
        dtype, scope = given.get("dtype", "float32"), given.get("scope")
        if given.get("data") is None:
            result = describe(self.space, shape, dtype, given.get("strides"))
        else:
            make = view if isinstance(given["data"], Buffer) else place_tensor
            result = make(given["data"], shape, dtype, given.get("strides"))
        if scope and scope.removesuffix(".dyn").rpartition(".")[2] != result.space:
            raise refuse(f"this is a {result.space} array, found the scope {scope!r}")
        return result

    def from_ptr(
        self, pointer_var: Any, shape: Any, dtype: Any = "float32", strides: Any = None
    ) -> Buffer:
        return self(shape, dtype=dtype, data=pointer_var, strides=strides)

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
    """A parameter of the type `T.handle` or `T.ptr`: an address, or what `T.match_buffer` says."""

    def __init__(self, name: str, is_address: bool) -> None:
        super().__init__(name, uint64)
        self.place = here()
        self.is_address = is_address
        self.tensor: Parameter | None = None

    def get_parameter(self) -> Parameter:
        if self.tensor is None and not self.is_address:
            raise self.place.refuse(f"the handle '{self.name}' needs a T.match_buffer")
        return self if self.tensor is None else self.tensor


def place_tensor(address: Any, shape: Any, dtype: Any = "float32", strides: Any = None) -> Buffer:
    """The tensor at an address. Nothing checks that the memory is there."""
    start = pin(as_integer(address))
    if start.dtype.bits != 64:
        raise refuse(f"an address has 64 bits, found a {start.dtype}")
    if isinstance(address, Handle):
        address.is_address = True
    tensor = describe("global", pin(shape), dtype, pin(strides))
    if tensor.dtype.lanes > 1:
        return back_with_scalars(tensor, functools.partial(place_tensor, start))
    tensor.address = start
    # Each kernel makes its own of one that the host's code names.
    return record(Declare(tensor)).buffer if current().find_owner(Launch) else tensor


def _make_pairs(name: str, annotation: Buffer) -> Buffer:
    """A call passes pairs of 4-bit elements just as it passes the elements."""
    pairs = describe("global", annotation.shape, annotation.dtype, annotation.given_strides)
    back_with_scalars(pairs, functools.partial(describe, "global"))
    pairs.name = pairs.base.name = name
    return pairs


def make_parameter(name: str, annotation: Any) -> Parameter | None:
    if annotation is handle or annotation is ptr:
        return Handle(name, annotation is ptr)
    if isinstance(annotation, Buffer) and (annotation.dtype.bits, annotation.dtype.lanes) == (4, 2):
        return _make_pairs(name, annotation)
    dtype = annotation.dtype if isinstance(annotation, Buffer) else annotation
    if isinstance(dtype, DType) and dtype.lanes > 1:
        raise refuse(f"'{name}' cannot be passed as {dtype}; pass {dtype.element}, and use T.view")
    if isinstance(annotation, Buffer) and annotation.space == "global":
        tensor = Buffer("global", annotation.shape, annotation.dtype, annotation.given_strides)
        tensor.name, tensor.place = name, annotation.place
        tensor.has_rank_0 = annotation.has_rank_0
        return tensor
    return Var(name, annotation) if isinstance(annotation, DType) else None
