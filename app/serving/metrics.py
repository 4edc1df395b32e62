"""Prometheus metrics, summed over the workers of one server.

A worker counts in plain Python, which is many times quicker than prometheus-client's counters. Several times a second
it copies its totals to files of that library's multiprocess mode, and whichever worker is scraped adds them all up.
"""

import asyncio
import math
import os
import shutil
import tempfile
import threading
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

import psutil
from prometheus_client import Metric
from prometheus_client.mmap_dict import MmapedDict, mmap_key
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.serving.background import has_supervisor, repeating

_BOUNDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, math.inf)
_SOURCES = {"recommendations": ("personal", "popular"), "predictions": ("personal", "baseline", "unknown")}
_ABOUT = {
    "requests": "Requests answered.",
    "request_duration_seconds": "Time to answer.",
    "model_refusals": "Damaged versions that a worker met.",
    **dict.fromkeys(_SOURCES, "Answers by source. Any source but personal is a fallback."),
}
_FOLDER_PREFIX = "reelkin-metrics-"
_SHARE_SECONDS = 0.1


class Metrics:
    def __init__(self) -> None:
        # For each route and status: the requests in each bucket of time, and then all their seconds.
        self._requests: dict[tuple[str, int], list[float]] = defaultdict(lambda: [0.0] * (len(_BOUNDS) + 1))
        self._answers = Counter({(kind, source): 0 for kind, sources in _SOURCES.items() for source in sources})
        self._refused = 0
        self._shared: Path | None = None
        self._files: dict[str, Path] = {}
        self._written: object = None
        self._writing = threading.Lock()

    @contextmanager
    def running(self) -> Iterator[None]:
        """A worker's files outlive it, so that no counter falls. The next server to start removes them."""
        if not has_supervisor():
            yield
            return
        _remove_stale_folders()
        supervisor = psutil.Process(os.getppid())
        self._shared = Path(tempfile.gettempdir(), f"{_FOLDER_PREFIX}{supervisor.pid}-{supervisor.create_time():.0f}")
        with repeating(self._share, _SHARE_SECONDS):
            yield
        self._share()

    def count_request(self, route: str, status: int, seconds: float) -> None:
        tally = self._requests[route, status]
        tally[bisect_left(_BOUNDS, seconds)] += 1
        tally[-1] += seconds

    def count_answer(self, kind: Literal["recommendations", "predictions"], source: str) -> None:
        self._answers[kind, source] += 1

    def count_refused_version(self) -> None:
        self._refused += 1

    async def measure(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send, start: float) -> None:
        """Calls `app`, and counts the request if it was for a route of the API."""
        status = 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await app(scope, receive, note_status)
        finally:
            route = scope.get("route")
            if route and getattr(route, "include_in_schema", False) and status != 405:
                self.count_request(f"{scope['method']} {route.path}", status, time.perf_counter() - start)

    async def counted(self) -> list[Metric]:
        """Takes in every request that was answered before this one, by any worker."""
        if self._shared is None:
            with tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX) as folder:
                self._write(Path(folder))
                return _summed(Path(folder))
        await asyncio.sleep(2 * _SHARE_SECONDS)
        self._share()
        return _summed(self._shared)

    def _share(self) -> None:
        assert self._shared
        with self._writing:
            state = (sum(tally[-1] for tally in list(self._requests.values())), self._refused)
            if state != self._written or not all(map(Path.exists, self._files.values())):
                self._shared.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._write(self._shared)
                self._written = state

    def _write(self, folder: Path) -> None:
        """The totals are written whole, so files that a cleaner of the temporary folder has removed come back whole."""
        for kind, samples in (("counter", self._counters()), ("histogram", self._histograms())):
            if not (kind in self._files and self._files[kind].exists()):
                descriptor, name = tempfile.mkstemp(".db", f"{kind}_", folder)
                os.close(descriptor)
                self._files[kind] = Path(name)
            with closing(MmapedDict(self._files[kind])) as file:  # type: ignore[no-untyped-call]
                for key, value in samples.items():
                    file.write_value(key, value, 0.0)  # type: ignore[no-untyped-call]

    def _counters(self) -> dict[str, float]:
        samples: dict[str, float] = {_key("model_refusals", "total"): self._refused}
        for (route, status), tally in list(self._requests.items()):
            samples[_key("requests", "total", route=route, status=str(status))] = sum(tally[:-1])
        for (kind, source), count in list(self._answers.items()):
            samples[_key(kind, "total", source=source)] = count
        return samples

    def _histograms(self) -> dict[str, float]:
        samples: dict[str, float] = defaultdict(float)
        for (route, _), (*counts, seconds) in list(self._requests.items()):
            samples[_key("request_duration_seconds", "sum", route=route)] += seconds
            for bound, count in zip(_BOUNDS, counts, strict=True):
                samples[_key("request_duration_seconds", "bucket", route=route, le=str(bound))] += count
        return samples


class Measured:
    """Middleware that counts and times requests."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        else:
            await self._metrics.measure(self._app, scope, receive, send, time.perf_counter())


def _summed(folder: Path) -> list[Metric]:
    return list(MultiProcessCollector(None, folder).collect())  # type: ignore[no-untyped-call]


@cache
def _key(metric: str, sample: str, **labels: str) -> str:
    name = f"reelkin_{metric}"
    return mmap_key(name, f"{name}_{sample}", list(labels), list(labels.values()), _ABOUT[metric])


def _remove_stale_folders() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*"):
        supervisor = folder.name.removeprefix(_FOLDER_PREFIX).partition("-")[0]
        if supervisor.isdecimal() and not psutil.pid_exists(int(supervisor)):
            shutil.rmtree(folder, ignore_errors=True)
