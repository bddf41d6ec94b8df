"""Timing kernels and checking them against a reference. All of it needs PyTorch."""

import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tile_mlir._frontend.tree.function import Parameter
from tile_mlir._runtime.kernel import Kernel
from tile_mlir._support.names import find_name
from tile_mlir._support.places import refuse
from tile_mlir.profiler._supply import TensorSupplyType, as_list, make_inputs
from tile_mlir.profiler.bench import do_bench

__all__ = ["Profiler", "TensorSupplyType", "do_bench", "torch_assert_close"]
__getattr__ = functools.partial(find_name, "tilelang.profiler")


def torch_assert_close(
    tensor_a: Any,
    tensor_b: Any,
    rtol: float = 1e-2,
    atol: float = 1e-3,
    max_mismatched_ratio: float = 0.001,
    verbose: bool = False,
    equal_nan: bool = True,
    base_name: str = "LHS",
    ref_name: str = "RHS",
) -> bool:
    """It warns of mismatches that the ratio lets pass. A NaN or an infinity is never one."""
    import torch

    if tensor_a.shape != tensor_b.shape:
        raise AssertionError(f"the shapes differ: {tensor_a.shape} and {tensor_b.shape}")
    a = torch.as_tensor(tensor_a).double()
    b = torch.as_tensor(tensor_b, device=a.device).double()
    is_wrong = ~a.isclose(b, rtol, atol, equal_nan)
    is_broken = is_wrong & ~(a.isfinite() & b.isfinite())
    if count := int(is_wrong.sum()):
        at = tuple((is_broken if is_broken.any() else is_wrong).nonzero()[0].tolist())
        message = (
            f"{count} of {a.numel()} elements differ by more than {atol=} and {rtol=}; "
            f"at {at}, {base_name} is {a[at].item()} and {ref_name} is {b[at].item()}"
        )
        if is_broken.any() or count > max_mismatched_ratio * a.numel():
            raise AssertionError(message)
        warnings.warn(message, stacklevel=2)
    return True


class Profiler:
    """Get one from a kernel's `get_profiler`."""

    def __init__(
        self,
        kernel: Kernel,
        params: Sequence[Parameter],
        result_idx: Sequence[int],
        supply: TensorSupplyType,
    ) -> None:
        self.func = kernel
        self._params = params
        self.result_idx = result_idx
        self._supply = supply

    def __call__(self, *values: Any) -> Any:
        return self.func(*values)

    def _get_inputs(
        self,
        with_output: bool = False,
        dynamic_symbolic_constraints: Mapping[str, int] | None = None,
    ) -> list[Any]:
        """TileLang's users call this too."""
        taken = [p for n, p in enumerate(self._params) if with_output or n not in self.result_idx]
        is_on_gpu, sizes = self.func.device in ("cuda", "hip"), dynamic_symbolic_constraints or {}
        return make_inputs(taken, self._supply, is_on_gpu, sizes, "'input_tensors'")

    def run_once(self, func: Callable[..., Any] | None = None) -> Any:
        return (func or self.func)(*self._get_inputs())

    def assert_allclose(
        self,
        reference_program: Callable[..., Any],
        input_tensors: Sequence[Any] | None = None,
        atol: float = 1e-2,
        rtol: float = 1e-2,
        max_mismatched_ratio: float = 0.01,
    ) -> None:
        inputs = self._get_inputs() if input_tensors is None else input_tensors
        expected = as_list(reference_program(*inputs))
        found = as_list(self.func(*inputs))
        if not found or len(found) != len(expected):
            raise AssertionError(
                f"the kernel returns {len(found)} tensors, and the reference {len(expected)}"
            )
        for own, other in zip(found, expected, strict=True):
            if other is not None:
                names = {"base_name": "the kernel's", "ref_name": "the reference's"}
                torch_assert_close(
                    own, other, rtol, atol, max_mismatched_ratio, False, True, **names
                )

    def manual_assert_close(
        self,
        reference_program: Callable[..., Any],
        input_tensors: Sequence[Any] | None = None,
        manual_check_prog: Callable[[list[Any], list[Any]], Any] | None = None,
    ) -> None:
        """`manual_check_prog` takes the kernel's outputs and the reference's, as lists."""
        if manual_check_prog is None:
            raise refuse("this needs a 'manual_check_prog'; without one, use assert_allclose")
        inputs = self._get_inputs() if input_tensors is None else input_tensors
        expected = as_list(reference_program(*inputs))
        manual_check_prog(as_list(self.func(*inputs)), expected)

    def assert_consistent(self, repeat: int = 10) -> None:
        """Runs on the same inputs must agree, as `torch.allclose` judges."""
        inputs = self._get_inputs()
        first = as_list(self.func(*inputs))
        names = {"base_name": "a later run's", "ref_name": "the first run's"}
        for _ in range(repeat):
            for own, other in zip(as_list(self.func(*inputs)), first, strict=True):
                torch_assert_close(own, other, 1e-5, 1e-8, 0, False, True, **names)

    def do_bench(
        self,
        func: Callable[..., Any] | None = None,
        warmup: float = 25,
        rep: float = 100,
        n_warmup: int = 0,
        n_repeat: int = 0,
        input_tensors: Sequence[Any] | None = None,
        dynamic_symbolic_constraints: Mapping[str, int] | None = None,
        **options: Any,
    ) -> Any:
        """Times the kernel, or `func` on its inputs. It takes the options of `do_bench`."""
        inputs = input_tensors
        if inputs is None:
            inputs = self._get_inputs(False, dynamic_symbolic_constraints)
        call = functools.partial(func or self.func, *inputs)
        return do_bench(call, warmup, rep, n_warmup, n_repeat, **options)
