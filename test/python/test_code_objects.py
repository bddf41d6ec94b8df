# RUN: %pytest %s
"""What AMD's code objects hold, as LLVM's own tools read them."""

import re
import subprocess

import pytest
from loops import find_main_loop
from support import AMD_CHIPS, EXAMPLES, program, sizes_for_amd

import tile_mlir


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def set_flags(parameters):
    return [f"--set={name}={value}" for name, value in parameters.items()]


@pytest.fixture
def compile_example(tmp_path):
    def compile_for(chip, name, **parameters):
        path = tmp_path / "kernels.hsaco"
        flags = set_flags(sizes_for_amd(name, chip) | parameters)
        source = EXAMPLES / f"{name}.mlir"
        run("tile-translate", "--tile-to-hsaco", f"--target={chip}", *flags, source, "-o", path)
        return path

    return compile_for


def get_loop(path):
    return find_main_loop(run("llvm-objdump", "-d", "--symbolize-operands", path))


def count_loads_in_flight(loop):
    """At each matrix instruction of the second iteration."""
    pending, counts = 0, []
    for instruction in loop * 2:
        if instruction.startswith("global_load"):
            pending += 1
        elif wait := re.search(r"vmcnt\((\d+)\)", instruction):
            pending = min(pending, int(wait[1]))
        elif instruction.startswith("v_mfma"):
            counts.append(pending)
    return counts[len(counts) // 2 :]


@pytest.mark.parametrize("chip", AMD_CHIPS)
@pytest.mark.parametrize(
    "name", sorted({path.stem for path in EXAMPLES.glob("*.mlir")} - {"gemm_warp_specialized"})
)
def test_every_example_links_with_nothing_undefined(compile_example, name, chip):
    text = run(
        "llvm-readelf", "--file-header", "--dyn-syms", "--notes", compile_example(chip, name)
    )
    assert re.search(r"Type: +DYN", text)
    assert f"amdgcn-amd-amdhsa--{chip}" in text
    assert f"{name}_kernel.kd" in text
    assert not re.search(r" UND +\S", text)


@pytest.mark.parametrize("name", ["gemm_relu", "gemm", "flash_attention"])
def test_the_tuned_path_on_gfx942(compile_example, name):
    path = compile_example("gfx942", name)
    notes = run("llvm-readelf", "--notes", path)
    assert re.findall(r"private_segment_fixed_size: (\d+)", notes) == ["0"]
    assert re.findall(r"vgpr_spill_count: (\d+)", notes) == ["0"]
    loop = get_loop(path)
    names = [instruction.split()[0] for instruction in loop]
    loads = [each for each in names if re.match("(global|flat|buffer|scratch)_", each)]
    assert set(loads) == {"global_load_dwordx4"}
    assert {each for each in names if "mfma" in each} == {"v_mfma_f32_16x16x16_f16"}
    assert {each for each in names if "ds_read" in each} == {"ds_read_b128"}
    # The weights of attention would take a third.
    assert names.count("s_barrier") == 2
    assert set(count_loads_in_flight(loop)) == {len(loads)}


def test_gfx950_loads_straight_to_lds(compile_example):
    loop = get_loop(compile_example("gfx950", "gemm_nt", stages=2, block_K=64))
    names = [instruction.split()[0] for instruction in loop]
    assert names.count("s_barrier") == 1
    assert not any("ds_write" in each for each in names)
    assert set(count_loads_in_flight(loop)) == {names.count("global_load_lds_dwordx4")}


@pytest.mark.parametrize(
    ("chip", "name", "flags"),
    [
        ("gfx942", "gemm_relu", []),
        *[(chip, "gemm", ["--dim=M=130,N=264,K=200"]) for chip in AMD_CHIPS],
        ("gfx950", "gemm_nt", ["--set=stages=2,block_K=64,block_M=128,block_N=128"]),
        ("gfx942", "flash_attention", []),
        ("gfx90a", "flash_attention", []),
    ],
)
def test_right_and_with_no_bank_conflict(chip, name, flags):
    flags = [f"--target={chip}", *flags, *set_flags(sizes_for_amd(name, chip))]
    source = EXAMPLES / f"{name}.mlir"
    text = run("tile-run", source, "--device=sim", "--check", "--bank-conflicts", *flags)
    assert "check passed" in text
    conflicts = re.findall(r"lose (\d+) cycles", text)
    # The two copies and the gemm, at the least.
    assert len(conflicts) >= 3
    assert set(conflicts) == {"0"}


def compile_elementwise(chip, type_, *bodies):
    """Each body computes %r from %a and %b. None knows of another's operands."""
    loops = [
        f"""tile.parallel (%i) in (64) {{
        %a = tile.load %X[%c{2 * row}, %i]
        %b = tile.load %X[%c{2 * row + 1}, %i]
        {body}
        tile.store %r, %Y[%c{row}, %i]
        }}"""
        for row, body in enumerate(bodies)
    ]
    source = program(f"X: ?x64x{type_}, Y: ?x64x{type_}", "\n".join(loops), threads=64)
    return tile_mlir.loads(source, device="cpu", target=chip).assembly


def list_float_ops(type_):
    for flags in ("", "fastmath<nnan>", "fastmath<fast>"):
        for op in ("addf", "mulf", "divf", "maximumf", "minimumf", "maxnumf", "minnumf"):
            yield f"%r = arith.{op} %a, %b {flags} : {type_}"
        for op in ("absf", "ceil", "floor", "round", "roundeven", "sqrt", "trunc"):
            yield f"%r = math.{op} %a {flags} : {type_}"
    choose = f"\n%r = arith.select %t, %a, %b : {type_}"
    for op in ("isfinite", "isinf", "isnan"):
        yield f"%t = math.{op} %a : {type_}" + choose
    for op in ("fptosi", "fptoui"):
        yield f"%t = arith.{op} %a : {type_} to i1" + choose
        for whole in ("i8", "i16", "i32", "i64"):
            yield (
                f"%t = arith.{op} %a : {type_} to {whole}\n"
                f"%u = arith.muli %t, %t : {whole}\n%r = arith.sitofp %u : {whole} to {type_}"
            )
    yield (
        f"%t = arith.cmpf olt, %a, %b : {type_}\n%u = arith.uitofp %t : i1 to {type_}\n"
        f"%v = arith.negf %u : {type_}\n%r = arith.maximumf %u, %v : {type_}"
    )


@pytest.mark.parametrize("chip", AMD_CHIPS)
@pytest.mark.parametrize("type_", ["f16", "bf16", "f32"])
def test_llvm_selects_every_float_op(chip, type_):
    bodies = list(list_float_ops(type_))
    assert compile_elementwise(chip, type_, *bodies).count("global_store") == len(bodies)


@pytest.mark.parametrize("chip", ["gfx942", "gfx1201"])
@pytest.mark.parametrize("op", ["divui", "remui", "divsi", "remsi"])
@pytest.mark.parametrize("type_", ["i32", "i64"])
@pytest.mark.parametrize("mask", [2**23 - 1, 2**24 - 1])
def test_integers_are_not_divided_in_f32(chip, op, type_, mask):
    """That would make 12582914 / 3 one too large."""
    body = f"""%mask = arith.constant {mask} : {type_}
        %p = arith.andi %a, %mask : {type_}
        %q = arith.andi %b, %mask : {type_}
        %r = arith.{op} %p, %q : {type_}"""
    assembly = compile_elementwise(chip, type_, body)
    assert "v_mul_hi_u32" in assembly
    # The short form ends by comparing its remainder as a float.
    assert not re.search(r"v_cmp_ge_f32", assembly)


@pytest.mark.parametrize("chip", AMD_CHIPS)
def test_a_product_is_rounded_to_f32_first(chip):
    """A mixed multiply-add would make -1 * 0 positive."""
    body = """%p = arith.extf %a : f16 to f32
        %q = arith.extf %b : f16 to f32
        %s = arith.addf %p, %q : f32
        %t = arith.mulf %s, %q : f32
        %r = arith.truncf %t : f32 to f16"""
    assembly = compile_elementwise(chip, "f16", body)
    assert re.search("v_(dual_)?mul_f32", assembly)
    assert not re.search("_mix(lo|hi)", assembly)


@pytest.mark.parametrize("chip", AMD_CHIPS)
def test_llvm_selects_guarded_ops_of_uniform_values(chip):
    """The whole wave has one value here, which LLVM computes in vector registers even so."""
    body = """
        tile.fill %t, %value
        tile.reduce add %t along 0 into %sum clear
        tile.copy %sum to %Y[%x]
        %wide = arith.extf %value : f16 to f32
        %square = arith.mulf %wide, %wide : f32
        %whole = arith.fptosi %square : f32 to i32
        %quotient = arith.divsi %whole, %divisor : i32
        tile.store %quotient, %Z[%x]
    """
    tiles = {"t": "fragment<64xf16>", "sum": "shared<1xf16>"}
    source = program("value: f16, divisor: i32, Y: ?xf16, Z: ?xi32", body, **tiles)
    assert tile_mlir.loads(source, device="cpu", target=chip).assembly.count("global_store") == 2
