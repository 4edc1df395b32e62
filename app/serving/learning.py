"""Decides when the model hears of new ratings: before the next read if that can be afforded, and soon in any case."""

import asyncio
import ctypes
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from reelkin.live.model import LiveModel
from reelkin.models.neighbors import search_on_one_thread

_POLL_SECONDS = 0.1
_LEAST_REST, _REST_FOR_EACH_SECOND = 0.3, 4  # after a round in the background
_LONGEST_WAIT = 0.05  # seconds of learning for which a read may be held up
_SHARE = 0.01  # of a busy worker's time
_SAVED_UP = 0.05  # seconds, for a burst

_log = logging.getLogger(__name__)


class Learner:
    """Each round costs in proportion to all the changes since the build, so a busy worker has one for many writes.

    A round that keeps only one reader waiting shows that the worker has time to spare, and is not counted.
    """

    def __init__(self, live: Callable[[], LiveModel | None]) -> None:
        self._live = live
        self._thread = ThreadPoolExecutor(1, "learn", search_on_one_thread)
        self._round: asyncio.Task[None] | None = None
        self._readers = 0  # who wait for this round
        self._cost = 0.0  # of the last round
        self._next_round = 0.0  # the time from which a read may start one

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self._thread:
            periodic = asyncio.create_task(self._learn_periodically())
            try:
                yield
            finally:
                periodic.cancel()

    def learning(self) -> Awaitable[None] | None:
        """What a read should wait for."""
        if self._cost > _LONGEST_WAIT or time.monotonic() < self._next_round or not self._is_due():
            return None
        self._readers += 1
        return self._learn()

    async def _learn(self) -> None:
        """A round that is under way may have missed the last write, and then takes a second one."""
        if self._round:
            await asyncio.shield(self._round)
            if time.monotonic() < self._next_round:
                return
        if (live := self._live()) and live.can_learn:
            self._round = self._round or asyncio.create_task(self._run(live))
            await asyncio.shield(self._round)

    async def _learn_periodically(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if (live := self._live()) and live.can_learn:
                await self._learn()
                await asyncio.sleep(max(_LEAST_REST, _REST_FOR_EACH_SECOND * self._cost))

    def _is_due(self) -> bool:
        live = self._live()
        return live is not None and live.has_to_learn

    async def _run(self, live: LiveModel) -> None:
        try:
            self._cost = await asyncio.get_running_loop().run_in_executor(self._thread, _timed_learning, live)
            if self._readers > 1:
                self._next_round = max(self._next_round, time.monotonic() - _SAVED_UP / _SHARE) + self._cost / _SHARE
        except Exception:
            _log.exception("Learning from live ratings failed, and will be tried again")
            self._next_round = time.monotonic() + _LEAST_REST
        finally:
            self._round, self._readers = None, 0


def release_memory() -> None:
    """Hands back what large temporary arrays leave behind in glibc's heaps. Other allocators do so unasked."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def _timed_learning(live: LiveModel) -> float:
    start = time.thread_time()
    live.learn()
    if (seconds := time.thread_time() - start) > _LONGEST_WAIT:
        release_memory()
    return seconds
