"""Short ways to write a program and its data."""

import re
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tile_mlir

EXAMPLES = Path(__file__).parents[2] / "examples"
DTYPES = {
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
}

AMD_CHIPS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201")

each_space = pytest.mark.parametrize("space", ["shared", "fragment"])
# A result may depend on neither the stages nor the optimisations.
SCHEDULES = {
    "-".join(map(str, options.values())): options
    for options in [{"stages": stages} for stages in range(5)]
    + [{"stages": stages, "disable": "roles"} for stages in (1, 3)]
    + [{"stages": 2, "disable": name} for name in ("tma", "reuse-shared", "stage-stores")]
}


def schedules(*names):
    return pytest.mark.parametrize("options", [SCHEDULES[name] for name in names], ids=names)


each_schedule = schedules(*SCHEDULES)

_TYPED_OPS = [
    (r"tile\.copy %(\w+).* to %(\w+)", "{} to {}"),
    (r"tile\.gemm %(\w+), %(\w+) into %(\w+)", "{}, {} into {}"),
    (r"tile\.(?:load|fill) %(\w+)", "{}"),
    (r"tile\.(?:store|atomic \w+) %\w+, %(\w+)", "{}"),
    (r"tile\.reduce .*%(\w+) along \d into %(\w+)", "{} into {}"),
    (r"tile\.(?:cumsum|im2col) %(\w+).*? to %(\w+)", "{} to {}"),
]


def program(arguments, body, *, grid=(1,), threads=128, launch="", host="", **tiles):
    """One launch round `body`, whose tile ops need no types.

    `arguments` is like "A: 64x?xf16, n: index", and a tile is like a="shared<64x32xf16>". The body
    may use %x, %y and %z, %stages, %zero, and constants such as %c64. A slice, a view or a
    local array ends in its type, as in "%s = tile.slice %a[%c0, %c8] shared<64x8xf16>". `host` is
    code before the launch, and the body may use its workspaces.
    """
    types = {name: f"!tile.{type_}" for name, type_ in tiles.items()}
    parameters = []
    for name, type_ in re.findall(r"(\w+): (.+?)(?=, (?!offset: \?)\w+: |$)", arguments):
        types[name] = f"memref<{type_}>" if re.match(r"[\d?]", type_) else type_
        parameters.append(f"%{name}: {types[name]}")
    types.update(re.findall(r"%(\w+) = tile\.workspace.* : (memref<.*>)", host))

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
    counts = ", ".join(each if isinstance(each, str) else f"%c{each}" for each in grid)
    kernel = f"{host}tile.launch ({blocks}) in ({counts}) threads({threads}) {launch} {{\n"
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
        text, changes = re.subn(
            rf"!{name} = memref<\d+x\d+", f"!{name} = memref<{rows}x{columns}", text
        )
        assert changes == 1
    return text


def sizes_for_amd(example, chip):
    """Parameters with which it fits 64 KiB of LDS, and RDNA 3's registers."""
    return {
        "flash_attention": {
            "block_M": 128,
            "block_N": 32 if chip == "gfx1100" else 64,
            "threads": 256,
        },
        "mla_decode": {"block_H": 16, "block_N": 32},
    }.get(example, {})


def integers(*shape, dtype=np.float16, seed=0):
    """Small whole numbers, whose sums are exact."""
    return np.random.default_rng([seed, *shape]).integers(-2, 3, shape).astype(dtype)


def poison(*shape, dtype=np.float32):
    return np.full(shape, 99 if np.issubdtype(dtype, np.integer) else np.nan, dtype)


def numbered(*shape, dtype=np.float32):
    """No two elements are alike, so any that is misplaced shows."""
    return np.arange(1, np.prod(shape) + 1).reshape(shape).astype(dtype)


def spell(shape, type_):
    return "x".join([*map(str, shape), type_])


def origin(shape):
    return ", ".join(["%c0"] * len(shape))


def matmul(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def assert_same(found, expected):
    np.testing.assert_array_equal(found, np.asarray(expected).astype(found.dtype), strict=True)


def is_hopper(kernel):
    return kernel.target == "sm_90a"


def is_amd(kernel):
    return kernel.target.startswith("gfx")


# How each vendor's assembly shows a feature.
_FEATURES = {
    "assertion": ("__assertfail", "global_atomic_add_(x2|u64)"),
    "atomic": (r"\b(atom|red)\.", r"global_atomic|ds_(add|max|min|cmpst)"),
    "comparison": ("setp", "v_cmp"),
    "kernel": (r"\.entry", r"\.amdhsa_kernel"),
    "shuffle": (r"shfl\.sync", "_dpp|ds_swizzle|ds_bpermute"),
}


def count(kernel, feature):
    return len(re.findall(_FEATURES[feature][is_amd(kernel)], kernel.assembly))


def gemm_instructions(kernel):
    return set(re.findall(r"(?:\b|v_)(wgmma|mma\.sync|mfma|wmma)[._]", kernel.assembly))


def warp_instruction(kernel):
    """What the chip multiplies with, in a single warp."""
    if not is_amd(kernel):
        return "mma.sync"
    return "mfma" if kernel.target.startswith("gfx9") else "wmma"


def prefetches(kernel):
    """Whether threads prefetch. On AMD every load that is not prefetched has a remark."""
    if is_amd(kernel):
        return "is not prefetched" not in kernel.remarks
    return "cp.async.wait_group" in kernel.ptx


def assert_loads(kernel, options, *, ahead=True, staying=0):
    """Checks that a test of TMA, cp.async or the producer has not silently taken a fallback.

    With `ahead`, all loads but `staying` of them must be prefetched, if the stages allow it.
    """
    uses_tma = is_hopper(kernel) and options.get("disable") != "tma"
    assert ("cp.async.bulk.tensor" in kernel.assembly) == uses_tma
    if not ahead:
        return
    has_ring = options.get("stages", 0) > 1
    stay = kernel.remarks.count("is not prefetched")
    # AMD can prefetch into registers a load that cannot be multi-buffered.
    assert stay <= staying if is_amd(kernel) else stay == (staying if has_ring else 0)
    assert "warp specialization" not in kernel.remarks
    if has_ring and not uses_tma and not is_amd(kernel):
        assert "cp.async.wait_group" in kernel.ptx


def assert_paths(kernel, options, **loads):
    """As `assert_loads`, and that gemms have the chip's best instruction."""
    assert ("wgmma" if is_hopper(kernel) else warp_instruction(kernel)) in gemm_instructions(kernel)
    assert_loads(kernel, options, **loads)


def list_applied(source, disable=(), **parameters):
    """The optimisations that say that they apply on Hopper, by their switches."""
    settings = ",".join(f"{name}={value}" for name, value in parameters.items())
    options = {"until": "tile", "target": "sm_90a", "disable": ",".join(disable), "set": settings}
    pipeline = " ".join(f"{name}={value}" for name, value in options.items() if value)
    tool = Path(tile_mlir.__file__).parents[2] / "bin" / "tile-opt"
    command = [tool, f"--tile-pipeline={pipeline}", "--remarks-filter-passed=tile"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
    return set(re.findall(r"remark: \[Passed\] ([\w-]+)", done.stderr))


def lower(source, stages):
    """Runs part of the pipeline, and keeps the locations of the source."""
    command = ["tile-opt", f"--tile-pipeline={stages}", "--mlir-print-debuginfo"]
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


class OnGpu:
    """An array that claims to lie on the first GPU."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream, **options):
        return self.array.__dlpack__(**options)
