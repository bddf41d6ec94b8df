"""TileLang's targets, each as the nearest that Tile has."""

import contextlib
import contextvars
import functools
import json
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tile_mlir._runtime.kernel import describe_chip
from tile_mlir._support.errors import TileError
from tile_mlir._support.places import here, refuse

_KINDS = {
    **dict.fromkeys(("cuda", "cutedsl", "nvptx"), "cuda"),
    **dict.fromkeys(("hip", "rocm"), "hip"),
    **dict.fromkeys(("c", "cpu", "llvm"), "llvm"),
}
_CHIP = re.compile(r"\b(sm_\d{2,3}[af]?|gfx[0-9a-f]{3,4})\b")
# The targets of the `with` statements that are running, from the outermost.
_entered: contextvars.ContextVar[tuple["Target", ...]] = contextvars.ContextVar(
    "targets", default=()
)


class Kind(NamedTuple):
    name: str


def _get_kind(chip: str) -> str:
    return "cuda" if chip.startswith("sm_") else "hip"


def _find_known(name: str) -> str | None:
    try:
        return str(describe_chip(name)["name"])
    except TileError:
        return None


@functools.cache
def _find_nearest(chip: str) -> str | None:
    """The latest chip up to this one, or else a little after it. AMD's keep their generation."""
    if _get_kind(chip) == "cuda":
        number = int(chip[3:].rstrip("af"))
        names = [f"sm_{n}" for n in (*range(number, 0, -1), *range(number, number + 11))]
    else:
        number = int(chip[-2:], 16)
        names = [f"{chip[:-2]}{n:02x}" for n in (*range(number, -1, -1), *range(number, 0x100))]
    return next(filter(None, map(_find_known, names)), None)


def _read(target: Any) -> tuple[str | None, str | None]:
    """The kind and the chip, where it names them."""
    if isinstance(target, Target):
        return target._kind, target._chip
    text = "auto" if target is None else str(target).strip().lower()
    if isinstance(target, Mapping):
        text = " ".join(str(target.get(key, "")) for key in ("kind", "arch", "mcpu")).lower()
    elif text.startswith("{"):
        with contextlib.suppress(ValueError):
            return _read(json.loads(text))
    if chip := _CHIP.search(text):
        return _get_kind(chip[0]), chip[0]
    word, _, rest = text.strip().partition(" ")
    kind = _KINDS.get(word)
    if text != "auto" and (not kind or (rest and kind != "llvm")):
        raise refuse(
            f"the target must be 'auto', 'cuda', 'hip', 'cpu' or name a chip, found {target!r}"
        )
    return kind, None


def get_default_target() -> str:
    return os.environ.get("TILELANG_DEFAULT_TARGET") or "auto"


class Target:
    """Takes a name such as "cuda" or "cuda -arch=sm_90", or a dict with "kind" and "arch".

    Within `with target:`, "auto" means that target.
    """

    def __init__(self, target: Any = "auto", host: Any = None) -> None:
        self._kind, self._chip = _read(target)
        if self._kind is None:
            self._kind, self._chip = _read(self.current() or get_default_target())

    @staticmethod
    def current(allow_none: bool = True) -> "Target | None":
        entered = _entered.get()
        if not (entered or allow_none):
            raise refuse("no 'with' statement has set a target")
        return entered[-1] if entered else None

    def __enter__(self) -> "Target":
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    def choose_device(self) -> str | None:
        return "cpu" if self._kind == "llvm" else None

    def choose_chip(self) -> str | None:
        """One of Tile's, or None to leave that to the GPU or the environment."""
        if self._chip is None:
            # PyTorch says "cuda" for AMD's GPUs too, so only "hip" rules a vendor out.
            is_left = self._kind != "hip" or os.environ.get("TILE_TARGET")
            return None if is_left else str(describe_chip(None, "hip")["name"])
        nearest = _find_nearest(self._chip)
        if nearest is None:
            raise refuse(f"Tile has no target near {self._chip}")
        if not _serves(nearest, self._chip):
            here().warn(f"compiling for {nearest}, whose code {self._chip} cannot run")
        return nearest

    def describe(self) -> Any:
        """The facts of the chip that kernels for this target are compiled for."""
        return describe_chip(self.choose_chip())

    @property
    def kind(self) -> Kind:
        return Kind("llvm" if self._kind == "llvm" else _get_kind(self.arch))

    @property
    def arch(self) -> str:
        """The chip that it names, or else the one that is compiled for."""
        return self._chip or str(self.describe()["name"])

    mcpu = arch

    @property
    def keys(self) -> tuple[str, ...]:
        return ("cpu",) if self._kind == "llvm" else (self.kind.name, "gpu")

    @property
    def attrs(self) -> dict[str, Any]:
        if self._kind == "llvm":
            return {}
        facts = self.describe()
        return {
            "arch" if self.kind.name == "cuda" else "mcpu": self.arch,
            "thread_warp_size": facts["warp_size"],
            "max_shared_memory_per_block": facts["shared_bytes"],
        }

    def __str__(self) -> str:
        chip = {key: value for key, value in self.attrs.items() if key in ("arch", "mcpu")}
        return json.dumps({"kind": self.kind.name, **chip})

    __repr__ = __str__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Target) and _read(self) == _read(other)

    def __hash__(self) -> int:
        return hash(_read(self))


class ChipName(str):
    """A kernel's `target`, which also answers as the `Target` of that chip."""

    @property
    def kind(self) -> Kind:
        return Kind(_get_kind(self))

    @property
    def attrs(self) -> dict[str, Any]:
        return Target(str(self)).attrs


def get_capability(chip: str) -> tuple[int, int]:
    """The compute capability in the name of one of NVIDIA's chips."""
    return divmod(int(chip[3:].rstrip("af")), 10)


def _serves(known: str, wanted: str) -> bool:
    """PTX runs on later chips, but a code object only on its own."""
    if _get_kind(wanted) == "hip":
        return known == wanted
    return get_capability(known) <= get_capability(wanted)
