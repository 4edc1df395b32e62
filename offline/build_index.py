"""Builds a model from a ratings file and publishes it: `python -m offline.build_index`."""

import argparse
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path

import xxhash

from offline.console import Parser, Progress, at_least, run_command
from offline.executor import Executor, Threads
from offline.fitting.model import Fitted, fit_model
from offline.fitting.options import FitOptions
from offline.live_merge import merge_live
from offline.reading import input_files, read_data
from offline.reading.options import DataOptions, add_data_options
from reelkin.dataset import Dataset
from reelkin.errors import ModelError
from reelkin.manifest import Counts, Description, Manifest, Scale
from reelkin.settings import Settings, load_settings
from reelkin.spaces.names import Aggregate, SpaceName
from reelkin.versions import ModelFolder, checksum


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="reelkin build", description="Build a model and make it the current one.")
    add_data_options(parser)
    model = parser.add_argument_group("model")
    model.add_argument("--space", type=SpaceName, choices=list(SpaceName), default=SpaceName.LEARNED)
    model.add_argument("--neighbors", type=at_least(1), metavar="K", help="how many users take part in an answer")
    model.add_argument("--aggregate", type=Aggregate, choices=list(Aggregate), help="how a classic space predicts")
    model.add_argument("--dimensions", type=at_least(1), metavar="D", help="of the learned or lpp user vectors")
    model.add_argument("--seed", type=at_least(0), default=0, metavar="S")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the model folder (default: REELKIN_MODEL_DIR)")
    parser.add_argument("--force", action="store_true", help="replace a real model with the sample or a much smaller")
    parser.add_argument("--if-changed", action="store_true", help="do nothing if the model is of this same input")
    run_command(parser, _run, argv)


def _run(arguments: argparse.Namespace) -> None:
    settings = load_settings()
    if arguments.out:
        settings = settings.model_copy(update={"model_dir": arguments.out})
    options = FitOptions(
        arguments.space, arguments.neighbors, arguments.aggregate, arguments.dimensions, arguments.seed
    )
    data_options = DataOptions.from_arguments(arguments)
    folder, progress = ModelFolder(settings.model_dir), Progress()
    with folder.building():
        progress("Reading")
        reading = read_data(data_options)
        merged = merge_live(reading.data, settings)
        data = merged.data
        fitted = fit_model(data, options, Threads(), progress)
        baseline = fitted.model.baseline
        description = Description(
            source=reading.source,
            simulated=reading.simulated,
            fingerprint="",
            space=options.space,
            choices=fitted.choices,
            counts=Counts(
                ratings=len(data.ratings), users=len(data.users), movies=len(data.movies), catalog=len(data.catalog)
            ),
            scale=baseline and Scale(lowest=baseline.lowest, highest=baseline.highest),
            validation=fitted.validation,
            live=merged.mark,
            build_seconds=progress.seconds,
        )
        print(folder.publish(fitted.model, description).version)


if __name__ == "__main__":
    main()
