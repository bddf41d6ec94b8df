"""Whose code a thing is, and how to read the state that libraries keep out of sight."""

import array
import contextvars
import functools
import operator
import sys
import sysconfig
import weakref
from collections.abc import Callable, Iterable, Iterator
from types import MappingProxyType, ModuleType
from typing import Any

CachedFunction = type(functools.cache(len))
_KNOWN = ("tile_mlir", "torch", "numpy", "jax", "ml_dtypes")
_STANDARD_ORIGINS = ("built-in", "frozen", sysconfig.get_path("stdlib"))
_TORCH_GETTERS = {
    "are_deterministic_algorithms_enabled",
    "get_default_dtype",
    "get_float32_matmul_precision",
    "is_autocast_enabled",
    "is_grad_enabled",
    "is_inference_mode_enabled",
}
_TORCH_FLAGS = {
    "allow_tf32": ("backends.cuda.matmul", "backends.cudnn"),
    "allow_bf16_reduced_precision_reduction": ("backends.cuda.matmul",),
    "allow_fp16_reduced_precision_reduction": ("backends.cuda.matmul",),
    "deterministic": ("backends.cudnn",),
}


def get_package(thing: Any) -> str:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    return str(name).partition(".")[0]


def _get_origin(thing: Any) -> str:
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(get_package(thing))
    return getattr(getattr(module, "__spec__", None), "origin", None) or ""


def is_library(thing: Any) -> bool:
    """Whether a module, a class or a function is Python's, Tile's or an array library's."""
    package = get_package(thing)
    return package in _KNOWN or (
        package in sys.stdlib_module_names and _get_origin(thing).startswith(_STANDARD_ORIGINS)
    )


def is_installed(thing: Any) -> bool:
    return "-packages" in _get_origin(thing)


def is_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_numpy(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), "ndarray", ()))


def find_hidden_contents(value: Any) -> Callable[[], tuple[Any, ...]] | None:
    """What reads a holder that is no dict, list or set."""
    if is_numpy(value):
        return lambda: (value.tobytes(), value.shape)
    if isinstance(value, array.array | bytearray):
        return lambda: (bytes(value),)
    if isinstance(value, MappingProxyType):
        return lambda: (*value, *value.values())
    if isinstance(value, contextvars.ContextVar):
        return lambda: (value.get(None),)
    return (lambda: (value(),)) if isinstance(value, weakref.ref) else None


def list_torch_settings(names: Iterable[str]) -> Iterator[Callable[[], Any]]:
    """The readers of those global settings that have one of these names."""
    torch = sys.modules.get("torch")
    for name in names if torch else ():
        if name in _TORCH_GETTERS:
            yield getattr(torch, name)
        for owner in _TORCH_FLAGS.get(name, ()):
            yield functools.partial(operator.attrgetter(f"{owner}.{name}"), torch)
