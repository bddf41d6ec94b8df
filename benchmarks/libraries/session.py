"""One forked process: pytest on some cases of one file."""

import os
import random
import re
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from . import generated_text
from .launches import Watcher
from .records import Case, Listing, Result
from .sides import Side
from .suites import Suite

# A case says that it has started, and later gives its result.
Message = Case | Result | Listing


@dataclass(frozen=True)
class Job:
    suite: Suite
    root: Path
    file: str
    # With none, the job is to list the file's cases.
    cases: tuple[Case, ...] = ()


def _describe(error: BaseException) -> str:
    """Its type and message. A bare `assert` has none, so its statement stands in."""
    if isinstance(error, pytest.Collector.CollectError) and error.__cause__:
        error = error.__cause__
    message = str(error).strip()
    if not message and error.__traceback__:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{frame.filename}:{frame.lineno}: {frame.line}"
    return re.sub(r"\s*\n\s*", "\n", f"{type(error).__name__}: {message}")[:1000]


def _seed() -> None:
    random.seed(0)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


def _find_cuda() -> Any:
    """`torch.cuda`, if the process has used it."""
    torch = sys.modules.get("torch")
    return torch.cuda if torch and torch.cuda.is_initialized() else None


class _Plugin:
    def __init__(self, job: Job, watcher: Watcher, send: Callable[[Message], None]) -> None:
        self._job, self._watcher, self._send = job, watcher, send
        self._cases: dict[pytest.Item, Case] = {}
        self._result: Result | None = None
        self.listing = Listing(job.suite.name, job.file)
        self.has_started = False

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.listing.error = _describe(excinfo.value)

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        if call.when == "collect" and call.excinfo:
            self.listing.error = _describe(call.excinfo.value)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped and isinstance(report.longrepr, tuple):
            self.listing.error = report.longrepr[2]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        found: dict[str, dict[str, pytest.Item]] = defaultdict(dict)
        for item in items:
            if not any(item.get_closest_marker(name) for name in ("benchmark", "perf")):
                function, bracket, rest = item.nodeid.partition("::")[2].partition("[")
                found[function][bracket + rest] = item
        self.listing.cases = [
            Case(self._job.suite.name, self._job.file, function, number, parameters)
            for function, cases in found.items()
            for number, parameters in enumerate(cases)
        ]
        for case in self._job.cases:
            cases = found[case.function]
            if case.parameters in cases:
                self._cases[cases[case.parameters]] = case
            elif case.number < len(cases):
                self._cases[[*cases.values()][case.number]] = case
        items[:] = self._cases

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self.has_started = True
        self._send(self._cases[item])
        self._result = result = Result(self._cases[item], "passed")
        _seed()
        start, passed_over = time.monotonic(), generated_text.guard.count
        answer = yield
        result.seconds = round(time.monotonic() - start, 1)
        result.launches = self._watcher.launches
        result.sketches = dict(getattr(item, "user_properties", ()))
        result.passed_over = generated_text.guard.count - passed_over
        self._finish(result)
        self._watcher.reset()
        return answer

    def pytest_runtest_makereport(self, call: pytest.CallInfo[Any]) -> None:
        if call.excinfo and self._result and self._result.outcome == "passed":
            is_skip = isinstance(call.excinfo.value, pytest.skip.Exception)
            self._result.outcome = "skipped" if is_skip else "failed"
            self._result.error = _describe(call.excinfo.value)

    def _finish(self, result: Result) -> None:
        """Sends the verdict, and again with the times. It ends the process if CUDA has failed."""
        cuda = _find_cuda()
        try:
            if cuda:
                result.gpu = cuda.get_device_name()
                cuda.synchronize()
        except RuntimeError as error:
            # A fault lasts as long as the context, so the other cases need a new process.
            result.outcome, result.error = "failed", result.error or _describe(error)
            self._send(result)
            os._exit(1)
        self._send(result)
        if result.outcome == "passed" and self._watcher.time_launches():
            self._send(result)
        if cuda:
            self._watcher.reset()
            cuda.empty_cache()


def run(side: Side, job: Job, send: Callable[[Message], None]) -> None:
    """If no case starts, it sends the file's listing, which may say why."""
    base = job.suite.find_tests_root(job.root)
    os.chdir(job.root)
    sys.path[0] = str(job.root)
    # Some examples parse the command line.
    del sys.argv[1:]
    watcher = Watcher(job.suite.least_timed_bytes)
    side.hook(watcher, job.suite.name, job.root)
    plugin = _Plugin(job, watcher, send)
    arguments = [str(base / job.file), f"--rootdir={base}", f"--confcutdir={base}"]
    # Pytest's rewriting of assertions would take the place of `generated_text`'s.
    arguments += ["-c", os.devnull, "-p", "no:cacheprovider", "--assert=plain"]
    status = pytest.main([*arguments, "--capture=sys", "--tb=short", "-q"], plugins=[plugin])
    if status == pytest.ExitCode.USAGE_ERROR:
        plugin.listing.error = "pytest did not start; see the log"
    if not plugin.has_started:
        send(plugin.listing)
