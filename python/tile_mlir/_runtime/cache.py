"""The folder of the cache on disk, which the C library reads and writes."""

import os
from pathlib import Path


def disable_cache() -> None:
    """Kernels that are compiled from now on neither read nor write the cache on disk."""
    CacheState._enabled = False


def enable_cache() -> None:
    CacheState._enabled = True


def is_cache_enabled() -> bool:
    is_off = os.environ.get("TILELANG_DISABLE_CACHE", "").lower() in ("1", "true", "yes", "on")
    return CacheState._enabled and not is_off


class CacheState:
    # Libraries save and restore it by this name.
    _enabled = True

    enable = staticmethod(enable_cache)
    disable = staticmethod(disable_cache)
    is_enabled = staticmethod(is_cache_enabled)


def find_root() -> str:
    """The folder in which the cache has one of its own, unless $TILE_CACHE_DIR names that."""
    # TileLang takes a list of folders, and writes to the first.
    first = os.environ.get("TILELANG_CACHE_DIR", "").partition(os.pathsep)[0]
    return first or os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111


def find_folder() -> str:
    """Empty for none."""
    usual = Path(find_root(), "tile_mlir")
    chosen = os.environ.get("TILE_CACHE_DIR", str(usual)) if is_cache_enabled() else ""
    # Unlike Path's, this leaves the "~" of a user who has no home.
    return chosen and str(Path(os.path.expanduser(chosen)).absolute())  # noqa: PTH111
