"""Compares methods on held-out parts of the data: `python -m offline.evaluate`."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import orjson

from offline.commands.console import Parser, Progress, at_least, run_command
from offline.evaluation.comparison import Plan, compare
from offline.evaluation.protocols import Protocol, Rival
from offline.evaluation.results import Comparison
from offline.evaluation.table import print_tables
from offline.fitting.model import check_options
from offline.reading import Reading, read_data
from offline.reading.options import DataOptions, add_data_options
from reelkin.base.errors import InputError
from reelkin.models.names import Aggregate, SpaceName

Item = TypeVar("Item")

_SIMULATED = "The built-in sample is simulated, so these figures say nothing about real viewers. Give --ratings."
_CHOSEN_HERE = (
    "A best setting is picked on the cases that score it, which flatters it a little. Check with another --seed."
)


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="reelkin evaluate", description="Compare methods on held-out parts of the data.")
    add_data_options(parser)
    group = parser.add_argument_group("comparison", "A LIST is comma-separated.")
    for flag, dest, names, default in (
        ("--protocol", "protocols", [*Protocol], "those that suit the data, but not the published one"),
        ("--methods", "methods", [*SpaceName, *Rival], "all"),
        ("--aggregate", "aggregates", [*Aggregate], "all"),
    ):
        text = f"of {', '.join(names)} (default: {default})"
        group.add_argument(flag, dest=dest, type=_list_of(_one_of(names)), action="extend", metavar="LIST", help=text)
    group.add_argument("--neighbors", type=_list_of(at_least(1)), action="extend", metavar="LIST", help="values of k")
    group.add_argument("--dimensions", type=at_least(1), metavar="D", help="of the learned and lpp user vectors")
    group.add_argument("--cases", type=at_least(1), metavar="N", help=f"most to ask in a protocol ({Plan.cases})")
    group.add_argument("--cut", type=_share, metavar="SHARE", help=f"of the ratings, before the time cut ({Plan.cut})")
    group.add_argument("--seed", type=at_least(0), metavar="S", help=f"of the splits and fits ({Plan.seed})")
    output = parser.add_argument_group("output", "A table is always printed.")
    output.add_argument("--json", type=Path, metavar="FILE", help="a list with a row for each figure")
    output.add_argument("--report", type=Path, metavar="FILE.html", help="one page with the tables and plots")
    output.add_argument("--plots", type=Path, metavar="DIR", help="the report's plots, as PROTOCOL.png")
    run_command(parser, _run, argv)


def _run(arguments: argparse.Namespace) -> None:
    given = {field.name: getattr(arguments, field.name) for field in fields(Plan)}
    plan = Plan(**{name: value for name, value in given.items() if value is not None})
    _check(plan, arguments)
    progress = Progress()
    progress("Reading")
    reading = read_data(DataOptions.from_arguments(arguments))
    for label, value in reading.summary:
        print(f"  {label}: {value}")
    comparisons = compare(reading.data, plan, progress)
    notice = _SIMULATED if reading.simulated else _CHOSEN_HERE
    print_tables(comparisons, notice)
    if arguments.json:
        context = {"source": reading.source, "simulated": reading.simulated}
        rows = [row | context for comparison in comparisons for row in comparison.rows()]
        arguments.json.write_bytes(orjson.dumps(rows, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
    if arguments.report or arguments.plots:
        _draw(comparisons, reading, plan, notice, arguments)
    written = [str(path) for path in (arguments.json, arguments.report, arguments.plots) if path]
    progress(f"Wrote {', '.join(written)}" if written else "Done")


def _check(plan: Plan, arguments: argparse.Namespace) -> None:
    """Fail now rather than after the fits."""
    for space in plan.spaces:
        check_options(replace(plan.fit_options(space), neighbors=max(plan.neighbors, default=None)))
    if plan.dimensions and not any(plan.fit_options(space).dimensions for space in plan.spaces):
        raise InputError("--dimensions applies only to learned and lpp, and --methods has neither")
    if (arguments.report or arguments.plots) and not (find_spec("matplotlib") and find_spec("jinja2")):
        raise InputError('--report and --plots need an extra. In a clone, run: pip install ".[evaluate]"')
    for path in filter(None, (arguments.json, arguments.report)):
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file to write")
        path.parent.mkdir(parents=True, exist_ok=True)
    if arguments.plots:
        arguments.plots.mkdir(parents=True, exist_ok=True)


def _draw(found: list[Comparison], reading: Reading, plan: Plan, notice: str, arguments: argparse.Namespace) -> None:
    from offline.evaluation.plots import plot
    from offline.evaluation.report import render

    source = f"{reading.source} (simulated)" if reading.simulated else reading.source
    if arguments.report:
        facts = [*reading.summary, ("Seed", str(plan.seed)), ("Time cut", f"after {plan.cut:.0%} of the ratings")]
        arguments.report.write_text(render(found, source, facts, notice), encoding="utf-8")
    for comparison in found if arguments.plots else ():
        (arguments.plots / f"{comparison.protocol}.png").write_bytes(plot(comparison, source))


def _list_of(parse: Callable[[str], Item]) -> Callable[[str], list[Item]]:
    return lambda text: [parse(part.strip()) for part in text.split(",")]


def _one_of(names: Sequence[str]) -> Callable[[str], str]:
    def member(text: str) -> str:
        if text not in names:
            raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(names)}")
        return names[names.index(text)]

    return member


def _share(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number between 0 and 1")
    return float(text)


if __name__ == "__main__":
    main()
