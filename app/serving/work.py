"""What a request will cost, and so where it runs: on the event loop, on a thread, or not at all."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from app.serving.problems import ProblemError
from reelkin.models.neighbors import search_on_one_thread

INLINE = 2_000  # microseconds. For less, handing work to a thread costs more than it spares the other requests.

_MOST = 1_000_000  # microseconds, for one request
_BACKLOG = 5_000_000  # microseconds, for all that wait. Callers who are not trusted may fill half of it.
_THREADS = 2

Returned = TypeVar("Returned")


def estimate(
    *, history: int = 0, lists: int = 0, depth: int = 0, movies: int = 0, explained: int = 0, entries: int = 0
) -> float:
    """Microseconds of one core, roughly.

    history: the movies in the viewer's history, or in all the viewers' together
    lists, depth, movies: how many lists are ranked, to how many movies each, and from how many
    explained: the items that get reasons
    entries: anything else that is handled one by one, such as pairs to predict or rows to match
    """
    one_list = 150 + 10 * depth + 0.01 * movies
    # Reasons are proved by making the list again, a bounded number of times.
    reasons = 1_000 + 3 * history + max(one_list, 600) * min(explained, 25) + 30 * explained if explained else 0
    return 0.3 * history + lists * one_list + reasons + 25 * entries


class Workers:
    """Threads for long work, behind a queue that is bounded by the time that it would take to clear."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, "work", search_on_one_thread)
        self._free = asyncio.Semaphore(_THREADS)
        self._backlog = 0.0

    async def run(
        self, cost: float, work: Callable[[], Returned], abandoned: Callable[[], Awaitable[bool]], *, trusted: bool
    ) -> Returned:
        if cost > _MOST:
            raise ProblemError(422, "this is too much work for one request: ask for less, or leave out `explain`")
        if self._backlog + cost > (_BACKLOG if trusted else _BACKLOG / 2):
            raise ProblemError.unavailable("the server is busy with other long requests")
        self._backlog += cost
        try:
            async with self._free:
                if await abandoned():
                    raise ProblemError(499, "the caller has gone")
                return await asyncio.wrap_future(self._threads.submit(work))
        finally:
            self._backlog -= cost

    def close(self) -> None:
        self._threads.shutdown()
