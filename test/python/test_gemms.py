# RUN: %pytest %s
# RUN: %pytest %s --device=cpu -k "not registers and not spare_warps and not amd"
# RUN: %pytest %s --target=sm_80 -k "not amd"
# RUN: %pytest %s --target=gfx942 -k "accumulator and not several or signed or transposes"
# RUN: %pytest %s --target=gfx1100 -k "accumulator and not several or signed or transposes"
"""Every type of gemm on every instruction, with operands in shared memory and in registers."""

import numpy as np
import pytest
from support import (
    DTYPES,
    assert_same,
    gemm_instructions,
    integers,
    is_amd,
    is_hopper,
    matmul,
    program,
    spell,
    warp_instruction,
)

# Each pair of operand and accumulator, and how PTX ends the name of its instruction.
FORMS = {
    ("f16", "f32"): "f32.f16.f16",
    ("f16", "f16"): "f16.f16.f16",
    ("bf16", "f32"): "f32.bf16.bf16",
    ("tf32", "f32"): "f32.tf32.tf32",
    ("i8", "i32"): "s32.s8.s8",
    ("f8E4M3FN", "f32"): "f32.e4m3.e4m3",
    ("f8E5M2", "f32"): "f32.e5m2.e5m2",
}
# The least K of each type that an AMD chip multiplies.
AMD_DEPTHS = {
    chip: {"f16": 16, "bf16": 16} | depths
    for chip, depths in {
        "gfx90a": {"i8": 16, "f32": 4, "tf32": 4},
        "gfx942": {"i8": 32, "f32": 4, "tf32": 8, "f8E4M3FNUZ": 32, "f8E5M2FNUZ": 32},
        "gfx950": {"i8": 32, "f32": 4, "tf32": 4, "f8E4M3FN": 32, "f8E5M2": 32},
        "gfx1100": {"i8": 16},
        "gfx1201": {"i8": 16, "f8E4M3FN": 16, "f8E5M2": 16},
    }.items()
}
each_form = pytest.mark.parametrize("types", FORMS, ids="-".join)
COPIES_OPERAND = "copies its fragment operand"


class Gemm:
    """Adds A times B to C, where the tensors have the types of the tiles."""

    def __init__(self, build, types, sizes, *, transposes="b", fragments="", threads=128):
        self.types, self.sizes, self.transposes = types, sizes, transposes
        m, n, k = sizes
        self.element = types[0].replace("tf32", "f32")
        a = spell((k, m) if "a" in transposes else (m, k), self.element)
        b = spell((n, k) if "b" in transposes else (k, n), self.element)
        c = spell((m, n), types[1])
        words = [f"transpose_{side}" for side in transposes] + ["tf32"] * (types[0] == "tf32")
        body = f"""
            tile.copy %A[%c0, %c0] to %a
            tile.copy %B[%c0, %c0] to %b
            tile.copy %C[%c0, %c0] to %sum
            tile.gemm %a, %b into %sum {" ".join(words)}
            tile.copy %sum to %C[%c0, %c0]
        """
        tiles = {
            side: f"{'fragment' if side in fragments else 'shared'}<{type_}>"
            for side, type_ in {"a": a, "b": b}.items()
        }
        arguments = f"A: {a}, B: {b}, C: {c}"
        self.kernel = build(
            program(arguments, body, threads=threads, sum=f"fragment<{c}>", **tiles)
        )

    def __call__(self, a, b, c):
        a, b = (
            (x.T if side in self.transposes else x).astype(DTYPES[self.element], order="C")
            for side, x in {"a": a, "b": b}.items()
        )
        c = c.astype(DTYPES[self.types[1]])
        self.kernel(a, b, c)
        return c

    def find_amd_instruction(self):
        m, n, k = self.sizes
        depth = AMD_DEPTHS[self.kernel.target].get(self.types[0])
        fits = depth and m % 16 == n % 16 == k % depth == 0
        return warp_instruction(self.kernel) if fits else None

    def check(self, instruction):
        """`instruction` is the best that Hopper can use, or None."""
        if is_amd(self.kernel):
            instruction = self.find_amd_instruction()
        elif not is_hopper(self.kernel) and instruction:
            lacks_type = self.element.startswith("f8") and self.kernel.target != "sm_89"
            instruction = None if lacks_type else "mma.sync"
        assert gemm_instructions(self.kernel) == {instruction} - {None}
        assert is_amd(self.kernel) or (FORMS[self.types] in self.kernel.ptx) == bool(instruction)
        m, n, k = self.sizes
        a, b, c = integers(m, k), integers(k, n, seed=1), integers(m, n, seed=2)
        assert_same(self(a, b, c), matmul(a, b) + c)
        return instruction


@each_form
@pytest.mark.parametrize(
    ("instruction", "sizes", "threads"),
    [("wgmma", (128, 48, 96), 256), ("mma.sync", (48, 24, 64), 96), (None, (9, 10, 12), 64)],
    ids=["wgmma", "mma.sync", "scalar"],
)
def test_every_type(build, types, instruction, sizes, threads):
    Gemm(build, types, sizes, threads=threads).check(instruction)


@pytest.mark.parametrize(
    "types", [("f16", "f16"), ("tf32", "f32"), ("i8", "i32"), ("f8E4M3FN", "f32")], ids="-".join
)
@pytest.mark.parametrize("transposes", ["", "a", "ab"])
def test_transposes(build, types, transposes):
    """wgmma transposes only 16-bit operands."""
    gemm = Gemm(build, types, (64, 32, 32), transposes=transposes)
    gemm.check("wgmma" if types[0] == "f16" else "mma.sync")


@pytest.mark.parametrize("transposes", ["", "a", "b", "ab"])
@pytest.mark.parametrize(("sizes", "threads"), [((16, 8, 16), 128), ((32, 40, 48), 64)], ids=str)
def test_spare_warps_and_odd_widths(build, transposes, sizes, threads):
    Gemm(build, ("bf16", "f32"), sizes, transposes=transposes, threads=threads).check("mma.sync")


@each_form
def test_a_in_registers(build, types):
    gemm = Gemm(build, types, (128, 16, 64), fragments="a")
    if gemm.check("wgmma"):
        assert COPIES_OPERAND not in gemm.kernel.remarks


@pytest.mark.parametrize(
    ("types", "transposes", "fragments"),
    [
        *[(("f16", "f32"), transposes, "ab") for transposes in ["", "a", "b", "ab"]],
        (("bf16", "f32"), "", "b"),
        (("tf32", "f32"), "a", "ab"),
        (("i8", "i32"), "", "ab"),
        (("i8", "i32"), "ab", "b"),
    ],
    ids=str,
)
def test_mma_sync_reads_both_from_registers(build, types, transposes, fragments):
    gemm = Gemm(build, types, (32, 32, 64), transposes=transposes, fragments=fragments)
    gemm.check("mma.sync")
    assert COPIES_OPERAND not in gemm.kernel.remarks


@pytest.mark.parametrize("transposes", ["", "ab"])
def test_wgmma_reads_b_from_a_copy(build, transposes):
    gemm = Gemm(
        build, ("f16", "f32"), (64, 64, 32), transposes=transposes, fragments="ab", threads=256
    )
    assert (gemm.check("wgmma") == "wgmma") == gemm.kernel.remarks.count(COPIES_OPERAND)


@pytest.mark.parametrize(
    ("sizes", "threads"), [((64, 16, 64), 128), ((16, 8, 64), 32), ((3, 5, 64), 32)], ids=str
)
def test_i8_is_signed_and_exact(build, sizes, threads):
    m, n, k = sizes
    random = np.random.default_rng(0)
    a, b = random.integers(-128, 128, (m, k)), random.integers(-128, 128, (k, n))
    a[0], b[:, 0] = -128, -128
    c = random.integers(-(2**30), 2**30, (m, n))
    assert_same(Gemm(build, ("i8", "i32"), sizes, threads=threads)(a, b, c), a @ b + c)


@pytest.mark.parametrize("threads", [128, 64])
def test_tf32_keeps_ten_bits_and_the_exponent(build, threads):
    gemm = Gemm(build, ("tf32", "f32"), (64, 16, 16), threads=threads)
    a = (1 + np.arange(1024).reshape(64, 16) / 1024) * 2.0**100
    assert_same(gemm(a, np.eye(16), np.zeros((64, 16))), a)


@pytest.mark.parametrize(
    ("type_", "rows", "threads"),
    [
        ("f16", 64, 128),
        ("bf16", 128, 256),
        ("f16", 48, 96),
        ("f32", 64, 128),
        ("f8E4M3FN", 64, 128),
    ],
)
def test_cast_accumulator_is_the_next_operand(build, target, type_, rows, threads):
    """Only 16-bit operands lie as an accumulator does."""
    if target.startswith("gfx9") and threads == 96:
        threads = 3 * 64  # The rows must divide among the waves.
    tf32 = "tf32" if type_ == "f32" else ""
    body = f"""
        tile.copy %Q[%c0, %c0] to %q
        tile.copy %K[%c0, %c0] to %k
        tile.copy %V[%c0, %c0] to %v
        tile.gemm %q, %k into %s transpose_b clear
        tile.copy %s to %p
        tile.gemm %p, %v into %o transpose_b clear {tf32}
        tile.copy %o to %O[%c0, %c0]
    """
    source = program(
        f"Q: {rows}x16xf16, K: 32x16xf16, V: 48x32x{type_}, O: {rows}x48xf32",
        body,
        threads=threads,
        q=f"shared<{rows}x16xf16>",
        k="shared<32x16xf16>",
        v=f"shared<48x32x{type_}>",
        s=f"fragment<{rows}x32xf32>",
        p=f"fragment<{rows}x32x{type_}>",
        o=f"fragment<{rows}x48xf32>",
    )
    kernel = build(source)
    assert gemm_instructions(kernel)
    if type_.endswith("f16"):
        assert "shared memory" not in kernel.remarks
    q, k, v = np.sign(integers(rows, 16)), np.sign(integers(32, 16)), integers(48, 32)
    assert_same(kernel(q, k, v.astype(DTYPES[type_])), matmul(matmul(q, k.T), v.T))


@pytest.mark.parametrize(
    ("operands", "expected"),
    [
        ("%s, %a into %o clear", lambda s, a: matmul(s, a)),
        ("%s, %a into %o clear transpose_a", lambda s, a: matmul(s.T, a)),
        ("%a, %s into %o clear", lambda s, a: matmul(a, s)),
        ("%s, %s into %o clear transpose_b", lambda s, a: matmul(s, s.T)),
        ("%o, %a into %o", lambda s, a: s + matmul(s, a)),
        ("%a, %o into %o clear", lambda s, a: matmul(a, s)),
    ],
    ids=["a", "transposed-a", "b", "both", "its-own-a", "its-own-b"],
)
def test_f16_accumulator_as_an_operand(build, operands, expected):
    body = f"""
        tile.copy %A[%c0, %c0] to %a
        tile.gemm %a, %a into %s clear
        tile.copy %s to %o
        tile.gemm {operands}
        tile.copy %o to %O[%c0, %c0]
    """
    sums = dict.fromkeys("so", "fragment<64x64xf16>")
    kernel = build(program("A: 64x64xf16, O: 64x64xf16", body, a="shared<64x64xf16>", **sums))
    assert gemm_instructions(kernel)
    assert "scalar" not in kernel.remarks
    a = np.trunc(integers(64, 64) / 2) * (integers(64, 64, seed=1) > 0)
    assert_same(kernel(a), expected(matmul(a, a), a))


def test_one_accumulator_for_several_types_and_instructions(build):
    body = """
        tile.copy %A[%c0, %c0] to %halves
        tile.copy %A[%c0, %c0] to %singles
        tile.copy %A[%c0, %c0] to %short
        tile.gemm %halves, %halves into %sum transpose_b clear_if(%true)
        tile.gemm %singles, %singles into %sum transpose_b tf32
        tile.gemm %short, %short into %sum transpose_b
        tile.gemm %halves, %halves into %sum transpose_b clear_if(%again)
        tile.copy %sum to %C[%c0, %c0]
    """
    source = program(
        "true: i1, again: i1, A: 64x32xf16, C: 64x64xf32",
        body,
        halves="shared<64x32xf16>",
        singles="shared<64x32xf32>",
        short="shared<64x8xf16>",
        sum="fragment<64x64xf32>",
    )
    kernel = build(source)
    assert len(gemm_instructions(kernel)) == 1
    assert kernel.remarks.count("scalar multiply-add") == 1
    a = integers(64, 32)
    assert_same(kernel(True, False, a), 3 * matmul(a, a.T) + matmul(a[:, :8], a[:, :8].T))
    assert_same(kernel(True, True, a), matmul(a, a.T))


@pytest.mark.parametrize(
    ("chip", "type_"), [("sm_86", "bf16"), ("sm_89", "f8E4M3FN"), ("sm_89", "f8E5M2")]
)
def test_other_portable_chips(build, chip, type_):
    gemm = Gemm(lambda source: build(source, target=chip), (type_, "f32"), (64, 32, 64))
    assert f".target {chip}" in gemm.kernel.ptx
    assert gemm.check("mma.sync")


@pytest.mark.parametrize(
    ("chip", "type_"), [(chip, type_) for chip, depths in AMD_DEPTHS.items() for type_ in depths]
)
def test_every_instruction_of_amd(build, device, chip, type_):
    """With the least K and a long one, from shared tiles either way round and from registers."""
    if device not in ("sim", "cpu"):
        pytest.skip("it names its own chips")
    types, least = (type_, "i32" if type_ == "i8" else "f32"), AMD_DEPTHS[chip][type_]
    for k, transposes, fragments in [(3 * least, "a", ""), (128, "b", ""), (64, "", "ab")]:
        gemm = Gemm(
            lambda source: build(source, target=chip),
            types,
            (32, 64, k),
            transposes=transposes,
            fragments=fragments,
        )
        assert gemm.check(None)
        assert COPIES_OPERAND not in gemm.kernel.remarks


@pytest.mark.parametrize("chip", AMD_DEPTHS)
def test_f32_with_a_transposed_and_b_in_registers_on_amd(build, device, chip):
    if device not in ("sim", "cpu"):
        pytest.skip("it names its own chips")
    gemm = Gemm(
        lambda source: build(source, target=chip),
        ("f32", "f32"),
        (64, 32, 16),
        transposes="a",
        fragments="b",
    )
    assert bool(gemm.check(None)) == chip.startswith("gfx9")
    a = np.full((64, 16), 1 + 2**-16) + np.arange(16)
    assert_same(gemm(a, np.eye(16, 32), np.zeros((64, 32)))[:, :16], a)
