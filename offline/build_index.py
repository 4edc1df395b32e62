"""`reelkin build`, which is also `python -m offline.build_index`."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

from typer import Option

from offline.building import Job, build
from offline.building.schedule import build_every
from offline.commands.console import command, options_under
from offline.commands.durations import parse_duration
from offline.compute.cluster import Scheduler
from offline.fitting.model import check_options
from offline.fitting.options import FitOptions
from offline.reading.options import DataOptions
from reelkin.base.settings import load_settings
from reelkin.models.names import Aggregate, SpaceName

_model = options_under("Model")


@command("reelkin build")
def main(
    source: DataOptions,
    space: Annotated[SpaceName, _model(None, "How users are compared.")] = SpaceName.LEARNED,
    neighbors: Annotated[int | None, _model("K", "How many users take part in an answer.", min=1)] = None,
    aggregate: Annotated[Aggregate | None, _model(None, "How a classic space predicts a rating.")] = None,
    dimensions: Annotated[int | None, _model("D", "Of the learned or lpp user vectors.", min=1)] = None,
    seed: Annotated[int, _model("S", "The same data and seed give the same model.", min=0)] = 0,
    text_model: Annotated[str | None, _model("NAME|FOLDER", "A sentence encoder, or REELKIN_TEXT_MODEL.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The model folder. By default, REELKIN_MODEL_DIR.")] = None,
    force: Annotated[bool, Option("--force", help="Replace the current model even with one that looks worse.")] = False,
    if_changed: Annotated[
        bool, Option("--if-changed", help="Build only if the input, the options or the live data changed.")
    ] = False,
    every: Annotated[
        timedelta | None,
        Option(parser=parse_duration, metavar="DURATION", help="Keep running, with --if-changed this often: 30m, 6h."),
    ] = None,
    input_is_complete: Annotated[
        bool, Option("--input-is-complete", help="Older live ratings and catalog fields give way to the input.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Build a model and make it the current one."""
    settings = load_settings()
    if out:
        settings = settings.model_copy(update={"model_dir": out.expanduser()})
    if text_model:
        settings = settings.model_copy(update={"text_model": text_model})
    options = FitOptions(space=space, neighbors=neighbors, aggregate=aggregate, dimensions=dimensions, seed=seed)
    check_options(options)
    job = Job(settings, source, options, force, if_changed, input_is_complete, scheduler)
    if every:
        build_every(every, job)
    else:
        build(job)


if __name__ == "__main__":
    main()
