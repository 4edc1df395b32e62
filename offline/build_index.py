"""Builds a model from a ratings file and publishes it: `python -m offline.build_index`."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace
from importlib.metadata import version
from pathlib import Path

import xxhash

from offline.commands.console import Parser, Progress, at_least, print_facts, run_command
from offline.compute.cluster import add_scheduler_option, open_executor
from offline.fitting.model import check_options, fit_model
from offline.fitting.options import FitOptions, Fitted
from offline.live_merge import merge_live
from offline.reading import input_files, read_data
from offline.reading.options import DataOptions, add_data_options
from reelkin.artifacts.manifest import Counts, Description, Manifest, Scale
from reelkin.artifacts.versions import LEFTOVER_PREFIX, ModelFolder, checksum
from reelkin.base.errors import InputError, ModelError
from reelkin.base.settings import Settings, load_settings
from reelkin.models.names import Aggregate, SpaceName


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="reelkin build", description="Build a model and make it the current one.")
    add_data_options(parser)
    add = parser.add_argument_group("model").add_argument
    add("--space", type=SpaceName, choices=list(SpaceName), default=SpaceName.LEARNED, help="(default: learned)")
    add("--neighbors", type=at_least(1), metavar="K", help="how many users take part in an answer")
    add("--aggregate", type=Aggregate, choices=list(Aggregate), help="how a classic space predicts a rating")
    add("--dimensions", type=at_least(1), metavar="D", help="of the learned or lpp user vectors")
    add("--seed", type=at_least(0), default=0, metavar="S", help="the same data and seed give the same model")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the model folder (default: REELKIN_MODEL_DIR)")
    parser.add_argument(
        "--force",
        action="store_true",
        help="let the sample or much less data replace a real model, or real data take the sample's live changes",
    )
    parser.add_argument("--if-changed", action="store_true", help="build only if the input or the options changed")
    add_scheduler_option(parser)
    run_command(parser, _run, argv)


def _run(arguments: argparse.Namespace) -> None:
    settings = load_settings()
    if arguments.out:
        settings = settings.model_copy(update={"model_dir": arguments.out})
    options = FitOptions(**{field.name: getattr(arguments, field.name) for field in fields(FitOptions)})
    build(
        settings,
        DataOptions.from_arguments(arguments),
        options,
        force=arguments.force,
        if_changed=arguments.if_changed,
        scheduler=arguments.scheduler,
    )


def build(
    settings: Settings,
    source: DataOptions,
    options: FitOptions,
    *,
    force: bool = False,
    if_changed: bool = False,
    scheduler: str | None = None,
) -> None:
    check_options(options)
    folder, progress = ModelFolder(settings.model_dir), Progress()
    fingerprint = _fingerprint(source, options)
    with folder.building(), open_executor(scheduler, folder.path, LEFTOVER_PREFIX) as executor:
        current = _current(folder)
        guarded = None if force or current is None or current.simulated else current
        # The newest version counts too, so that a rollback from it is not undone.
        known = [manifest.fingerprint for manifest in (current, *folder.manifests()[:1]) if manifest]
        if if_changed and current and (fingerprint in known or (source.is_sample and guarded)):
            print(f"Model {current.version} in {folder.path}, built from {current.source}, stays current.")
            return
        progress("Reading the ratings")
        reading = read_data(source)
        name, simulated, facts = reading.source, reading.simulated, reading.summary
        data, mark, live_facts = merge_live(reading.data, settings)
        del reading
        if guarded:
            _check_replacing(guarded, simulated, len(data.ratings))
        if live_facts and current and current.simulated and not (simulated or force):
            raise InputError(
                "the database holds live changes that were made to the sample, whose ids mean other users and movies: "
                "stop the server and empty the database (by default, delete live.db* in the model folder), "
                "or give --force to keep them"
            )
        data = replace(data, ratings=executor.share(data.ratings))
        fitted = fit_model(data, options, executor, progress)
        progress("Writing the model")
        description = Description(
            source=name,
            simulated=simulated,
            fingerprint=fingerprint,
            space=options.space,
            choices=fitted.choices | {"seed": options.seed},
            counts=Counts(
                ratings=len(data.ratings), users=len(data.users), movies=len(data.movies), catalog=len(data.catalog)
            ),
            scale=_scale(fitted),
            validation=fitted.validation,
            live=mark,
            build_seconds=round(progress.seconds, 1),
        )
        manifest = folder.publish(fitted.model, description)
    progress("Done")
    print_facts([*facts, *live_facts, *_model_facts(manifest, folder)])


def _fingerprint(source: DataOptions, options: FitOptions) -> str:
    """Of the files' contents, not their paths."""
    settings = repr((version("reelkin"), replace(source, ratings=None, movies=None), options))
    return xxhash.xxh3_128_hexdigest(" ".join([settings, *map(checksum, input_files(source))]).encode())


def _current(folder: ModelFolder) -> Manifest | None:
    with suppress(ModelError):
        return folder.load_current().manifest
    return None


def _check_replacing(current: Manifest, simulated: bool, ratings: int) -> None:
    if simulated:
        raise InputError(
            f"the current model was built from {current.source}, and the sample would replace it: "
            "give --ratings, or --force"
        )
    if 2 * ratings < current.counts.ratings:
        raise InputError(
            f"the input has {ratings:,} ratings, under half of the current model's {current.counts.ratings:,}: "
            "check that it is whole, or give --force"
        )


def _scale(fitted: Fitted) -> Scale | None:
    baseline = fitted.model.baseline
    return None if baseline is None else Scale(lowest=baseline.lowest, highest=baseline.highest)


def _model_facts(manifest: Manifest, folder: ModelFolder) -> list[tuple[str, str]]:
    choices = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in manifest.choices.items())
    facts = [("Space", f"{manifest.space}: {choices}")]
    if not manifest.simulated:
        for score in manifest.validation:
            figures = f"{score.metric} {score.value:.4f} ({score.baseline} {score.baseline_value:.4f})"
            facts.append(("Validation", f"{score.protocol}: {figures} on {score.cases:,} cases"))
    return [*facts, ("Model", f"{manifest.version}, now current in {folder.path}")]


if __name__ == "__main__":
    main()
