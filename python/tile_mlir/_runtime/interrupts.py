"""Long calls of the library, which Ctrl-C can end."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

Result = TypeVar("Result")
_POLL_SECONDS = 0.1


def call_interruptibly(call: Callable[[], Result], stop: Callable[[], object]) -> Result:
    """`stop` makes the call return soon."""
    # Python handles signals only on the main thread, and only while that is not in C.
    if threading.current_thread() is not threading.main_thread():
        return call()
    future: Future[Result] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)

    try:
        # Starting waits for the thread, so Ctrl-C may come here too.
        threading.Thread(target=work).start()
        # A signal that comes just before a wait begins does not end that wait.
        while wait([future], _POLL_SECONDS).not_done:
            pass
        return future.result()
    finally:
        stop()
        if not future.cancel():
            wait([future])
