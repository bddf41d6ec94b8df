"""Short ways to write a program and its data."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

# A result may depend on neither the stages nor the optimisations.
each_schedule = pytest.mark.parametrize(
    "options",
    [{"stages": stages} for stages in range(5)]
    + [{"stages": stages, "disable": "roles"} for stages in (1, 3)]
    + [{"stages": 2, "disable": name} for name in ("tma", "reuse-shared", "stage-stores")],
    ids=lambda options: "-".join(map(str, options.values())),
)

_TYPED_OPS = [
    (r"tile\.copy %(\w+).* to %(\w+)", "{} to {}"),
    (r"tile\.gemm %(\w+), %(\w+) into %(\w+)", "{}, {} into {}"),
    (r"tile\.(?:load|fill) %(\w+)", "{}"),
    (r"tile\.(?:store|atomic \w+) %\w+, %(\w+)", "{}"),
    (r"tile\.reduce .*%(\w+) along \d into %(\w+)", "{} into {}"),
    (r"tile\.(?:cumsum|im2col) %(\w+).*? to %(\w+)", "{} to {}"),
]


def program(arguments, body, *, grid=(1,), threads=128, launch="", **tiles):
    """One launch round `body`, whose tile ops need no types.

    `arguments` is like "A: 64x?xf16, n: index", and a tile is like a="shared<64x32xf16>". The body
    may use %x, %y and %z, %stages, %zero, and constants such as %c64. A slice, a view or a
    local array ends in its type, as in "%s = tile.slice %a[%c0, %c8] shared<64x8xf16>".
    """
    types = {name: f"!tile.{type_}" for name, type_ in tiles.items()}
    parameters = []
    for name, type_ in re.findall(r"(\w+): (.+?)(?=, (?!offset: \?)\w+: |$)", arguments):
        types[name] = f"memref<{type_}>" if re.match(r"[\d?]", type_) else type_
        parameters.append(f"%{name}: {types[name]}")

    lines = [
        f"%{name} = tile.{type_.split('<')[0]} : {types[name]}" for name, type_ in tiles.items()
    ]
    for line in body.splitlines():
        suffix = ""
        if match := re.search(r"%(\w+) = tile\.(local|slice|view)\b ?%?(\w*).* (\w+<.*>)$", line):
            name, kind, source, type_ = match.groups()
            types[name] = f"!tile.{type_}"
            line = line.removesuffix(type_)
            suffix = ": " + (
                types[name] if kind == "local" else f"{types[source]} to {types[name]}"
            )
        for pattern, form in _TYPED_OPS:
            if match := re.search(pattern, line):
                suffix = " : " + form.format(*(types[name] for name in match.groups()))
        lines.append(line + suffix)

    blocks = ", ".join(f"%{name}" for name in "xyz"[: len(grid)])
    counts = ", ".join(count if isinstance(count, str) else f"%c{count}" for count in grid)
    kernel = f"tile.launch ({blocks}) in ({counts}) threads({threads}) {launch} {{\n"
    kernel += "\n".join(lines) + "\n}"
    constants = [
        f"%c{number} = arith.constant {number} : index"
        for number in sorted(set(re.findall(r"%c(\d+)\b", kernel)))
    ]
    return "\n".join(
        [
            f"func.func @test({', '.join(parameters)}) {{",
            '%stages = tile.param "stages" = 2',
            "%zero = arith.constant 0.0 : f32",
            *constants,
            kernel,
            "return\n}",
        ]
    )


def resized(example, **shapes):
    """An example whose tensors have static sizes, with other ones."""
    text = (EXAMPLES / example).read_text()
    for name, (rows, columns) in shapes.items():
        text, count = re.subn(
            rf"!{name} = memref<\d+x\d+", f"!{name} = memref<{rows}x{columns}", text
        )
        assert count == 1
    return text


def integers(*shape, dtype=np.float16, seed=0):
    """Small whole numbers, whose sums are exact."""
    return np.random.default_rng([seed, *shape]).integers(-2, 3, shape).astype(dtype)


def poison(*shape, dtype=np.float32):
    return np.full(shape, np.nan if np.issubdtype(dtype, np.floating) else 99, dtype)


def matmul(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def assert_same(found, expected):
    np.testing.assert_array_equal(found, np.asarray(expected).astype(found.dtype), strict=True)


def assert_paths(kernel, options, *, ahead=True):
    """That no fallback passes for a test of TMA, wgmma or the producer."""
    ptx = kernel.ptx
    assert "wgmma.mma_async" in ptx
    assert ("cp.async.bulk.tensor" in ptx) == (options.get("disable") != "tma")
    if ahead and options.get("disable") != "tma":
        assert "does not run ahead" not in kernel.remarks
        assert "no producer warp" not in kernel.remarks


def lower(source, stages):
    """Runs part of the pipeline, and keeps the locations of the source."""
    command = ["tile-opt", f"--tile-pipeline={stages}", "--mlir-print-debuginfo"]
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
