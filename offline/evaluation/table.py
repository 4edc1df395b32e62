"""Results as rows of text, for the terminal and the report."""

from rich import box
from rich.console import Console
from rich.table import Column, Table

from offline.evaluation.advice import Advice
from offline.evaluation.results import Comparison, Result, Setting
from offline.evaluation.terms import COLUMNS

_NARROWEST = 110  # characters; on less, a terminal wraps whole lines, which reads better than cut cells


def headings(comparison: Comparison) -> list[str]:
    main, *others = (metric.label for metric in comparison.metrics)
    return ["Method", "k", main, "Interval", *others, "Build, s", "Answer, ms"]


def cells(result: Result) -> list[str]:
    main, *others = (f"{measure.value:.4f}" for measure in result.measures.values())
    return [
        f"{method_name(result.setting)}{' *' if result.setting.default else ''}",
        str(result.setting.neighbors or ""),
        main,
        "" if result.main.low is None else f"{result.main.low:.4f} to {result.main.high:.4f}",
        *others,
        f"{result.build_seconds:.1f}",
        f"{result.answer_ms:.3f}",
    ]


def method_name(setting: Setting) -> str:
    if not setting.can_be_served:
        return f"{setting.method} (baseline)"
    return f"{setting.method}, {setting.aggregate}" if setting.aggregate else setting.method


def print_tables(comparisons: list[Comparison], advice: Advice | None, notice: str) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.width = max(console.width, _NARROWEST)
    for comparison in comparisons:
        first, *others = headings(comparison)
        columns = (Column(heading, justify="right") for heading in others)
        table = Table(first, *columns, box=box.SIMPLE_HEAD, show_edge=False)
        for result in comparison.results:
            table.add_row(*cells(result))
        console.print(f"\n{comparison.protocol}: {comparison.question} ({comparison.cases:,} cases)\n", style="bold")
        console.print(table, "", *comparison.findings(), sep="\n")
        if comparison.caveat:
            console.print(comparison.caveat, style="yellow")
    console.print("", *(f"{term}: {meaning}" for term, meaning in COLUMNS.items()), "", notice, sep="\n")
    if advice:
        console.print(f"\nRecommendation: {advice.headline}", style="bold")
        console.print(*advice.reasons, f"\n    {advice.command}\n", sep="\n")
