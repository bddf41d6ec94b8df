"""TileLang's options for compiling, as Tile's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from tile_mlir._support.places import refuse, refuse_name


class _Keys(type(Enum)):  # type: ignore[misc]
    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in vars(cls).get("_member_map_", ()):
            refuse_name("PassConfigKey", name)
        return cls._member_map_[name]


class PassConfigKey(str, Enum, metaclass=_Keys):
    TL_ENABLE_FAST_MATH = "tl.enable_fast_math"
    TL_DISABLE_FAST_MATH = "tl.disable_fast_math"
    TL_DISABLE_WARP_SPECIALIZED = "tl.disable_warp_specialized"
    TL_DISABLE_TMA_LOWER = "tl.disable_tma_lower"
    TL_DISABLE_SHARED_MEMORY_REUSE = "tl.disable_shared_memory_reuse"
    # The rest are hints, and have no effect.
    TL_CONFIG_INDEX_BITWIDTH = "tl.config_index_bitwidth"
    TL_DISABLE_DATA_RACE_CHECK = "tl.disable_data_race_check"
    TL_DISABLE_OUT_OF_BOUND_WARNING = "tl.disable_out_of_bound_warning"
    TL_DISABLE_SAFE_MEMORY_ACCESS = "tl.disable_safe_memory_legalize"
    TL_DISABLE_THREAD_STORAGE_SYNC = "tl.disable_thread_storage_sync"
    TL_DISABLE_WGMMA = "tl.disable_wgmma"
    TL_ENABLE_AGGRESSIVE_SHARED_MEMORY_MERGE = "tl.enable_aggressive_shared_memory_merge"
    TL_ENABLE_ASYNC_COPY = "tl.enable_async_copy"
    TL_ENABLE_PTXAS_VERBOSE_OUTPUT = "tl.enable_ptxas_verbose_output"
    TL_PTXAS_REGISTER_USAGE_LEVEL = "tl.ptxas_register_usage_level"
    TIR_DISABLE_VECTORIZE = "tirx.disable_vectorize"


_DISABLED_BY = {
    PassConfigKey.TL_DISABLE_WARP_SPECIALIZED: "roles",
    PassConfigKey.TL_DISABLE_TMA_LOWER: "tma",
    PassConfigKey.TL_DISABLE_SHARED_MEMORY_REUSE: "reuse-shared",
}
# Flags of nvcc that change no result.
_HINT_FLAGS = re.compile(r"-O\d|-[DU]\w+|--expt-[\w-]+|--ptxas-options=\S+|-Wno-\S+|-lineinfo")
_BACKENDS = (None, "auto", "tvm_ffi", "dlpack", "ctypes", "cython", "nvrtc", "torch")


@dataclass
class Settings:
    is_fast: bool = False
    disable: list[str] = field(default_factory=list)
    device: str | None = None
    target: str | None = None


def read_target(target: Any) -> str | None:
    """The chip, if it names one. A vendor alone leaves that to the GPU or the environment."""
    text = "auto" if target is None else str(target).lower()
    if chip := re.search(r"\b(sm_\d+a?|gfx\w+)\b", text):
        return chip[0]
    if text not in ("auto", "cuda", "hip", "rocm"):
        raise refuse(f"the target must be 'auto', 'cuda', 'hip' or name a chip, found {text!r}")
    return None


def read_settings(
    *,
    target: Any = None,
    device: str | None = None,
    disable: Iterable[str] = (),
    pass_configs: Mapping[Any, Any] | None = None,
    compile_flags: Sequence[str] | str | None = None,
    execution_backend: str | None = None,
    verbose: bool | None = None,
    **others: Any,
) -> Settings:
    for name, value in others.items():
        if value is not None or name not in ("target_host", "debug_root_path"):
            raise refuse(f"Tile does not support the option '{name}'")
    if execution_backend not in _BACKENDS:
        raise refuse(f"Tile does not support the execution backend {execution_backend!r}")
    settings = Settings(device=device, target=read_target(target))
    settings.disable += [disable] if isinstance(disable, str) else disable
    for given, value in (pass_configs or {}).items():
        key = next((each for each in PassConfigKey if each == given), None)
        if key is None:
            raise refuse(f"Tile does not support the pass config {given!r}")
        if key is PassConfigKey.TL_ENABLE_FAST_MATH:
            settings.is_fast = bool(value)
        elif key in _DISABLED_BY and value:
            settings.disable.append(_DISABLED_BY[key])
    flags = compile_flags if isinstance(compile_flags, str) else " ".join(compile_flags or ())
    for flag in flags.split():
        if flag.lstrip("-") == "use_fast_math":
            settings.is_fast = True
        elif not _HINT_FLAGS.fullmatch(flag):
            raise refuse(f"Tile does not support the compile flag {flag!r}")
    return settings
