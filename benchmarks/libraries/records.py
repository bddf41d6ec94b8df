"""What a run finds out, and the file that keeps it: one JSON object on each line."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Case(NamedTuple):
    suite: str
    file: str
    function: str
    # Its place among the cases of the function.
    number: int
    # As pytest writes them, with the brackets. Types may be spelt otherwise on the other side.
    parameters: str

    @property
    def key(self) -> tuple[str, str, str, int]:
        return self.suite, self.file, self.function, self.number

    def __str__(self) -> str:
        return f"{self.file}::{self.function}{self.parameters}"


@dataclass
class Launch:
    """The first call of a kernel on tensors of these shapes."""

    name: str
    # The tensors that were passed, then those that were returned, such as "float16[64, 128]".
    tensors: list[str]
    # The other arguments.
    scalars: list[str] = field(default_factory=list)
    is_on_gpu: bool = True
    microseconds: float | None = None
    # Under Tile, the name of its saved IR.
    saved: str = ""


@dataclass
class Result:
    case: Case
    # "passed", "failed" or "skipped".
    outcome: str
    error: str = ""
    seconds: float = 0
    gpu: str = ""
    launches: list[Launch] = field(default_factory=list)
    # From a driver: a sketch of each output, to compare with the other side's.
    sketches: dict[str, list[float]] = field(default_factory=dict)
    # How many statements on generated text were passed over.
    passed_over: int = 0

    @property
    def counts(self) -> bool:
        """Whether Tile is held to it, if this is TileLang's result."""
        return self.outcome == "passed" and any(each.is_on_gpu for each in self.launches)


@dataclass
class Listing:
    """The cases of a file, or why it could not be imported."""

    suite: str
    file: str
    cases: list[Case] = field(default_factory=list)
    error: str = ""


def _decode(fields: dict[str, Any]) -> Result | Listing:
    if "cases" in fields:
        cases = [Case(*each) for each in fields.pop("cases")]
        return Listing(cases=cases, **fields)
    launches = [Launch(**each) for each in fields.pop("launches")]
    return Result(Case(*fields.pop("case")), launches=launches, **fields)


class Store:
    """One side's records. A later record of a case or a file replaces an earlier one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.results: dict[tuple[str, str, str, int], Result] = {}
        self.listings: dict[tuple[str, str], Listing] = {}
        text = path.read_text(encoding="utf-8") if path.exists() else ""
        for line in text.splitlines():
            self._enter(_decode(json.loads(line)))

    def _enter(self, record: Result | Listing) -> None:
        if isinstance(record, Listing):
            self.listings[record.suite, record.file] = record
        else:
            self.results[record.case.key] = record

    def add(self, record: Result | Listing) -> None:
        self._enter(record)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(asdict(record), separators=(",", ":")) + "\n")

    def list_results(self, suite: str) -> list[Result]:
        return [self.results[key] for key in sorted(self.results) if key[0] == suite]
