"""What a name of TileLang or TVM gives here, where no module defines it."""

import contextlib
import functools
import importlib
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from tile_mlir._support.out_of_scope import find_advice, refuse_use
from tile_mlir._support.places import refuse_name

# TileLang's modules, by the module of this package that serves them under another path.
_SERVED_BY = {
    "_elsewhere.dtypes": "tilelang.dtypes tilelang.language.dtypes",
    "_elsewhere.jit": "tilelang.jit tilelang.jit.kernel",
    "_elsewhere.layouts": """tilelang.intrinsics tilelang.intrinsics.mma_layout
        tilelang.cuda.intrinsics tilelang.cuda.intrinsics.layout.mma_layout
        tilelang.cuda.intrinsics.sparse_layout tilelang.cuda.language.intrinsics""",
    "_elsewhere.tvm": "tvm",
    "_elsewhere.tvm_scalars": "tvm.tir tvm.tir.expr tvm.tir.op tvm.tirx tvm.tirx.expr tvm.tirx.op",
    "autotuner": "tilelang.autotuner.param tilelang.autotuner.tuner",
    "backend.target": "tilelang.cuda.target tilelang.rocm.target tvm.target",
    "carver.arch": """tilelang.carver.arch.arch_base tilelang.carver.arch.cdna
        tilelang.carver.arch.cuda tilelang.carver.arch.rdna""",
    "carver.arch.driver": "tilelang.carver.arch.driver.cuda_driver",
    "language": "tilelang.cpu.language tilelang.cuda.language tilelang.rocm.language",
    "layout": "tilelang.layout.fragment tilelang.layout.layout tilelang.layout.swizzle",
    "testing": "tvm.testing",
    "transform": "tilelang.transform.pass_config tilelang.transform.simplify",
}
_MOVED = {name: own for own, names in _SERVED_BY.items() for name in names.split()}
# Single names in modules that are otherwise out of scope, with their module and name here.
_SINGLES = {
    "tilelang.DataType": ("_elsewhere.tvm", "DataType"),
    "tilelang.engine.param.KernelParam": ("_jit.params", "KernelParam"),
    "tilelang.primitives.gemm.base.GemmWarpPolicy": ("language", "GemmWarpPolicy"),
    "tvm.error.InternalError": ("_support.errors", "TileError"),
    "tvm.error.TVMError": ("_support.errors", "TileError"),
    "tvm.ir.Op": ("_elsewhere.tvm_scalars", "Op"),
    "tvm.ir.PrimExpr": ("language", "PrimExpr"),
    "tvm.runtime.DataType": ("_elsewhere.tvm", "DataType"),
    "tvm.runtime.const": ("_elsewhere.tvm_scalars", "const"),
}
# What code tests as it is imported, before it uses something that is out of scope.
_FLAGS = {
    "tilelang.jit.adapter.nvrtc.is_nvrtc_available": True,
    # SGLang patches this class, unless the flag says that `out_idx` is left intact.
    "tilelang.jit.adapter.base.BaseKernelAdapter._legalize_result_idx_patched": True,
}
# What pytest looks for on each global of a test file.
_PROBES = ("__", "_pytest", "pytest")


def find_module(name: str) -> str | None:
    """The name of this package's module that serves one of TileLang's or TVM's."""
    if name in _MOVED:
        return f"tile_mlir.{_MOVED[name]}"
    package, *rest = name.split(".")
    if package != "tilelang" or not rest:
        return "tile_mlir" if package == "tilelang" else None
    folder = Path(__file__).parents[1].joinpath(*rest[:-1])
    exists = PathFinder.find_spec(rest[-1], [str(folder)])
    return ".".join(["tile_mlir", *rest]) if exists else None


def _refuse(self: Any, *_: object, **__: object) -> NoReturn:
    raise refuse_use(self.full_name)


class StandIn(type):
    """What is out of scope. It can be named in an annotation or as a base class, but not used."""

    full_name: str

    def __getattr__(cls, name: str) -> Any:
        return find_name(cls.full_name, name)

    def __repr__(cls) -> str:
        return f"<{cls.full_name}, which is out of scope>"

    __call__ = __setattr__ = __instancecheck__ = __getitem__ = __iter__ = _refuse
    __bool__ = __enter__ = __exit__ = __index__ = __fspath__ = _refuse


class StandInModule(ModuleType):
    """A module that is out of scope. It may share its name with a function, as `lower` does."""

    def __init__(self, name: str) -> None:
        super().__init__(f"tile_mlir.{name.removeprefix('tilelang.')}")
        self.full_name = name

    def __getattr__(self, name: str) -> Any:
        return find_name(self.full_name, name)

    __call__ = _refuse


@functools.cache
def _make_stand_in(name: str) -> StandIn:
    return StandIn(name.rpartition(".")[2], (), {"full_name": name, "__module__": __name__})


def find_name(module: str, name: str) -> Any:
    """For a module's `__getattr__`: a submodule, a stand-in, or else a located error."""
    if name.startswith(_PROBES):
        raise AttributeError(name)
    full = f"{module}.{name}"
    if full == "tilelang.tvm" and sys.modules.get("tilelang") is sys.modules["tile_mlir"]:
        full = "tvm"
    if own := find_module(full):
        return importlib.import_module(own)
    if full in _SINGLES:
        own, name = _SINGLES[full]
        return getattr(importlib.import_module(f"tile_mlir.{own}"), name)
    # TileLang defines the names of `T` in submodules.
    if module.startswith("tilelang.language.") and not name.startswith("_"):
        with contextlib.suppress(AttributeError):
            return getattr(importlib.import_module("tile_mlir.language"), name)
    if find_advice(full):
        return _FLAGS[full] if full in _FLAGS else _make_stand_in(full)
    return refuse_name(module, name)
