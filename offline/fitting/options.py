"""What goes into a fit, and what comes out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from reelkin.artifacts.manifest import Score
from reelkin.models.model import Model
from reelkin.models.names import Aggregate, SpaceName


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
