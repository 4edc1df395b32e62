"""Simulated viewers who use a server as a site's would: they open the home page, are shown rows, and play films.

It makes the calls that a real site makes. Its viewers prefer the films of their own simulated tastes, so what it shows
of Reelkin was put there.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np
import requests

from offline.sample import simulate
from offline.sample.plays import Matrix

_NAME = "simulated viewers"
_CHARTS = {"rows": [{"kind": "trending"}, {"kind": "top_rated"}, {"kind": "new"}]}
_VARIANTS = [{"name": "charts", "share": 0.5, "page": "charts"}, {"name": "personal", "share": 0.5, "page": "home"}]
_RUSH, _RUSH_PAUSE, _PAUSE = 6_000, 0.015, 1.0  # visits, and seconds between visits during and after them
_ROWS_SEEN = 4  # on average

Call = Callable[..., Any]  # from a method, a path and a body to the reply


def play(address: str, key: str) -> None:
    """Waits for the server, starts an experiment, and goes on for ever."""
    session, random, chances = requests.Session(), np.random.default_rng(0), _chances()
    session.trust_env, session.headers["Authorization"] = False, f"Bearer {key}"

    def call(method: str, path: str, body: Any = None) -> Any:
        response = session.request(method, address + path, json=body, timeout=30)
        response.raise_for_status()
        return response.json()

    while not _start(call):
        time.sleep(_PAUSE)
    keenness = random.lognormal(0, 0.7, len(chances))
    for number in count():
        viewer = random.choice(len(chances), p=keenness / keenness.sum())
        with suppress(requests.ConnectionError):  # as the server stops
            _visit(call, str(viewer + 1), chances[viewer], random)
        time.sleep(_RUSH_PAUSE if number < _RUSH else _PAUSE)


def _start(call: Call) -> bool:
    with suppress(requests.RequestException):
        call("GET", "/readyz")
        call("PUT", "/pages/charts", _CHARTS)
        call("PUT", f"/experiments/{_NAME}", {"page": "home", "variants": _VARIANTS})
        return True
    return False


def _visit(call: Call, user: str, chances: Matrix, random: np.random.Generator) -> None:
    """The viewer scrolls through some rows, and plays the first film that tempts them."""
    rows = call("GET", f"/users/{user}/home?n=6")["rows"][: 1 + random.poisson(_ROWS_SEEN - 1)]
    shown = [{"user": user, "list": row["list"], "movies": [item["movie"] for item in row["items"]]} for row in rows]
    call("POST", "/impressions", {"impressions": shown})
    for row in shown:
        for movie in row["movies"]:
            if movie.isdigit() and int(movie) <= len(chances) and random.random() < chances[int(movie) - 1]:
                event = {"user": user, "movie": movie, "type": "play", "list": row["list"]}
                call("POST", "/events", {"events": [event]})
                return


def _chances() -> Matrix:
    """Viewers x films: that one who is shown a film plays it. It rises as their own films share its audience."""
    ratings = simulate()[0]
    viewers, films = (ratings[name].cast(int).to_numpy() - 1 for name in ("user", "movie"))
    watched = np.zeros((viewers.max() + 1, films.max() + 1))
    watched[viewers, films] = 1
    together = watched.T @ watched / np.maximum(watched.sum(axis=0), 1)[:, None]
    chances: Matrix = 0.4 * (watched @ together / np.maximum(watched.sum(axis=1, keepdims=True), 1)) ** 2
    return chances
