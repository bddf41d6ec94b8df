"""A kernel's parameters, as TileLang describes them."""

from dataclasses import dataclass, field
from typing import Any

from tile_mlir._frontend.tracing.annotations import Handle
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.dtypes import DType
from tile_mlir._frontend.tree.function import Parameter
from tile_mlir._runtime.arguments import Argument


@dataclass
class KernelParam:
    """An entry of a kernel's `params`, and what `supply_prog` is told of a parameter."""

    dtype: DType
    shape: list[Any]
    name: str = field(default="", repr=False, compare=False)

    def torch_dtype(self) -> Any:
        return self.dtype.as_torch()

    def is_scalar(self) -> bool:
        return not self.shape

    def is_boolean(self) -> bool:
        return self.dtype.kind == "bool"

    def is_unsigned(self) -> bool:
        return self.dtype.kind == "uint"

    def is_float8(self) -> bool:
        return self.dtype.is_float8


def adapt(argument: Argument, parameter: Parameter) -> Argument:
    """Tells the argument what the IR does not say of the parameter."""
    argument.dtype = parameter.dtype.array_name
    argument.is_packed = parameter.dtype.is_packed
    argument.has_rank_0 = isinstance(parameter, Buffer) and parameter.has_rank_0
    argument.is_address = isinstance(parameter, Handle)
    return argument


def describe(parameter: Parameter) -> KernelParam:
    return KernelParam(parameter.dtype, list(getattr(parameter, "shape", ())), parameter.name)
