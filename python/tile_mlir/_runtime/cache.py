"""The folder of the cache on disk, which the C library reads and writes."""

import os
from pathlib import Path

_is_enabled = True


def disable_cache() -> None:
    """Kernels that are compiled from now on neither read nor write the cache on disk."""
    global _is_enabled
    _is_enabled = False


def enable_cache() -> None:
    global _is_enabled
    _is_enabled = True


def find_folder() -> str:
    """Empty for none."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "tile_mlir")
    chosen = os.environ.get("TILE_CACHE_DIR", str(usual)) if _is_enabled else ""
    # Unlike Path's, this leaves the "~" of a user who has no home.
    return chosen and str(Path(os.path.expanduser(chosen)).absolute())  # noqa: PTH111
