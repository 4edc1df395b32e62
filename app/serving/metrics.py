"""Prometheus metrics, summed over the workers of one server.

Each worker counts in a small mapped file of its own, and whichever is scraped adds them all up. prometheus-client's
multi-process mode works alike, but needs a folder set up before the server starts and is several times slower to count.
"""

import hashlib
import multiprocessing
import os
import shutil
import tempfile
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from itertools import accumulate, product
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import psutil
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from reelkin.live.model import LiveModel

Kind = Literal["recommendations", "predictions"]

_BOUNDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)  # seconds
_STATUSES = tuple(map(int, HTTPStatus))
_ANSWERS = (
    ("recommendations", "personal"),
    ("recommendations", "popular"),
    ("predictions", "personal"),
    ("predictions", "baseline"),
    ("predictions", "unknown"),
)
_FOLDER_PREFIX = "reelkin-metrics-"


class Metrics:
    def __init__(self, routes: Sequence[str]) -> None:
        self._routes = routes
        timings = product(routes, ("sum", *_BOUNDS, "+Inf"))
        keys = ["refused", *_ANSWERS, *product(routes, _STATUSES), *timings]
        self._slots: dict[object, int] = {key: slot for slot, key in enumerate(keys)}
        self._counts: Any = np.zeros(len(keys)).data  # a memoryview, which is quicker to index than an array
        self._folder: Path | None = None

    @contextmanager
    def shared(self) -> Iterator[None]:
        """A worker's file outlives it, so that no counter falls. The next server to start removes it."""
        if supervisor := multiprocessing.parent_process():
            _remove_stale_folders()
            # The workers of one supervisor inherit this key, and no other process can guess it.
            secret = hashlib.sha256(multiprocessing.current_process().authkey).hexdigest()[:16]
            self._folder = Path(tempfile.gettempdir(), f"{_FOLDER_PREFIX}{supervisor.pid}-{secret}")
            self._folder.mkdir(mode=0o700, exist_ok=True)
            draft = self._folder / f"{os.getpid()}-{time.time_ns()}.new"
            draft.write_bytes(self._counts)
            self._counts = np.memmap(draft.replace(draft.with_suffix(".counts")), np.float64, "r+").data
        yield

    def count_request(self, route: str, status: int, seconds: float) -> None:
        counts, slots = self._counts, self._slots
        counts[slots[route, status]] += 1
        timing = slots[route, "sum"]
        counts[timing] += seconds
        counts[timing + 1 + bisect_left(_BOUNDS, seconds)] += 1

    def count_answer(self, kind: Kind, source: str) -> None:
        self._counts[self._slots[kind, source]] += 1

    def count_refused_version(self) -> None:
        self._counts[self._slots["refused"]] += 1

    def counted(self) -> Iterator[Metric]:
        files = list(self._folder.glob("*.counts")) if self._folder else []
        totals = dict(zip(self._slots, np.sum(list(map(np.fromfile, files)) or [self._counts], axis=0), strict=True))
        requests = CounterMetricFamily("reelkin_requests", "Requests answered.", labels=["route", "status"])
        latency = HistogramMetricFamily("reelkin_request_duration_seconds", "Time to answer.", labels=["route"])
        for route in self._routes:
            for status in _STATUSES:
                if count := totals[route, status]:
                    requests.add_metric([route, str(status)], count)
            bounds = (*_BOUNDS, "+Inf")
            buckets = zip(map(str, bounds), accumulate(totals[route, bound] for bound in bounds), strict=True)
            latency.add_metric([route], list(buckets), totals[route, "sum"])
        yield from (requests, latency)
        for kind in get_args(Kind):
            about = "Answers by source. Any source but personal is a fallback."
            answers = CounterMetricFamily(f"reelkin_{kind}", about, labels=["source"])
            for source in (source for of_kind, source in _ANSWERS if of_kind == kind):
                answers.add_metric([source], totals[kind, source])
            yield answers
        yield CounterMetricFamily("reelkin_model_refusals", "Damaged versions that a worker met.", totals["refused"])


def gauges(live: LiveModel | None, *, store_is_up: bool) -> Iterator[Metric]:
    """As the scraped worker sees things. The others follow the same folder and database."""
    yield GaugeMetricFamily("reelkin_ready", "1 if a model is being served.", live is not None)
    yield GaugeMetricFamily("reelkin_database_up", "1 if the database of live ratings can be read.", store_is_up)
    if live is not None:
        manifest = live.manifest
        age = time.time() - manifest.created_at.timestamp()
        yield GaugeMetricFamily("reelkin_model_age_seconds", "Time since the model was built.", age)
        yield GaugeMetricFamily("reelkin_changed_users", "Users who changed since the build.", live.changed_users)
        info = GaugeMetricFamily("reelkin_model_info", "The model being served.", labels=["version", "space"])
        info.add_metric([manifest.version, manifest.space], 1)
        yield info


def _remove_stale_folders() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*"):
        supervisor = folder.name.removeprefix(_FOLDER_PREFIX).partition("-")[0]
        if supervisor.isdecimal() and not psutil.pid_exists(int(supervisor)):
            shutil.rmtree(folder, ignore_errors=True)
