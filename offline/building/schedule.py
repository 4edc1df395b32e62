"""`--every`: builds at an interval, until it is told to stop."""

import multiprocessing
import signal
import sys
import time
from dataclasses import replace
from datetime import datetime, timedelta

from offline.building import Job, build
from offline.commands.console import one_line_errors


def build_every(interval: timedelta, job: Job) -> None:
    """Each build has a process of its own, so its memory is given back and its failure ends nothing else.

    The interval runs from one start to the next. SIGTERM stops a build at once, and the next one removes what it left.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    processes, job = multiprocessing.get_context("spawn"), replace(job, if_changed=True)
    while True:
        due = time.monotonic() + interval.total_seconds()
        process = processes.Process(target=_build_once, args=(job,))
        process.start()
        try:
            process.join()
        finally:
            process.terminate()
        wait = max(due - time.monotonic(), 0)
        failure = f"The build failed with status {process.exitcode}. " if process.exitcode else ""
        print(f"{failure}Next check at {datetime.now() + timedelta(seconds=wait):%F %T}.\n", flush=True)
        time.sleep(wait)


def _build_once(job: Job) -> None:
    with one_line_errors():
        build(job)
