"""Random inputs for a kernel: PyTorch's if that is installed, and otherwise NumPy's."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

from tile_mlir._frontend.tree.dtypes import DType, uint8
from tile_mlir._frontend.tree.function import Parameter
from tile_mlir._frontend.tree.integers import evaluate
from tile_mlir._runtime.pytorch import find_torch
from tile_mlir._support.places import refuse


class TensorSupplyType(Enum):
    Integer = 1
    Uniform = 2
    Normal = 3
    Randn = 4
    Zero = 5
    One = 6
    Auto = 7


def as_list(result: Any) -> list[Any]:
    """What a kernel or a reference has returned."""
    return [] if result is None else list(result) if isinstance(result, tuple | list) else [result]


def _choose_distribution(dtype: DType, supply: TensorSupplyType) -> tuple[str, int, int]:
    """A method of NumPy's Generator, and its first two arguments."""
    if supply in (TensorSupplyType.Zero, TensorSupplyType.One):
        value = int(supply is TensorSupplyType.One)
        return "integers", value, value + 1
    if supply is TensorSupplyType.Integer or not dtype.is_float:
        return "integers", -2 if dtype.is_signed else 0, 3
    if supply in (TensorSupplyType.Normal, TensorSupplyType.Randn):
        return "normal", 0, 1
    return "uniform", -1, 1


def _draw(shape: Sequence[Any], dtype: DType, supply: TensorSupplyType, is_on_gpu: bool) -> Any:
    method, *bounds = _choose_distribution(dtype, supply)
    if dtype.is_packed:
        # Every code is a number, so any bytes will do. The float 1 has the code 2.
        pair = 0x22 if dtype.is_float else 0x11
        codes = {TensorSupplyType.Zero: (0, 1), TensorSupplyType.One: (pair, pair + 1)}
        method, bounds = "integers", list(codes.get(supply, (0, 256)))
        shape, dtype = [*shape[:-1], shape[-1] // 2], uint8
    if torch := find_torch():
        values = torch.empty(shape, device="cuda" if is_on_gpu else "cpu")
        fill = getattr(values, "random_" if method == "integers" else f"{method}_")
        return fill(*bounds).to(dtype.as_torch())
    import numpy

    drawn = getattr(numpy.random.default_rng(), method)(*bounds, shape)
    try:
        return drawn.astype(dtype.array_name)
    except TypeError:
        raise refuse(f"NumPy lacks {dtype}; import ml_dtypes, or install PyTorch") from None


def make_input(
    parameter: Any, supply: TensorSupplyType, is_on_gpu: bool, sizes: Mapping[Any, int], remedy: str
) -> Any:
    """`remedy` is how the user can give inputs instead."""
    shape = [evaluate(n, sizes) for n in getattr(parameter, "shape", ())]
    if None in shape or not hasattr(parameter, "shape"):
        raise refuse(f"'{parameter.name}' is not of a fixed shape, so pass {remedy}")
    return _draw(shape, parameter.dtype, supply, is_on_gpu)


def make_inputs(
    parameters: Sequence[Parameter],
    supply: TensorSupplyType,
    is_on_gpu: bool,
    sizes: Mapping[Any, int],
    remedy: str,
) -> list[Any]:
    return [make_input(each, supply, is_on_gpu, sizes, remedy) for each in parameters]
