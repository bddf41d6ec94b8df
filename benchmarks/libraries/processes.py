"""Runs jobs in forks, so that a crash, a hang or a fault on the GPU costs one case."""

import contextlib
import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NoReturn

from . import session
from .records import Case, Listing, Result
from .session import Job
from .sides import Side


@dataclass(frozen=True)
class Limits:
    workers: int
    # The seconds that one case may take.
    patience: float
    # By `time.monotonic`.
    deadline: float


def _work(side: Side, job: Job, pipe: Connection, logs: Path) -> NoReturn:
    status = 1
    try:
        # Its compilers join the group, and are killed with it.
        os.setsid()
        log = logs / job.suite.name / f"{job.file.replace('/', '.')}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        session.run(side, job, pipe.send)
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


class _Worker:
    def __init__(self, side: Side, job: Job, logs: Path) -> None:
        self.job = job
        self.pipe, theirs = multiprocessing.Pipe(duplex=False)
        sys.stdout.flush()
        self._pid = os.fork()
        if not self._pid:
            _work(side, job, theirs, logs)
        theirs.close()
        self.last_heard = time.monotonic()
        self._unfinished = list(job.cases)
        self._started: Case | None = None
        self._listing: Listing | None = None

    def receive(self, keep: Callable[[Result | Listing], None]) -> bool:
        """Whether the process may send more."""
        while self.pipe.poll():
            try:
                message = self.pipe.recv()
            except (EOFError, OSError):
                return False
            self.last_heard = time.monotonic()
            if isinstance(message, Case):
                self._started = message
            elif isinstance(message, Listing):
                self._listing = message
            else:
                self._unfinished = [case for case in self._unfinished if case != message.case]
                keep(message)
        # A process that it started may hold the pipe open.
        has_ended = os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return not has_ended or self.pipe.poll()

    def stop(self) -> str:
        """Gives how it ended."""
        # It has no group of its own just after the fork.
        os.kill(self._pid, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._pid, signal.SIGKILL)
        self.pipe.close()
        status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        how = signal.Signals(-status).name if status < 0 else f"status {status}"
        return f"the process ended with {how}"

    def settle(self, ending: str, keep: Callable[[Result | Listing], None]) -> Job | None:
        """Records what the ending means for its cases, and gives a job for those still to run."""
        job = self.job
        if not job.cases:
            keep(self._listing or Listing(job.suite.name, job.file, error=ending))
            return None
        if self._started:
            blamed = [case for case in self._unfinished if case == self._started]
        else:
            blamed = self._unfinished
            if self._listing:
                ending = self._listing.error or "the file has no such case on this side"
        for case in blamed:
            keep(Result(case, "failed", ending))
        rest = tuple(case for case in self._unfinished if case not in blamed)
        return replace(job, cases=rest) if rest else None


def run_jobs(
    side: Side,
    jobs: Iterable[Job],
    limits: Limits,
    logs: Path,
    keep: Callable[[Result | Listing], None],
) -> bool:
    """Whether all were finished. Cases that the deadline cuts short get no result."""
    waiting, workers = deque(jobs), list[_Worker]()
    try:
        while (waiting or workers) and time.monotonic() < limits.deadline:
            while waiting and len(workers) < limits.workers:
                workers.append(_Worker(side, waiting.popleft(), logs))
            wait([worker.pipe for worker in workers], timeout=0.2)
            for worker in list(workers):
                is_alive = worker.receive(keep)
                if is_alive and time.monotonic() - worker.last_heard < limits.patience:
                    continue
                workers.remove(worker)
                ending = worker.stop()
                if is_alive:
                    ending = f"it took more than {limits.patience:g} seconds"
                if rest := worker.settle(ending, keep):
                    waiting.appendleft(rest)
    finally:
        for worker in workers:
            worker.stop()
    return not (waiting or workers)
