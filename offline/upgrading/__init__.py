"""Fits a version of an earlier release again, from the ratings and the catalog that it holds."""

import shutil
from collections.abc import Callable
from pathlib import Path

from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from offline.upgrading import format_1, format_2
from reelkin.artifacts import data, files
from reelkin.artifacts.manifest import Manifest
from reelkin.artifacts.versions import draft_in
from reelkin.data.dataset import Dataset
from reelkin.models.names import Aggregate

# For each format, how to read a version's folder into today's Dataset.
READERS: dict[int, Callable[[Path, Manifest], Dataset]] = {
    1: format_1.read,
    2: format_2.read,
    3: lambda folder, _manifest: data.read(folder),
}


def upgrade(original: Path, target: Path) -> None:
    """The new version has the name, the date, the source and the place in the live log of the original."""
    manifest = files.read_manifest(original)
    fitted = fit_model(read_version(original), options_of(manifest))
    fitted.choices["upgraded_from_format"] = manifest.format
    description = manifest.model_copy(update=fitted.described())
    with draft_in(target.parent) as draft:
        files.write(draft, fitted.model, description, manifest.version, manifest.created_at)
        shutil.rmtree(target, ignore_errors=True)
        draft.rename(target)


def read_version(folder: Path) -> Dataset:
    manifest = files.read_manifest(folder)
    return READERS[manifest.format](folder, manifest)


def options_of(manifest: Manifest) -> FitOptions:
    choices = manifest.choices
    # Unless it is given a count, a classic space takes one for lists and another for ratings.
    one_count = choices.get("rating_neighbors", choices["neighbors"]) == choices["neighbors"]
    return FitOptions(
        space=manifest.space,
        neighbors=choices["neighbors"] if one_count else None,
        aggregate=Aggregate(choices["aggregate"]) if "aggregate" in choices else None,
        dimensions=choices.get("dimensions"),
        seed=choices["seed"],
    )
