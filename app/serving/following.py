"""Keeps the model being served in step with the live store."""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from app.serving.learning import Learner, release_memory
from reelkin.artifacts.versions import Version
from reelkin.base.errors import StoreUnavailableError
from reelkin.base.settings import Settings
from reelkin.live.documents import Documents
from reelkin.live.model import LiveModel
from reelkin.live.store import LiveStore
from reelkin.live.usage import UsageNote
from reelkin.models.neighbors import search_on_one_thread

ANSWER_SECONDS = 7.5  # after which whoever needs the database is told that it is down

_POLL_SECONDS = 0.2
_READ_WAIT_SECONDS = 2
_EXIT_SECONDS = 1
_SHED_AT_ONCE = 2_000
_LATE = f"the database of live ratings took over {ANSWER_SECONDS:g} seconds"

_log = logging.getLogger(__name__)

Returned = TypeVar("Returned")


class Follower:
    """One thread of its own uses the store and changes `live`. A database that hangs holds up nothing else."""

    def __init__(self, settings: Settings) -> None:
        self.live: LiveModel | None = None
        self._settings, self._store = settings, LiveStore(settings)
        self.documents = Documents(self._store.database)
        self._usage = UsageNote(settings, self._store)
        self._learner = Learner(lambda: self.live)
        self._jobs: queue.SimpleQueue[tuple[Callable[[LiveStore], Any], Future[Any]] | None] = queue.SimpleQueue()
        self._failed, self._heard = False, time.monotonic()
        self._just_looked, self._news = False, 0
        self._shed = "", "", 0  # a database, a version, and how many of the changes that it has spent are deleted
        self._catching_up: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        thread = threading.Thread(target=self._work, name="store", daemon=True)
        thread.start()
        try:
            async with self._learner.running():
                yield
        finally:
            self._jobs.put(None)
            thread.join(_EXIT_SECONDS)

    @property
    def is_up(self) -> bool:
        """A database that hangs, or that can be read but not written, is down too."""
        hangs = self.live is not None and time.monotonic() > self._heard + ANSWER_SECONDS
        return not (self._failed or hangs)

    def prepare(self, version: Version) -> LiveModel:
        """The version with the changes since its build, not yet served. Raises StoreUnavailableError.

        That can take a second or two, so it has a connection of its own, and writes go on.
        """
        self.call(self._note_usage)
        with LiveStore(self._settings) as store:
            try:
                return LiveModel(version).caught_up(store)
            except StoreUnavailableError as error:
                self._note(error)
                raise

    def serve(self, live: LiveModel) -> None:
        self.call(lambda _: self.documents.follow())  # first, so that no page is served without its filters
        self.call(lambda store: setattr(self, "live", live.caught_up(store)))
        release_memory()

    def call(self, work: Callable[[LiveStore], Returned]) -> Returned:
        """As `ask`, from another thread."""
        future = self._submit(work)
        try:
            return future.result(ANSWER_SECONDS)
        except TimeoutError:
            future.cancel()
            raise StoreUnavailableError(_LATE) from None

    async def ask(self, work: Callable[[LiveStore], Returned], seconds: float = ANSWER_SECONDS) -> Returned:
        """Runs `work` on the store's thread, unless its turn comes too late."""
        with suppress(TimeoutError):
            if seconds > 0:
                async with asyncio.timeout(seconds):
                    return await asyncio.wrap_future(self._submit(work))
        raise StoreUnavailableError(_LATE)

    def follow(self, store: LiveStore) -> None:
        """On the store's thread: takes in what anyone has written."""
        if self.live is not None:
            self.live = self.live.caught_up(store)

    def catching_up(self) -> Awaitable[None] | None:
        """What a read must wait for, if another worker has written to the SQLite file, or the model has to learn."""
        if (live := self.live) is None:
            return None
        if not self._just_looked:
            # One look serves the requests that are already queued on the loop: they all came in before it.
            self._just_looked = True
            asyncio.get_running_loop().call_soon(setattr, self, "_just_looked", False)
            if (news := self._store.news(live.position)) and news != self._news:
                self._news, self._catching_up = news, asyncio.create_task(self._catch_up())
        if self._catching_up is not None:
            return asyncio.shield(self._catching_up)
        return self._learner.learning() if live.has_to_learn else None

    async def _catch_up(self) -> None:
        """Without the database, reads go on from what was last seen."""
        try:
            with suppress(StoreUnavailableError):
                await self.ask(self.follow, _READ_WAIT_SECONDS)
            if learning := self._learner.learning():
                await learning
        finally:
            if self._catching_up is asyncio.current_task():
                self._catching_up = None

    def _submit(self, work: Callable[[LiveStore], Returned]) -> Future[Returned]:
        future: Future[Returned] = Future()
        self._jobs.put((work, future))
        return future

    def _work(self) -> None:
        search_on_one_thread()
        next_poll = 0.0
        with self._store:
            while True:
                if time.monotonic() >= next_poll:
                    self._poll()
                    next_poll = time.monotonic() + _POLL_SECONDS
                with suppress(queue.Empty):
                    if not self._run(self._jobs.get(timeout=max(next_poll - time.monotonic(), 0))):
                        return

    def _run(self, job: tuple[Callable[[LiveStore], Any], Future[Any]] | None) -> bool:
        """False when it is time to stop."""
        if job and job[1].set_running_or_notify_cancel():
            work, future = job
            try:
                future.set_result(work(self._store))
            except Exception as error:
                if isinstance(error, StoreUnavailableError):
                    self._note(error)
                future.set_exception(error)
            else:
                self._heard = time.monotonic()
        return job is not None

    def _poll(self) -> None:
        """After a failure, only a trial write shows that the database is back: a full disk can still be read."""
        if self.live is None:
            return
        try:
            self.follow(self._store)
            self.documents.follow()
            self._usage.leave(self.live.origin)
            self._shed_some(self.live)
            self._store.finish_erasing()
            if self._failed:
                self._store.probe()
            self._note(None)
        except StoreUnavailableError as error:
            self._note(error)
        except Exception:
            _log.exception("Following the database of live ratings failed, and will be tried again")

    def _shed_some(self, live: LiveModel) -> None:
        """A few at a time, so that writes never wait long. Tried once, since reads need no database that can write."""
        served = live.origin, live.manifest.version
        done = self._shed[2] if self._shed[:2] == served else 0
        if len(spent := live.model.data.handover.spent[done : done + _SHED_AT_ONCE]):
            self._shed = *served, done + len(spent)
            with suppress(StoreUnavailableError):
                self._store.shed(spent)

    def _note_usage(self, store: LiveStore) -> None:
        with store.reading() as snapshot:
            self._usage.leave(snapshot.origin)
        if self.live is None:
            self._note(None)

    def _note(self, failure: StoreUnavailableError | None) -> None:
        if failure and not self._failed:
            _log.error("%s", failure)
        elif not failure and self._failed:
            _log.info("The database of live ratings is back")
        self._failed, self._heard = failure is not None, time.monotonic()
