"""One HTML file that needs no other: the findings, plots and tables of an evaluation."""

from base64 import b64encode

import jinja2

from offline.evaluation import table
from offline.evaluation.plots import plot
from offline.evaluation.results import Comparison


def render(comparisons: list[Comparison], source: str, facts: list[tuple[str, str]], notice: str) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("offline.evaluation", "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    images = {comparison.protocol: b64encode(plot(comparison, source)).decode() for comparison in comparisons}
    return templates.get_template("report.html").render(
        comparisons=comparisons, source=source, facts=facts, notice=notice, images=images, table=table
    )
