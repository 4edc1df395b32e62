"""The one recommendation of an evaluation: what to build."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from offline.evaluation.plan import Plan
from offline.evaluation.protocols import Protocol
from offline.evaluation.results import Comparison, Result, Setting
from reelkin.base.shell import reelkin_command
from reelkin.models.names import SpaceName


class Advice(NamedTuple):
    setting: Setting
    headline: str
    reasons: list[str]
    command: str


def advise(comparisons: Sequence[Comparison], plan: Plan, data_arguments: Sequence[str | Path]) -> Advice | None:
    """Goes by the first comparison. None if it has only baselines, or is the form that flatters every method.

    The best of dozens of settings leads partly by luck, so the simplest build stands unless it clearly loses.
    """
    deciding = comparisons[0]
    served = [result for result in deciding.ranked() if result.setting.can_be_served]
    if not served or deciding.protocol == Protocol.WATCH_AUC_PUBLISHED:
        return None
    best = served[0]
    level = [result for result in served if not best.main.differs_from(result.main)]
    chosen = min(level, key=lambda result: (not result.setting.default, result.setting.method != SpaceName.LEARNED))
    options = _options(chosen.setting, plan)
    headline = f"Build {chosen.setting}." if options else "Build with the default settings."
    command = reelkin_command("build", *data_arguments, *options)
    return Advice(chosen.setting, headline, _reasons(deciding, chosen), command)


def _options(setting: Setting, plan: Plan) -> list[str]:
    options = [] if setting.method == SpaceName.LEARNED else ["--space", str(setting.method)]
    if dimensions := plan.fit_options(SpaceName(setting.method)).dimensions:
        options += ["--dimensions", str(dimensions)]
    if not setting.default:
        options += ["--neighbors", str(setting.neighbors)]
        options += ["--aggregate", str(setting.aggregate)] if setting.aggregate else []
    return options


def _reasons(deciding: Comparison, chosen: Result) -> list[str]:
    reasons = [
        f"In the {deciding.protocol} test, {chosen.setting} has {deciding.metrics[0].label} {chosen.main.value:.4f}, "
        "and nothing else that you could build does clearly better."
    ]
    ranked = deciding.ranked()
    for ahead in ranked[: ranked.index(chosen)]:
        if not ahead.setting.can_be_served and ahead.main.differs_from(chosen.main):
            reasons.append(
                f"The baseline {ahead.setting.method} has {ahead.main.value:.4f} there. A baseline can't be served, "
                "but its lead is a sign that this data says little about personal taste."
            )
            break
    return reasons
