"""Keeps the model being served in step with the model folder: load, validate, warm up, swap."""

import asyncio
import gc
import logging
import threading
import time
import weakref
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from app.serving.background import has_supervisor, repeating
from app.serving.following import Follower
from app.serving.metrics import Metrics
from reelkin.artifacts.build_log import Builds
from reelkin.artifacts.faults import UnreadableModelError
from reelkin.artifacts.versions import ModelFolder, Version
from reelkin.base.errors import ModelError, ReelkinError, StoreUnavailableError
from reelkin.base.shell import run_reelkin
from reelkin.catalog.encoder import INSTALL, can_encode
from reelkin.live.model import LiveModel

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 5  # for a refused version, which may still have been being copied in
_START_SECONDS = 3
_SHARED_START_SECONDS = 25  # gunicorn allows 30
_QUICK_TO_COPY = 1_000_000_000  # bytes

_log = logging.getLogger(__name__)

WarmUp = Callable[[LiveModel], None]


class _Refusal(NamedTuple):
    why: str
    retry_at: float


class Loader:
    def __init__(self, folder: ModelFolder, follower: Follower, metrics: Metrics, warm_up: WarmUp) -> None:
        self.why_not_ready = "the server is starting"
        self._folder, self._follower, self._metrics, self._warm_up = folder, follower, metrics, warm_up
        self._refused: dict[str, _Refusal] = {}
        self._waiting: Version | None = None  # loaded, and held up by the database
        self._is_in_place = False  # the version being served has yet to be copied
        self._looked = threading.Event()
        # The file of small arrays of each version that was replaced and is still mapped.
        self._retired: weakref.WeakValueDictionary[int, object] = weakref.WeakValueDictionary()
        self._looks_since_swap = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Waits for the first load, but not for long: after that the port opens, and /readyz says what takes the time.

        One of several workers waits longer, so as not to take requests that another could answer.
        """
        patience = _SHARED_START_SECONDS if has_supervisor() else _START_SECONDS
        try:
            with repeating(self._look, _POLL_SECONDS):
                await asyncio.to_thread(self._looked.wait, patience)
                yield
        finally:
            self._folder.release()

    def builds(self) -> Builds:
        """A model that was copied in, or built by an earlier release, has no record but its own date."""
        builds, live = self._folder.builds.read(), self._follower.live
        if live and (builds.last_success is None or builds.last_success < live.manifest.created_at):
            builds.last_success = live.manifest.created_at
        return builds

    def _look(self) -> None:
        self._reload()
        self._looked.set()
        self._looks_since_swap += 1
        # A cycle, such as a refused request's traceback, keeps its version mapped until the collector runs.
        if self._retired and self._looks_since_swap.bit_count() == 1:  # ever more seldom
            gc.collect()

    def _reload(self) -> None:
        """Serve the first sound version that the pointer names. If there is none, keep the one in memory."""
        names, live = self._folder.names(), self._follower.live
        for name in names:
            if live and name == live.manifest.version and not self._is_in_place:
                self._waiting = None
                return
            if name in self._refused and time.monotonic() < self._refused[name].retry_at:
                continue
            try:
                self._swap_to(name)
            except StoreUnavailableError:
                # Without the changes since its build, a version would bring back erased users and hidden movies.
                self.why_not_ready = "the database of live ratings can't be used; the server's log has the cause"
            except Exception as error:
                self._refuse(name, error)
                continue
            return
        why = self._refused[names[0]].why if names else self._why_none()
        if live is None and why != self.why_not_ready:
            self.why_not_ready = why
            _log.warning("%s", why)

    def _why_none(self) -> str:
        failed = ", since the last build failed. Its log has the cause" * bool(self.builds().failures_in_a_row)
        return f"there is no model in {self._folder.path}{failed}. {self._folder.how_to_build()}"

    def _swap_to(self, name: str) -> None:
        """A server that is starting does not wait to copy a large version. It swaps to the copy at its next look."""

        def starting(stage: str) -> None:
            if name not in self._refused:
                self.why_not_ready = f"the server is starting: it is {stage}"

        in_place = self._follower.live is None and self._folder.size_of(name) > _QUICK_TO_COPY
        if not (self._waiting and self._waiting.manifest.version == name):
            starting(f"loading model {name}. One from an earlier release is first fitted again, as in a build")
            self._waiting = self._folder.load(name, _upgrade_apart, copied=not in_place)
            starting("reading the database of live ratings")
        live, previous = self._follower.prepare(self._waiting), self._follower.live
        starting("warming up, which takes longer the first time, when it compiles its kernels")
        self._warm_up(LiveModel.rehearsal(self._waiting))
        self._warm_up(live)
        self._follower.serve(live)
        self._waiting, self._looks_since_swap, self._is_in_place = None, 0, in_place
        if previous:
            file = previous.model.data.movies.offsets.base
            self._retired[id(file)] = file
        _log.info("Serving model %s", name)
        if live.model.data.meanings and not can_encode():
            _log.warning("Search goes by words alone, since %s", INSTALL)

    def _refuse(self, name: str, error: Exception) -> None:
        """Only the model folder can say that a version is damaged. Any other failure is the server's own."""
        if name not in self._refused:
            self._metrics.count_refused_version()
            _log.error("Refused model %s: %s", name, error, exc_info=not isinstance(error, ReelkinError))
        if isinstance(error, ModelError):
            why = f"there is no undamaged model in {self._folder.path}: {error}. {self._folder.how_to_build()}"
        elif isinstance(error, UnreadableModelError):
            why = f"the server {error}"
        else:
            why = f"the server failed to run model {name} ({type(error).__name__}); its log has the cause"
        self._refused[name], self._waiting = _Refusal(why, time.monotonic() + _RETRY_SECONDS), None


def _upgrade_apart(original: Path, target: Path) -> None:
    """In a process of its own, which keeps the memory of a fit out of the server's."""
    result = run_reelkin("upgrade", original, target)
    if result.returncode:
        cause = (result.stderr.splitlines() or [f"the fit ended with status {result.returncode}"])[-1]
        raise UnreadableModelError(f"can't upgrade model version {original.name}: {cause.removeprefix('error: ')}")
