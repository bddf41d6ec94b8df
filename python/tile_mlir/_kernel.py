"""Loading and calling a program."""

import ctypes
import json
import operator
import os
import sys
import warnings
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tile_mlir import _capi
from tile_mlir._arguments import Argument, allocate, is_torch, pack_scalar, pack_tensor
from tile_mlir._capi import TileError


class Kernel:
    """A compiled program. Get one from `load` or `loads`.

    Call it with the function's arguments. Tensors at the end that it only writes may be left
    out; it then allocates and returns them.

    GPU tensors are queued on PyTorch's current stream. NumPy arrays and CPU tensors are run on
    `device`, and are finished when the call returns.
    """

    def __init__(self, name: str, source: bytes, options: Sequence[tuple[str, str]]) -> None:
        packed = (_capi.Option * len(options))(
            *(_capi.Option(key.encode(), value.encode()) for key, value in options)
        )
        self._handle = _capi.create(os.fsencode(name), source, len(source), packed, len(packed))
        weakref.finalize(self, _capi.destroy, self._handle)
        description = json.loads(_capi.describe(self._handle))
        self._arguments = [Argument(**entry) for entry in description["arguments"]]
        self._device_note: str = description["device_note"]
        self.name: str = description["function"]
        self.target: str = description["target"]
        self.device: str = description["device"]

    @property
    def remarks(self) -> str:
        """Where the compiler has left a fast path, and why."""
        return str(_capi.get_remarks(self._handle))

    @property
    def assembly(self) -> str:
        """The kernels for well-aligned arguments, as PTX or AMDGCN."""
        return str(_capi.get_assembly(self._handle))

    @property
    def ptx(self) -> str:
        """The assembly, if the target is NVIDIA's."""
        if not self.target.startswith("sm_"):
            raise TileError(f"error: {self.target} has no PTX; ask for the assembly")
        return self.assembly

    def __call__(self, *values: Any) -> Any:
        missing = self._arguments[len(values) :]
        if len(values) > len(self._arguments) or any(a.read or not a.written for a in missing):
            names = ", ".join(argument.name for argument in self._arguments)
            raise TypeError(f"{self.name} takes ({names}), but got {len(values)} arguments")

        packed = (_capi.Tensor * len(self._arguments))()
        cells = []
        tensors = []
        for index, (argument, value) in enumerate(zip(self._arguments, values, strict=False)):
            if argument.sizes:
                packed[index] = pack_tensor(argument, value)
                tensors.append(value)
            else:
                cells.append(ctypes.c_uint64())
                packed[index] = pack_scalar(argument, value, cells[-1])

        outputs = self._allocate(missing, values, tensors) if missing else []
        for index, output in enumerate(outputs, len(values)):
            packed[index] = pack_tensor(self._arguments[index], output)
        self._start(packed, tensors)
        return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)

    def _allocate(
        self, missing: Sequence[Argument], values: Sequence[Any], tensors: Sequence[Any]
    ) -> list[Any]:
        if not tensors:
            raise missing[0].refuse("must be passed, since no other says where it would lie")
        sizes = {
            name: value.shape[dim]
            for argument, value in zip(self._arguments, values, strict=False)
            for dim, name in enumerate(argument.dims)
            if name
        }
        return [allocate(argument, sizes, tensors[0]) for argument in missing]

    def _start(self, packed: ctypes.Array[_capi.Tensor], tensors: Sequence[Any]) -> None:
        gpus = {tensor.get_device() if is_torch(tensor) else -1 for tensor in tensors}
        if len(gpus) > 1:
            raise TileError("error: the tensors must all lie on one GPU, or all on the host")
        gpu = next(iter(gpus), -1)
        if gpu < 0:
            if self.device == "sim" and self._device_note:
                warnings.warn(f"running the simulator: {self._device_note}", stacklevel=3)
            _capi.run(self._handle, packed, len(packed))
        elif self.device not in ("cuda", "hip") and not self._device_note:
            raise TileError(
                f"error: the device is '{self.device}', so the tensors must be on the host"
            )
        else:
            stream = sys.modules["torch"].cuda.current_stream(gpu).cuda_stream
            _capi.launch(self._handle, packed, len(packed), gpu, stream)


def loads(
    source: str | bytes,
    /,
    *,
    name: str = "<string>",
    function: str | None = None,
    device: str | None = None,
    target: str | None = None,
    disable: str | Iterable[str] = (),
    seed: int = 0,
    **parameters: int,
) -> Kernel:
    """Compiles MLIR text or bytecode, which messages call `name`.

    `device` is "auto", "cuda", "hip", "sim" or "cpu", and defaults to $TILE_DEVICE; `target`
    defaults to $TILE_TARGET. `disable` names optimisations to leave out, and `seed` picks the
    simulator's schedule. Every other keyword sets the `tile.param` of its name.
    """
    chosen = {
        "function": function,
        "seed": str(seed),
        "device": device or os.environ.get("TILE_DEVICE"),
        "target": target or os.environ.get("TILE_TARGET"),
    }
    options = [(key, value) for key, value in chosen.items() if value]
    options += [("disable", each) for each in ([disable] if isinstance(disable, str) else disable)]
    for key, value in parameters.items():
        try:
            options.append(("set", f"{key}={int(operator.index(value))}"))
        except TypeError:
            raise TileError(
                f"error: parameter '{key}' needs a whole number, found {value!r}"
            ) from None
    return Kernel(name, source.encode() if isinstance(source, str) else source, options)


def load(path: str | os.PathLike[str], /, **options: Any) -> Kernel:
    """Compiles a file. It takes the keywords of `loads`."""
    return loads(Path(path).read_bytes(), name=os.fspath(path), **options)
