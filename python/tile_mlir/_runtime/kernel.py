"""Loading and calling a program."""

import ctypes
import functools
import json
import operator
import os
import sys
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tile_mlir._runtime import cache, capi, tuner_api
from tile_mlir._runtime.arguments import Argument
from tile_mlir._runtime.arrays import HOST, View, is_immutable
from tile_mlir._runtime.explanation import Explanation, Picture
from tile_mlir._runtime.interrupts import call_interruptibly
from tile_mlir._runtime.pytorch import Bookkeeper, Workspaces, find_current_gpu, get_stream_getter
from tile_mlir._runtime.repeats import Repeat, describe_layouts, remember
from tile_mlir._support.errors import TileError
from tile_mlir._support.libraries import is_tensor
from tile_mlir._support.places import here


class Kernel:
    """A compiled program. Get one from `load` or `loads`.

    Call it with the function's arguments. Tensors at the end that it only writes may be left
    out; it then allocates and returns them.

    PyTorch's GPU tensors are queued on its current stream. With any others, the work is finished
    when the call returns. Those in host memory are run on `device`.
    """

    def __init__(self, name: str, source: bytes, options: Sequence[tuple[str, str]]) -> None:
        packed = capi.pack_options(options)
        self._handle = capi.create(os.fsencode(name), source, len(source), packed, len(packed))
        weakref.finalize(self, capi.destroy, self._handle)
        description = json.loads(capi.describe_function(self._handle))
        self._arguments = [Argument(**entry) for entry in description["arguments"]]
        self._tensors = [number for number, each in enumerate(self._arguments) if each.sizes]
        self._repeats: dict[Hashable, Repeat] = {}
        self._has_workspaces: bool = description["has_workspaces"]
        self.name: str = description["function"]
        self.target: str = description["target"]

    @functools.cached_property
    def _placement(self) -> tuple[str, str]:
        """The device, and its name or why it is the simulator. Asking may start a driver."""
        description = json.loads(capi.describe(self._handle))
        return description["device"], description["device_note"]

    @property
    def device(self) -> str:
        """Where tensors in host memory are run."""
        return self._placement[0]

    @property
    def remarks(self) -> str:
        """Where the compiler has left a fast path, and why."""
        return str(capi.get_remarks(self._handle))

    @property
    def assembly(self) -> str:
        """The kernels for well-aligned arguments, as PTX or AMDGCN."""
        return str(capi.get_assembly(self._handle))

    @property
    def ptx(self) -> str:
        """The assembly, if the target is NVIDIA's."""
        if not self.target.startswith("sm_"):
            raise TileError(f"error: {self.target} has no PTX; ask for the assembly")
        return self.assembly

    def explain(self) -> Explanation:
        """What the compiler has chosen for each line and why, with pictures of the layouts."""
        found = json.loads(capi.explain(self._handle))
        return Explanation(found["text"], [Picture(**each) for each in found["pictures"]])

    def __call__(self, *values: Any) -> Any:
        missing = self._arguments[len(values) :]
        if len(values) > len(self._arguments) or any(a.read or not a.written for a in missing):
            raise self._refuse_count(self._arguments, values)
        numbers = range(len(self._arguments))
        layouts = describe_layouts(values, [n for n in self._tensors if n < len(values)])
        outputs = self._call(values, numbers[: len(values)], numbers[len(values) :], layouts)
        return tuple(outputs) if len(outputs) > 1 else outputs[0] if outputs else None

    def _call(
        self,
        values: Sequence[Any],
        inputs: Sequence[int],
        outputs: Sequence[int],
        layouts: Hashable,
    ) -> list[Any]:
        """Takes the numbers of the arguments that are passed, and of those that it returns.

        Calls with equal `layouts`, if they have any, must allocate outputs of equal shapes.
        """
        repeat = self._repeats.get(layouts)
        if repeat and (repeated := repeat.run(values)) is not None:
            return repeated
        views: list[Any] = [None] * len(self._arguments)
        for number, value in zip(inputs, values, strict=True):
            argument = self._arguments[number]
            views[number] = argument.view(value)
            if argument.written and is_immutable(value):
                raise argument.refuse(
                    f"is written, but a {type(value).__name__} is immutable; "
                    "let the call allocate and return it"
                )
        arrays = (value for n, value in zip(inputs, values, strict=True) if n in self._tensors)
        like = next(arrays, None)
        results = []
        for number in outputs:
            argument = self._arguments[number]
            shape = self._find_shape(number, values, views)
            results.append(argument.allocate(shape, self._make_example() if like is None else like))
            views[number] = argument.view(results[-1])
        given = dict(zip([*inputs, *outputs], [*values, *results], strict=True))
        addresses = {n: each for n, each in given.items() if self._arguments[n].is_address}
        start = self._prepare_start(views, self._tensors + self._place(addresses, views))
        tensors = {n: given[n] for n in self._tensors if is_tensor(given[n])}
        if tensors:
            read = [each for n, each in tensors.items() if self._arguments[n].read]
            written = [each for n, each in tensors.items() if self._arguments[n].written]
            self._bookkeeper.prepare(read, written, any(t.requires_grad for t in read + written))
        start(b"".join(map(Argument.pack, self._arguments, views)))
        if layouts and len(tensors) == len(self._tensors) and not addresses:
            repeat = Repeat(self._arguments, views, inputs, outputs, start, self._bookkeeper)
            remember(self._repeats, layouts, repeat)
        return results

    @functools.cached_property
    def _bookkeeper(self) -> Bookkeeper:
        return Bookkeeper(self.name)

    def _refuse_count(self, arguments: Sequence[Argument], values: Sequence[Any]) -> TypeError:
        names = ", ".join(argument.name for argument in arguments)
        return TypeError(f"{self.name} takes ({names}), but got {len(values)} arguments")

    def _make_example(self) -> Any:
        """What outputs are to be like, in a call that passes no tensor."""
        first = self._arguments[self._tensors[0]]
        raise first.refuse("must be passed, since no other says where it would lie")

    def _find_shape(self, number: int, values: Sequence[Any], views: Sequence[View]) -> list[int]:
        """That of an output. Only the inputs are sure to have views."""
        known = {
            name: view.shape[dim]
            for argument, view in zip(self._arguments, views[: len(values)], strict=False)
            for dim, name in enumerate(argument.dims)
            if name
        }
        argument = self._arguments[number]
        named = zip(argument.sizes, argument.dims, strict=True)
        shape = [known.get(name, -1) if size is None else size for size, name in named]
        if -1 in shape:
            raise argument.refuse("has a size that no other argument gives, so pass it")
        return shape

    def _place(self, addresses: Mapping[int, Any], views: Sequence[View]) -> list[int]:
        """The numbers of the addresses whose views say where the program is to run."""
        is_on_gpu = bool(addresses) and self.device in ("cuda", "hip")
        placed = [n for n, value in addresses.items() if hasattr(value, "__dlpack__")]
        for number in placed:
            if is_on_gpu and views[number].gpu == HOST:
                raise self._arguments[number].refuse("is a pointer, so it must lie on the GPU")
        # With bare numbers alone, it follows PyTorch's stream, where they most likely come from.
        if is_on_gpu and not placed + self._tensors and (gpu := find_current_gpu()) is not None:
            placed = list(addresses)[:1]
            views[placed[0]].gpu = gpu
        return placed

    def _refuse_devices(self, views: Sequence[View], placed: Sequence[int]) -> TileError:
        places = {
            "the host" if views[n].gpu == HOST else f"GPU {views[n].gpu}": self._arguments[n].name
            for n in reversed(placed)
        }
        found = " and ".join(f"'{name}' is on {place}" for place, name in places.items())
        return TileError(
            f"error: the tensors must all lie on one GPU, or all on the host, but {found}"
        )

    def _prepare_start(
        self, views: Sequence[View], placed: Sequence[int]
    ) -> Callable[[bytes], object]:
        """Gives what takes the TileTensors, and starts the program where they lie.

        It warns of the simulator, and waits for PyTorch if the launch will not follow its stream.
        """
        tensors = [views[number] for number in placed]
        gpu = tensors[0].gpu if tensors else HOST
        if any(view.gpu != gpu for view in tensors):
            raise self._refuse_devices(views, placed)
        handle, count = self._handle, len(self._arguments)
        device, note = self._placement
        if gpu == HOST:
            if device == "sim" and note:
                here().warn(f"running the simulator: {note}")
            is_on_gpu = device in ("cuda", "hip")
            return functools.partial(_run_on_gpu if is_on_gpu else _run_on_cpu, handle, count)
        if device not in ("cuda", "hip") and not note:
            raise TileError(
                f"error: the device is '{self.device}', so the tensors must be on the host, "
                f"but '{self._arguments[placed[0]].name}' is on GPU {gpu}"
            )
        follows_torch = [view.follows_torch for view in tensors]
        if all(follows_torch):
            get_stream, launch = get_stream_getter(), capi.launch

            def start(packed: bytes) -> None:
                if launch(handle, packed, count, gpu, get_stream(gpu)):
                    capi.fail()

            return (
                functools.partial(Workspaces(gpu).serve, start) if self._has_workspaces else start
            )
        if any(follows_torch):
            sys.modules["torch"].cuda.current_stream(gpu).synchronize()
        # DLPack has no way to make the producer's stream wait for ours.
        return lambda packed: capi.launch_and_wait(handle, packed, count, gpu)


def _run_on_gpu(handle: int, count: int, packed: bytes) -> None:
    capi.run(handle, packed, count, None)


def _run_on_cpu(handle: int, count: int, packed: bytes) -> None:
    flag = ctypes.c_bool()
    run = functools.partial(capi.run, handle, packed, count, flag)
    call_interruptibly(run, functools.partial(setattr, flag, "value", True))


def list_options(
    device: str | None, target: str | None, disable: Iterable[str]
) -> list[tuple[str, str]]:
    """For the C API, with the environment's defaults."""
    chosen = {
        "device": device or os.environ.get("TILE_DEVICE"),
        "target": target or os.environ.get("TILE_TARGET"),
        "gpu": str(find_current_gpu() or ""),
        "cache": cache.find_folder(),
        "cache-bytes": os.environ.get("TILE_CACHE_BYTES"),
    }
    options = [(key, value) for key, value in chosen.items() if value]
    return options + [("disable", each) for each in disable]


def describe_chip(target: str | None, device: str | None = None) -> Any:
    """The facts of that chip, or else of the one that a kernel would be compiled for."""
    options = capi.pack_options(list_options(device, target, ()))
    return json.loads(tuner_api.describe_chip(options, len(options)))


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
    tuning: str | os.PathLike[str] | None = None,
    tuned_for: Mapping[str, object] | None = None,
    **parameters: int,
) -> Kernel:
    """Compiles MLIR text or bytecode, which messages call `name`.

    `device` is "auto", "cuda", "hip", "sim" or "cpu", and defaults to $TILE_DEVICE; `target`
    defaults to $TILE_TARGET. `disable` names optimisations to leave out, and `seed` picks the
    simulator's schedule. `tuning` is a tuning file, among whose searches `tuned_for` chooses.
    Every other keyword sets the `tile.param` of its name.
    """
    options = list_options(device, target, [disable] if isinstance(disable, str) else disable)
    options += [("function", function or ""), ("seed", str(seed))]
    options.append(("tuning", os.fspath(tuning or "")))
    options += [("tuned-for", f"{key}={value}") for key, value in (tuned_for or {}).items()]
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
