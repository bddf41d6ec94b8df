# RUN: env %fake_cuda TILE_PTXAS= %pytest %s
"""tile-run's arguments, files and comparison. The driver is the fake one, which runs nothing."""

import subprocess

import numpy as np
import pytest
from support import EXAMPLES, assert_same, integers, matmul, program

GEMM = EXAMPLES / "gemm.mlir"
A = integers(5, 7)
B = integers(7, 3)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", A)
    np.save("b.npy", B)


def tile_run(*arguments, source=None, device="cpu", status=0):
    result = subprocess.run(
        ["tile-run", f"--device={device}", *arguments, *(["-"] if source else [])],
        input=source.encode() if isinstance(source, str) else source,
        capture_output=True,
        check=False,
    )
    text = (result.stdout + result.stderr).decode()
    assert result.returncode == status, text
    return text


FILES = ("--input", "A=a.npy", "--input", "B=b.npy", "--output", "C=c.npy")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("saved", [A, np.asfortranarray(A), A.astype(">f2")], ids=["C", "F", ">"])
def test_npy_in_every_form(tmp_path, version, saved):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array(file, saved, version)
    tile_run(GEMM, *FILES)
    assert_same(np.load("c.npy"), matmul(A, B))


@pytest.mark.parametrize("raw", [False, True])
def test_bf16_files(raw):
    for name, array in {"a.npy": A.astype(np.float32), "b.npy": B.astype(np.float32)}.items():
        np.save(name, (array.view(np.uint32) >> 16).astype(np.uint16).view("V2") if raw else array)
    tile_run(*FILES, source=GEMM.read_text().replace("f16", "bf16"))
    np.testing.assert_array_equal(np.load("c.npy"), matmul(A, B), strict=True)


def test_bf16_is_not_rounded_in_silence():
    np.save("a.npy", np.full(A.shape, 0.1, np.float32))
    source = GEMM.read_text().replace("f16", "bf16")
    assert "values that are not bf16" in tile_run(*FILES, source=source, status=1)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (A.astype(np.float64), "a.npy holds float64, but 'A' needs float16"),
        (A[0], "a.npy has rank 1, but 'A' has rank 2"),
        (A.T, "sizes disagree: K is 5 in 'A' but 7 in 'B'"),
        (np.zeros(2, "f2,f2"), "not a .npy file of plain numbers"),
    ],
)
def test_wrong_array(array, message):
    np.save("a.npy", array)
    assert message in tile_run(GEMM, *FILES, status=1)


def test_file_cut_short(tmp_path):
    whole = (tmp_path / "a.npy").read_bytes()
    for length in (0, 5, 9, 40, 100, len(whole) - 1):
        (tmp_path / "a.npy").write_bytes(whole[:length])
        assert "error: a.npy " in tile_run(GEMM, *FILES, status=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--dim Q=4", "--dim names 'Q', but the program has M, K, N"),
        ("--dim M", "--dim needs name=value"),
        ("--dim M=-1", "--dim M needs a count"),
        ("--dim M=1,M=2", "--dim gives 'M' twice"),
        ("--dim M=9 --input A=a.npy", "M is 9 in --dim but 5 in 'A'"),
        ("--dim M=9999999999,N=9999999999,K=9999999999", "more than half of this machine's memory"),
        ("--input A=absent.npy", "cannot read absent.npy"),
        ("--dim M=1,N=1,K=1 --output C=absent/c.npy", "cannot write"),
        ("--output D=d.npy", "--output names 'D', but the program has A, B, C"),
        ("--set size=4", "unknown parameter 'size'"),
        ("--function other", "choose the function to run, from gemm"),
        ("--dim M=1,N=1,K=1 --check", "nothing was checked"),
    ],
)
def test_refusals(flags, message):
    text = tile_run(GEMM, *flags.split(), status=1)
    assert message in text
    assert "passed" not in text


def test_size_that_nothing_gives():
    source = program("Y: ?xf32", "tile.store %zero, %Y[%c0]")
    assert "is not known; give --dim Y.0=<count>" in tile_run(source=source, status=1)


def test_scalars_and_strides():
    body = "tile.store %value, %Y[%x, %c1]"
    source = program("value: f32, n: index, Y: ?x2xf32, strided<[?, 3]>", body, grid=("%n",))
    assert "give --input value=<number>" in tile_run(source=source, status=1)
    flags = ["--input=value=1.5", "--dim=Y.0=3", "--output=Y=y.npy"]
    assert "number of type i64" in tile_run(*flags, "--input=n=1.5", source=source, status=1)
    text = tile_run(*flags, "--input=n=2", source=source)
    assert "Y: 3x2xf32 from 1.5 to 1.5, sum 3, with 4 not finite or never written" in text
    assert_same(np.load("y.npy"), [[np.nan, 1.5], [np.nan, 1.5], [np.nan, np.nan]])


def test_source_as_editors_save_it():
    text = GEMM.read_text()
    clean = tile_run(*FILES, source=text)
    assert tile_run(*FILES, source=text.replace("\n", "\r\n").encode("utf-8-sig")) == clean
    assert "is UTF-16; save it as UTF-8" in tile_run(source=text.encode("utf-16"), status=1)
    assert tile_run(*FILES, source=f'// größe "{"(" * 300}\n{text}') == clean


@pytest.mark.parametrize(("plain", "odd"), [("@gemm(", "@gemm\xa0("), ('"M"', "\u201cM\u201d")])
def test_characters_that_look_like_ascii_are_named(plain, odd):
    point = next(ord(each) for each in odd if not each.isascii())
    source = GEMM.read_text().replace(plain, odd)
    assert f"unexpected character U+{point:04X};" in tile_run(source=source, status=1)


@pytest.mark.parametrize(
    ("old", "a", "status"),
    [(1000, 1, 1), (2**20, 0.5, 1), (1000, 0.01, 0), (1000, 0.3, 1)],
    ids=["exact", "exact-but-tiny", "within-the-bound", "past-the-bound"],
)
def test_check_is_exact_where_sums_are(old, a, status):
    """The fake GPU leaves C as it was, so it is wrong by the product."""
    body = """
        tile.copy %A[%c0, %c0] to %a
        tile.copy %C[%c0, %c0] to %sum
        tile.gemm %a, %a into %sum
        tile.copy %sum to %C[%c0, %c0]
    """
    source = program("A: 1x1xf32, C: 1x1xf32", body, a="shared<1x1xf32>", sum="fragment<1x1xf32>")
    np.save("a.npy", np.full((1, 1), a, np.float32))
    np.save("c.npy", np.full((1, 1), old, np.float32))
    flags = ("--check", "--input=A=a.npy", "--input=C=c.npy")
    text = tile_run(*flags, source=source, device="cuda", status=status)
    assert ("check passed: every element is within" if status == 0 else "check failed") in text


def test_check_allows_a_weight_that_rounds_the_other_way():
    """One does in these inputs, in a short row, whose terms are large beside the tensor's rms."""
    rng = np.random.default_rng(6)
    for name in "QKV":
        np.save(f"{name}.npy", rng.standard_normal((1, 16, 256, 64)).astype(np.float16))
    flags = ["--check", "--set=causal=1,block_D=64", *(f"--input={n}={n}.npy" for n in "QKV")]
    assert "x its row's peak" in tile_run(EXAMPLES / "flash_attention.mlir", *flags, device="sim")


def test_check_knows_how_float8_sums_round():
    rng = np.random.default_rng(0)
    for name, rows in (("A", 64), ("B", 256)):
        np.save(f"{name}.npy", rng.integers(0, 16, (rows, 2048)).astype(np.float32) / 16)
    exact = (EXAMPLES.parent / "test/Inputs/float8-gemm.mlir").read_text()
    bounds = []
    for source in (exact, exact.replace("transpose_b", "transpose_b fast_accum")):
        text = tile_run(
            "--check", "--input=A=A.npy", "--input=B=B.npy", source=source, device="sim"
        )
        bounds.append(float(text.split("within ")[1].split()[0]))
    assert bounds[0] < 4e-3 < 0.1 < bounds[1]
