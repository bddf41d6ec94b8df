"""TileLang's options for compiling, as Tile's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tile_mlir._frontend.tree.function import Arithmetic, Function
from tile_mlir._jit.pass_configs import DISABLED_BY, REPORTED_BY, PassConfigKey, find_key
from tile_mlir._jit.targets import Target
from tile_mlir._support.places import here, refuse

# Flags of nvcc that change no result.
_HINT_FLAGS = re.compile(
    r"-O\d|-[DUI]\S+|-W[\w=-]+|-[vw]|--?std=\S+|-lineinfo|--generate-line-info|--expt-[\w-]+"
    r"|--extended-lambda|--extra-device-vectorization|--?maxrregcount=\d+|--diag-suppress=\S+"
    r"|(-Xptxas|--ptxas-options)=(?!.*fmad)\S+"
    r"|--?prec-sqrt=true|--?ftz=false"
    # A function from such a header is refused where it is called.
    r"|-include=\S+"
)
_ARITHMETIC_FLAGS = {
    "use_fast_math": {"is_fast": True},
    "fmad=true": {"fuses": True},
    "fmad=false": {"fuses": False},
    "prec-div=true": {"approximates_division": False},
}
_BACKENDS = (None, "auto", "tvm_ffi", "dlpack", "ctypes", "cython", "nvrtc", "torch", "cutedsl")


@dataclass
class Settings:
    arithmetic: Arithmetic = field(default_factory=Arithmetic)
    disable: list[str] = field(default_factory=list)
    device: str | None = None
    target: str | None = None
    # Where to write each kernel's tile IR and assembly.
    debug_folder: str | None = None


def _apply_flags(settings: Settings, flags: Sequence[str] | str | None) -> None:
    text = flags if isinstance(flags, str) else " ".join(flags or ())
    for flag in re.sub(r"(-Xptxas|--ptxas-options|-include|-I)\s+", r"\1=", text).split():
        if changes := _ARITHMETIC_FLAGS.get(flag.lstrip("-")):
            settings.arithmetic = settings.arithmetic._replace(**changes)
        elif not _HINT_FLAGS.fullmatch(flag):
            raise refuse(f"Tile does not support the compile flag {flag!r}")


def _apply_pass_configs(settings: Settings, pass_configs: Mapping[Any, Any]) -> None:
    chosen: dict[Any, Any] = {find_key(given): value for given, value in pass_configs.items()}
    for key in filter(chosen.get, chosen):
        if key in DISABLED_BY:
            settings.disable.append(DISABLED_BY[key])
        elif key in REPORTED_BY:
            here().warn(f"{key.name} reports nothing in Tile; use {REPORTED_BY[key]}")
        elif key is PassConfigKey.TL_ENABLE_FAST_MATH:
            if not chosen.get(PassConfigKey.TL_DISABLE_FAST_MATH):
                _apply_flags(settings, "--use_fast_math")
        elif key is PassConfigKey.TL_DEVICE_COMPILE_FLAGS:
            _apply_flags(settings, chosen[key])
        elif key is PassConfigKey.TIR_ADD_LOWER_PASS:
            raise refuse(
                "out of scope: TIR_ADD_LOWER_PASS adds a pass over TVM's IR; "
                "write what the pass would add in the kernel, or in a T.macro"
            )


def read_settings(
    function: Function | None = None,
    /,
    *,
    target: Any = None,
    device: str | None = None,
    disable: Iterable[str] = (),
    pass_configs: Mapping[Any, Any] | None = None,
    compile_flags: Sequence[str] | str | None = None,
    execution_backend: str | None = None,
    verbose: bool | None = None,
    target_host: Any = None,
    debug_root_path: str | None = None,
    **others: Any,
) -> Settings:
    """The caller's pass configs override those that the function's body has annotated."""
    for name in others:
        raise refuse(f"Tile does not support the option '{name}'")
    if target_host is not None and Target(target_host).choose_device() != "cpu":
        raise refuse(f"the host's target must be 'c' or 'llvm', found {target_host!r}")
    if execution_backend not in _BACKENDS:
        raise refuse(f"Tile does not support the execution backend {execution_backend!r}")
    wanted = Target(target)
    settings = Settings(device=device or wanted.choose_device(), target=wanted.choose_chip())
    settings.debug_folder = debug_root_path
    settings.disable += [disable] if isinstance(disable, str) else disable
    own = function.pass_configs if function else {}
    _apply_pass_configs(settings, {**own, **(pass_configs or {})})
    _apply_flags(settings, function.compile_flags if function else None)
    _apply_flags(settings, compile_flags)
    return settings
