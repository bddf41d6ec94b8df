"""python -m tile_mlir script.py [argument ...]

Runs a script in which `import tilelang` gives tile_mlir. With `-m module`, it runs a module.
"""

import importlib
import importlib.util
import runpy
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from tile_mlir._frontend.places import here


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


def main(arguments: list[str]) -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return
    if arguments in ([], ["-m"]):
        sys.exit(f"usage: {__doc__}")
    sys.meta_path.insert(0, _Aliases())
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        return
    script = Path(arguments[0])
    if not script.exists():
        sys.exit(f"error: there is no script '{script}'")
    sys.argv = arguments
    sys.path[0] = str(script.resolve().parent)
    runpy.run_path(str(script.absolute()), run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1:])
