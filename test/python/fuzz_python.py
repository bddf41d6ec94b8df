# RUN: %python %s --count 500 --jobs 2 --save %t
# RUN: %python %s --first 500 --count 90 --jobs 2 --save %t --target gfx942 --target gfx1100
"""Runs generated Python kernels, and demands the bits that plain Python computes."""

import faulthandler
import runpy
import shlex
import sys
import tempfile
import traceback
from pathlib import Path

from generator.python_kernels import generate
from generator.python_kernels.features import FEATURES
from generator.python_kernels.script import write_script
from generator.seeds import Result, check_all, parse_options, report

import tile_mlir

# Seconds for one kernel, after which its worker ends.
TIME_LIMIT = 60


def get_target(seed, options):
    """The seeds cycle through the named targets."""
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


if __name__ == "__main__":
    chosen = parse_options(__doc__, "build/fuzz-python")
    report(check_all(check, save, chosen), "kernels give Python's bits", FEATURES)
