"""What an evaluation is to compare, as its options say."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import AfterValidator, PositiveInt

from offline.commands.console import COMMA_SEPARATED, options_under
from offline.evaluation.protocols import OUTLINES, Baseline, Protocol
from offline.fitting.model import check_options
from offline.fitting.options import FitOptions
from reelkin.base.errors import InputError
from reelkin.models.names import Aggregate, SpaceName

_METHODS = *SpaceName, *Baseline

_option = options_under("Comparison")


def _methods(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if name not in _METHODS:
            raise ValueError(f"{name!r} is not one of {', '.join(_METHODS)}")
    return names


@dataclass(frozen=True)
class Plan:
    """An empty list means all that suit."""

    protocols: Annotated[
        tuple[Protocol, ...],
        COMMA_SEPARATED,
        _option("LIST", f"Of {', '.join(Protocol)}. By default all that suit the data, except the last.", "--protocol"),
    ] = ()
    methods: Annotated[
        tuple[str, ...],
        COMMA_SEPARATED,
        AfterValidator(_methods),
        _option("LIST", f"Of {', '.join(_METHODS)}. By default, all."),
    ] = ()
    neighbors: Annotated[tuple[PositiveInt, ...], COMMA_SEPARATED, _option("LIST", "Values of k, such as 15,50.")] = ()
    aggregates: Annotated[
        tuple[Aggregate, ...], COMMA_SEPARATED, _option("LIST", f"Of {', '.join(Aggregate)}.", "--aggregate")
    ] = ()
    dimensions: Annotated[int | None, _option("D", "Of the learned and lpp user vectors.", min=1)] = None
    cases: Annotated[int, _option("N", "The most to ask in a protocol.", min=1)] = 1_000
    cut: Annotated[float, _option("SHARE", "Of the ratings, before the time cut.")] = 0.9
    seed: Annotated[int, _option("S", "Of the splits and the fits.", min=0)] = 0

    def __post_init__(self) -> None:
        if not 0 < self.cut < 1:
            raise InputError(f"--cut is a number between 0 and 1, not {self.cut:g}")
        for space in self.spaces:
            check_options(replace(self.fit_options(space), neighbors=max(self.neighbors, default=None)))
        if self.dimensions and not any(self.fit_options(space).dimensions for space in self.spaces):
            raise InputError("--dimensions applies only to learned and lpp, and --methods has neither")

    @property
    def spaces(self) -> list[SpaceName]:
        return [space for space in SpaceName if not self.methods or space in self.methods]

    def baselines(self, protocol: Protocol) -> list[Baseline]:
        return [baseline for baseline in OUTLINES[protocol].baselines if not self.methods or baseline in self.methods]

    def fit_options(self, space: SpaceName) -> FitOptions:
        projects = space in {SpaceName.LEARNED, SpaceName.LPP}
        return FitOptions(space, dimensions=self.dimensions if projects else None, seed=self.seed)
