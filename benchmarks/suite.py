"""Runs the suite on a GPU, and writes its table and its chart. docs/figures.md gives the method."""

import argparse
import functools
import importlib.util
import itertools
import re
import runpy
import sys
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import compile_time
import report
import torch
import triton
from cases import Case, Expected, check, list_cases
from serving_cases import list_serving_cases
from timing import (
    Call,
    Tensors,
    describe_gpu,
    get_ratio,
    get_speeds,
    repeat_beyond_cache,
    time_in_turns,
)

import tile_mlir

# Schedules that slow some programs. Like the tuner, the suite tries the best tile without each.
SWITCHES = ["persist-grid", "pair-blocks", "split-sums", "defer-sums", "take-turns"]
# Long enough that starting a graph does not count.
SECONDS_OF_REPLAY = 2e-3

Build = Callable[[], Call]


@functools.cache
def load_kernels_for_tilelang(module: str) -> dict[str, Any]:
    """TileLang reads the source of its kernels, so the file stays until the process ends."""
    text = Path(__file__).with_stem(module).read_text(encoding="utf-8")
    # What a module imports from kernels.py must come from TileLang's copy of that file.
    text, imports = re.subn(r"(?m)^from kernels import .*", "", text)
    helpers = load_kernels_for_tilelang("kernels") if imports else {}
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, f"{module}.py")
    path.write_text(text.replace("tile_mlir", "tilelang"), encoding="utf-8")
    return runpy.run_path(str(path), helpers) | {"folder": folder}


def plan_tile(case: Case, tile: tuple[int, ...], disabled: tuple[str, ...] = ()) -> Build:
    function = getattr(importlib.import_module(case.module), case.kernel)(*case.sizes, *tile)
    options = {"tl.enable_fast_math": case.is_fast_math}
    return lambda: tile_mlir.compile(
        function, device="cuda", pass_configs=options, disable=disabled
    )


def plan_tilelang(case: Case) -> dict[str, Build]:
    """TileLang also gets variants that do by hand what its compiler does not do itself."""
    compiler = importlib.import_module("tilelang")
    define = load_kernels_for_tilelang(case.module)[case.kernel]
    extras = [(False,), (True,)] if case.kernel in ("gemm", "attention") else [()]
    options = {"tl.enable_fast_math": case.is_fast_math}
    return {
        f"{spell(tile)}{' by hand' * any(extra)}": functools.partial(
            compiler.compile, define(*case.sizes, *tile, *extra), pass_configs=options
        )
        for tile in case.tiles
        for extra in extras
    }


def spell(tile: tuple[int, ...]) -> str:
    return "/".join(map(str, tile))


class Trial:
    """One case, with its data on the GPU."""

    def __init__(self, case: Case, log: Callable[[str], object]) -> None:
        self.case = case
        self.log = log
        self.sets: list[Tensors] = repeat_beyond_cache(case.make)
        self.expected: list[Expected] = case.expect(*self.sets[0])
        guess = max(case.flops / 7e14, case.moved_bytes / 3e12, 1e-5)
        self.calls = round(SECONDS_OF_REPLAY / guess) or 1

    def time(self, contenders: Mapping[str, Call], rounds: int) -> dict[str, list[float]]:
        return time_in_turns(contenders, self.sets, rounds, self.calls)

    def pick(self, forms: Mapping[str, Call]) -> str:
        if len(forms) == 1:
            return next(iter(forms))
        seconds = self.time(forms, rounds=9)
        first = next(iter(seconds.values()))
        speeds = get_speeds(seconds)
        for name, speed in speeds.items():
            self.log(f"  {name}: {median(first) / speed * 1e6:.1f} us")
        return max(speeds, key=speeds.__getitem__)

    def build_own(self, builds: Mapping[str, Build]) -> dict[str, Any]:
        """A tile that does not fit is passed over, but a wrong result ends the run."""

        def attempt(name: str) -> Call | None:
            try:
                return builds[name]()
            except tile_mlir.TileError as error:
                self.log(f"  {name}: {str(error).splitlines()[0]}")
                return None

        with ThreadPoolExecutor() as pool:
            built = dict(zip(builds, pool.map(attempt, builds), strict=True))
        forms = {name: call for name, call in built.items() if call}
        for call in forms.values():
            check(call, self.sets[0], self.expected)
        return forms

    def tune_own(self, switches: list[str]) -> tuple[str, Call]:
        tiles = {spell(tile): tile for tile in self.case.tiles}
        forms = self.build_own({name: plan_tile(self.case, tile) for name, tile in tiles.items()})
        best = self.pick(forms)
        variants = self.build_own(
            {f"{best} without {s}": plan_tile(self.case, tiles[best], (s,)) for s in switches}
        )
        own = forms[best]
        forms = {best: own} | {n: v for n, v in variants.items() if v.assembly != own.assembly}
        best = self.pick(forms)
        return best, forms[best]

    def tune_peer(self, builds: Mapping[str, Build], *, is_checked: bool) -> Call | None:
        """A peer's forms may fail in any way, and are then passed over."""

        def attempt(name: str, action: Callable[[], Any]) -> Any:
            try:
                return action()
            except Exception as error:
                self.log(f"  {name}: {type(error).__name__}: {str(error)[:200]!r}")
                return None

        def run(call: Call) -> Call:
            if is_checked:
                check(call, self.sets[0], self.expected)
            return call

        with ThreadPoolExecutor() as pool:
            built = list(pool.map(attempt, builds, builds.values()))
        forms = {
            name: call
            for name, call in zip(builds, built, strict=True)
            if call and attempt(name, functools.partial(run, call))
        }
        return forms[self.pick(forms)] if forms else None


def measure(case: Case, options: argparse.Namespace) -> report.Row:
    log = functools.partial(print, flush=True) if options.verbose else lambda _: None
    trial = Trial(case, log)
    choice, own = trial.tune_own(options.switches)
    peers: dict[str, Call | None] = {}
    for peer, calls in case.peers.items():
        if peer not in options.without:
            builds = {f"{peer} {n}": functools.partial(lambda c: c, c) for n, c in enumerate(calls)}
            peers[peer] = trial.tune_peer(builds, is_checked=peer == "Triton")
    if "TileLang" not in options.without:
        peers["TileLang"] = trial.tune_peer(plan_tilelang(case), is_checked=True)

    contenders = {name: call for name, call in peers.items() if call}
    seconds = trial.time({"Tile": own, "control": own, **contenders}, rounds=31)
    ratios = {name: get_ratio(seconds[name], seconds["Tile"]) for name in contenders}
    taken = median(seconds["Tile"])
    speed = (
        f"{case.flops / taken / 1e12:.0f} TFLOPS"
        if case.flops
        else f"{case.moved_bytes / taken / 1e12:.2f} TB/s"
    )
    control = get_ratio(seconds["control"], seconds["Tile"])
    return report.Row(case.family, case.name, choice, speed, ratios, control)


def describe_software(without: list[str]) -> str:
    versions = [f"cuDNN {torch.backends.cudnn.version()}", f"Triton {triton.__version__}"]
    if "TileLang" not in without:
        versions.append(f"TileLang {importlib.import_module('tilelang').__version__}")
    return ", ".join([describe_gpu(), *versions])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern of the families and cases to run")
    parser.add_argument("--without", action="append", default=[], help="a peer to leave out")
    parser.add_argument("--switches", nargs="*", default=SWITCHES, help="to try switching off")
    parser.add_argument("--verbose", action="store_true", help="print the time of every form")
    parser.add_argument("--out", type=Path, help="the folder for suite.md and suite.svg")
    options = parser.parse_args()
    if "TileLang" not in options.without and not importlib.util.find_spec("tilelang"):
        sys.exit("error: TileLang is not installed; install it, or pass --without TileLang")

    print(software := describe_software(options.without))
    rows = []
    for case in itertools.chain(list_cases(), list_serving_cases()):
        if re.search(options.only, f"{case.family} {case.name}"):
            rows.append(measure(case, options))
            print(rows[-1].format(), flush=True)
            torch.cuda.empty_cache()
    for name in compile_time.KERNELS:
        if re.search(options.only, f"{compile_time.FAMILY} {name}"):
            rows.append(compile_time.measure(name))
            print(rows[-1].format(), flush=True)
    print(report.format_summary(rows))
    if options.out:
        report.write(options.out, software, rows)


if __name__ == "__main__":
    main()
