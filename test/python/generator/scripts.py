"""Checks a Python kernel by writing it as a script, which a failure leaves behind."""

import faulthandler
import runpy
import shlex
import sys
import tempfile
import traceback
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import tile_mlir

from .python_kernels import Case
from .seeds import Result

# Seconds for one kernel, after which its worker ends.
TIME_LIMIT = 60


def get_target(seed: int, options: Namespace) -> str | None:
    """The seeds cycle through the named targets."""
    return options.target and options.target[seed % len(options.target)]


def get_warp_size(seed: int, options: Namespace) -> int:
    is_wide = (get_target(seed, options) or "").startswith("gfx9") or "hip" in options.device
    return 64 if is_wide else 32


class Fault(NamedTuple):
    device: str
    reason: str
    has_raised: bool


class Checker(NamedTuple):
    make_case: Callable[[int, Namespace], Case]
    write_script: Callable[..., str]

    def save(self, seed: int, device: str, options: Namespace) -> str:
        """Writes the script, and gives the command that runs it."""
        path = options.save.resolve() / str(seed) / "kernel.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        case = self.make_case(seed, options)
        path.write_text(self.write_script(case, device=device, target=get_target(seed, options)))
        return shlex.join([sys.executable, str(path)])

    def find_fault(self, case: Case, seed: int, options: Namespace) -> Fault | None:
        tile_mlir.disable_cache()
        target, device, has_raised = get_target(seed, options), options.device[0], False
        # The front end reads a kernel's text from its file.
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "kernel.py")
            path.write_text(self.write_script(case, device=device, target=target))
            try:
                check_kernel = runpy.run_path(str(path))["check"]
                for device in options.device:
                    if faults := check_kernel(device=device, target=target):
                        break
            except tile_mlir.TileError as error:
                faults, has_raised = [str(error)], True
            except Exception:
                faults, has_raised = [traceback.format_exc(-3)], True
        reason = "\n".join(faults).replace(folder, str(options.save / str(seed)))
        return Fault(device, reason, has_raised) if faults else None

    def check(self, seed: int, options: Namespace) -> Result:
        faulthandler.dump_traceback_later(TIME_LIMIT, exit=True)
        case = self.make_case(seed, options)
        fault = self.find_fault(case, seed, options)
        faulthandler.cancel_dump_traceback_later()
        if not fault:
            return Result(case.features)
        command = self.save(seed, fault.device, options)
        failure = f"seed {seed} fails on {fault.device}: {fault.reason}\nto run it again: {command}"
        return Result(case.features, failure, fault.has_raised and fault.device in ("cuda", "hip"))
