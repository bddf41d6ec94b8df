# RUN: %pytest %s
"""The tools leave a file as it was unless they can write all of it, and survive a full disk."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import EXAMPLES, program

TOOLS = [("tile-opt", "--tile-pipeline"), ("tile-translate", "--tile-to-ptx")]
each_tool = pytest.mark.parametrize(("tool", "flag"), TOOLS)
TUNE = ["--tune", "--device=sim", "--dim=M=64,N=64,K=32", "--try=stages=2,3"]
TUNE += ["--set=block_M=64,block_N=64,block_K=32,threads=128,panel=0"]
SUM = " + ".join(f"d floordiv {divisor}" for divisor in range(2, 3000))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "gemm.mlir", "k.mlir")
    Path("old").write_text("kept")


def fill_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stderr[-2000:]
    return done.stdout + done.stderr


def list_files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@each_tool
@pytest.mark.parametrize("output", ["k.mlir", "old", "new"])
def test_a_failure_changes_no_file(tool, flag, output):
    Path("k.mlir").write_text("func.func @broken(")
    before = list_files()
    run(tool, flag, "k.mlir", "-o", output, status=1)
    assert list_files() == before


@each_tool
def test_the_input_may_be_the_output(tool, flag):
    expected = run(tool, flag, "k.mlir")
    run(tool, flag, "k.mlir", "-o", "k.mlir")
    assert Path("k.mlir").read_text() == expected


@each_tool
def test_links_permissions_and_devices_stay(tool, flag):
    Path("old").chmod(0o640)
    Path("link").symlink_to("old")
    run(tool, flag, "k.mlir", "-o", "link")
    assert Path("link").is_symlink()
    assert Path("old").stat().st_mode & 0o777 == 0o640
    assert run(tool, flag, "k.mlir", "-o", "/dev/stdout") == Path("old").read_text()
    assert "No space left" in run(tool, flag, "k.mlir", "-o", "/dev/full", status=1)


@pytest.mark.parametrize(
    "command",
    [
        ["tile-opt", "-o", "old"],
        ["tile-translate", "--tile-to-ptx", "-o", "old"],
        ["tile-translate", "--tile-to-hsaco", "--target=gfx942", "-o", "old"],
        ["tile-run", "--device=cpu", "--output=C=old"],
        ["tile-run", "--draw=."],
        ["tile-run", *TUNE],
    ],
    ids=" ".join,
)
def test_a_full_disk_is_an_error(command):
    before = list_files()
    assert "File too large" in run(*command, "k.mlir", status=1, preexec_fn=fill_disk)
    assert list_files() == before


def test_python_does_without_its_cache():
    Path("script.py").write_text("""
import numpy as np, tile_mlir, tile_mlir.language as T

@tile_mlir.autotune(configs=[{"threads": 32}, {"threads": 64}])
@tile_mlir.jit
def increment(X, threads=32):
    X: T.Tensor((1,), T.int32)
    Y = T.empty((1,), T.int32)
    with T.Kernel(1, threads=threads):
        Y[0] = X[0] + 1
    return Y

print(increment(np.int32([41])))
""")
    environment = os.environ | {"TILE_CACHE_DIR": "cache", "TILE_DEVICE": "sim"}
    assert "[42]" in run(sys.executable, "script.py", env=environment, preexec_fn=fill_disk)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"module attributes {{a.b = {'[' * 20000}{']' * 20000}}} {{}}", "more than 512 deep"),
        (f"func.func private @f({'tuple<' * 20000}{'>' * 20000})", "more than 512 deep"),
        ("module {" * 3000 + "}" * 3000, "more than 512 deep"),
        (
            f"module attributes {{a.b = affine_map<(d) -> ({SUM})>}} {{}}",
            "more than 1024 operators",
        ),
    ],
    ids=["attribute", "type", "region", "expression"],
)
def test_deep_bytecode_is_refused(text, message):
    def unlimit_stack():
        resource.setrlimit(
            resource.RLIMIT_STACK, (resource.getrlimit(resource.RLIMIT_STACK)[1],) * 2
        )

    command = "mlir-opt", "--mlir-disable-threading", "--emit-bytecode", "-o", "deep"
    run(*command, input=text, preexec_fn=unlimit_stack)
    for tool in (*TOOLS, ["tile-run"]):
        assert message in run(*tool, "deep", status=1)


def test_bytecode_of_a_later_version_is_refused():
    run("tile-opt", "k.mlir", "--emit-bytecode", "-o", "k.mlirbc")
    # The section of the dialect's version has one byte, the varint of 1.
    code, now, later = Path("k.mlirbc").read_bytes(), b"\x07\x03\x03", b"\x07\x03\xff"
    Path("k.mlirbc").write_bytes(code.replace(now, later, 1))
    assert "a later Tile wrote this bytecode" in run("tile-opt", "k.mlirbc", status=1)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.mlir")), ids=lambda path: path.stem)
def test_every_example_has_a_launch_description(path):
    run("tile-translate", "--tile-to-launch-json", path, "-o", "launches.json")
    assert json.loads(Path("launches.json").read_text())["functions"][0]["launches"]


@pytest.mark.parametrize("flag", ["ptx", "launch-json", "object", "header"])
def test_linalg_converts_whole_or_not_at_all(flag):
    Path("k.mlir").write_text(
        program("Y: 8xf32", "tile.store %zero, %Y[%c0]")
        + """
func.func @half(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %empty = tensor.empty() : tensor<8x8xf32>
  %y = linalg.exp ins(%x : tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
  %z = linalg.softmax dimension(1) ins(%y : tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %z : tensor<8x8xf32>
}"""  # noqa: E501
    )
    text = run("tile-translate", f"--tile-to-{flag}", "k.mlir", status=1)
    assert "error: 'linalg.softmax' op has not become a kernel" in text
