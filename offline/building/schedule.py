"""`--every`: builds at an interval, until it is told to stop."""

import multiprocessing
import signal
import sys
import time
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from offline.building import Job, build, mounts
from offline.commands.console import one_line_errors
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.errors import InputError, ModelError


def build_every(interval: timedelta, job: Job) -> None:
    """Each build has a process of its own, so its memory is given back and its failure ends nothing else.

    The interval runs from one start to the next. SIGTERM stops a build at once, and the next one removes what it left.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    processes, job = multiprocessing.get_context("spawn"), replace(job, if_changed=True)
    folder, inputs = ModelFolder(job.settings.model_dir), (job.source.ratings, job.source.movies)
    mounted = mounts.sources_of(inputs)
    while True:
        if replaced := [path.name for path, source in mounts.sources_of(inputs).items() if source != mounted.get(path)]:
            raise InputError(
                f"{replaced[0]} was replaced on the host, and this container still has the old one. "
                "It must be restarted, which Compose now does"
            )
        due = time.monotonic() + interval.total_seconds()
        process = processes.Process(target=_build_once, args=(job,))
        process.start()
        try:
            process.join()
        finally:
            process.terminate()
        if process.exitcode:
            with suppress(ModelError, OSError), folder.building():
                folder.builds.note_if_killed()
        wait = max(due - time.monotonic(), 0)
        failure = f"The build failed with status {process.exitcode}. " if process.exitcode else ""
        print(f"{failure}Next check at {datetime.now() + timedelta(seconds=wait):%F %T}.\n", flush=True)
        time.sleep(wait)


def _build_once(job: Job) -> None:
    with one_line_errors():
        build(job)
