"""What the protocols have in common: cases, ways to answer them, and a way to mark the answers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from offline.evaluation.measures import Measure
from offline.evaluation.protocols import Baseline
from reelkin.models.model import Model

# One call for each case, in order. The calls are timed, and the work between them is not.
Requests = Iterator[Callable[[], Any]]


class Task(Protocol):
    @property
    def cases(self) -> Sequence[Any]: ...

    @property
    def caveat(self) -> str | None:
        """What a reader must know before quoting the figures."""

    def served(self, model: Model) -> Requests:
        """Answers through the code that the server calls."""

    def baseline(self, name: Baseline) -> Requests:
        """Fits a baseline on the training data."""

    def measure(self, answers: Sequence[Any]) -> dict[str, Measure]:
        """By metric, the main one first."""
