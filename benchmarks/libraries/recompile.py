"""Compiles saved kernels, with no GPU."""

import functools
import multiprocessing
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import kernels
from .causes import find_cause
from .report import format_table


@dataclass
class Compiled:
    saved: str
    target: str
    error: str = ""
    remarks: str = ""
    # The most of any of its launches, for each thread.
    registers: int | None = None
    spilled_bytes: int | None = None


def _find_ptxas() -> str | None:
    """Where Tile itself looks."""
    if "TILE_PTXAS" in os.environ:
        return os.environ["TILE_PTXAS"] or None
    homes = filter(None, [os.environ.get("CUDA_HOME"), "/usr/local/cuda"])
    folders = [os.environ.get("PATH", ""), *(f"{home}/bin" for home in homes)]
    return shutil.which("ptxas", path=os.pathsep.join(folders))


def _find_most(pattern: str, text: str) -> int:
    return max(map(int, re.findall(pattern, text)), default=0)


def _count_registers(compiled: Compiled, assembly: str) -> None:
    if compiled.target.startswith("gfx"):
        compiled.registers = _find_most(r"\.vgpr_count:\s*(\d+)", assembly)
        compiled.spilled_bytes = 4 * _find_most(r"\.vgpr_spill_count:\s*(\d+)", assembly)
    elif ptxas := _find_ptxas():
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "kernel.ptx").write_text(assembly, encoding="utf-8")
            command = [ptxas, "-v", f"-arch={compiled.target}", f"{folder}/kernel.ptx"]
            command += ["-o", f"{folder}/kernel.cubin"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            compiled.error = done.stderr or f"ptxas ended with status {done.returncode}"
            return
        compiled.registers = _find_most(r"Used (\d+) registers", done.stderr)
        compiled.spilled_bytes = _find_most(r"(\d+) bytes spill stores", done.stderr)


def _compile(folder: Path, saved: str, target: str) -> Compiled:
    # The other commands run without Tile.
    import tile_mlir

    compiled = Compiled(saved, target)
    source, disable = kernels.read(folder / saved)
    try:
        kernel = tile_mlir.loads(source, name=saved, device="sim", target=target, disable=disable)
        _count_registers(compiled, kernel.assembly)
        compiled.remarks = kernel.remarks
    except tile_mlir.TileError as error:
        compiled.error = str(error)
    return compiled


def _compile_apart(folder: Path, job: tuple[str, str]) -> Compiled:
    """In a process of its own, so that a crash of the compiler is one failure."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        try:
            return process.submit(_compile, folder, *job).result()
        except BrokenExecutor:
            return Compiled(*job, error="the compiler crashed")


def compile_all(
    folder: Path, names: Sequence[str], targets: Sequence[str], workers: int
) -> list[Compiled]:
    multiprocessing.set_forkserver_preload(["tile_mlir"])
    jobs = [(name, target) for target in targets for name in names]
    with ThreadPoolExecutor(workers) as threads:
        return list(threads.map(functools.partial(_compile_apart, folder), jobs))


def _list_remarks(compiled: Compiled) -> list[str]:
    return [line for line in compiled.remarks.splitlines() if "remark: " in line]


def _list_details(found: Sequence[Compiled], is_verbose: bool) -> Iterator[str]:
    rows = [
        [each.saved, *("" if n is None else n for n in counts), len(_list_remarks(each))]
        for each in found
        if not each.error
        for counts in [(each.registers, each.spilled_bytes)]
    ]
    if rows:
        yield format_table(["Kernel", "Registers", "Spilled bytes", "Remarks"], rows)
    remarks = [(each.saved, line) for each in found for line in _list_remarks(each)]
    errors = [(each.saved, each.error) for each in found if each.error]
    for title, messages in (("Remark", remarks), ("Error", errors)):
        if messages and is_verbose:
            yield format_table(["Kernel", title], messages)
        elif messages:
            yield format_table(["Times", title, "Such as"], _group(messages))


def _group(messages: Sequence[tuple[str, str]]) -> list[tuple[int, str, str]]:
    groups: dict[str, list[str]] = {}
    for saved, message in messages:
        cause = find_cause(message.replace("remark: ", "error: ", 1))
        groups.setdefault(cause.text, []).append(saved)
    return sorted(((len(names), text, names[0]) for text, names in groups.items()), reverse=True)


def format_report(compiled: Sequence[Compiled], is_verbose: bool = False) -> str:
    parts, rows = [], []
    for target in dict.fromkeys(each.target for each in compiled):
        found = [each for each in compiled if each.target == target]
        parts += [f"## {target}", *_list_details(found, is_verbose)]
        failing = sum(bool(each.error) for each in found)
        remarked = sum(bool(_list_remarks(each)) for each in found)
        known = [each.spilled_bytes for each in found if each.spilled_bytes is not None]
        rows.append([target, len(found), failing, remarked, sum(map(bool, known)) if known else ""])
    header = ["Target", "Kernels", "Fail", "Have remarks", "Spill"]
    return "\n\n".join([*parts, "## Summary", format_table(header, rows)])
