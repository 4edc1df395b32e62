"""Compares methods on held-out parts of the data: `python -m offline.evaluate`."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import orjson

from offline.commands.console import Progress, command, options_under
from offline.dataset.summary import describe_data
from offline.evaluation.advice import advise
from offline.evaluation.comparison import compare
from offline.evaluation.plan import Plan
from offline.evaluation.table import print_tables
from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.base.errors import InputError
from reelkin.base.shell import install_command

_SIMULATED = "The built-in sample is simulated, so these figures say nothing about real viewers. Give --ratings."
_ONE_SPLIT = "These figures come from one split of the data. If the choice is close, run again with another --seed."

_output = options_under("Output")


@dataclass(frozen=True)
class Outputs:
    json: Annotated[Path | None, _output("FILE", "A list with a row for each figure.")] = None
    report: Annotated[Path | None, _output("FILE.html", "One page with the recommendation, tables and plots.")] = None
    plots: Annotated[Path | None, _output("DIR", "The report's plots, as PROTOCOL.png.")] = None

    def prepare(self) -> None:
        """Fail now rather than after the fits."""
        if (self.report or self.plots) and not (find_spec("matplotlib") and find_spec("jinja2")):
            raise InputError(f"--report and --plots need two more libraries. Run: {install_command('evaluate')}")
        for path in filter(None, (self.json, self.report)):
            if path.is_dir():
                raise InputError(f"{path} is a folder; give the name of a file to write")
            path.parent.mkdir(parents=True, exist_ok=True)
        if self.plots:
            self.plots.mkdir(parents=True, exist_ok=True)


@command("reelkin evaluate")
def main(source: DataOptions, plan: Plan, outputs: Outputs) -> None:
    """Compare methods on held-out parts of the data, and recommend one."""
    outputs.prepare()
    progress = Progress()
    progress("Reading")
    reading = read_data(source)
    facts = [*reading.summary, *describe_data(reading.data)]
    for label, value in facts:
        print(f"  {label}: {value}")
    comparisons = compare(reading.data, plan, progress)
    advice, notice = advise(comparisons, plan, source.as_arguments()), _SIMULATED if reading.simulated else _ONE_SPLIT
    print_tables(comparisons, advice, notice)
    if outputs.json:
        context = {"source": reading.source, "simulated": reading.simulated}
        rows = [row | context for comparison in comparisons for row in comparison.rows()]
        outputs.json.write_bytes(orjson.dumps(rows, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
    name = f"{reading.source} (simulated)" if reading.simulated else reading.source
    if outputs.report:
        from offline.evaluation.report import render

        facts += [("Seed", str(plan.seed)), ("Time cut", f"after {plan.cut:.0%} of the ratings")]
        outputs.report.write_text(render(comparisons, advice, name, facts, notice), encoding="utf-8")
    if outputs.plots:
        from offline.evaluation.plots import plot

        for comparison in comparisons:
            (outputs.plots / f"{comparison.protocol}.png").write_bytes(plot(comparison, name))
    written = [str(path) for path in (outputs.json, outputs.report, outputs.plots) if path]
    progress(f"Wrote {', '.join(written)}" if written else "Done")


if __name__ == "__main__":
    main()
