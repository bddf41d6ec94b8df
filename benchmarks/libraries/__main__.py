"""Runs the tests of TileLang libraries under Tile and under TileLang, and compares them."""

import argparse
import math
import multiprocessing
import os
import re
import signal
import sys
import time
from pathlib import Path

from . import planning, recompile, report
from .packages import PackageError, provide
from .processes import Limits
from .records import Store
from .sides import Side, Tile, TileLang
from .suites import SUITES

_HOME = Path(__file__).parents[2] / "build" / "libraries"


def _read_path(text: str) -> Path:
    """The forks change their folder."""
    return Path(text).resolve()


def _read_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is no regular expression: {error}") from None


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.libraries", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run the tests, then report")
    show = commands.add_parser("report", help="report on stored results")
    build = commands.add_parser("compile", help="compile the saved kernels, with no GPU")
    for command in (run, show, build):
        add = command.add_argument
        add("--suite", nargs="+", choices=SUITES, default=list(SUITES))
        add("--results", type=_read_path, default=_HOME / "results", metavar="FOLDER")
        add("-v", dest="verbose", action="store_true", help="print every message whole")
    for command in (run, show):
        add = command.add_argument
        add("--baseline", type=_read_path, metavar="FILE", help="an earlier tilelang.jsonl")
    for command in (run, build):
        add = command.add_argument
        add("-k", dest="pattern", type=_read_pattern, default="", help="a regular expression")
        add("--workers", type=int, default=os.cpu_count() or 1, metavar="N")
    add = run.add_argument
    add("--packages", type=_read_path, default=_HOME / "packages", metavar="FOLDER")
    add("--side", choices=["tile", "tilelang"], help="run only this one")
    add("--cases", type=int, default=3, metavar="N", help="of each test function; 0 for all")
    add("--seconds", type=float, default=math.inf, help="the limit for the whole run")
    add("--patience", type=float, default=300, metavar="SECONDS", help="the limit for one case")
    add("--resume", action="store_true", help="leave out the cases that have a result")
    add("--retry", action="store_true", help="leave out only those that have passed")
    build.add_argument("--target", nargs="+", default=["sm_90a"])
    return parser


def _open_store(options: argparse.Namespace, side: str) -> Store:
    given = options.baseline if side == TileLang.name else None
    return Store(given or options.results / f"{side}.jsonl")


def _run_side(
    side: Side, selection: planning.Selection, limits: Limits, options: argparse.Namespace
) -> None:
    # The forks are in groups of their own, and only unwinding stops them.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    baseline = _open_store(options, TileLang.name) if side.name == Tile.name else None
    try:
        planning.run_side(side, selection, limits, _open_store(options, side.name), baseline)
    except PackageError as error:
        sys.exit(f"error: {error}")


def _run(options: argparse.Namespace) -> None:
    suites = [suite for name, suite in SUITES.items() if name in options.suite]
    roots = {suite: provide(suite.package, options.packages) for suite in suites}
    settled = ("passed", "failed", "skipped") if options.resume else ()
    selection = planning.Selection(
        roots, options.pattern, options.cases, ("passed",) if options.retry else settled
    )
    limits = Limits(options.workers, options.patience, time.monotonic() + options.seconds)
    sides: list[Side] = [] if options.baseline else [TileLang()]
    for side in [*sides, Tile(options.results / "kernels")]:
        if options.side in (None, side.name):
            arguments = side, selection, limits, options
            process = multiprocessing.get_context("fork").Process(target=_run_side, args=arguments)
            process.start()
            process.join()
            if process.exitcode:
                sys.exit(1)


def _report(options: argparse.Namespace) -> None:
    tile, baseline = _open_store(options, Tile.name), _open_store(options, TileLang.name)
    if not (tile.path.exists() or baseline.path.exists()):
        sys.exit(f"error: there are no results in {options.results}")
    comparisons = [report.compare(name, tile, baseline) for name in options.suite]
    print(report.format_report(comparisons, options.verbose))


def _compile(options: argparse.Namespace) -> None:
    folder = options.results / "kernels"
    paths = [path for suite in options.suite for path in sorted(folder.glob(f"{suite}/*.mlir"))]
    names = [path.relative_to(folder).as_posix() for path in paths]
    names = [name for name in names if options.pattern.search(name)]
    if not names:
        sys.exit(f"error: there are no such kernels in {folder}; run Tile's side first")
    compiled = recompile.compile_all(folder, names, options.target, options.workers)
    print(recompile.format_report(compiled, options.verbose))
    if any(each.error for each in compiled):
        sys.exit(1)


def main(arguments: list[str]) -> None:
    parser = _make_parser()
    options = parser.parse_args(arguments)
    if getattr(options, "workers", 1) < 1 or getattr(options, "cases", 0) < 0:
        parser.error("--workers must be at least 1, and --cases at least 0")
    if baseline := getattr(options, "baseline", None):
        if not baseline.is_file():
            parser.error(f"there is no baseline {baseline}")
        if getattr(options, "side", None) == TileLang.name:
            parser.error("--baseline takes the place of TileLang's side")
    if options.command == "compile":
        _compile(options)
        return
    if options.command == "run":
        try:
            _run(options)
        except PackageError as error:
            sys.exit(f"error: {error}")
    _report(options)


if __name__ == "__main__":
    main(sys.argv[1:])
