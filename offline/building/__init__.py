"""One build: read the input, take in the live changes, fit, check and publish."""

from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import xxhash

from offline.building import guards
from offline.building.encoding import load_encoder, with_meanings
from offline.building.publishing import build_without_erased, counts_of, publish
from offline.commands.console import Progress, print_facts
from offline.compute.cluster import open_executor
from offline.compute.executor import Executor
from offline.dataset import summary
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from offline.live_merge import LiveMerge
from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.artifacts.data import read_meanings
from reelkin.artifacts.manifest import FIT, FORMAT, Description, Manifest, Scale
from reelkin.artifacts.serializing import set_aside
from reelkin.artifacts.versions import LEFTOVER_PREFIX, ModelFolder
from reelkin.base.errors import ReelkinError
from reelkin.base.settings import Settings
from reelkin.data.dataset import Dataset
from reelkin.data.log import EventLog


@dataclass(frozen=True)
class Job:
    settings: Settings
    source: DataOptions
    options: FitOptions
    force: bool = False
    if_changed: bool = False
    input_is_complete: bool = False
    scheduler: str | None = None


def build(job: Job) -> None:
    folder = ModelFolder(job.settings.model_dir)
    with (
        folder.building(),
        folder.builds.recording(),
        open_executor(job.scheduler, folder.path, LEFTOVER_PREFIX) as executor,
        TemporaryDirectory(prefix=LEFTOVER_PREFIX, dir=folder.path) as scratch,
    ):
        try:
            is_built = _build_from_input(job, folder, executor, Path(scratch))
        except (ReelkinError, OSError):
            if job.if_changed:
                with suppress(ReelkinError):
                    build_without_erased(folder, job.settings, executor)
            raise
        if not is_built:
            build_without_erased(folder, job.settings, executor)


def _build_from_input(job: Job, folder: ModelFolder, executor: Executor, scratch: Path) -> bool:
    """False if there is no need."""
    current, progress = folder.current_manifest(), Progress()
    guarded = None if job.force else current
    if job.if_changed and job.source.is_sample and guarded and not guarded.simulated:
        print(f"Model {guarded.version} in {folder.path}, built from {guarded.source}, stays current.")
        return False

    live = LiveMerge(job.settings, current)
    progress("Reading the ratings")
    reading = read_data(job.source)
    name, simulated, facts = reading.source, reading.simulated, reading.summary
    fingerprint = _fingerprint(reading.data, job)
    if job.if_changed and current and (why := guards.why_not_to_build(folder, current, fingerprint, live.mark)):
        print(f"Model {current.version} in {folder.path} stays current: {why}.")
        return False
    merged = live.merge(reading.data, input_is_complete=job.input_is_complete)
    del reading
    data, facts = merged.dataset(), facts + merged.summary
    del merged
    if guarded:
        guards.check_input(guarded, simulated, len(data.ratings), has_live_changes=live.has_changes)

    if text_model := job.settings.text_model:
        progress(f"Loading the text model {text_model}")
        earlier = read_meanings(folder.path_of(current.version)) if current else None
        data = with_meanings(data, load_encoder(text_model), earlier, progress)
    if data.events:  # the fit never reads them
        data = replace(data, events=_on_disk(data.events, scratch))
    data = replace(data, ratings=executor.share(data.ratings))
    fitted = fit_model(data, job.options, executor, progress)
    if guarded:
        guards.check_validation(guarded, fitted.validation)

    progress("Writing the model")
    description = Description(
        source=name,
        simulated=simulated,
        fingerprint=fingerprint,
        space=job.options.space,
        counts=counts_of(data),
        scale=Scale(**data.scale._asdict()) if data.scale else None,
        live=live.mark,
        build_seconds=round(progress.seconds, 1),
        **fitted.described(),
    )
    manifest = publish(folder, fitted.model, description, live)
    progress("Done")
    print_facts([*facts, *summary.describe_data(data), *_model_facts(manifest, folder)])
    return True


def _on_disk(events: EventLog, folder: Path) -> EventLog:
    return EventLog._make(set_aside(column, folder / name) for name, column in events._asdict().items())


def _fingerprint(data: Dataset, job: Job) -> str:
    parts = version("reelkin"), FORMAT, FIT, summary.fingerprint(data), job.options, job.input_is_complete
    return xxhash.xxh3_128_hexdigest(repr((*parts, job.settings.text_model)).encode())


def _model_facts(manifest: Manifest, folder: ModelFolder) -> list[summary.Line]:
    choices = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in manifest.choices.items())
    scores = [] if manifest.simulated else [("Validation", str(score)) for score in manifest.validation]
    where = f"{manifest.version}, now current in {folder.path}"
    return [("Space", f"{manifest.space}: {choices}"), *scores, ("Model", where)]
