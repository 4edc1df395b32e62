"""Prometheus metrics, summed over the workers of one server.

A worker counts in plain Python, which is many times quicker than prometheus-client's counters. Several times a second
it writes its totals to a file of its own, and whichever worker is scraped adds up all the files.
"""

import asyncio
import math
import os
import secrets
import shutil
import tempfile
import threading
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypedDict

import numpy as np
import orjson
import psutil
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.serving.background import has_supervisor, repeating

_BOUNDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, math.inf)
_SOURCES = {"recommendations": ("personal", "popular"), "predictions": ("personal", "baseline", "unknown")}
_FOLDER_PREFIX = "reelkin-metrics-"
_SHARE_SECONDS = 0.1


class _Totals(TypedDict):
    """One worker's, as JSON holds them."""

    requests: list[tuple[tuple[str, int], list[float]]]
    answers: list[tuple[tuple[str, str], int]]
    refused: int


class Metrics:
    def __init__(self) -> None:
        # For each route and status: the requests in each bucket of time, and then all their seconds.
        self._requests: dict[tuple[str, int], list[float]] = defaultdict(lambda: [0.0] * (len(_BOUNDS) + 1))
        self._answers = Counter({(kind, source): 0 for kind, sources in _SOURCES.items() for source in sources})
        self._refused = 0
        self._file: Path | None = None
        self._written = b""
        self._writing = threading.Lock()

    @contextmanager
    def running(self) -> Iterator[None]:
        """A worker's file outlives it, so that no counter falls. The next server to start removes it."""
        if not has_supervisor():
            yield
            return
        _remove_stale_folders()
        supervisor = psutil.Process(os.getppid())
        folder = f"{_FOLDER_PREFIX}{supervisor.pid}-{supervisor.create_time():.0f}"
        self._file = Path(tempfile.gettempdir(), folder, f"{secrets.token_hex(8)}.json")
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
        if self._file is None:
            return _summed([self._totals()])
        await asyncio.sleep(2 * _SHARE_SECONDS)
        self._share()
        return _summed([orjson.loads(file.read_bytes()) for file in self._file.parent.glob("*.json")])

    def _totals(self) -> _Totals:
        return _Totals(
            requests=list(self._requests.items()), answers=list(self._answers.items()), refused=self._refused
        )

    def _share(self) -> None:
        """The totals are written whole, so a file that a cleaner of the temporary folder removed comes back whole."""
        assert self._file
        with self._writing:
            if (totals := orjson.dumps(self._totals())) != self._written or not self._file.exists():
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                draft = self._file.with_suffix(".draft")
                draft.write_bytes(totals)
                draft.replace(self._file)
                self._written = totals


class Measured:
    """Middleware that counts and times requests."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        else:
            await self._metrics.measure(self._app, scope, receive, send, time.perf_counter())


def _summed(workers: list[_Totals]) -> list[Metric]:
    counts, answers = Counter[tuple[str, str]](), {kind: Counter[tuple[str]]() for kind in _SOURCES}
    tallies: dict[str, list[list[float]]] = defaultdict(list)
    for worker in workers:
        for (route, status), tally in worker["requests"]:
            counts[route, str(status)] += round(sum(tally[:-1]))
            tallies[route].append(tally)
        for (kind, source), count in worker["answers"]:
            answers[kind][source,] += count
    durations = HistogramMetricFamily("reelkin_request_duration_seconds", "Time to answer.", labels=["route"])
    for route, rows in tallies.items():
        *buckets, seconds = np.sum(rows, axis=0)
        bounds = [*map(str, _BOUNDS[:-1]), "+Inf"]
        durations.add_metric([route], list(zip(bounds, np.cumsum(buckets), strict=True)), seconds)
    by_source = "Answers by source. Any source but personal is a fallback."
    refused = sum(worker["refused"] for worker in workers)
    return [
        _counter("requests", "Requests answered.", ["route", "status"], counts.items()),
        durations,
        *(_counter(kind, by_source, ["source"], sources.items()) for kind, sources in answers.items()),
        _counter("model_refusals", "Damaged versions that a worker met.", [], [((), refused)]),
    ]


def _counter(name: str, about: str, labels: list[str], counts: Iterable[tuple[tuple[str, ...], int]]) -> Metric:
    family = CounterMetricFamily(f"reelkin_{name}", about, labels=labels)
    for values, count in counts:
        family.add_metric(values, count)
    return family


def _remove_stale_folders() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*"):
        supervisor = folder.name.removeprefix(_FOLDER_PREFIX).partition("-")[0]
        if supervisor.isdecimal() and not psutil.pid_exists(int(supervisor)):
            shutil.rmtree(folder, ignore_errors=True)
