"""python -m tile_mlir script.py [argument ...]

Runs a script in which `import tilelang` gives tile_mlir. With `-m module`, it runs a module.
"""

import runpy
import sys
from pathlib import Path

from tile_mlir._launcher.aliases import install_alias


def main(arguments: list[str]) -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return
    if arguments in ([], ["-m"]):
        sys.exit(f"usage: {__doc__}")
    install_alias(children=True)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        return
    script = Path(arguments[0])
    if not script.exists():
        sys.exit(f"error: there is no script '{script}'")
    sys.argv = arguments
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = str(script.resolve().parent)
    runpy.run_path(str(script.absolute()), run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1:])
