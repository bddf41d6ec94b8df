"""Where the author wrote something, and errors that say so."""

import contextlib
import linecache
import sys
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from tile_mlir._support.errors import TileError, UnsupportedError

# The files whose lines are never the author's.
_OURS = (f"{Path(__file__).parents[1]}/", contextlib.__file__, "<frozen ")
_warned: dict[Any, Any] = {}


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    # For a line of a macro or a helper, where the kernel called that.
    caller: "Place | None" = None

    @property
    def column(self) -> int:
        text = linecache.getline(self.file, self.line)
        return len(text) - len(text.lstrip()) + 1 if text.strip() else 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def refuse(self, reason: str) -> TileError:
        return TileError(f"{self}: error: {reason}")

    @contextlib.contextmanager
    def refusing_depth(self) -> Iterator[None]:
        """For work that recurses on the statements and expressions of the function here."""
        try:
            yield
        except RecursionError as error:
            places = [
                Place(frame.f_code.co_filename, line)
                for frame, line in traceback.walk_tb(error.__traceback__)
                if frame.f_code.co_filename == self.file
            ]
            # The line that recurs, or else the innermost.
            [(place, _)] = Counter(reversed([self, *places])).most_common(1)
            raise place.refuse(
                "this nests too deep for Python: a chain of 'elif's or of operators "
                "is too long, or a function calls itself without end"
            ) from None

    def warn(self, message: str) -> None:
        warnings.warn_explicit(message, UserWarning, self.file, self.line, registry=_warned)


def _climb(frame: FrameType | None, root: FrameType | None) -> Place | None:
    while frame and frame is not root and frame.f_code.co_filename.startswith(_OURS):
        frame = frame.f_back
    if frame is None or frame is root:
        return None
    caller = _climb(frame.f_back, root) if root else None
    return Place(frame.f_code.co_filename, frame.f_lineno, caller)


def here(root: FrameType | None = None) -> Place:
    """The author's line that is running, with those of its callers that `root` has called."""
    return _climb(sys._getframe(1), root) or Place("<unknown>", 0)


def refuse(reason: str) -> TileError:
    return here().refuse(reason)


def refuse_name(module: str, name: str) -> NoReturn:
    """For a module's `__getattr__`."""
    if name.startswith("__"):
        raise AttributeError(name)
    raise UnsupportedError(f"{here()}: error: Tile does not support '{module}.{name}'")


def refuse_keywords(function: str, **given: object) -> None:
    """Each keyword is one of TileLang's that Tile lacks, and so must be left unset."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise refuse(f"Tile does not support '{name}' of {function}")
