"""One HTML file that needs no other: the recommendation, plots and tables of an evaluation."""

from base64 import b64encode

import jinja2

from offline.evaluation import table
from offline.evaluation.advice import Advice
from offline.evaluation.plots import plot
from offline.evaluation.results import Comparison
from offline.evaluation.terms import COLUMNS, METHODS


def render(
    comparisons: list[Comparison], advice: Advice | None, source: str, facts: list[tuple[str, str]], notice: str
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("offline.evaluation", "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template("report.html").render(
        comparisons=comparisons,
        advice=advice,
        source=source,
        facts=facts,
        notice=notice,
        images={comparison.protocol: b64encode(plot(comparison, source)).decode() for comparison in comparisons},
        terms=_terms(comparisons),
        table=table,
    )


def _terms(comparisons: list[Comparison]) -> dict[str, str]:
    """Those that the report uses."""
    used = {part for comparison in comparisons for result in comparison.results for part in result.setting}
    metrics = dict(metric for comparison in comparisons for metric in comparison.metrics)
    return {name: meaning for name, meaning in METHODS.items() if name in used} | metrics | COLUMNS
