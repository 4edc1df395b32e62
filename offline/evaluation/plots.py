"""Draws a comparison: the main measure against k, and against the time per answer."""

import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from offline.evaluation.protocols import Rival
from offline.evaluation.results import Comparison, Result
from reelkin.models.names import Aggregate, SpaceName

# Okabe and Ito's colors, which stay apart for color-blind readers.
_STYLES: dict[str, dict[str, Any]] = {
    SpaceName.LEARNED: {"color": "#D55E00", "marker": "o"},
    SpaceName.COSINE: {"color": "#0072B2", "marker": "s"},
    SpaceName.EUCLIDEAN: {"color": "#009E73", "marker": "^"},
    SpaceName.COSINE_DEFAULT: {"color": "#E69F00", "marker": "D"},
    SpaceName.LPP: {"color": "#CC79A7", "marker": "v"},
    Rival.POPULARITY: {"color": "#777777", "marker": "P", "linestyle": ":"},
    Rival.BIAS: {"color": "#777777", "marker": "P", "linestyle": ":"},
    Rival.TRENDING: {"color": "#222222", "marker": "X", "linestyle": "--"},
    Rival.LR_HASHING: {"color": "#222222", "marker": "X", "linestyle": "--"},
}


def plot(comparison: Comparison, source: str) -> bytes:
    """A PNG image."""
    figure = Figure(figsize=(9.6, 4.2), layout="constrained")
    by_neighbors, by_speed = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    for method, curve in _curves(comparison).items():
        aggregate = curve[0].setting.aggregate
        _draw_curve(by_neighbors, curve, f"{method}, {aggregate}" if aggregate else method)
    for result in comparison.leaders():
        by_speed.plot(result.answer_ms, result.main.value, markersize=8, **_STYLES[result.setting.method])

    label, better = comparison.labels[0], "lower" if comparison.lower_is_better else "higher"
    counts = sorted({result.setting.neighbors for result in comparison.results if result.setting.neighbors})
    by_neighbors.set(xscale="log", xlabel="Neighbors, k", ylabel=f"{label} ({better} is better)")
    by_neighbors.set_xticks(counts, map(str, counts))
    by_neighbors.set_title(f"{label} against k, with 95% intervals", fontsize=10)
    by_speed.set(xscale="log", xlabel="Milliseconds per answer")
    by_speed.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter=FormatStrFormatter("%g"))
    by_speed.set_title("Best setting against speed", fontsize=10)
    for axes in (by_neighbors, by_speed):
        axes.xaxis.set_minor_locator(NullLocator())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e8e8e8")
    figure.suptitle(f"{comparison.protocol} on {source}", fontweight="bold", parse_math=False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(image := io.BytesIO(), format="png", dpi=110, metadata={"Software": None})
    return image.getvalue()


def _curves(comparison: Comparison) -> dict[str, list[Result]]:
    """Each method's results. Of several aggregations, the weighted mean if it is there."""
    aggregates = [result.setting.aggregate for result in comparison.results if result.setting.aggregate]
    shown = Aggregate.WEIGHTED if Aggregate.WEIGHTED in aggregates else next(iter(aggregates), None)
    curves: dict[str, list[Result]] = {}
    for result in comparison.results:
        if result.setting.aggregate in {None, shown}:
            curves.setdefault(result.setting.method, []).append(result)
    return curves


def _draw_curve(axes: Axes, curve: list[Result], label: str) -> None:
    style = _STYLES[curve[0].setting.method]
    counts = [result.setting.neighbors for result in curve if result.setting.neighbors]
    values, lows, highs = zip(*((each.main.value, each.main.low, each.main.high) for each in curve), strict=True)
    if not counts:
        axes.axhline(values[0], label=label, markersize=5, markevery=[1], clip_on=False, **style)
        return
    axes.plot(counts, values, label=label, markersize=4, **style)
    if None not in lows:
        axes.fill_between(counts, lows, highs, color=style["color"], alpha=0.12, linewidth=0)
