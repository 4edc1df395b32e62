"""What an evaluation finds, and what follows from it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from offline.evaluation.measures import Measure
from offline.evaluation.protocols import OUTLINES, Baseline, Protocol
from offline.evaluation.terms import METRICS, Metric
from reelkin.models.names import Aggregate, SpaceName


class Setting(NamedTuple):
    method: SpaceName | Baseline
    neighbors: int | None = None
    aggregate: Aggregate | None = None
    default: bool = False  # a build of this space gives it, with no --neighbors or --aggregate

    @property
    def can_be_served(self) -> bool:
        return isinstance(self.method, SpaceName)

    def __str__(self) -> str:
        details = [f"k = {self.neighbors}"] * bool(self.neighbors) + [str(self.aggregate)] * bool(self.aggregate)
        return f"{self.method} ({', '.join(details)})" if details else self.method


class Result(NamedTuple):
    setting: Setting
    measures: dict[str, Measure]  # the main one first
    build_seconds: float
    answer_ms: float

    @property
    def main(self) -> Measure:
        return next(iter(self.measures.values()))


@dataclass(frozen=True)
class Comparison:
    """Every method's results on the same cases of one protocol."""

    protocol: Protocol
    cases: int
    caveat: str | None
    results: list[Result] = field(default_factory=list)

    @property
    def question(self) -> str:
        return OUTLINES[self.protocol].question

    @property
    def lower_is_better(self) -> bool:
        return self.protocol == Protocol.RATINGS

    @property
    def metrics(self) -> list[Metric]:
        """The main one first."""
        return [METRICS[metric] for metric in self.results[0].measures]

    def ranked(self) -> list[Result]:
        """Best first."""
        return sorted(self.results, key=lambda result: result.main.value, reverse=not self.lower_is_better)

    def summary(self) -> list[Result]:
        """One result for each method, best first: as a build gives it, or else at the best setting that was tried."""
        chosen: dict[str, Result] = {}
        for result in sorted(self.ranked(), key=lambda result: not result.setting.default):
            chosen.setdefault(result.setting.method, result)
        return [result for result in self.ranked() if result is chosen[result.setting.method]]

    def findings(self) -> list[str]:
        return [self._verdict(), *self._crossings()]

    def rows(self) -> list[dict[str, Any]]:
        """One for each figure, as JSON values."""
        return [
            {
                "protocol": self.protocol,
                **setting._asdict(),
                "metric": metric,
                "value": measure.value,
                "low": measure.low,
                "high": measure.high,
                "cases": self.cases,
                "build_seconds": build_seconds,
                "answer_ms": answer_ms,
                "caveat": self.caveat,
            }
            for setting, measures, build_seconds, answer_ms in self.results
            for metric, measure in measures.items()
        ]

    def _verdict(self) -> str:
        """The leading method that can be served, beside the leading baseline or else the runner-up."""
        summary, metric = self.summary(), self.metrics[0].label
        first = next((result for result in summary if result.setting.can_be_served), summary[0])
        others = sorted((each for each in summary if each is not first), key=lambda each: each.setting.can_be_served)
        verdict = f"{first.setting.method} has {metric} {first.main.value:.4f}"
        if not others:
            return f"{verdict}."
        second = others[0]
        name = second.setting.method if second.setting.can_be_served else f"the baseline {second.setting.method}"
        standing = "better than" if summary.index(first) < summary.index(second) else "worse than"
        if not first.main.differs_from(second.main):
            standing = "within chance of"
        return f"{verdict}, which is {standing} {name}, at {second.main.value:.4f}."

    def _crossings(self) -> list[str]:
        """For each space, the k from which it stays above `lr-hashing`."""
        bars = [result.main.value for result in self.results if result.setting.method == Baseline.LR_HASHING]
        sentences = []
        for space in SpaceName if bars else ():
            curve = [result for result in self.results if result.setting.method == space]
            last_below = max((at for at, result in enumerate(curve) if result.main.value <= bars[0]), default=-1)
            if above := curve[last_below + 1 :]:
                sentences.append(f"{space} passes lr-hashing from k = {above[0].setting.neighbors}.")
            elif any(result.main.value > bars[0] for result in curve):
                sentences.append(f"{space} passes lr-hashing, but falls back by k = {curve[-1].setting.neighbors}.")
            elif curve:
                sentences.append(f"{space} never passes lr-hashing, up to k = {curve[-1].setting.neighbors}.")
        return sentences
