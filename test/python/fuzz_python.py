# RUN: %python %s --count 500 --jobs 2 --save %t
# RUN: %python %s --first 500 --count 90 --jobs 2 --save %t --target gfx942 --target gfx1100
"""Runs generated Python kernels, and demands the bits that plain Python computes."""

import argparse
import faulthandler
import multiprocessing
import os
import runpy
import shlex
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import NamedTuple

from generator.program import SHARED_KIB
from generator.python_kernels import generate
from generator.python_kernels.features import FEATURES
from generator.python_kernels.script import write_script

import tile_mlir

# Seconds for one kernel, after which its worker ends.
TIME_LIMIT = 60


class Result(NamedTuple):
    features: list
    failure: str | None = None
    # Whether a GPU may have faulted, which would fail all that its worker ran later.
    spoils_worker: bool = False


def get_target(seed, options):
    """The seeds take turns with the targets that are named."""
    return options.target and options.target[seed % len(options.target)]


def make_case(seed, options):
    is_wide = (get_target(seed, options) or "").startswith("gfx9") or "hip" in options.device
    return generate(seed, 64 if is_wide else 32)


def save(seed, device, options):
    """Writes the script, and gives the command that runs it."""
    path = options.save.resolve() / str(seed) / "kernel.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    case = make_case(seed, options)
    path.write_text(write_script(case, device=device, target=get_target(seed, options)))
    return shlex.join([sys.executable, str(path)])


def check(seed, options):
    faulthandler.dump_traceback_later(TIME_LIMIT, exit=True)
    tile_mlir.disable_cache()
    case = make_case(seed, options)
    target, device, has_raised = get_target(seed, options), options.device[0], False
    # The front end reads a kernel's text from its file.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.py")
        path.write_text(write_script(case, device=device, target=target))
        try:
            check_kernel = runpy.run_path(str(path))["check"]
            for device in options.device:
                if faults := check_kernel(device=device, target=target):
                    break
        except tile_mlir.TileError as error:
            faults, has_raised = [str(error)], True
        except Exception:
            faults, has_raised = [traceback.format_exc(-3)], True
    faulthandler.cancel_dump_traceback_later()
    if not faults:
        return Result(case.features)
    reasons = "\n".join(faults).replace(folder, str(options.save / str(seed)))
    command = save(seed, device, options)
    failure = f"seed {seed} fails on {device}: {reasons}\nto run it again: {command}"
    return Result(case.features, failure, has_raised and device != "sim")


def check_all(seeds, options):
    """A worker that dies takes the pool along, so the seed that is due is then tried alone."""
    work = partial(check, options=options)
    context = multiprocessing.get_context("spawn")
    seeds = list(seeds)
    alone = False
    while seeds:
        with ProcessPoolExecutor(1 if alone else options.jobs, context) as pool:
            try:
                for result in pool.map(work, seeds[:1] if alone else list(seeds)):
                    seeds.pop(0)
                    yield result
                    if result.spoils_worker:
                        pool.shutdown(cancel_futures=True)
                        break
                alone = False
            except BrokenProcessPool:
                if alone:
                    seed = seeds.pop(0)
                    command = save(seed, options.device[-1], options)
                    yield Result([], f"seed {seed} crashes or hangs\nto run it again: {command}")
                alone = not alone


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument(
        "--device", action="append", choices=["sim", "cuda", "hip"], help="may be repeated"
    )
    parser.add_argument("--target", action="append", choices=SHARED_KIB, help="may be repeated")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--save", type=Path, default=Path("build/fuzz-python"), help="for those that fail"
    )
    options = parser.parse_args()
    options.device = options.device or ["sim"]

    failures = 0
    features = Counter(dict.fromkeys(FEATURES, 0))
    for result in check_all(range(options.first, options.first + options.count), options):
        features.update(result.features)
        if result.failure:
            failures += 1
            print(result.failure, flush=True)
    print(f"{options.count - failures} of {options.count} kernels give Python's bits")
    print(", ".join(f"{name}: {count}" for name, count in features.items()))
    missing = [name for name, count in features.items() if not count]
    if options.count >= 100 and missing:
        sys.exit(f"no kernel had these: {', '.join(missing)}")
    sys.exit(failures != 0)


if __name__ == "__main__":
    main()
