"""Watching the kernels that a test calls."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from .records import Launch

Call = Callable[[Sequence[Any]], Any]
# For one test. A tuner calls hundreds of kernels, and every process holds copies on the same GPU.
MOST_LAUNCHES = 16
MOST_COPIED_BYTES = 3 << 30


def _is_tensor(value: Any) -> bool:
    return hasattr(value, "shape") and hasattr(value, "nbytes")


def _is_on_gpu(tensor: Any) -> bool:
    return bool(getattr(tensor, "is_cuda", False))


def _describe(tensor: Any) -> str:
    return f"{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape)}"


class Watcher:
    """Notes the first call of each kernel on each set of shapes.

    The calls are timed only once the test has its verdict. A kernel that prints, or that writes
    through a table of pointers, would otherwise change that verdict by running again.
    """

    def __init__(self, least_timed_bytes: int) -> None:
        self._least_timed_bytes = least_timed_bytes
        self.reset()

    def reset(self) -> None:
        self.launches: list[Launch] = []
        # The kernels are held, so that no other gets the same `id`.
        self._seen: dict[tuple[object, ...], object] = {}
        self._replays: list[tuple[Launch, Call, list[Any]]] = []
        self._copied_bytes = 0

    def watch(
        self, kernel: object, name: str, call: Call, values: Sequence[Any], saved: str = ""
    ) -> Any:
        """Gives `call(values)`."""
        torch = sys.modules.get("torch")
        if torch and torch.compiler.is_compiling():
            return call(values)
        tensors = [each for each in values if _is_tensor(each)]
        key = (id(kernel), *map(_describe, tensors))
        if key in self._seen or len(self.launches) >= MOST_LAUNCHES:
            return call(values)
        copies = self._copy(values, tensors)
        result = call(values)
        returned = result if isinstance(result, list | tuple) else [result]
        tensors += [each for each in returned if _is_tensor(each)]
        scalars = [repr(each)[:40] for each in values if not _is_tensor(each)]
        is_on_gpu = not tensors or any(map(_is_on_gpu, tensors))
        launch = Launch(name, [*map(_describe, tensors)], scalars, is_on_gpu, saved=saved)
        self._seen[key] = kernel
        self.launches.append(launch)
        if copies and sum(each.nbytes for each in tensors) >= self._least_timed_bytes:
            self._replays.append((launch, call, copies))
        return result

    def _copy(self, values: Sequence[Any], tensors: Sequence[Any]) -> list[Any] | None:
        """The arguments as they are before the call, if it can be timed."""
        if not tensors or not all(map(_is_on_gpu, tensors)):
            return None
        from . import timing

        size = sum(each.untyped_storage().nbytes() for each in tensors)
        is_capturing = sys.modules["torch"].cuda.is_current_stream_capturing()
        if is_capturing or self._copied_bytes + size > MOST_COPIED_BYTES:
            return None
        self._copied_bytes += size
        return timing.duplicate(values)

    def time_launches(self) -> bool:
        """Whether there were any to time."""
        if not self._replays:
            return False
        from . import timing

        for launch, call, values in self._replays:
            launch.microseconds = timing.time_call(call, values)
        return True
