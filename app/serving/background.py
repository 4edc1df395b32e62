"""What runs beside a worker's event loop: threads that repeat a task, and perhaps other workers."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from reelkin.models.neighbors import search_on_one_thread

_RETRY_SECONDS = 5
_EXIT_SECONDS = 1

_log = logging.getLogger(__name__)


def has_supervisor() -> bool:
    """Whether uvicorn or gunicorn started this process as one of its workers, which share a port."""
    return bool(multiprocessing.parent_process()) or os.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn")


@contextmanager
def repeating(task: Callable[[], None], seconds: float) -> Iterator[None]:
    """Runs `task` at once, and then that long after each run. A run that hangs does not keep the process alive."""
    stop = threading.Event()

    def repeat() -> None:
        search_on_one_thread()
        while not stop.is_set():
            try:
                task()
            except Exception:
                _log.exception("A background task failed, and will run again")
                stop.wait(_RETRY_SECONDS)
            stop.wait(seconds)

    thread = threading.Thread(target=repeat, name=task.__name__, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_EXIT_SECONDS)
