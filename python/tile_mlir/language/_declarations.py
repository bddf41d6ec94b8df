"""What a function's body says of its arrays and of how to compile it, in TVMScript's words."""

from collections.abc import Mapping, Sequence
from typing import Any

from tile_mlir._frontend.tracing.allocations import describe
from tile_mlir._frontend.tracing.annotations import Handle, Variable, make_parameter
from tile_mlir._frontend.tracing.functions import check_attribute
from tile_mlir._frontend.tracing.trace import current
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.dtypes import as_dtype
from tile_mlir._support.places import refuse, refuse_keywords
from tile_mlir.language._pointers import make_tensor
from tile_mlir.language._storage import alloc_global, alloc_var


def alloc_buffer(
    shape: Any, dtype: Any = "float32", scope: str = "global", annotations: Any = None
) -> Any:
    if scope == "local.var":
        return alloc_var(dtype).buffer
    return alloc_global(shape, dtype, scope)


def decl_buffer(
    shape: Any,
    dtype: Any = "float32",
    data: Any = None,
    strides: Any = None,
    *,
    scope: str = "global",
) -> Any:
    """A view of `data`, or else a new array."""
    if data is not None:
        return make_tensor(data, shape, dtype, strides)
    refuse_keywords("a new array", strides=strides)
    return alloc_buffer(shape, dtype, scope)


def match_buffer(
    param: Handle,
    shape: Any,
    dtype: Any = "float32",
    *,
    strides: Sequence[Any] | None = None,
    align: int = -1,
    offset_factor: int = 0,
) -> Any:
    """The tensor that a call passes for a `T.handle`. A stride may be the name of a size."""
    if not isinstance(param, Handle) or param.tensor is not None:
        raise refuse(
            "T.match_buffer needs a T.handle that it has not had; else use T.view or a slice"
        )
    given = [Variable(each) if isinstance(each, str) else each for each in strides or ()]
    tensor: Buffer = describe("global", shape, dtype, given or None)
    param.tensor = make_parameter(param.name, tensor)
    return param.tensor


def var(dtype: Any, name: str = "") -> Any:
    return Variable(name, dtype) if name else as_dtype(dtype)()


def annotate_pass_configs(configs: Mapping[Any, Any]) -> None:
    """Those that `jit` or `compile` gets override these."""
    current().pass_configs.update(configs)


def annotate_compile_flags(flags: Sequence[str] | str) -> None:
    current().compile_flags += [flags] if isinstance(flags, str) else flags


def func_attr(attrs: Mapping[str, Any]) -> None:
    for key, value in attrs.items():
        if key == "tilelang_pass_configs":
            annotate_pass_configs(value)
        elif key == "tilelang_compile_flags":
            annotate_compile_flags(value)
        # A kernel is called by its object.
        elif key != "global_symbol":
            check_attribute(key)
