"""What the protocols have in common: training data, questions, and a way to mark the answers."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from offline.evaluation.measures import Measure
from offline.evaluation.protocols import Rival
from reelkin.base.arrays import Mask
from reelkin.data.history import History
from reelkin.models.model import Model

Answerer = Callable[[Any], Any]  # from one of a task's cases to what its `measure` takes


class Task(Protocol):
    @property
    def cases(self) -> Sequence[Any]: ...

    @property
    def caveat(self) -> str | None:
        """What a reader must know before quoting the figures."""

    def served(self, model: Model) -> Answerer:
        """Answers through the code that the server calls."""

    def rival(self, name: Rival) -> Answerer:
        """Fits a baseline on the training data."""

    def measure(self, answers: Sequence[Any]) -> dict[str, Measure]:
        """By metric, the main one first."""


def known_part(history: History, known: Mask) -> History:
    """The history as a server takes it: without the movies that the model has no rating for."""
    return history.keep(known[history.movies])
