"""Running the library's tuner."""

import ctypes
import functools
import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from tile_mlir._runtime import capi, tuner_api
from tile_mlir._runtime.interrupts import call_interruptibly
from tile_mlir._support.errors import TileError
from tile_mlir.autotuner._trial import Trial
from tile_mlir.autotuner._workload import Workload

# The worker needs neither this package nor the user's script.
_SERVE = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).tilePrivateServeTuner()"
_WORKER = (sys.executable, "-I", "-S", "-c", _SERVE, capi.LIBRARY_PATH)


def explain(error: Exception) -> str:
    """As a reason, of which the tuner keeps the first line."""
    text = " ".join(str(error).split())
    return text if isinstance(error, TileError) else f"{type(error).__name__}: {text}"


def _say(line: bytes) -> None:
    print(line.decode(errors="replace"), file=sys.stderr, flush=True)


def _make_judge(workloads: Sequence[Workload]) -> Any:
    kept = []

    def judge(number: int, results: int) -> int | None:
        try:
            reason = workloads[number].judge(results)
        except Exception as error:
            reason = explain(error)
        except BaseException as error:
            # ctypes would drop it, and take the candidate for right. pytest.fail raises one.
            reason = repr(error)
        kept.append(ctypes.create_string_buffer(reason.encode(errors="replace")))
        return ctypes.addressof(kept[-1]) if reason else None

    return tuner_api.Judge(judge)


def _pack(kind: Any, items: Sequence[Any]) -> tuple[Any, int]:
    return (kind * len(items))(*items), len(items)


def tune(
    candidates: Sequence[tuner_api.Candidate],
    workloads: Sequence[Workload],
    options: Sequence[tuple[str, str]],
    fixed: Mapping[str, str],
    trial: Trial,
) -> Any:
    """The "table", and the "trials" from the best on."""
    search = tuner_api.Search(
        *_pack(tuner_api.Candidate, candidates),
        *_pack(tuner_api.Workload, [each.pack() for each in workloads]),
        capi.pack_options(options),
        len(options),
        capi.pack_options(list(fixed.items())),
        len(fixed),
        worker_command=_pack(ctypes.c_char_p, [*map(os.fsencode, _WORKER), None])[0],
        file=os.fsencode(trial.tuning or ""),
        limit=trial.limit,
        timeout=trial.timeout,
        absolute=trial.atol,
        relative=trial.rtol,
        outliers=trial.max_mismatched_ratio,
        gpu=max([0, *(each.gpu for each in workloads)]),
        checks=not trial.skip_check,
        say=tuner_api.Say(_say),
    )
    if trial.manual_check_prog:
        search.judge = _make_judge(workloads)
    stop = functools.partial(setattr, search, "is_interrupted", True)
    return json.loads(call_interruptibly(functools.partial(tuner_api.tune, search), stop))
