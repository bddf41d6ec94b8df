"""What the compiler has chosen for a kernel."""

import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Picture:
    """The layout of one tile. A notebook shows it."""

    title: str
    file_name: str
    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True, repr=False)
class Explanation:
    """Print it. It is written for people, and its wording may change."""

    text: str
    pictures: list[Picture]

    def __repr__(self) -> str:
        return self.text

    def draw(self, folder: str | os.PathLike[str]) -> None:
        """Writes each picture to its own file there."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for picture in self.pictures:
            Path(folder, picture.file_name).write_text(picture.svg, encoding="utf-8")
