"""The command line of a fuzzer: it checks a range of seeds, each in a worker process."""

import argparse
import multiprocessing
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import NamedTuple

from generator.program import SHARED_KIB


class Result(NamedTuple):
    # What the program has, or what paths it took.
    features: list
    failure: str | None = None
    # Whether a GPU may have faulted, which would fail all that its worker ran later.
    spoils_worker: bool = False


def parse_options(description, folder, devices=("sim", "cuda", "hip"), parents=()):
    parser = argparse.ArgumentParser(description=description, parents=list(parents))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--device", action="append", choices=devices, help="may be repeated")
    parser.add_argument("--target", action="append", choices=SHARED_KIB, help="may be repeated")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--save", type=Path, default=Path(folder), help="for those that fail")
    options = parser.parse_args()
    options.device = options.device or ["sim"]
    return options


def check_all(check, save, options):
    """A worker that dies takes the pool along, so the seed that is due is then tried alone."""
    work = partial(check, options=options)
    context = multiprocessing.get_context("spawn")
    seeds = list(range(options.first, options.first + options.count))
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


def report(results, claim, wanted, many=100):
    """Exits with an error if a seed has failed, or if many have lacked a wanted feature."""
    features = Counter(dict.fromkeys(wanted, 0))
    count = failures = 0
    for result in results:
        count += 1
        features.update(result.features)
        if result.failure:
            failures += 1
            print(result.failure, flush=True)
    print(f"{count - failures} of {count} {claim}")
    print(", ".join(f"{name}: {number}" for name, number in features.items()))
    missing = [name for name, number in features.items() if not number]
    if count >= many and missing:
        sys.exit(f"no program had these: {', '.join(missing)}")
    sys.exit(failures != 0)
