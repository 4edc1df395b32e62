"""Works out how running experiments stand, on a thread. A large one is not worked out again for every look."""

import asyncio
import time
from collections.abc import Iterator
from functools import partial

from app.serving.recording import Recorder
from reelkin.live.cohorts import cohort_of
from reelkin.live.model import LiveModel
from reelkin.live.sink import Enrollment, Sink
from reelkin.measuring.experiments import Experiment, Outcome
from reelkin.measuring.verdicts import outcome_of

_BATCH = 500  # users, whose facts are in memory at once
_FREE_SECONDS = 0.3  # of work. For each further second, the outcome is kept for `_KEPT_FOR`.
_KEPT_FOR = 20


class Outcomes:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._tasks: dict[int, asyncio.Task[Outcome]] = {}  # by experiment

    async def current(self, live: LiveModel, experiment: Experiment) -> Outcome:
        """It goes on if the caller gives up, so that their next try finds it."""
        if experiment.id not in self._tasks:
            self._tasks[experiment.id] = asyncio.create_task(self._kept(live, experiment))
        return await asyncio.shield(self._tasks[experiment.id])

    async def final(self, live: LiveModel, experiment: Experiment) -> Outcome:
        return (await self._timed(live, experiment, final=True))[0]

    async def _kept(self, live: LiveModel, experiment: Experiment) -> Outcome:
        seconds = 0.0
        try:
            outcome, seconds = await self._timed(live, experiment, final=False)
            return outcome
        finally:
            if seconds > _FREE_SECONDS:
                kept_for = _KEPT_FOR * (seconds - _FREE_SECONDS)
                asyncio.get_running_loop().call_later(kept_for, self._tasks.pop, experiment.id)
            else:
                del self._tasks[experiment.id]

    async def _timed(self, live: LiveModel, experiment: Experiment, *, final: bool) -> tuple[Outcome, float]:
        def work() -> tuple[Outcome, float]:
            start, now = time.thread_time(), time.time()
            outcome = outcome_of(experiment, cohort_of(live, self._enrollments(experiment), now), now, final=final)
            return outcome, time.thread_time() - start

        await self._recorder.ask(lambda _: None)  # for the enrollments that are waiting
        return await asyncio.to_thread(work)

    def _enrollments(self, experiment: Experiment) -> Iterator[list[Enrollment]]:
        read, after = partial(Sink.enrollments, experiment=experiment.id, most=_BATCH), ""
        while batch := self._recorder.call(partial(read, after=after)):
            yield batch
            after = batch[-1].user
