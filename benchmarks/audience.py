"""Sends a plan's actions in an open loop.

Each starts at its planned time, whether or not earlier ones were answered, and is timed from then. So a stall counts
against every viewer who would have met it.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from queue import SimpleQueue
from typing import Any, NamedTuple

import orjson

from benchmarks.client import Client, RefusedError
from benchmarks.viewers import Action

IMPRESSIONS = "Impressions"

_GIVING_UP = 10  # seconds of waiting for a connection, which keeps an overload from lasting


class Outcome(NamedTuple):
    kind: str
    due: float
    wait: float  # seconds
    failure: str | None
    model: str | None  # the version that answered, if the reply names it


class Audience:
    """Carries actions out, each on the next free connection."""

    def __init__(self, clients: list[Client]) -> None:
        self._outcomes, self._start = list[Outcome](), time.perf_counter()
        self._clients, self._free = clients, SimpleQueue()
        for client in clients:
            self._free.put(client)

    def now(self) -> float:
        return time.perf_counter() - self._start

    def wait_until(self, due: float) -> None:
        time.sleep(max(due - self.now(), 0))

    def play(self, plan: list[Action]) -> list[Outcome]:
        with ThreadPoolExecutor(len(self._clients)) as threads:
            started = []
            for action in plan:
                self.wait_until(action.due)
                started.append(threads.submit(self._carry_out, action))
        for client in self._clients:
            client.close()
        for future in started:
            future.result()
        return self._outcomes

    def _carry_out(self, action: Action) -> None:
        client, replies, failure = self._free.get(), list[Any](), None
        try:
            if self.now() > action.due + _GIVING_UP:
                raise TimeoutError(f"no connection was free for {_GIVING_UP} s")
            replies = [client.send(request) for request in action.requests]
        except (RefusedError, OSError, HTTPException) as error:
            failure = str(error)
        finally:
            self._free.put(client)
        wait = self.now() - action.due
        replies = list(map(orjson.loads, replies)) if action.viewer else []
        model = next((reply["model"] for reply in replies if "model" in reply), None)
        self._outcomes.append(Outcome(action.kind, action.due, wait, failure, model))
        if action.viewer and (requests := action.viewer.impressions(replies)):
            self._carry_out(Action(self.now(), IMPRESSIONS, requests))
