"""Runs one function over shards of the ratings. Threads do it here; `offline.compute.cluster` does the same on Dask."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, Protocol, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from offline.compute import cgroups
from reelkin.base.arrays import Offsets
from reelkin.models.neighbors import search_on_one_thread

Result = TypeVar("Result")
Stored = TypeVar("Stored")

_SHARD_SIZE = 5_000_000  # ratings
_ROWS_PER_SHARD = 10_000


class Executor(Protocol):
    def share(self, value: Stored) -> Stored:
        """Move a value's large arrays to where every worker reads them. Keep only the value returned."""

    def empty(self, length: int, kind: Any) -> Any:
        """A new array there, to be filled before any worker reads it."""

    def map(self, function: Callable[..., Result], spans: list[range], *arguments: Any) -> Iterator[Result]:
        """`function(span, *arguments)` for each span of rows, in order."""


class Threads:
    """The cores of this machine."""

    def __init__(self) -> None:
        self._count = core_count()

    def share(self, value: Stored) -> Stored:
        return value

    def empty(self, length: int, kind: Any) -> Any:
        return np.empty(length, kind)

    def map(self, function: Callable[..., Result], spans: list[range], *arguments: Any) -> Iterator[Result]:
        with (
            one_blas_thread(),
            ThreadPoolExecutor(self._count, initializer=search_on_one_thread) as pool,
        ):
            yield from in_order((pool.submit(function, span, *arguments) for span in spans), self._count)


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(cores, cgroups.core_quota()))


def native_threads_within_quota() -> AbstractContextManager[Any]:
    """BLAS and OpenMP count the machine's cores, whatever share of them this process may use."""
    pools, cores = ThreadpoolController(), core_count()
    too_many = [pool["num_threads"] for pool in pools.info() if pool["num_threads"] > cores]
    limit: AbstractContextManager[Any] = pools.select(num_threads=too_many).limit(limits=cores)
    return limit


def one_blas_thread() -> AbstractContextManager[Any]:
    """For many small products. BLAS threads spin as they wait for each other, and stall when other work has a core."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def in_order(futures: Iterable[Future[Result]], workers: int) -> Iterator[Result]:
    """Results can be large, so `futures` is drawn on only fast enough to keep the workers busy."""
    running: deque[Future[Result]] = deque()
    for future in futures:
        running.append(future)
        if len(running) > workers:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def ahead(items: Iterator[Result]) -> Iterator[Result]:
    """Makes each item on another thread, while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


@contextmanager
def meanwhile(function: Callable[..., Result], *arguments: Any) -> Iterator[Future[Result]]:
    """Calls it on another thread during the block, so that each uses the cores that the other leaves idle.

    The block ends when both have. After an error or Ctrl-C, it does not wait.
    """
    with one_blas_thread():  # the limit is the whole process's, so two threads can't set it by turns
        pool = ThreadPoolExecutor(1, initializer=search_on_one_thread)
        future = pool.submit(function, *arguments)
        pool.shutdown(wait=False)
        del arguments  # so that their memory goes when the call ends
        yield future
        future.result()


def shards(offsets: Offsets, at_least: int = 8) -> list[range]:
    """Spans of rows with about equal numbers of entries. They depend on the data alone, and so do the results."""
    count = max(at_least, int(offsets[-1]) // _SHARD_SIZE)
    inner = np.searchsorted(offsets, np.linspace(0, offsets[-1], count + 1)[1:-1]).tolist()
    edges = sorted({0, *inner, len(offsets) - 1})
    return list(map(range, edges, edges[1:]))


def even_shards(count: int) -> list[range]:
    """Spans for work that costs about the same for each row."""
    return shards(np.arange(count + 1), max(8, count // _ROWS_PER_SHARD))
