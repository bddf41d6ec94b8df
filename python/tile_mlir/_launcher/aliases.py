"""Makes `import tilelang` give tile_mlir."""

import importlib
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from tile_mlir._support.places import here, refuse


class _Aliases:
    """Finds `tilelang` and its submodules, and loads tile_mlir's own objects for them."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        package, dot, rest = name.partition(".")
        if package != "tilelang":
            return None
        if importlib.util.find_spec(f"tile_mlir{dot}{rest}") is None:
            message = f"{here()}: error: Tile does not support '{name}'"
            raise ModuleNotFoundError(message, name=name)
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.replace("tilelang", "tile_mlir", 1))


def alias_here() -> None:
    if not any(isinstance(each, _Aliases) for each in sys.meta_path):
        sys.meta_path.insert(0, _Aliases())


def _alias_in_children() -> None:
    """Puts a start-up hook on $PYTHONPATH, for new interpreters such as `multiprocessing`'s."""
    folder, others = str(Path(__file__).parent / "children"), os.environ.get("PYTHONPATH", "")
    if folder not in others.split(os.pathsep):
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, others]))


def install_alias(*, children: bool = False) -> None:
    """From now on, `import tilelang` gives this package. Calling it again changes nothing.

    With `children`, so it does in the Python processes that this one starts.
    """
    imported = sys.modules.get("tilelang")
    if imported and imported.__name__ != "tile_mlir":
        raise refuse(
            f"TileLang itself is already imported, from {getattr(imported, '__file__', None)}; "
            "call install_alias() before any 'import tilelang'"
        )
    alias_here()
    if children:
        _alias_in_children()
