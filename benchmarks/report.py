"""The suite's results, as a table and as a chart."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from xml.etree.ElementTree import Element, SubElement, indent, tostring

_WIDTH, _LEFT, _RIGHT, _TOP, _LINE = 760, 290, 690, 64, 22
_WIN, _LOSS, _INK, _RULE = "#1f77b4", "#d95f02", "#222222", "#cccccc"


@dataclass
class Row:
    family: str
    case: str
    choice: str
    speed: str
    # Each peer's time over Tile's, and Tile's over its own.
    ratios: dict[str, float]
    control: float

    def format(self) -> str:
        peers = ", ".join(f"{peer} {ratio:.3f}" for peer, ratio in self.ratios.items())
        return f"| {self.case} | {self.choice} | {self.speed} | {peers} | {self.control:.3f} |"


def _group(rows: Sequence[Row]) -> dict[tuple[str, str], list[float]]:
    """The ratios of each family and peer. TileLang's are also listed together."""
    groups: dict[tuple[str, str], list[float]] = {}
    for row in rows:
        for peer, ratio in row.ratios.items():
            groups.setdefault((row.family, peer), []).append(ratio)
    if everywhere := [row.ratios["TileLang"] for row in rows if "TileLang" in row.ratios]:
        groups["Whole suite", "TileLang"] = everywhere
    return groups


def format_summary(rows: Sequence[Row]) -> str:
    lines = ["| Work | Peer | Cases | Geometric mean | Worst | Best |", "|---" * 6 + "|"]
    for (family, peer), ratios in _group(rows).items():
        figures = [f"{summarize(ratios):.3f}" for summarize in (geometric_mean, min, max)]
        lines.append(f"| {family} | {peer} | {len(ratios)} | {' | '.join(figures)} |")
    return "\n".join(lines)


def format_page(software: str, rows: Sequence[Row]) -> str:
    parts = [
        "# The suite",
        "`python benchmarks/suite.py --out docs` writes this page, by "
        "[this method](figures.md#method).\n"
        "A ratio is the peer's time over Tile's, so Tile is slower where it is below 1.",
        f"Measured on: {software}.",
        "![The ratios of each kind of work](suite.svg)",
        format_summary(rows),
    ]
    for family, own in itertools.groupby(rows, lambda row: row.family):
        lines = ["| Case | Tile's choice | Tile | Ratios | Control |", "|---" * 5 + "|"]
        parts += f"## {family}", "\n".join([*lines, *(row.format() for row in own)])
    return "\n\n".join(parts) + "\n"


def draw(software: str, rows: Sequence[Row]) -> str:
    """A line for each family and peer, with a dot for each case, on a logarithmic scale."""
    groups = _group(rows)
    every = [1.0, *itertools.chain(*groups.values())]
    low, high = math.log(min(every) / 1.05), math.log(max(every) * 1.05)
    bottom = _TOP + _LINE * len(groups)
    chart = Element(
        "svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {_WIDTH} {bottom + 44}"
    )
    chart.attrib |= {"font-family": "sans-serif", "font-size": "12", "fill": _INK}

    def add(tag: str, text: str | None = None, **attributes: object) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        SubElement(chart, tag, named).text = text

    def place(ratio: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (math.log(ratio) - low) / (high - low), 1)

    add("rect", width="100%", height="100%", fill="white")
    add("text", "The peer's time over Tile's, a dot for each case", x=10, y=22, font_size=15)
    add("text", "Mean", x=_WIDTH - 10, y=_TOP - 14, text_anchor="end")
    for tick in (0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 5):
        if low <= math.log(tick) <= high:
            x = place(tick)
            add("line", x1=x, x2=x, y1=_TOP - 8, y2=bottom, stroke=_INK if tick == 1 else _RULE)
            add("text", f"{tick:g}", x=x, y=_TOP - 14, text_anchor="middle")
    for number, ((family, peer), ratios) in enumerate(groups.items()):
        y = _TOP + _LINE * number + _LINE // 2
        add("text", f"{family}, against {peer}", x=_LEFT - 12, y=y + 4, text_anchor="end")
        for ratio in ratios:
            colour = _WIN if ratio >= 1 else _LOSS
            add("circle", cx=place(ratio), cy=y, r=4, fill=colour, fill_opacity=0.6)
        add("text", f"{geometric_mean(ratios):.2f}", x=_WIDTH - 10, y=y + 4, text_anchor="end")
    add("text", software, x=10, y=bottom + 30, font_size=10)
    indent(chart)
    return tostring(chart, encoding="unicode") + "\n"


def write(folder: Path, software: str, rows: Sequence[Row]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "suite.md").write_text(format_page(software, rows), encoding="utf-8")
    (folder / "suite.svg").write_text(draw(software, rows), encoding="utf-8")
