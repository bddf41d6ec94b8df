"""The two compilers, and the few of their methods that are wrapped to see kernels."""

import importlib
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from . import generated_text, kernels
from .launches import Watcher
from .packages import TILELANG, PackageError


class Side(Protocol):
    name: str

    def load(self) -> None:
        """Makes `import tilelang` work. It comes before the forks, so it must not start CUDA."""

    def hook(self, watcher: Watcher, suite: str, root: Path) -> None:
        """Comes in each fork, before pytest."""


def _call_once(fn: Callable[[], object], *_: object, **options: Any) -> float | list[float]:
    fn()
    count = len(options.get("quantiles") or ())
    return [1.0] * count if count > 1 else 1.0


def _skip_benchmarks() -> None:
    """The examples time themselves, which would only keep the GPU from the other processes."""
    profiler: Any = importlib.import_module("tilelang.profiler")
    profiler.do_bench = _call_once


class TileLang:
    name = "tilelang"

    def load(self) -> None:
        try:
            found = importlib.import_module("tilelang").__version__
        except ModuleNotFoundError:
            found = "none"
        if found.partition("+")[0] != TILELANG.version:
            raise PackageError(
                f"this side needs tilelang=={TILELANG.version}, but found {found}; "
                "install it, or pass --side tile or --baseline"
            )

    def hook(self, watcher: Watcher, suite: str, root: Path) -> None:
        # TileKernels imports this module by the name that it had in TileLang 0.1.9.
        sys.modules["tilelang.utils.target"] = importlib.import_module("tilelang.backend.target")
        _skip_benchmarks()
        # Profilers call a kernel's adapter, and so would miss a hook on the kernel itself.
        adapters = importlib.import_module("tilelang.jit.adapter.base").BaseKernelAdapter
        finish = adapters._post_init

        def finish_watched(adapter: Any) -> None:
            finish(adapter)
            call, name = adapter.func, str(adapter.prim_func.attrs["global_symbol"])
            adapter.func = lambda *values, **options: watcher.watch(
                adapter, name, lambda given: call(*given, **options), values
            )

        adapters._post_init = finish_watched


class Tile:
    name = "tile"

    def __init__(self, kernels_folder: Path) -> None:
        self._kernels_folder = kernels_folder

    def load(self) -> None:
        # TileLang's side runs without Tile.
        import tile_mlir

        tile_mlir.install_alias(children=True)

    def hook(self, watcher: Watcher, suite: str, root: Path) -> None:
        generated_text.pass_over_in(root)
        _skip_benchmarks()
        tile_mlir = importlib.import_module("tile_mlir")
        # Tile has no such text, and what a test asserts of it is passed over.
        tile_mlir.JITKernel.get_host_source = lambda kernel: ""
        kernel_class = tile_mlir.Kernel
        create, call = kernel_class.__init__, kernel_class._call

        def create_saved(
            kernel: Any, name: str, source: bytes, options: Sequence[tuple[str, str]]
        ) -> None:
            disable = [value for key, value in options if key == "disable"]
            kernel.saved = kernels.save(self._kernels_folder, suite, name, source.decode(), disable)
            create(kernel, name, source, options)

        # An eager `jit` function reaches a kernel here, and not through its `__call__`.
        def call_watched(kernel: Any, values: Sequence[Any], *rest: Any) -> Any:
            return watcher.watch(
                kernel, kernel.name, lambda given: call(kernel, given, *rest), values, kernel.saved
            )

        kernel_class.__init__, kernel_class._call = create_saved, call_watched
