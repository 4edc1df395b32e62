"""What a user may choose about a model."""

from dataclasses import dataclass

from reelkin.spaces.names import Aggregate, SpaceName


@dataclass(frozen=True)
class FitOptions:
    """None leaves the choice to the space: to validation for `learned`, to its default for the others."""

    space: SpaceName = SpaceName.LEARNED
    neighbors: int | None = None
    aggregate: Aggregate | None = None
    dimensions: int | None = None
    seed: int = 0
