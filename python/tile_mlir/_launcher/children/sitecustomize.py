"""Python runs this as it starts, in the processes that `python -m tile_mlir` starts."""

import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_FOLDER = Path(__file__).parent


class _AliasOnDemand:
    """Most children never import TileLang, and need not load Tile."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if name not in ("tilelang", "tvm"):
            return None
        sys.meta_path.remove(self)
        sys.path.append(str(_FOLDER.parents[2]))
        from tile_mlir._launcher.aliases import alias_here

        alias_here()
        return sys.meta_path[0].find_spec(name, None)


def _run_hidden_module() -> None:
    """The installation may have a module of this name too."""
    spec = PathFinder.find_spec(__name__, [each for each in sys.path if Path(each) != _FOLDER])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


sys.meta_path.insert(0, _AliasOnDemand())
_run_hidden_module()
