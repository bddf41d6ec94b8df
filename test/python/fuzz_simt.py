# RUN: %python %s --count 150 --jobs 2 --save %t
# RUN: %python %s --first 150 --count 50 --jobs 2 --save %t --device cpu
"""Runs generated kernels with warp code, layouts and narrow types, and demands NumPy's bits."""

import argparse
import multiprocessing
import re
from multiprocessing.connection import Connection

from generator.python_kernels import Case
from generator.scripts import TIME_LIMIT, Checker, get_target, get_warp_size
from generator.seeds import check_all, parse_options, report
from generator.simt_kernels import Machine, generate
from generator.simt_kernels.features import FEATURES
from generator.simt_kernels.script import write_script
from generator.simt_kernels.shrink import shrink

NVIDIA_TARGETS = ["sm_90a", "sm_80"]
DEFAULT_TARGETS = [*NVIDIA_TARGETS, "sm_90a", "gfx942", "sm_90a", "sm_80", "gfx1201"]


def make_case(seed: int, options: argparse.Namespace) -> Case:
    """The reference has no roles, and the script can place tensors only with CUDA's driver."""
    has_roles = get_target(seed, options) == "sm_90a" and "cpu" not in options.device
    machine = Machine(get_warp_size(seed, options), has_roles, "hip" not in options.device)
    return generate(seed, machine)


CHECKER = Checker(make_case, write_script)


def name_fault(case: Case, seed: int, options: argparse.Namespace) -> str:
    """Without its names and numbers. A process of its own runs the kernel, since it may crash."""

    def send(pipe: Connection) -> None:
        fault = CHECKER.find_fault(case, seed, options)
        pipe.send(fault and (fault.reason if fault.has_raised else "wrong result"))

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=send, args=[theirs])
    process.start()
    theirs.close()
    try:
        reason = (ours.recv() or "") if ours.poll(TIME_LIMIT) else "hang"
    except EOFError:
        reason = "crash"
    process.kill()
    process.join()
    return re.sub(r"'\w+'|[\W\d]", "", reason.split("error: ", 1)[-1].partition("\n")[0])[:40]


def print_script(seed: int, options: argparse.Namespace) -> None:
    case = make_case(seed, options)
    if options.shrink and (fault := name_fault(case, seed, options)):
        warp = get_warp_size(seed, options)
        case = shrink(case, warp, lambda each: name_fault(each, seed, options) == fault)
    print(write_script(case, device=options.device[-1], target=get_target(seed, options)), end="")


def read_options() -> argparse.Namespace:
    own = argparse.ArgumentParser(add_help=False)
    own.add_argument("--print", type=int, metavar="SEED", help="print its script, and run nothing")
    own.add_argument("--shrink", action="store_true", help="with --print, reduce one that fails")
    options = parse_options(__doc__, "build/fuzz-simt", ["sim", "cpu", "cuda", "hip"], [own])
    if "hip" not in options.device and not options.target:
        options.target = NVIDIA_TARGETS if "cuda" in options.device else DEFAULT_TARGETS
    return options


if __name__ == "__main__":
    chosen = read_options()
    if chosen.print is not None:
        print_script(chosen.print, chosen)
    else:
        has_all = "sm_90a" in (chosen.target or []) and "cpu" not in chosen.device
        results = check_all(CHECKER.check, CHECKER.save, chosen)
        report(results, "kernels give NumPy's bits", FEATURES if has_all else [], many=1000)
