"""Makes `import tilelang` give tile_mlir, and `import tvm` the part of TVM that kernels use."""

import importlib
import os
import re
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from tile_mlir._support.names import StandInModule, find_module
from tile_mlir._support.out_of_scope import find_advice, is_listed
from tile_mlir._support.places import here, refuse


def _is_foreign(package: str) -> bool:
    """Whether it has been imported, and not through the alias."""
    module = sys.modules.get(package)
    return module is not None and module.__name__.partition(".")[0] != "tile_mlir"


def _normalize(name: str) -> str:
    """As the tables spell it. TileLang offers TVM as a submodule too."""
    name = re.sub(r"^tile_mlir\b", "tilelang", name)
    return name.removeprefix("tilelang.") if f"{name}.".startswith("tilelang.tvm.") else name


def _load(name: str) -> ModuleType:
    own = find_module(name)
    module = importlib.import_module(own) if own else StandInModule(name)
    # Python looks for submodules only of what has a path.
    vars(module).setdefault("__path__", [])
    return module


class _Aliases:
    """Finds `tilelang`, `tvm` and their submodules, and loads tile_mlir's own objects for them."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        if package == "tile_mlir" and rest not in ("", "jit"):
            return self._find_child(name, f"tilelang.{rest}")
        if package not in ("tilelang", "tvm") or _is_foreign(package):
            return None
        if not (find_module(_normalize(name)) or find_advice(_normalize(name))):
            message = f"{here()}: error: Tile does not support '{name}'"
            raise ModuleNotFoundError(message, name=name)
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def _find_child(self, name: str, alias: str) -> ModuleSpec | None:
        """`from tilelang.language import dtypes` asks by the name that the parent has here."""
        own = find_module(alias)
        is_ours = own != name and (own or is_listed(alias))
        return ModuleSpec(name, self) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = _load(_normalize(module.__name__))


def alias_here() -> None:
    if not any(isinstance(each, _Aliases) for each in sys.meta_path):
        sys.meta_path.insert(0, _Aliases())
    # An import of the module `jit` would otherwise put it in the place of the decorator.
    sys.modules.update({name: _load(name) for name in ("tilelang", "tilelang.jit")})


def _alias_in_children() -> None:
    """Puts a start-up hook on $PYTHONPATH, for new interpreters such as `multiprocessing`'s."""
    folder, others = str(Path(__file__).parent / "children"), os.environ.get("PYTHONPATH", "")
    if folder not in others.split(os.pathsep):
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, others]))


def install_alias(*, children: bool = False) -> None:
    """From now on, `import tilelang` gives this package. Calling it again changes nothing.

    With `children`, so it does in the Python processes that this one starts.
    """
    if _is_foreign("tilelang"):
        path = getattr(sys.modules["tilelang"], "__file__", None)
        raise refuse(
            f"TileLang itself is already imported, from {path}; "
            "call install_alias() before any 'import tilelang'"
        )
    alias_here()
    if children:
        _alias_in_children()
