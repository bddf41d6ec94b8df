"""A search among configs, each of which is traced to a candidate."""

import inspect
import itertools
import json
import numbers
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tile_mlir._frontend.printing.printer import print_function
from tile_mlir._frontend.tracing.functions import PrimFunc, as_prim_func
from tile_mlir._jit.jit_kernel import JITKernel
from tile_mlir._jit.outputs import Outputs
from tile_mlir._jit.params import describe
from tile_mlir._jit.settings import read_settings
from tile_mlir._runtime import capi, tuner_api
from tile_mlir._runtime.kernel import list_options
from tile_mlir._support.places import here, refuse
from tile_mlir.autotuner import _native
from tile_mlir.autotuner._trial import Trial
from tile_mlir.autotuner._workload import Workload

Config = Mapping[str, Any]


def read_configs(configs: Iterable[Config], function: Callable[..., Any]) -> list[Config]:
    listed = list(itertools.islice(configs, tuner_api.MAX_CANDIDATES + 1))
    if not listed:
        raise refuse("there is nothing to tune: 'configs' is empty")
    if len(listed) > tuner_api.MAX_CANDIDATES:
        raise refuse(f"there are more than {tuner_api.MAX_CANDIDATES} configs")
    if others := [each for each in listed if not isinstance(each, Mapping)]:
        raise refuse(f"'configs' must be a list of dicts, but holds {others[0]!r}")
    parameters = inspect.signature(function).parameters
    names = dict.fromkeys(name for each in listed for name in get_keywords(each))
    unknown = [repr(name) for name in names if name not in parameters]
    if unknown and all(each.kind is not each.VAR_KEYWORD for each in parameters.values()):
        raise refuse(
            f"unknown parameter {', '.join(unknown)} in 'configs'; "
            f"the function has {', '.join(parameters) or 'none'}"
        )
    return listed


def get_keywords(config: Config) -> dict[str, Any]:
    return {name: value for name, value in config.items() if name != "pass_configs"}


def merge_options(options: Mapping[str, Any], config: Config) -> dict[str, Any]:
    """The keywords of `compile`, with the config's own pass configs."""
    merged = {**(options.get("pass_configs") or {}), **(config.get("pass_configs") or {})}
    return {**options, "pass_configs": merged}


def _show(value: Any) -> int | str:
    if isinstance(value, numbers.Integral):
        return value if isinstance(value, bool) else int(value)
    return str(value)


@dataclass
class Winner:
    config: dict[str, Any]
    function: PrimFunc
    latency: float
    ref_latency: float | None

    def mark(self, kernel: JITKernel) -> JITKernel:
        kernel.config = self.config
        kernel.latency, kernel.ref_latency = self.latency, self.ref_latency
        return kernel


class Search:
    """`trace` takes a config's keywords. `find_inputs` gives a function's inputs, or None."""

    def __init__(
        self,
        trace: Callable[..., PrimFunc],
        options: Mapping[str, Any],
        trial: Trial,
        find_inputs: Callable[[PrimFunc], Sequence[Any] | None],
    ) -> None:
        self._trace = trace
        self._options = {name: value for name, value in options.items() if name != "out_idx"}
        self._out_idx = options.get("out_idx")
        self._trial = trial
        self._find_inputs = find_inputs
        settings = read_settings(**self._options)
        self._shared = list_options(settings.device, settings.target, ())
        self._workloads: list[Workload] = []
        self._by_parameters: dict[str, int] = {}
        self._by_settings: dict[str, Config] = {}
        self._functions: dict[int, PrimFunc] = {}

    def _find_workload(self, function: PrimFunc) -> int:
        outputs = Outputs(function, self._out_idx)
        key = repr([outputs.numbers, *map(describe, function.params)])
        if key not in self._by_parameters:
            wants_gpu = dict(self._shared).get("device") not in ("sim", "cpu")
            inputs = self._find_inputs(function)
            self._workloads.append(Workload(function, outputs, inputs, self._trial, wants_gpu))
            self._by_parameters[key] = len(self._workloads) - 1
        return self._by_parameters[key]

    def _make_candidate(self, number: int, config: Config) -> tuner_api.Candidate:
        shown = [(name, _show(value)) for name, value in config.items()]
        # Objects that differ may be shown alike.
        if self._by_settings.setdefault(repr(shown), config) != config:
            shown.append(("#", number))
        candidate = tuner_api.Candidate(json.dumps(shown).encode(), b"", b"", b"")
        try:
            function = as_prim_func(self._trace(**get_keywords(config)))
            settings = read_settings(function, **merge_options(self._options, config))
            candidate.workload = self._find_workload(function)
            adapted = self._workloads[candidate.workload].adapt(function)
            candidate.source = print_function(adapted, settings.arithmetic).encode()
        except Exception as error:
            candidate.failure = _native.explain(error).encode(errors="replace")
            return candidate
        self._functions[number] = function
        options = list_options(settings.device, settings.target, settings.disable)
        candidate.name = os.fsencode(f"<{function.name}>")
        candidate.options, candidate.option_count = capi.pack_options(options), len(options)
        return candidate

    def run(self, configs: Sequence[Config], fixed: Mapping[str, str]) -> Winner:
        """`fixed` tells this search from others of the same shapes in a tuning file."""
        trial = self._trial
        if trial.manual_check_prog and not (trial.ref_prog or trial.skip_check):
            raise refuse("'manual_check_prog' needs a 'ref_prog'")
        candidates = list(itertools.starmap(self._make_candidate, enumerate(configs)))
        if len(self._workloads) > 1 and not (trial.ref_prog or trial.skip_check):
            here().warn("configs whose parameters differ cannot be compared; give a 'ref_prog'")
        found = _native.tune(candidates, self._workloads, self._shared, fixed, trial)
        print(found["table"], end="", file=sys.stderr)
        best = found["trials"][0]
        number = best["number"]
        if not best["seconds"]:
            here().warn("no GPU has timed the configs, so the choice and latency are the model's")
        return Winner(
            dict(configs[number]),
            self._functions[number],
            1000 * (best["seconds"] or best["estimate"]),
            self._workloads[candidates[number].workload].time_reference(),
        )
