"""Runs writes off the event loop, so that a database that hangs holds up nothing else."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

from app.serving.following import Follower
from reelkin.base.errors import StoreUnavailableError
from reelkin.live.store import LiveStore

_WRITE_SECONDS = 8

Result = TypeVar("Result")


class Writer:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._thread = ThreadPoolExecutor(1, "write")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self._thread:
            yield

    async def write(self, work: Callable[[LiveStore], Result]) -> Result:
        """`work` sees every earlier write, from whichever replica, and this worker's next read sees its own."""
        late = StoreUnavailableError(f"the database of live ratings took over {_WRITE_SECONDS} seconds")
        deadline = time.monotonic() + _WRITE_SECONDS

        def in_step() -> Result:
            self._follower.follow()
            if time.monotonic() > deadline:
                raise late  # the client has had its 503, and may have moved on
            result = work(self._follower.store)
            self._follower.catch_up()
            return result

        try:
            return await asyncio.wait_for(asyncio.wrap_future(self._thread.submit(in_step)), _WRITE_SECONDS)
        except TimeoutError:
            raise late from None
