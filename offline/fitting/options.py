"""What goes into a fit, and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from reelkin.artifacts.manifest import Score
from reelkin.models.model import Model
from reelkin.models.names import Aggregate, SpaceName

OnStage = Callable[[str], None]  # hears the name of each step as it starts


@dataclass(frozen=True)
class FitOptions:
    """None leaves the choice to the space."""

    space: SpaceName = SpaceName.LEARNED
    neighbors: int | None = None
    aggregate: Aggregate | None = None
    dimensions: int | None = None
    seed: int = 0


class Fitted(NamedTuple):
    model: Model
    choices: dict[str, Any]  # the settings in force, as JSON values: {"neighbors": 150, ...}
    validation: list[Score]
    config: dict[str, dict[str, Any]]  # see `reelkin.models.config.describe`

    def described(self) -> dict[str, Any]:
        """Its part of a version's `Description`."""
        return {"choices": self.choices, "config": self.config, "validation": self.validation}
