"""A kernel's parameters, as TileLang describes them."""

from dataclasses import dataclass, field
from typing import Any

from tile_mlir._frontend.tree.dtypes import DType
from tile_mlir._frontend.tree.function import Parameter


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


def describe(parameter: Parameter) -> KernelParam:
    return KernelParam(parameter.dtype, list(getattr(parameter, "shape", ())), parameter.name)
