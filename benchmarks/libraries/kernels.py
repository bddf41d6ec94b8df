"""The tile IR of each kernel that a run has compiled, or has tried to."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

# A first line such as `// disable: tma roles` keeps what the kernel's pass configs turned off.
_DISABLE = "// disable:"


def save(folder: Path, suite: str, name: str, source: str, disable: Sequence[str]) -> str:
    """Gives its path under `folder`. Equal kernels share a file."""
    text = f"{_DISABLE} {' '.join(disable)}\n{source}" if disable else source
    digest = hashlib.sha256(text.encode()).hexdigest()[:10]
    stem = re.sub(r"\W", "", name)[:100]
    saved = f"{suite}/{stem}-{digest}.mlir"
    (folder / suite).mkdir(parents=True, exist_ok=True)
    if not (folder / saved).exists():
        (folder / saved).write_text(text, encoding="utf-8")
    return saved


def read(path: Path) -> tuple[str, list[str]]:
    """The IR, and the optimisations to disable."""
    text = path.read_text(encoding="utf-8")
    first = text.partition("\n")[0]
    return text, first.removeprefix(_DISABLE).split() if first.startswith(_DISABLE) else []
