"""Keeps the model being served in step with the live store."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Awaitable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from app.serving.background import repeating
from reelkin.artifacts.versions import Version
from reelkin.base.errors import StoreUnavailableError
from reelkin.base.settings import Settings
from reelkin.live.model import LiveModel
from reelkin.live.store import LiveStore

_POLL_SECONDS = 0.2
_SILENT_SECONDS = 8

_log = logging.getLogger(__name__)


class Follower:
    def __init__(self, settings: Settings) -> None:
        self.store = LiveStore(settings)
        self.live: LiveModel | None = None
        self._failed, self._heard = False, time.monotonic()
        self._following = threading.Lock()
        self._stamp: int | None = None
        self._just_looked = False
        self._caught_up: asyncio.Future[None] | None = None
        self._thread = ThreadPoolExecutor(1, "follow")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self.store, self._thread, repeating(self.catch_up, _POLL_SECONDS):
            yield

    @property
    def is_up(self) -> bool:
        """A database that hangs is down too."""
        hangs = self.live is not None and time.monotonic() > self._heard + _SILENT_SECONDS
        return not (self._failed or hangs)

    def prepare(self, version: Version) -> LiveModel:
        """The version with the changes since its build, not yet served. Raises StoreUnavailableError."""
        live = LiveModel(version)
        try:
            live.catch_up(self.store)
        except StoreUnavailableError as error:
            self._note(error)
            raise
        return live

    def serve(self, live: LiveModel) -> None:
        with self._following:
            live.catch_up(self.store)
            self._note(None)
            self.live = live

    def catching_up(self) -> Awaitable[None] | None:
        """What a request must wait for, if any worker has written to the SQLite file since this one last looked."""
        if not self._just_looked:
            # One look serves the requests that are already queued on the loop: they all came in before it.
            self._just_looked = True
            asyncio.get_running_loop().call_soon(setattr, self, "_just_looked", False)
            stamp = self.store.database.stamp()
            if stamp is not None and stamp != self._stamp:
                self._stamp, self._caught_up = stamp, asyncio.wrap_future(self._thread.submit(self.catch_up))
        if self._caught_up is None or self._caught_up.done():
            return None
        return asyncio.shield(self._caught_up)

    def catch_up(self) -> None:
        """Without the database, reads go on from what was last seen."""
        try:
            self.follow()
        except StoreUnavailableError as error:
            self._note(error)

    def follow(self) -> None:
        with self._following:
            if self.live is not None:
                self.live.catch_up(self.store)
                self._note(None)

    def _note(self, failure: StoreUnavailableError | None) -> None:
        if failure and not self._failed:
            _log.error("%s", failure)
        elif not failure and self._failed:
            _log.info("The database of live ratings is back")
        self._failed, self._heard = failure is not None, time.monotonic()
