# RUN: %python %s --count 400 --jobs 2 --save %t
"""Gives the tools damaged files. Each must be compiled or refused, with no crash and no hang."""

import argparse
import io
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
GEMM = ROOT / "examples" / "gemm.mlir"
TIME_LIMIT = 120
TARGETS = ["sm_90a"] * 4 + ["sm_80", "sm_89", "gfx942", "gfx1100"]
NUMBERS = [0, 1, 2, 3, 5, 7, 8, 16, 24, 32, 48, 64, 96, 100, 128, 255, 256, 1000]
EXTREMES = [-1, 65536, 2**31 - 1, 2**31, 2**32, 2**62, 2**63 - 1, -(2**63), 2**64]
# A token is replaced by another of its kind, so that many programs get past the parser.
KINDS = [
    rb"%\w+",
    rb"![A-Za-z]\w*(?![.\w])",
    rb"(?:\b|(?<=x))(?:bf16|f16|f32|f64|f8E\w+|i1|i8|i16|i32|i64|index)\b",
    rb"\b(?:shared|fragment|local)\b",
    rb"\b(?:arith|math)\.\w+",
    rb"\b(?:tile|scf|linalg)\.\w+",
    rb"\b[a-z_]+\b",
    rb'"[^"\n]*"',
]
TYPES = b" bf16 f16 f32 f64 f8E4M3FN f8E5M2 i1 i8 i16 i32 i64 index shared fragment local"


def replace_one(rng, text, pattern, choose):
    """Changes one match, or all that are like it."""
    matches = list(re.finditer(pattern, text))
    if not matches:
        return text
    old, new = rng.choice(matches), choose()
    if rng.random() < 0.4:
        return re.sub(pattern, lambda each: new if each[0] == old[0] else each[0], text)
    return text[: old.start()] + new + text[old.end() :]


def change_number(rng, text):
    number = rng.choice(NUMBERS if rng.random() < 0.7 else EXTREMES)
    new = b"?" if rng.random() < 0.05 else b"%d" % number
    return replace_one(rng, text, rb"(?:(?<=x)|(?<![\w%]))\d+", lambda: new)


def change_token(rng, text):
    kind = rng.choice(KINDS)
    return replace_one(rng, text, kind, lambda: rng.choice(re.findall(kind, text + TYPES)))


def change_lines(rng, text):
    """Drops, repeats or moves one."""
    lines = text.split(b"\n")
    at = rng.randrange(len(lines))
    line = lines[at] if rng.random() < 0.3 else lines.pop(at)
    if rng.random() < 0.7:
        lines.insert(max(0, at + rng.randint(-8, 8)), line)
    return b"\n".join(lines)


def change_bytes(rng, text):
    at = rng.randrange(min(len(text), rng.choice([128, len(text)])) + 1)
    removed = rng.choice([0, 1, 1, 1, 4, len(text)])
    return text[:at] + rng.randbytes(rng.choice([0, 1, 1, 1, 4])) + text[at + removed :]


def mutate(rng, text):
    changes = [change_number, change_token, change_lines, change_bytes]
    for change in rng.choices(changes, [8, 8, 4, 1], k=rng.choice([1, 1, 1, 2, 3])):
        text = change(rng, text)
    return text


@cache
def list_programs():
    """The examples, and each piece of the tests that is not meant to fail."""
    examples = [path.read_bytes() for path in sorted(ROOT.glob("examples/*.mlir"))]
    pieces = [
        piece
        for path in sorted(ROOT.glob("test/[DT]*/**/*.mlir"))
        for piece in path.read_bytes().split(b"// -----")
        if b"tile.launch" in piece and b"expected-error" not in piece
    ]
    return [[re.sub(rb"\s*//.*", b"", text) for text in texts] for texts in (examples, pieces)]


def damage_program(rng, file):
    file.write_bytes(mutate(rng, rng.choice(rng.choices(list_programs(), [3, 2])[0])))
    target = rng.choice(TARGETS)
    assembly = "--tile-to-ptx" if target.startswith("sm_") else "--tile-to-amdgcn"
    command = rng.choice(
        [
            *[["tile-translate", assembly, "-o", os.devnull]] * 4,
            ["tile-translate", "--tile-to-launch-json"],
            ["tile-translate", "--tile-to-object", "-o", os.devnull],
            ["tile-run", "--device=sim", "--explain"],
        ]
    )
    return [*command, f"--target={target}", file]


def damage_reference(rng, file):
    file.write_bytes(mutate(rng, rng.choice(rng.choice(list_programs()))))
    return ["tile-opt", "--tile-reference-pipeline", "-o", os.devnull, file]


def damage_array(rng, file):
    saved = io.BytesIO()
    array = np.ones((16, 24), rng.choice(["<f2", ">f2"]), order=rng.choice("CF"))
    np.lib.format.write_array(saved, array, version=(rng.randint(1, 3), 0))
    file.write_bytes(rng.choice([change_number, change_bytes])(rng, saved.getvalue()))
    return ["tile-run", GEMM, "--device=cpu", "--dim=N=8", f"--input=A={file}"]


def damage_tuning(rng, file):
    file.write_bytes(mutate(rng, (ROOT / "test/Inputs/version-1.tuning.json").read_bytes()))
    options = f"until=source tuning={{{file}}} tuned-for=M={rng.choice([64, 4096])}"
    return ["tile-opt", f"--tile-pipeline={options}", GEMM]


def damage_flags(rng, _):
    flag = rng.choice([b"--set=block_M=64,stages=2,threads=128,panel=8", b"--disable=tma,roles"])
    return ["tile-translate", "--tile-to-launch-json", GEMM, mutate(rng, flag).replace(b"\0", b"")]


DAMAGES = {
    damage_program: 14,
    damage_reference: 2,
    damage_array: 2,
    damage_tuning: 2,
    damage_flags: 1,
}


def check(seed, folder):
    """How it ended, and what went wrong."""
    rng = random.Random(seed)
    file = folder / str(seed)
    damage = rng.choices(list(DAMAGES), list(DAMAGES.values()))[0]
    command = list(map(os.fsdecode, damage(rng, file)))
    try:
        done = subprocess.run(command, capture_output=True, timeout=TIME_LIMIT, check=False)
        said = done.stderr.decode(errors="replace")
        is_fault = re.search("Sanitizer|runtime error:|LLVM ERROR", said)
        if not is_fault and (done.returncode == 0 or (done.returncode == 1 and said)):
            file.unlink(missing_ok=True)
            return "refused" if done.returncode else "accepted", None
        fault = f"ends with status {done.returncode}:\n{said[:3000]}"
    except subprocess.TimeoutExpired:
        fault = f"takes more than {TIME_LIMIT} s"
    return "failed", f"seed {seed} {fault}\nto run it again: {shlex.join(command)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--minutes", type=float, default=60, help="after which it starts no more")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--save", type=Path, default=Path("build/mutants"), help="for failures")
    options = parser.parse_args()
    if not shutil.which("tile-opt"):
        sys.exit("error: put the tools on PATH")
    options.save.mkdir(parents=True, exist_ok=True)

    end = time.monotonic() + 60 * options.minutes
    outcomes = Counter(accepted=0, refused=0, failed=0)
    with ThreadPoolExecutor(options.jobs) as pool:
        seeds = range(options.first, options.first + options.count)
        results = pool.map(partial(check, folder=options.save), seeds)
        for outcome, fault in takewhile(lambda _: time.monotonic() < end, results):
            outcomes[outcome] += 1
            if fault:
                print(fault, flush=True)
        pool.shutdown(cancel_futures=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    sys.exit(outcomes["failed"] != 0 or not outcomes["accepted"] or not outcomes["refused"])


if __name__ == "__main__":
    main()
