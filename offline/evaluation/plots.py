"""Draws a comparison: the main measure by method or against k, and against the time per answer.

The panels are stacked in a figure as wide as a phone, so that its text is shown at about the size at which it is set.
"""

import io
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullLocator

from offline.evaluation.protocols import Baseline
from offline.evaluation.results import Comparison, Result
from offline.evaluation.table import method_name
from reelkin.models.names import SpaceName

# Okabe and Ito's colors, which stay apart for color-blind readers. Baselines are gray.
_LIGHT = {"color": "#888888", "marker": "P", "linestyle": ":"}
_DARK = {"color": "#444444", "marker": "X", "linestyle": "--"}
_STYLES: dict[str, dict[str, Any]] = {
    SpaceName.LEARNED: {"color": "#D55E00", "marker": "o"},
    SpaceName.COSINE: {"color": "#0072B2", "marker": "s"},
    SpaceName.EUCLIDEAN: {"color": "#009E73", "marker": "^"},
    SpaceName.COSINE_DEFAULT: {"color": "#E69F00", "marker": "D"},
    SpaceName.LPP: {"color": "#CC79A7", "marker": "v"},
    **dict.fromkeys((Baseline.POPULARITY, Baseline.BIAS, Baseline.GENRES), _LIGHT),
    **dict.fromkeys((Baseline.TRENDING, Baseline.LR_HASHING), _DARK),
    Baseline.LIVE_TRENDING: {"color": "#000000", "marker": "*", "linestyle": "-."},
}


def plot(comparison: Comparison, source: str) -> bytes:
    """A PNG image."""
    figure, summary = Figure(figsize=(3.9, 6.8), layout="constrained"), comparison.summary()
    quality, speed = figure.subplots(2, height_ratios=[3, 2])
    label = f"{comparison.metrics[0].label} ({'lower' if comparison.lower_is_better else 'higher'} is better)"
    if len(comparison.results) > len(summary):
        _draw_against_k(quality, comparison, label)
    else:
        _draw_bars(quality, summary, label)
    _draw_against_time(speed, summary, comparison.metrics[0].label)
    for axes in (quality, speed):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e8e8e8")
        axes.set_axisbelow(True)
    figure.suptitle(textwrap.fill(f"{comparison.protocol} on {source}", 36), fontweight="bold", parse_math=False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, handlelength=2, columnspacing=0.6)
    figure.savefig(image := io.BytesIO(), format="png", dpi=170, metadata={"Software": None})
    return image.getvalue()


def _draw_against_k(axes: Axes, comparison: Comparison, label: str) -> None:
    """A curve for each space, with the aggregation that the summary has for it, and a level for each baseline."""
    for shown in comparison.summary():
        method, _, aggregate, _ = shown.setting
        if not shown.setting.can_be_served:
            axes.axhline(shown.main.value, markersize=0, **_STYLES[method])
            continue
        curve = [
            each for each in comparison.results if (each.setting.method, each.setting.aggregate) == (method, aggregate)
        ]
        counts = [each.setting.neighbors or 0 for each in curve]
        values, lows, highs = zip(*((each.main.value, each.main.low, each.main.high) for each in curve), strict=True)
        axes.plot(counts, values, markersize=4, **_STYLES[method])
        if None not in lows:
            axes.fill_between(counts, lows, highs, color=_STYLES[method]["color"], alpha=0.12, linewidth=0)
    axes.set(xscale="log", xlabel="Neighbors asked (k)", ylabel=label)
    _label_log_scale(axes, (1, 2, 5))


def _draw_bars(axes: Axes, summary: list[Result], label: str) -> None:
    for result in reversed(summary):
        method, main = result.setting.method, result.main
        axes.barh(str(method), main.value, height=0.6, color=_STYLES[method]["color"], alpha=0.75)
        if main.low is not None and main.high is not None:
            axes.hlines(str(method), main.low, main.high, color="black")
    axes.set_xlabel(label)
    axes.xaxis.set_major_locator(MaxNLocator(4))


def _draw_against_time(axes: Axes, summary: list[Result], label: str) -> None:
    for result in summary:
        style = _STYLES[result.setting.method]
        axes.plot(result.answer_ms, result.main.value, label=method_name(result.setting), markersize=7, **style)
    axes.set(xscale="log", xlabel="Milliseconds per answer", ylabel=label)
    _label_log_scale(axes, (1, 3))


def _label_log_scale(axes: Axes, steps: tuple[int, ...]) -> None:
    axes.xaxis.set(
        major_locator=LogLocator(subs=steps), major_formatter=FormatStrFormatter("%g"), minor_locator=NullLocator()
    )
