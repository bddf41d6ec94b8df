"""Joins the two sides' results, as Markdown."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from .causes import Cause, find_cause
from .records import Launch, Result, Store

# The distance between the two sides' outputs, over the norm of TileLang's. A bf16 has 8 bits.
TOLERANCE = 1e-2
# A launch alone takes a few microseconds, which say nothing of the code.
LEAST_MICROSECONDS = 5


@dataclass(frozen=True)
class Timing:
    file: str
    launch: Launch
    own: float
    peer: float

    @property
    def ratio(self) -> float:
        return self.peer / self.own


@dataclass
class Comparison:
    """Of one suite."""

    suite: str
    # TileLang's results, and those of them that count. With none, all of Tile's count.
    tried: int = 0
    counted: int = 0
    passed: int = 0
    not_run: int = 0
    # Of those that passed.
    passed_over: int = 0
    # For each cause, the cases or files and their errors.
    failures: dict[Cause, list[tuple[str, str]]] = field(default_factory=dict)
    distances: dict[str, float] = field(default_factory=dict)
    timings: dict[tuple[str, ...], Timing] = field(default_factory=dict)
    gpus: set[tuple[str, str]] = field(default_factory=set)

    def fail(self, name: str, error: str) -> None:
        self.failures.setdefault(find_cause(error), []).append((name, error))

    def count_failures(self, is_out_of_scope: bool) -> int:
        groups = self.failures.items()
        return sum(len(each) for cause, each in groups if cause.is_out_of_scope == is_out_of_scope)

    def list_long_timings(self) -> list[Timing]:
        long = (t for t in self.timings.values() if max(t.own, t.peer) >= LEAST_MICROSECONDS)
        return sorted(long, key=lambda timing: timing.ratio)


def _measure_distance(own: Sequence[float], peer: Sequence[float]) -> float:
    distance = math.dist(own, peer) / math.hypot(*peer) if len(own) == len(peer) else math.inf
    return math.inf if math.isnan(distance) else distance


def _pair_launches(own: Result, peer: Result) -> Iterator[Timing]:
    """By their tensors and then their order, since the sides may name a kernel differently."""
    theirs: dict[tuple[str, ...], list[Launch]] = defaultdict(list)
    for launch in peer.launches:
        theirs[tuple(launch.tensors)].append(launch)
    for launch in own.launches:
        if candidates := theirs[tuple(launch.tensors)]:
            other = next((each for each in candidates if each.name == launch.name), candidates[0])
            candidates.remove(other)
            if launch.microseconds and other.microseconds:
                yield Timing(own.case.file, launch, launch.microseconds, other.microseconds)


def _enter(comparison: Comparison, own: Result, peer: Result | None) -> None:
    if own.outcome != "passed":
        comparison.fail(str(own.case), own.error)
        return
    if peer and peer.sketches:
        distance, label = max(
            (_measure_distance(own.sketches.get(label, []), sketch), label)
            for label, sketch in peer.sketches.items()
        )
        comparison.distances[str(own.case)] = distance
        if distance > TOLERANCE:
            comparison.fail(str(own.case), f"{label} differs from TileLang's by {distance:.2g}")
            return
    comparison.passed += 1
    comparison.passed_over += bool(own.passed_over)
    if peer and own.gpu and peer.gpu and own.gpu != peer.gpu:
        comparison.gpus.add((own.gpu, peer.gpu))
    elif peer:
        for timing in _pair_launches(own, peer):
            key = timing.file, timing.launch.saved, *timing.launch.tensors
            comparison.timings.setdefault(key, timing)


def compare(suite: str, tile: Store, baseline: Store) -> Comparison:
    theirs = baseline.list_results(suite)
    comparison = Comparison(suite, tried=len(theirs))
    if theirs:
        for peer in filter(lambda result: result.counts, theirs):
            comparison.counted += 1
            if own := tile.results.get(peer.case.key):
                _enter(comparison, own, peer)
            else:
                comparison.not_run += 1
        return comparison
    for own in tile.list_results(suite):
        if own.outcome != "skipped":
            comparison.counted += 1
            _enter(comparison, own, None)
    for listing in tile.listings.values():
        if listing.suite == suite and listing.error:
            comparison.counted += 1
            comparison.fail(listing.file, listing.error)
    return comparison


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def format_row(cells: Sequence[object]) -> str:
        texts = (str(cell).replace("|", r"\|").replace("\n", " ") for cell in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join([format_row(header), "|---" * len(header) + "|", *map(format_row, rows)])


def _summarize(comparison: Comparison) -> list[object]:
    ratios = [timing.ratio for timing in comparison.list_long_timings()]
    row: list[object] = [comparison.suite, comparison.tried, comparison.counted, comparison.passed]
    row += [comparison.count_failures(False), comparison.count_failures(True), comparison.not_run]
    if not ratios:
        return [*row, 0, "", "", ""]
    mean, slow = statistics.geometric_mean(ratios), sum(ratio < 0.9 for ratio in ratios)
    return [*row, len(ratios), f"{mean:.2f}", slow, f"{ratios[0]:.2f}"]


def _list_notes(comparison: Comparison) -> Iterator[str]:
    if not comparison.tried:
        yield "TileLang has not run these, so every case counts, as does a file that is refused."
    if comparison.passed_over:
        yield f"Cases that pass but for assertions on generated text: {comparison.passed_over}."
    if comparison.distances:
        worst = max(comparison.distances.values())
        yield f"The outputs differ from TileLang's by at most {worst:.1e} of their norm."
    for own, peer in sorted(comparison.gpus):
        yield f"Times on {own} are not compared with TileLang's on {peer}."


def _list_details(comparison: Comparison, is_verbose: bool) -> Iterator[str]:
    yield from _list_notes(comparison)
    groups = sorted(comparison.failures.items(), key=lambda g: (g[0].is_out_of_scope, -len(g[1])))
    if groups:
        rows = (
            [len(cases), "Out of scope: " * cause.is_out_of_scope + cause.text, cases[0][0]]
            for cause, cases in groups
        )
        yield format_table(["Cases", "Cause", "Such as"], rows)
    if groups and is_verbose:
        yield format_table(["Case", "Error"], (case for _, cases in groups for case in cases))
    if timings := comparison.list_long_timings():
        header = ["Ratio", "Tile, µs", "TileLang, µs", "Test", "Kernel", "Tensors"]
        yield format_table(header, map(_list_cells, timings))


def _list_cells(timing: Timing) -> list[str]:
    times = [f"{timing.ratio:.2f}", f"{timing.own:.1f}", f"{timing.peer:.1f}"]
    tensors = timing.launch.tensors
    shown = " ".join(tensors[:2]) + " …" * (len(tensors) > 2)
    return [*times, timing.file.rpartition("/")[2], timing.launch.saved, shown]


def format_report(comparisons: Sequence[Comparison], is_verbose: bool = False) -> str:
    """The summary comes last, where a terminal leaves it in sight."""
    shown = [each for each in comparisons if each.tried or each.counted]
    parts = []
    for comparison in shown:
        if details := list(_list_details(comparison, is_verbose)):
            parts += [f"## {comparison.suite}", *details]
    header = ["Suite", "TileLang ran", "Count", "Pass", "Fail", "Out of scope", "Not run"]
    header += [f"Kernels of {LEAST_MICROSECONDS} µs or more", "Mean ratio", "Under 0.9", "Worst"]
    return "\n\n".join([*parts, "## Summary", format_table(header, map(_summarize, shown))])
