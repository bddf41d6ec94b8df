# RUN: %python %s --count 130 --jobs 2 --save %t
# RUN: %python %s --count 55 --jobs 2 --save %t --target gfx942 --target gfx1100 \
# RUN:   --target gfx90a --target gfx950 --target gfx1201
"""Runs generated programs, and demands the reference's bits of each device."""

import faulthandler
import re
import shlex

import numpy as np
from generator import generate
from generator.program import SCHEDULES
from generator.seeds import Result, check_all, parse_options, report
from support import list_applied

import tile_mlir

# Seconds for one program, after which its worker ends.
TIME_LIMIT = 300
# What the assembly or the remarks show of each path, lest fallbacks pass for the compiler.
NVIDIA_PATHS = {
    "wgmma": r"wgmma\.mma_async",
    "wgmma with A in registers": r"wgmma\.mma_async\S* \{[^}]*\}, ?\{",
    "mma.sync": r"mma\.sync",
    "scalar gemm": r"gemm uses scalar multiply-add",
    "f16 gemm": r"mma\S*\.f32\.f16\.f16",
    "f16 sums": r"mma\S*\.f16\.f16\.f16",
    "bf16 gemm": r"mma\S*\.bf16\.bf16",
    "e4m3 gemm": r"mma\S*\.e4m3\.e4m3",
    "e5m2 gemm": r"mma\S*\.e5m2\.e5m2",
    "i8 gemm": r"mma\S*\.s8\.s8",
    "tf32 gemm": r"mma\S*\.tf32\.tf32",
    "gemms across iterations": r"wgmma\.wait_group\.sync\.aligned 1",
    "TMA load": r"cp\.async\.bulk\.tensor\.\dd\.shared::cluster",
    "TMA store": r"cp\.async\.bulk\.commit_group",
    "cp.async": r"cp\.async\.c[ag]\.shared",
    "ldmatrix": r"ldmatrix",
    "stmatrix": r"stmatrix",
    "register exchange": r"setmaxnreg",
    "shuffle": r"shfl\.sync\.bfly",
    "global atomic": r"\b(atom|red)\S*\.global",
    "shared atomic": r"\b(atom|red)\S*\.shared",
    "assertion": r"__assertfail",
    "several kernels": r"\.entry .*\.entry ",
    "notifying copy": r"mbarrier\.expect_tx",
    "TMA sum": r"cp\.reduce\.async\.bulk",
} | {name: f"applied:{name}" for name in SCHEDULES}
AMD_PATHS = {
    "scalar gemm": r"gemm uses scalar multiply-add",
    "f16 gemm": r"v_(mfma|wmma)\w+[\d_]f16",
    "bf16 gemm": r"v_(mfma|wmma)\w+bf16",
    "i8 gemm": r"v_(mfma|wmma)_i32",
    "16-byte load": r"global_load_(dwordx4|b128)",
    "16-byte read of LDS": r"ds_(read|load)_b128",
    "shuffle": r"_dpp|ds_swizzle|ds_bpermute",
    "global atomic": r"global_atomic",
    "shared atomic": r"ds_(add|max|min|cmpst)",
    "several kernels": r"\.amdhsa_kernel .*\.amdhsa_kernel ",
}


def get_paths(target):
    return AMD_PATHS if target and target.startswith("gfx") else NVIDIA_PATHS


def make_case(seed, options):
    """The seeds cycle through the named targets."""
    return generate(seed, options.target and options.target[seed % len(options.target)])


def run(case, device, seed):
    tile_mlir.disable_cache()
    source = case.twin if case.twin and device == "cpu" else case.source
    kernel = tile_mlir.loads(source, device=device, seed=seed, **case.options)
    values = {name: np.copy(v) if np.ndim(v) else v for name, v in case.arguments.items()}
    kernel(*values.values())
    return kernel, {name: np.asarray(value).tobytes() for name, value in values.items()}


def save(seed, device, options):
    """Writes the program and its inputs, and gives the command that runs them."""
    case = make_case(seed, options)
    folder = options.save.resolve() / str(seed)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "program.mlir").write_text(case.source)
    command = [
        "tile-run",
        folder / "program.mlir",
        "--check",
        f"--device={device}",
        f"--target={case.options['target']}",
        f"--seed={seed}",
    ]
    if case.twin:
        (folder / "twin.mlir").write_text(case.twin)
        command.append(f"--twin={folder / 'twin.mlir'}")
    command += [f"--disable={name}" for name in case.options["disable"]]
    for name, value in case.arguments.items():
        if np.ndim(value):
            np.save(folder / name, value)
        command.append(f"--input={name}={folder / f'{name}.npy' if np.ndim(value) else value}")
    (folder / "run.sh").write_text(shlex.join(map(str, command)) + "\n")
    return f"sh {shlex.quote(str(folder / 'run.sh'))}"


def find_assembly(kernel):
    """A program has none if all that it does lies in a loop of no iterations."""
    try:
        return kernel.assembly
    except tile_mlir.TileError as error:
        if "none that has an effect" not in str(error):
            raise
        return ""


def check(seed, options):
    faulthandler.dump_traceback_later(TIME_LIMIT, exit=True)
    case = make_case(seed, options)
    device = "cpu"
    try:
        expected = run(case, device, seed)[1]
        for device in options.device:
            kernel, found = run(case, device, seed)
            if wrong := [name for name in expected if found[name] != expected[name]]:
                raise tile_mlir.TileError(f"the bits of {', '.join(wrong)} differ")
        shown = " ".join((find_assembly(kernel) + kernel.remarks).split())
        if kernel.target == "sm_90a":
            applied = list_applied(case.source, disable=case.options["disable"])
            shown += "".join(f" applied:{name}" for name in applied)
    except tile_mlir.TileError as error:
        command = save(seed, device, options)
        failure = f"seed {seed} fails on {device}: {error}\nto run it again: {command}"
        return Result([], failure, spoils_worker=True)
    patterns = get_paths(kernel.target)
    return Result([name for name, pattern in patterns.items() if re.search(pattern, shown)])


if __name__ == "__main__":
    chosen = parse_options(__doc__, "build/fuzz")
    paths = [name for target in chosen.target or [None] for name in get_paths(target)]
    report(check_all(check, save, chosen), "programs give the reference's bits", paths)
