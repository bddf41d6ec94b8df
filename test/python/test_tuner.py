# RUN: env %fake_cuda TILE_PTXAS= %pytest %s
"""tile-run --tune. The driver is the fake one, which runs nothing but can take time and fail."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support import EXAMPLES, program

GEMM = EXAMPLES / "gemm.mlir"
ONE_TILE = "--set=block_M=64,block_N=64,block_K=32,threads=128,panel=0"
NO_GPU = {"LD_LIBRARY_PATH": "", "CUDA_VISIBLE_DEVICES": ""}


def by_parts(statement="", candidates="[2, 4, 8, 16]"):
    """As many blocks as `parts` says rewrite X, and `statement` may give them a `%value`."""
    body = f"""%first = arith.muli %x, %length : index
        tile.parallel (%i) in (%length) {{
          %at = arith.addi %first, %i : index
          %old = tile.load %X[%at]
          {statement}
          tile.store {"%value" if statement else "%old"}, %X[%at]
        }}"""
    host = f"""%parts = tile.param "parts" = 4 candidates {candidates}
        %length = arith.divui %c1024, %parts : index\n"""
    return program("X: 1024xf32", body, grid=["%parts"], host=host)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FAKE_CUDA_BLOCK_US", "4")
    Path("same.mlir").write_text(by_parts())


def tune(*flags, status=0, **environment):
    command = ["tile-run", "--tune", *flags]
    result = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    text = result.stderr + result.stdout
    assert result.returncode == status, text[-3000:]
    return text


def read_search(stem="same"):
    (search,) = json.loads(Path(f"{stem}.tuning.json").read_text())["searches"]
    return search


def list_outcomes(stem="same"):
    trials = [each for each in read_search(stem)["trials"] if "disable" not in each]
    return {each["set"]["parts"]: each["outcome"] for each in trials}


def test_the_fastest_wins():
    text = tune("same.mlir")
    assert list(list_outcomes()) == [2, 4, 8, 16]
    assert list(list_outcomes().values()).count("confirmed") == 2
    times = [each["seconds"] for each in read_search()["trials"] if "disable" not in each]
    assert times == pytest.approx([108e-6, 116e-6, 132e-6, 164e-6], rel=1e-3)
    assert "[4/4]" in text
    assert "measured on Fake GPU" in text


def test_slow_candidates_are_dropped_early():
    # The model starts with the most blocks.
    tune("same.mlir", FAKE_CUDA_BLOCK_US="-4")
    assert list_outcomes() == {16: "confirmed", 8: "slow", 4: "slow", 2: "slow"}


@pytest.mark.parametrize(
    ("knob", "outcome", "reason"),
    [
        ("FAKE_CUDA_FAULT", "failed", "a fake error"),
        ("FAKE_CUDA_EXIT", "failed", "the worker has died: exit status 3"),
        ("FAKE_CUDA_HANG", "hung", "did not end within 2 s"),
    ],
)
@pytest.mark.parametrize("parts", [2, 4])
def test_the_search_outlives_a_candidate(knob, outcome, reason, parts):
    text = tune("same.mlir", "--tune-timeout=2", **{knob: str(parts)})
    outcomes = list_outcomes()
    assert outcomes.pop(parts) == outcome
    assert next(iter(outcomes.items())) == (6 - parts, "confirmed")
    assert set(outcomes.values()) <= {"confirmed", "timed", "slow"}
    assert reason in text


def test_each_reason_when_all_fail():
    text = tune("same.mlir", "--try=parts=2,4", status=1, FAKE_CUDA_FAULT="2", FAKE_CUDA_EXIT="4")
    last = text[text.index("error: no candidate is usable") :]
    assert "a fake error" in last
    assert "exit status 3" in last
    assert not Path("same.tuning.json").exists()


def test_an_interrupted_search_goes_on():
    # The model's order is not this test's business, so it is asked for.
    tune("same.mlir", "--device=sim", "--tuning=order.tuning.json")
    *earlier, last = list_outcomes("order")
    with subprocess.Popen(
        ["tile-run", "--tune", "same.mlir"],
        env=os.environ | {"FAKE_CUDA_HANG": str(last)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        next(line for line in process.stderr if line.startswith("[3/4]"))
        process.send_signal(signal.SIGINT)
        assert "the same command goes on from here" in process.stderr.read()
    assert not read_search()["finished"]
    assert set(list_outcomes()) == set(earlier)
    text = tune("same.mlir", FAKE_CUDA_FAULT="16")
    assert "a fake error" not in text
    assert read_search()["finished"]
    assert list(list_outcomes()) == [2, 4, 8, 16]


def test_a_finished_search_is_not_repeated():
    tune("same.mlir")
    assert "launch " not in tune("same.mlir")
    assert "launch " in tune("same.mlir", "--retune")
    Path("same.mlir").write_text(by_parts() + "// Changed.")
    assert "launch " in tune("same.mlir")


def test_another_size_is_another_search():
    """Hazard 39."""
    flags = GEMM, ONE_TILE, "--device=cpu"
    assert "is taken from" not in tune(*flags, "--dim=M=64,N=64,K=64")
    assert "is taken from" not in tune(*flags, "--dim=M=64,N=128,K=128")
    assert "is taken from" in tune(*flags, "--dim=M=64,N=64,K=64")


def test_one_wrong_element_is_enough():
    statement = """%isEight = arith.cmpi eq, %parts, %c8 : index
        %isLast = arith.cmpi eq, %at, %c1023 : index
        %isWrong = arith.andi %isEight, %isLast : i1
        %other = arith.constant 77.0 : f32
        %right = arith.negf %old : f32
        %value = arith.select %isWrong, %other, %right : f32"""
    Path("same.mlir").write_text(by_parts(statement))
    assert "1 of 1024 elements differ" in tune("same.mlir", "--device=sim")
    assert list_outcomes() == {2: "checked", 4: "checked", 8: "wrong", 16: "checked"}


def test_every_candidate_has_its_own_buffers():
    Path("same.mlir").write_text(by_parts("%value = arith.addf %old, %old : f32"))
    tune("same.mlir", "--device=sim")
    assert set(list_outcomes().values()) == {"checked"}


def test_an_output_that_is_left_unwritten_is_wrong():
    host = '%parts = tile.param "parts" = 4 candidates [3, 4]\n'
    body = "tile.store %zero, %Y[%x]"
    Path("same.mlir").write_text(program("Y: 4xf32", body, grid=["%parts"], host=host))
    assert "Y[3] is " in tune("same.mlir", "--device=sim")
    assert list_outcomes() == {4: "checked", 3: "wrong"}


def test_the_limit_keeps_the_models_best():
    tune("same.mlir", "--tune-limit=1")
    assert list(list_outcomes().values()) == ["confirmed", "skipped", "skipped", "skipped"]


def test_the_limit_does_not_count_failures():
    tune("same.mlir", "--tune-limit=1", FAKE_CUDA_FAULT="16")
    assert list(list_outcomes().values()) == ["confirmed", "skipped", "skipped", "failed"]


def list_searches():
    searches = json.loads(Path("same.tuning.json").read_text())["searches"]
    return [sorted({trial["set"]["parts"] for trial in each["trials"]}) for each in searches]


def apply_tuning(path, status=0):
    command = ["tile-run", "--tuning=same.tuning.json", path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stderr


def test_a_narrower_search_leaves_a_wider_one():
    tune("same.mlir", "--try=parts=4,8")
    tune("same.mlir", "--try=parts=8")
    assert list_searches() == [[4, 8], [8]]
    assert "grid 4 1 1" in apply_tuning("same.mlir")
    tune("same.mlir")
    assert list_searches() == [[2, 4, 8, 16]]
    tune("same.mlir", "--tune-limit=1")
    assert len(list_searches()) == 2
    assert "grid 2 1 1" in apply_tuning("same.mlir")


def test_a_file_is_checked_against_its_program():
    tune("same.mlir")
    Path("alike.mlir").write_text(
        "// A note.\n" + by_parts(candidates="[4, 32]").replace("%X", "%Z")
    )
    assert "grid 2 1 1" in apply_tuning("alike.mlir")
    Path("renamed.mlir").write_text(by_parts().replace("@test", "@other"))
    assert "was made for a function 'test'" in apply_tuning("renamed.mlir", status=1)
    Path("same.mlir").write_text(by_parts("%value = arith.maximumf %old, %old : f32"))
    assert "was made for another program" in apply_tuning("same.mlir", status=1)
    tune("same.mlir", "--try=parts=8")
    assert list_searches() == [[8]]


def test_switches_are_searched():
    # A product with K = 0 that adds to C leaves it as it is, as the fake driver does.
    source = GEMM.read_text().replace("tile.fill %sum, %zero", "tile.copy %C[%m, %n] to %sum")
    source = source.replace("to %sum : !sum", "to %sum : !matrix to !sum")
    Path("gemm.mlir").write_text(source)
    tune("gemm.mlir", ONE_TILE, "--try=stages=2", "--dim=M=64,N=64,K=0")
    trials = read_search("gemm")["trials"]
    outcomes = {"".join(each.get("disable", ())): each["outcome"] for each in trials}
    assert outcomes["tma"] == "confirmed"
    assert outcomes["peel-loops"] == "same"
    # All take the same time.
    assert "disable" not in trials[0]


def test_with_no_gpu_the_model_ranks():
    text = tune(GEMM, "--set=block_K=64,panel=0", "--dim=M=4096,N=4096,K=4096", **NO_GPU)
    assert "nothing was measured: the ranking is the model's, for sm_90a" in text
    assert "no result was checked" in text
    trials = read_search("gemm")["trials"]
    assert trials[0]["set"]["block_M"] * trials[0]["set"]["block_N"] == 128 * 256
    reasons = " ".join(each["reason"] for each in trials if each["outcome"] == "unfit")
    assert "registers" in reasons
    assert "shared memory" in reasons


def test_linalg():
    source = EXAMPLES / "linalg_matmul.mlir"
    text = tune(source, "--tune-limit=2", "--check", **NO_GPU)
    assert {"block_M", "stages", "panel"} <= read_search("linalg_matmul")["trials"][0]["set"].keys()
    assert "2 checked" in text
    # Its sizes are open, and here small.
    assert read_search("linalg_matmul")["trials"][0]["set"]["block_M"] == 64


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--try=part=2"], "unknown parameter 'part'; the program has stages, parts"),
        (["--set=part=2"], "'part'"),
        (["--set=parts=2"], "nothing to tune: 'stages' has no candidates, 'parts' is set"),
        (["--set=parts=2", "--try=parts=4"], "'parts' is both set and to be tried"),
        (["--try=parts="], "--try needs a name and whole numbers"),
        (["--try=parts=2", "--try=parts=4"], "gives 'parts' twice"),
        (["--try=parts=" + ",".join(map(str, range(1, 4098)))], "more than 4096 combinations"),
        (["--tune-timeout=0"], "must be above 0"),
        (["--tuning=absent/file.json"], "absent/file.json cannot be written"),
        (["--tuning=same.mlir"], "same.mlir is not JSON"),
    ],
)
def test_refusals(flags, message):
    assert message in tune("same.mlir", *flags, status=1)
