"""The decorator `autotune`."""

import contextlib
import functools
import inspect
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tile_mlir._frontend.tracing.functions import PrimFunc, as_prim_func
from tile_mlir._jit.decorator import JITFunction, jit
from tile_mlir._jit.freeze import freeze
from tile_mlir._jit.jit_kernel import JITKernel
from tile_mlir._jit.memo import Memo
from tile_mlir._support.places import refuse
from tile_mlir.autotuner._search import Search, Winner, get_keywords, merge_options, read_configs
from tile_mlir.autotuner._trial import Trial
from tile_mlir.autotuner._tuner import Configs
from tile_mlir.autotuner.capture import get_autotune_inputs


@dataclass
class _Choice:
    """What calls with one key go on to."""

    function: JITFunction
    keywords: dict[str, Any] = field(default_factory=dict)
    winner: Winner | None = None

    def mark(self, result: Any) -> Any:
        return self.winner.mark(result) if self.winner and isinstance(result, JITKernel) else result


class TunedFunction:
    """What `autotune` gives. It searches once for each set of shapes and compile-time values."""

    def __init__(
        self, function: JITFunction, configs: Configs, ignored: Sequence[str], trial: Trial
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._jit = function
        self._configs = list(configs) if isinstance(configs, Iterator) else configs
        self._ignored = ignored
        self._trial = trial
        self._choices: Memo[_Choice] = Memo(function.tensor_reads)
        # The last choice for each key, with the text of its kernel.
        self._latest: dict[Hashable, tuple[_Choice, str]] = {}
        parameters = inspect.signature(function.function).parameters
        self._positional = [n for n, p in parameters.items() if p.kind <= p.POSITIONAL_OR_KEYWORD]
        if unknown := [name for name in ignored if name not in parameters]:
            raise refuse(f"unknown parameter '{unknown[0]}' in 'do_not_specialize'")

    def _name(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        named = dict(zip(self._positional, arguments, strict=False))
        if len(arguments) > len(named):
            named["*"] = arguments[len(named) :]
        return {**named, **keywords}

    def _identify(self, name: str, value: Any) -> Hashable:
        if name in self._ignored:
            return None
        if name in self._jit.run_time_names:
            return value is None or tuple(getattr(value, "shape", ()))
        return freeze(value)

    def _find_inputs(self, named: Mapping[str, Any], function: PrimFunc) -> list[Any] | None:
        if (captured := get_autotune_inputs()) is not None or self._trial.supply_prog:
            return captured
        names = [each.name for n, each in enumerate(function.params) if n not in function.outputs]
        passed = [named[name] for name in names if name in self._jit.run_time_names & named.keys()]
        return passed if len(passed) == len(names) else None

    def _search(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> _Choice:
        named = self._name(arguments, keywords)
        given = self._configs(*arguments, **keywords) if callable(self._configs) else self._configs
        configs = read_configs(given, self._jit.function)
        if any(name in named for config in configs for name in config):
            return _Choice(self._jit)
        fixed = {"kernel": self._jit.function.__qualname__} | {
            name: str(value)
            for name, value in named.items()
            if isinstance(value, int | float | str | tuple)
            and name not in (*self._ignored, *self._jit.run_time_names)
        }
        winner = Search(
            functools.partial(self._jit.get_tir, *arguments, **keywords),
            self._jit.options,
            self._trial,
            functools.partial(self._find_inputs, named),
        ).run(configs, fixed)
        function = jit(self._jit.function, **merge_options(self._jit.options, winner.config))
        return _Choice(function, get_keywords(winner.config), winner)

    def _renew(
        self, key: Hashable, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> _Choice:
        """A change of state that leaves the winner's kernel as it was needs no search."""

        def trace(choice: _Choice) -> str:
            function = self._jit.get_tir(*arguments, **keywords, **choice.keywords)
            return as_prim_func(function).script()

        # The last winner need not suit the new state at all.
        with contextlib.suppress(Exception):
            choice, text = self._latest[key]
            if trace(choice) == text:
                return choice
        choice = self._search(arguments, keywords)
        if choice.winner:
            self._latest[key] = choice, trace(choice)
        return choice

    def _choose(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> _Choice:
        named = self._name(arguments, keywords)
        key = frozenset((name, self._identify(name, value)) for name, value in named.items())
        choice = self._choices.find(key)
        if choice is None:
            with self._choices.tracing():
                choice = self._renew(key, arguments, keywords)
            skipped = (*self._ignored, *self._jit.run_time_names)
            fixed = [value for name, value in named.items() if name not in skipped]
            self._choices.add(key, [*self._jit.roots, *fixed], choice)
        return choice

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        choice = self._choose(arguments, keywords)
        return choice.mark(choice.function(*arguments, **keywords, **choice.keywords))

    def compile(self, *arguments: Any, **keywords: Any) -> Any:
        choice = self._choose(arguments, keywords)
        return choice.mark(choice.function.compile(*arguments, **keywords, **choice.keywords))

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else functools.partial(self, instance)


def autotune(
    func: Any = None,
    *,
    configs: Configs,
    do_not_specialize: Sequence[str] | str | None = None,
    **options: Any,
) -> Any:
    """Stands above `jit`. `configs` is a list of dicts, or makes one from a call's arguments."""
    trial = Trial().change(**options)
    ignored = [do_not_specialize] if isinstance(do_not_specialize, str) else do_not_specialize

    def decorate(function: Any) -> TunedFunction:
        if not isinstance(function, JITFunction):
            raise refuse("@autotune must stand directly above @jit")
        return TunedFunction(function, configs, ignored or (), trial)

    return decorate if func is None else decorate(func)
