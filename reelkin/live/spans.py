"""Picking and replacing runs of arrays. NumPy copies records field by field, which is many times slower."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Offsets, Rows
from reelkin.base.kernels import brief_kernel, kernel
from reelkin.data.events import EVENT, Events

_Bytes = NDArray[np.uint8]


def joined(*parts: Events) -> Events:
    return np.concatenate([part.view(np.uint8) for part in parts]).view(EVENT)


def spliced(old: NDArray[Any], old_spans: Offsets, new: NDArray[Any], new_spans: Offsets) -> NDArray[Any]:
    """With each ascending span of `old` replaced by that of `new`. Spans have the shape (n, 2): a start and a stop."""
    both = np.empty(len(old) - np.diff(old_spans).sum() + len(new), old.dtype)
    size = old.itemsize
    _splice(old.view(np.uint8), old_spans * size, new.view(np.uint8), new_spans * size, both.view(np.uint8))
    return both


@brief_kernel
def spans_of(events: Events, users: Rows) -> Offsets:
    """Where each user's are, among events in order of user."""
    spans = np.empty((len(users), 2), np.int64)
    for at, user in enumerate(users):
        spans[at, 0], spans[at, 1] = _first(events, user), _first(events, user + 1)
    return spans


@brief_kernel
def of_movie(events: Events, movie: int) -> Events:
    kept, size = np.empty_like(events), 0
    for event in events:
        if event["movie"] == movie:
            kept[size], size = event, size + 1
    return kept[:size]


@kernel
def within(events: Events, spans: Offsets) -> Events:
    found, size = np.empty(len(events), EVENT), 0
    for span in spans:
        for at in range(span[0], span[1]):
            found[size], size = events[at], size + 1
    return found[:size]


@kernel
def _splice(old: _Bytes, old_spans: Offsets, new: _Bytes, new_spans: Offsets, both: _Bytes) -> None:
    start = to = 0
    for at in range(len(old_spans)):
        to += _copy(old[start : old_spans[at, 0]], both[to:])
        to += _copy(new[new_spans[at, 0] : new_spans[at, 1]], both[to:])
        start = old_spans[at, 1]
    _copy(old[start:], both[to:])


@kernel
def _copy(source: _Bytes, target: _Bytes) -> int:
    for at in range(len(source)):
        target[at] = source[at]
    return len(source)


@brief_kernel
def of_user(events: Events, user: int) -> Events:
    return events[_first(events, user) : _first(events, user + 1)]


@brief_kernel
def _first(events: Events, user: int) -> int:
    low, high = 0, len(events)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if events[middle]["user"] < user else (low, middle)
    return low
