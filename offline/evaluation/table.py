"""Results as rows of text, for the terminal and the report."""

from rich import box
from rich.console import Console
from rich.table import Column, Table

from offline.evaluation.results import Comparison, Result

LEGEND = "* is what a build of that space gives by default. Intervals are 95%. An answer is one user's request."
_NARROWEST = 110  # characters; on less, a terminal wraps whole lines, which reads better than cut cells


def headings(comparison: Comparison) -> list[str]:
    main, *others = comparison.labels
    return ["Method", "k", main, "Interval", *others, "Build, s", "Answer, ms"]


def cells(result: Result) -> list[str]:
    method, neighbors, aggregate, default = result.setting
    main, *others = (f"{measure.value:.4f}" for measure in result.measures.values())
    return [
        f"{method}{f', {aggregate}' if aggregate else ''}{' *' if default else ''}",
        str(neighbors or ""),
        main,
        "" if result.main.low is None else f"{result.main.low:.4f} to {result.main.high:.4f}",
        *others,
        f"{result.build_seconds:.1f}",
        f"{result.answer_ms:.3f}",
    ]


def print_tables(comparisons: list[Comparison], notice: str) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.width = max(console.width, _NARROWEST)
    for comparison in comparisons:
        first, *others = headings(comparison)
        columns = (Column(heading, justify="right") for heading in others)
        table = Table(first, *columns, box=box.SIMPLE_HEAD, show_edge=False)
        best = comparison.leaders()[0]
        for result in comparison.results:
            table.add_row(*cells(result), style="bold" if result is best else None)
        console.print(f"\n{comparison.protocol}: {comparison.question} ({comparison.cases:,} cases)\n", style="bold")
        console.print(table, "", *comparison.findings(), sep="\n")
        if comparison.caveat:
            console.print(comparison.caveat, style="yellow")
    console.print("", LEGEND, notice, sep="\n")
