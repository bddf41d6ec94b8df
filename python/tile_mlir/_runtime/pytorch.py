"""What PyTorch must know of a call, since it cannot see into a kernel.

A call does not import it: whoever passes its tensors has done so.
"""

import contextlib
import ctypes
import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tile_mlir._runtime import capi
from tile_mlir._support.errors import TileError
from tile_mlir._support.libraries import is_tensor
from tile_mlir._support.places import refuse

_WRAPPER = "wrap the call in a torch.autograd.Function or a torch.library.custom_op"


def find_torch() -> Any:
    """Imports it. None if it is not installed."""
    return importlib.util.find_spec("torch") and importlib.import_module("torch")


def find_torch_cuda() -> Any:
    """`torch.cuda`, or None if there is no GPU that PyTorch can use."""
    torch = find_torch()
    return torch.cuda if torch and torch.cuda.is_available() else None


def get_stream_getter() -> Callable[[int], int]:
    """It takes a GPU's number."""
    # torch.cuda.current_stream would take longer than all the rest of a call.
    getter: Callable[[int], int] = sys.modules["torch"]._C._cuda_getCurrentRawStream
    return getter


def find_current_gpu() -> int | None:
    """None unless PyTorch has started its driver."""
    torch = sys.modules.get("torch")
    return torch.cuda.current_device() if torch and torch.cuda.is_initialized() else None


def select_gpu_of(values: Iterable[Any]) -> contextlib.AbstractContextManager[Any]:
    """Makes that of the first tensor current, so that a kernel is compiled for it."""
    torch = sys.modules.get("torch")
    tensors = [each for each in values if is_tensor(each) and each.is_cuda]
    return torch.cuda.device_of(tensors[0]) if torch and tensors else contextlib.nullcontext()


@functools.cache
def _define_no_backward() -> Any:
    class Kernel(sys.modules["torch"].autograd.Function):  # type: ignore[misc]
        """Stands in the graph for a write of `output`, which the caller makes."""

        @staticmethod
        def forward(context: Any, output: Any, message: str, *_: Any) -> Any:
            context.message = message
            context.mark_dirty(output)
            return output

        @staticmethod
        def backward(context: Any, *_: Any) -> Any:
            raise TileError(context.message)

        jvp = backward

    return Kernel


class Bookkeeper:
    """For the calls of one kernel."""

    def __init__(self, kernel: str) -> None:
        self._kernel = kernel
        self._torch = torch = sys.modules["torch"]
        self._is_tracing = torch._C._is_tracing
        self._has_modes = torch._C._is_torch_function_mode_enabled
        self._count_dispatch_modes = torch._C._len_torch_dispatch_stack
        self._forward_mode = torch.autograd.forward_ad
        # Autograd then refuses a backward pass that needs the tensor's old values.
        self.note_write = torch.autograd.graph.increment_version

    def is_watched(self) -> bool:
        """Whether a tracer or forward-mode autograd may be at work."""
        return bool(
            self._is_tracing()
            or self._has_modes()
            or self._count_dispatch_modes()
            or self._forward_mode._current_level >= 0
        )

    def prepare(self, read: Sequence[Any], written: Sequence[Any], may_need_grad: bool) -> None:
        """Comes before the kernel runs. Unless `may_need_grad`, none of the tensors does."""
        self._refuse_tracing()
        if self._forward_mode._current_level >= 0 or (
            may_need_grad and self._torch.is_grad_enabled()
        ):
            self._enter_in_graph(read, written)
        for tensor in written:
            self.note_write(tensor)

    def _refuse_tracing(self) -> None:
        tracer = sys.modules.get("torch.fx.experimental.proxy_tensor")
        if self._is_tracing() or (tracer and tracer.get_proxy_mode()):
            raise refuse(
                f"PyTorch is tracing, and its graph would lack the kernel '{self._kernel}'; "
                "wrap the call in a torch.library.custom_op"
            )

    def _enter_in_graph(self, read: Sequence[Any], written: Sequence[Any]) -> None:
        message = str(refuse(f"the kernel '{self._kernel}' has no backward pass; {_WRAPPER}"))
        outputs = [each for each in written if each.is_floating_point()]
        if self._torch.is_grad_enabled() and any(t.requires_grad and t.is_leaf for t in outputs):
            raise refuse(
                f"the kernel '{self._kernel}' writes a leaf tensor that requires grad; "
                f"call it under torch.no_grad(), or {_WRAPPER}"
            )
        for output in outputs:
            try:
                _define_no_backward().apply(output, message, *(t for t in read if t is not output))
            except RuntimeError as error:
                if not output._is_view():
                    raise
                raise refuse(
                    f"the kernel '{self._kernel}' reads a tensor that requires grad, and writes a "
                    "view that autograd allows no write to, such as one from chunk, split, unbind "
                    f"or iteration; slice the tensor, call it under torch.no_grad(), or {_WRAPPER}"
                ) from error


class Workspaces:
    """Takes them from PyTorch's cache, which may hold nearly all of the GPU's memory."""

    def __init__(self, gpu: int) -> None:
        torch = sys.modules["torch"]
        self._empty = functools.partial(torch.empty, dtype=torch.uint8, device=gpu)
        # By their addresses.
        self._held: dict[int, Any] = {}
        self._error: BaseException | None = None
        callbacks = capi.Allocate(self._allocate), capi.Release(self._release)
        self._allocator = ctypes.pointer(capi.Allocator(*callbacks))

    def _allocate(self, context: int, count: int, stream: int) -> int | None:
        try:
            tensor = self._empty(count)
        except BaseException as error:
            # ctypes would drop it.
            self._error = error
            return None
        self._held[address := tensor.data_ptr()] = tensor
        return int(address)

    def _release(self, context: int, address: int, stream: int) -> None:
        del self._held[address]

    def serve(self, start: Callable[[bytes], object], packed: bytes) -> None:
        """Starts a program on PyTorch's current stream, whose memory that cache gives."""
        capi.set_allocator(self._allocator)
        try:
            start(packed)
        except TileError as failure:
            error, self._error = self._error, None
            raise error or failure from None
        finally:
            capi.set_allocator(None)
