"""What an evaluation finds, and what follows from it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from offline.evaluation.measures import Measure
from offline.evaluation.protocols import OUTLINES, Protocol, Rival
from reelkin.models.names import Aggregate, SpaceName

METRIC_LABELS = {
    "ndcg": "nDCG@10",
    "recall": "Recall@10",
    "coverage": "Coverage",
    "rmse": "RMSE",
    "mae": "MAE",
    "answered": "By neighbors",
    "auc": "AUC",
}


class Setting(NamedTuple):
    method: SpaceName | Rival
    neighbors: int | None = None
    aggregate: Aggregate | None = None
    default: bool = False  # a build of this space gives it, with no --neighbors or --aggregate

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
    def labels(self) -> list[str]:
        """Of the metrics, the main one first."""
        return [METRIC_LABELS[metric] for metric in self.results[0].measures]

    def leaders(self) -> list[Result]:
        """Each method at its best setting, best first."""
        best: dict[str, Result] = {}
        for result in sorted(self.results, key=lambda result: result.main.value, reverse=not self.lower_is_better):
            best.setdefault(result.setting.method, result)
        return list(best.values())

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
        best, *others = self.leaders()
        verdict = f"Best: {best.setting}, with {self.labels[0]} {best.main.value:.4f}."
        if not others:
            return verdict
        second = others[0]
        verdict += f" Next: {second.setting}, with {second.main.value:.4f}."
        return verdict if best.main.differs_from(second.main) else f"{verdict} The gap is within chance."

    def _crossings(self) -> list[str]:
        """For each space, the k from which it stays above `lr-hashing`."""
        bars = [result.main.value for result in self.results if result.setting.method == Rival.LR_HASHING]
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
