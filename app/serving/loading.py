"""Keeps the model being served in step with the model folder: load, validate, warm up, swap."""

import asyncio
import gc
import logging
import math
import threading
import time
import weakref
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from app.serving.background import repeating
from app.serving.following import Follower
from app.serving.metrics import Metrics
from app.serving.warmup import warm_up
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.errors import ModelError, StoreUnavailableError
from reelkin.live.model import LiveModel

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 5  # for a refused version, which may still have been being copied in
_START_SECONDS = 3

_log = logging.getLogger(__name__)


class Loader:
    def __init__(self, folder: ModelFolder, follower: Follower, metrics: Metrics) -> None:
        self.why_not_ready = "the server is starting"
        self._folder, self._follower, self._metrics = folder, follower, metrics
        self._refused: dict[str, float] = {}  # version: when to try it again
        self._retired: weakref.WeakSet[LiveModel] = weakref.WeakSet()
        self._looked = threading.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Waits for the first load, so that a worker takes no requests that another could answer.

        It waits only briefly: after that the port opens, and /readyz says what is taking the time.
        """
        with repeating(self._look, _POLL_SECONDS):
            await asyncio.to_thread(self._looked.wait, _START_SECONDS)
            yield

    def _look(self) -> None:
        self._reload()
        self._looked.set()
        if self._retired:
            gc.collect()  # a refused request's traceback is a cycle, which would keep its version's files mapped

    def _reload(self) -> None:
        """Serve the first sound version that the pointer names. If there is none, keep the one in memory."""
        names, live = self._folder.names(), self._follower.live
        for name in names:
            if live and name == live.manifest.version:
                return
            if time.monotonic() < self._refused.get(name, -math.inf):
                continue
            try:
                self._swap_to(name)
            except StoreUnavailableError:
                # Without the changes since its build, a version would bring back erased users and hidden movies.
                self.why_not_ready = "the database of live ratings can't be reached; the server's log has the cause"
            except Exception as error:
                self._refuse(name, error)
                continue
            return
        why = f"there is no {'undamaged ' * bool(names)}model in {self._folder.path}. {self._folder.how_to_build()}"
        if live is None and why != self.why_not_ready:
            self.why_not_ready = why
            _log.warning("%s", why)

    def _swap_to(self, name: str) -> None:
        previous = self._follower.live
        live = self._follower.prepare(self._folder.load(name))
        warm_up(live)
        self._follower.serve(live)
        if previous:
            self._retired.add(previous)
        _log.info("Serving model %s", name)

    def _refuse(self, name: str, error: Exception) -> None:
        if name not in self._refused:
            self._metrics.count_refused_version()
            _log.error("Refused model %s: %s", name, error, exc_info=not isinstance(error, ModelError))
        self._refused[name] = time.monotonic() + _RETRY_SECONDS
