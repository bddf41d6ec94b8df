"""Which cases a side runs, and running them."""

import contextlib
import gc
import importlib
import itertools
import math
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from .processes import Limits, run_jobs
from .records import Case, Listing, Result, Store
from .session import Job
from .sides import Side
from .suites import Suite

_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
_ENVIRONMENT = {
    # Otherwise `torch.cuda.is_available` starts the driver, which a fork cannot then use.
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    # The forks already fill the cores.
    "OMP_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "TILELANG_AUTO_TUNING_MAX_CPU_COUNT": "2",
}


@dataclass(frozen=True)
class Selection:
    # The suites, each with its package's root.
    roots: Mapping[Suite, Path]
    pattern: re.Pattern[str]
    # Of each test function, or 0 for all. Every case of a driver runs.
    cases: int
    # Cases whose stored result has one of these outcomes do not run again.
    settled: tuple[str, ...] = ()


def sample(cases: Iterable[Case], count: int) -> Iterator[Case]:
    """Up to `count` cases of each function. Those of a lesser count are among them.

    An even stride over a product of parameters would give the last of them only one value.
    """
    for _, group in itertools.groupby(cases, lambda case: (case.file, case.function)):
        ranked = sorted(group, key=lambda case: case.number * _GOLDEN_RATIO % 1)
        yield from sorted(ranked[: count or None])


def _batch(suite: Suite, root: Path, cases: Iterable[Case]) -> Iterator[Job]:
    for file, group in itertools.groupby(cases, lambda case: case.file):
        while batch := tuple(itertools.islice(group, suite.batch)):
            yield Job(suite, root, file, batch)


def _list_unlisted(selection: Selection, store: Store, baseline: Store | None) -> Iterator[Job]:
    for suite, root in selection.roots.items():
        if baseline and baseline.list_results(suite.name):
            continue
        for file in suite.list_files(root):
            listing = store.listings.get((suite.name, file))
            if not listing or (listing.error and "failed" not in selection.settled):
                yield Job(suite, root, file)


def _list_cases(suite: Suite, store: Store, baseline: Store | None) -> list[Case]:
    """Those that count in the baseline, if it has run this suite, and otherwise all."""
    if baseline and (results := baseline.list_results(suite.name)):
        return [result.case for result in results if result.counts]
    listings = [store.listings[key] for key in sorted(store.listings) if key[0] == suite.name]
    return [case for listing in listings for case in listing.cases]


def _plan(selection: Selection, store: Store, baseline: Store | None) -> Iterator[Job]:
    def is_settled(case: Case) -> bool:
        result = store.results.get(case.key)
        return result is not None and result.outcome in selection.settled

    for suite, root in selection.roots.items():
        cases = _list_cases(suite, store, baseline)
        matching = (case for case in cases if selection.pattern.search(str(case)))
        chosen = sample(matching, 0 if suite.has_driver else selection.cases)
        yield from _batch(suite, root, itertools.filterfalse(is_settled, chosen))


def _import_before_forks(side: Side) -> None:
    """Each fork would otherwise spend seconds on these."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    with contextlib.suppress(ModuleNotFoundError):
        importlib.import_module("torch._dynamo")
    side.load()
    # Pytest collects garbage, which would touch and so copy every page of these modules.
    gc.freeze()


def run_side(
    side: Side, selection: Selection, limits: Limits, store: Store, baseline: Store | None
) -> None:
    """It changes what `tilelang` is in this process, so each side needs its own."""
    start, finished = time.monotonic(), set[Case]()

    def keep(record: Result | Listing) -> None:
        store.add(record)
        if isinstance(record, Result):
            finished.add(record.case)

    _import_before_forks(side)
    logs = store.path.parent / "logs" / side.name
    is_listed = run_jobs(side, _list_unlisted(selection, store, baseline), limits, logs, keep)
    jobs = list(_plan(selection, store, baseline))
    is_whole = run_jobs(side, jobs, limits, logs, keep) and is_listed
    count, seconds = sum(len(job.cases) for job in jobs), time.monotonic() - start
    advice = "" if is_whole else "; the time ran out, and --resume runs the rest"
    message = f"{side.name}: ran {len(finished)} of {count} cases in {seconds:.0f} s{advice}"
    print(message, file=sys.stderr)
