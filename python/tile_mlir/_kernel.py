"""Loading and calling a program."""

import json
import operator
import os
import sys
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tile_mlir import _cache, _capi
from tile_mlir._arguments import Argument
from tile_mlir._arrays import HOST, View, get_torch_stream, is_torch
from tile_mlir._capi import TileError
from tile_mlir._frontend.places import here


class Kernel:
    """A compiled program. Get one from `load` or `loads`.

    Call it with the function's arguments. Tensors at the end that it only writes may be left
    out; it then allocates and returns them.

    PyTorch's GPU tensors are queued on its current stream. With any others, the work is finished
    when the call returns. Those in host memory are run on `device`.
    """

    def __init__(self, name: str, source: bytes, options: Sequence[tuple[str, str]]) -> None:
        packed = (_capi.Option * len(options))(
            *(_capi.Option(key.encode(), os.fsencode(value)) for key, value in options)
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
            raise self._refuse_count(self._arguments, values)
        views = list(map(Argument.view, self._arguments, values))
        outputs = self._allocate(missing, values, views) if missing else []
        self._start([*views, *map(Argument.view, missing, outputs)])
        return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)

    def _refuse_count(self, arguments: Sequence[Argument], values: Sequence[Any]) -> TypeError:
        names = ", ".join(argument.name for argument in arguments)
        return TypeError(f"{self.name} takes ({names}), but got {len(values)} arguments")

    def _allocate(
        self, missing: Sequence[Argument], values: Sequence[Any], views: Sequence[View]
    ) -> list[Any]:
        like = next((value for value, view in zip(values, views, strict=True) if view.shape), None)
        if like is None:
            raise missing[0].refuse("must be passed, since no other says where it would lie")
        known = {
            name: view.shape[dim]
            for argument, view in zip(self._arguments, views, strict=False)
            for dim, name in enumerate(argument.dims)
            if name
        }
        outputs = []
        for argument in missing:
            named = zip(argument.sizes, argument.dims, strict=True)
            shape = [known.get(name, -1) if size is None else size for size, name in named]
            if -1 in shape:
                raise argument.refuse("has a size that no other argument gives, so pass it")
            outputs.append(argument.allocate(shape, like))
        return outputs

    def _refuse_devices(self, views: Sequence[View]) -> TileError:
        places = {
            "the host" if view.gpu == HOST else f"GPU {view.gpu}": argument.name
            for argument, view in reversed(list(zip(self._arguments, views, strict=True)))
            if view.shape
        }
        found = " and ".join(f"'{name}' is on {place}" for place, name in places.items())
        return TileError(
            f"error: the tensors must all lie on one GPU, or all on the host, but {found}"
        )

    def _start(self, views: Sequence[View]) -> None:
        """Takes one for each argument."""
        gpus = {view.gpu for view in views if view.shape}
        if len(gpus) > 1:
            raise self._refuse_devices(views)
        gpu = gpus.pop() if gpus else HOST
        packed = b"".join(map(Argument.pack, self._arguments, views))
        if gpu == HOST:
            if self.device == "sim" and self._device_note:
                here().warn(f"running the simulator: {self._device_note}")
            _capi.run(self._handle, packed, len(views))
        elif self.device not in ("cuda", "hip") and not self._device_note:
            name = next(argument.name for argument in self._arguments if argument.sizes)
            raise TileError(
                f"error: the device is '{self.device}', so the tensors must be on the host, "
                f"but '{name}' is on GPU {gpu}"
            )
        elif all(is_torch(view.owner) for view in views if view.shape):
            _capi.launch(self._handle, packed, len(views), gpu, get_torch_stream(gpu))
        else:
            # DLPack has no way to make the producer's stream wait for ours.
            if any(is_torch(view.owner) for view in views):
                sys.modules["torch"].cuda.current_stream(gpu).synchronize()
            _capi.launch_and_wait(self._handle, packed, len(views), gpu)


def list_options(
    device: str | None, target: str | None, disable: Iterable[str]
) -> list[tuple[str, str]]:
    """For the C API, with the environment's defaults."""
    chosen = {
        "device": device or os.environ.get("TILE_DEVICE"),
        "target": target or os.environ.get("TILE_TARGET"),
        "cache": _cache.find_folder(),
        "cache-bytes": os.environ.get("TILE_CACHE_BYTES"),
    }
    options = [(key, value) for key, value in chosen.items() if value]
    return options + [("disable", each) for each in disable]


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
    options = list_options(device, target, [disable] if isinstance(disable, str) else disable)
    options += [("function", function or ""), ("seed", str(seed))]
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
