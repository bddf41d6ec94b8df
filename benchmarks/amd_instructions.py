"""Counts the instructions of a GEMM's main loop on gfx942, beside Triton's. It needs no GPU."""

import re
from collections import Counter
from pathlib import Path

import triton
import triton.language as tl
from loops import find_main_loop
from triton.backends.compiler import GPUTarget

import tile_mlir

SOURCE = Path(__file__).parents[1] / "examples" / "gemm_relu.mlir"
# The first pattern that matches counts.
KINDS = {
    "Matrix instructions": r"v_mfma",
    "Loads of 16 bytes": r"(global|buffer)_load_dwordx4",
    "Narrower loads": r"(global|buffer)_load",
    "Reads of LDS": r"ds_read",
    "Writes of LDS": r"ds_write",
    "Barriers": r"s_barrier",
    "Waits": r"s_waitcnt|s_nop",
    "Byte permutes": r"v_perm",
    "Other vector instructions": r"v_",
    "Other scalar instructions": r"s_",
}


def gemm_relu(a: tl.pointer_type, b: tl.pointer_type, c: tl.pointer_type) -> None:
    """The program of examples/gemm_relu.mlir, whose sizes need no masks."""
    rows = tl.program_id(1) * 128 + tl.arange(0, 128)[:, None]
    columns = tl.program_id(0) * 128 + tl.arange(0, 128)[None, :]
    left = a + rows * 1024 + tl.arange(0, 32)[None, :]
    right = b + tl.arange(0, 32)[:, None] * 1024 + columns
    total = tl.zeros((128, 128), tl.float32)
    for _ in range(1024 // 32):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += 32
        right += 32 * 1024
    tl.store(c + rows * 1024 + columns, tl.maximum(total, 0).to(tl.float16))


def compile_with_triton() -> tuple[str, int]:
    """Compiles with the hints that Triton's launcher gives aligned tensors below 2 GiB."""
    facts = {(index,): [["tt.divisibility", 16], ["tt.pointer_range", 32]] for index in range(3)}
    source = triton.compiler.ASTSource(
        triton.jit(gemm_relu), dict.fromkeys("abc", "*fp16"), attrs=facts
    )
    options = {"num_warps": 2, "num_stages": 2, "matrix_instr_nonkdim": 16}
    # Without these options, Triton moves accumulators between register files in every iteration.
    options |= {"waves_per_eu": 2, "kpack": 2}
    kernel = triton.compile(source, GPUTarget("hip", "gfx942", 64), options)
    return kernel.asm["amdgcn"], kernel.metadata.shared


def count(assembly: str, dynamic_bytes: int = 0) -> Counter[str]:
    def get_figure(key: str) -> int:
        return int(re.findall(rf"\.{key}:\s+(\d+)", assembly)[0])

    counts = Counter(dict.fromkeys(KINDS, 0))
    for instruction in find_main_loop(assembly):
        counts[next(kind for kind, pattern in KINDS.items() if re.match(pattern, instruction))] += 1
    counts["All"] = counts.total()
    counts["Vector registers"] = get_figure("vgpr_count")
    counts["Bytes of scratch"] = get_figure("private_segment_fixed_size")
    counts["Bytes of LDS"] = get_figure("group_segment_fixed_size") + dynamic_bytes
    return counts


def main() -> None:
    ours = count(tile_mlir.load(SOURCE, device="cpu", target="gfx942").assembly)
    theirs = count(*compile_with_triton())
    print(f"| | Tile | Triton {triton.__version__} |\n|---|---|---|")
    for kind in ours:
        print(f"| {kind} | {ours[kind]} | {theirs[kind]} |")


if __name__ == "__main__":
    main()
