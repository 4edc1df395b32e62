"""One worker's state: the model that it serves, kept up with the model folder and with the live store."""

import asyncio
import gc
import logging
import math
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

from app.serving.metrics import Metrics
from app.serving.warmup import warm_up
from reelkin.artifacts.versions import BUILD_ONE, ModelFolder
from reelkin.base.errors import ModelError, StoreUnavailableError
from reelkin.base.settings import Settings
from reelkin.live.model import LiveModel
from reelkin.live.store import LiveStore
from reelkin.models.neighbors import search_on_one_thread

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 5  # for a refused version, which may still have been being copied in
_WRITE_SECONDS = 8
_YOUNG_OBJECTS = 20_000  # more than the requests in flight hold, so that the collector seldom has to walk them

_log = logging.getLogger(__name__)

Result = TypeVar("Result")


class Service:
    def __init__(self, settings: Settings, route_labels: Sequence[str]) -> None:
        self.live: LiveModel | None = None
        self.why_not_ready = "the server is starting"
        self.store = LiveStore(settings)
        self.metrics = Metrics(route_labels)
        self._folder = ModelFolder(settings.model_dir)
        self._refused: dict[str, float] = {}  # version: when to try it again
        self._store_failed, self._store_heard = False, time.monotonic()
        self._following = threading.Lock()
        self._stamp: int | None = None
        self._just_looked = False
        self._caught_up: asyncio.Future[None] | None = None
        # Apart, so that a database that hangs holds up nothing but writes.
        self._computing = ThreadPoolExecutor(4, "compute", search_on_one_thread)
        self._writing, self._follower = ThreadPoolExecutor(1, "write"), ThreadPoolExecutor(1, "follow")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Loads the model before the first request, so that no worker takes requests that another could answer."""
        threadpool_limits(1)
        gc.set_threshold(_YOUNG_OBJECTS)
        search_on_one_thread()
        stop = threading.Event()
        pollers = [threading.Thread(target=_poll, args=(task, stop)) for task in (self._reload, self.catch_up)]
        with self.store, self.metrics.shared(), self._computing, self._writing, self._follower:
            self._reload()
            for poller in pollers:
                poller.start()
            try:
                yield
            finally:
                stop.set()
                for poller in pollers:
                    poller.join()

    @property
    def store_is_up(self) -> bool:
        """One that hangs is down too."""
        hangs = self.live is not None and time.monotonic() > self._store_heard + _WRITE_SECONDS
        return not (self._store_failed or hangs)

    def compute(self, work: Callable[[], Result]) -> Awaitable[Result]:
        return asyncio.wrap_future(self._computing.submit(work))

    async def write(self, work: Callable[[], Result]) -> Result:
        """`work` sees every earlier write, from whichever replica, and this worker's next read sees its own."""

        late = StoreUnavailableError(f"the database of live ratings took over {_WRITE_SECONDS} seconds")
        deadline = time.monotonic() + _WRITE_SECONDS

        def in_step() -> Result:
            self._follow()
            if time.monotonic() > deadline:
                raise late  # the client has had its 503, and may have moved on
            result = work()
            self.catch_up()
            return result

        try:
            return await asyncio.wait_for(asyncio.wrap_future(self._writing.submit(in_step)), _WRITE_SECONDS)
        except TimeoutError:
            raise late from None

    def catching_up(self) -> Awaitable[None] | None:
        """What a read must wait for, if any worker has written to the SQLite file since this one last looked."""
        if not self._just_looked:
            # One look serves the requests that are already queued on the loop: they all came in before it.
            self._just_looked = True
            asyncio.get_running_loop().call_soon(setattr, self, "_just_looked", False)
            stamp = self.store.database.stamp()
            if stamp is not None and stamp != self._stamp:
                self._stamp, self._caught_up = stamp, asyncio.wrap_future(self._follower.submit(self.catch_up))
        if self._caught_up is None or self._caught_up.done():
            return None
        return asyncio.shield(self._caught_up)

    def catch_up(self) -> None:
        """Without the database, reads go on from what was last seen."""
        try:
            self._follow()
        except StoreUnavailableError as error:
            self._note_store(error)

    def _follow(self) -> None:
        with self._following:
            if self.live is not None:
                self.live.catch_up(self.store)
                self._note_store(None)

    def _note_store(self, failure: StoreUnavailableError | None) -> None:
        if failure and not self._store_failed:
            _log.error("%s", failure)
        elif not failure and self._store_failed:
            _log.info("The database of live ratings is back")
        self._store_failed, self._store_heard = failure is not None, time.monotonic()

    def _reload(self) -> None:
        """Serve the first sound version that the pointer names. If there is none, keep the one in memory."""
        names = self._folder.names()
        for name in names:
            if self.live and name == self.live.manifest.version:
                return
            if time.monotonic() < self._refused.get(name, -math.inf):
                continue
            try:
                self._swap_to(name)
            except StoreUnavailableError as error:
                # Without the changes since its build, a version would bring back erased users and hidden movies.
                self._note_store(error)
                self.why_not_ready = "the database of live ratings can't be reached; the server's log has the cause"
            except Exception as error:
                self._refuse(name, error)
                continue
            return
        why = f"there is no {'undamaged ' * bool(names)}model in {self._folder.path}. {BUILD_ONE}"
        if self.live is None and why != self.why_not_ready:
            self.why_not_ready = why
            _log.warning("%s", why)

    def _swap_to(self, name: str) -> None:
        self.store.check()
        live = LiveModel(self._folder.load(name))
        live.catch_up(self.store)
        warm_up(live)
        with self._following:
            live.catch_up(self.store)
            self._note_store(None)
            self.live = live
        gc.freeze()
        _log.info("Serving model %s", name)

    def _refuse(self, name: str, error: Exception) -> None:
        if name not in self._refused:
            self.metrics.count_refused_version()
            _log.error("Refused model %s: %s", name, error, exc_info=not isinstance(error, ModelError))
        self._refused[name] = time.monotonic() + _RETRY_SECONDS


def _poll(task: Callable[[], None], stop: threading.Event) -> None:
    search_on_one_thread()
    while not stop.wait(_POLL_SECONDS):
        try:
            task()
        except Exception:
            _log.exception("A background task failed, and will run again")
            stop.wait(_RETRY_SECONDS)
