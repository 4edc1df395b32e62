"""The files of one model version: its manifest, the data, and the model that was fitted on that."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import orjson
import xxhash

from reelkin.artifacts import data, serializing
from reelkin.artifacts.faults import is_damage
from reelkin.artifacts.manifest import FIT, FORMAT, Description, Manifest, upgraded_fields
from reelkin.base.errors import ModelError
from reelkin.base.privacy import file_mode, make_private_folder
from reelkin.models.model import Model

_MANIFEST, _MANIFEST_SUM, _LAYOUT = "manifest.json", "manifest.xxh128", "layout.json"
_THREADS = 4

Result = TypeVar("Result")


def write(folder: Path, model: Model, description: Description, version: str, created_at: datetime) -> Manifest:
    """Into an empty folder. All is on disk when this returns."""
    writer = serializing.Writer(folder)
    data.write(model.data, folder, writer)
    (folder / _LAYOUT).write_bytes(orjson.dumps(writer.save(model)))
    _keep_private(folder)
    checksums = _for_each(folder, [file.name for file in folder.iterdir()], _synced_checksum)
    own = {"format": FORMAT, "fit": FIT, "version": version, "created_at": created_at, "checksums": checksums}
    manifest = Manifest.model_validate(dict(description) | own)
    (folder / _MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    (folder / _MANIFEST_SUM).write_text(_checksum(folder / _MANIFEST))
    _keep_private(folder)
    sync(folder / _MANIFEST, folder / _MANIFEST_SUM, folder)
    return manifest


def read_manifest(folder: Path) -> Manifest:
    _verify_file(folder / _MANIFEST, (folder / _MANIFEST_SUM).read_text())
    fields = orjson.loads((folder / _MANIFEST).read_bytes())
    if (fields["format"], fields.get("fit", 0)) > (FORMAT, FIT):
        raise ModelError(f"model version {folder.name} was built by a newer Reelkin: upgrade, or build again")
    return Manifest.model_validate(upgraded_fields(fields))


def read_layout(folder: Path) -> Any:
    return orjson.loads((folder / _LAYOUT).read_bytes())


def is_up_to_date(folder: Path) -> bool:
    """Whether today's code can use the fitted model. The fields are compared too, in case `FIT` was not raised."""
    manifest = read_manifest(folder)
    return (manifest.format, manifest.fit) == (FORMAT, FIT) and serializing.matches_classes(read_layout(folder))


def verify(folder: Path) -> Manifest:
    """Raises OSError or ValueError unless every file matches its checksum."""
    manifest = read_manifest(folder)
    _for_each(folder, manifest.checksums, lambda file: _verify_file(file, manifest.checksums[file.name]))
    return manifest


def is_sound(folder: Path) -> bool:
    try:
        verify(folder)
    except (OSError, ValueError) as error:
        if not is_damage(error):
            raise
        return False
    return True


def copy(source: Path, target: Path) -> None:
    """Into a new folder."""
    names = [_MANIFEST, _MANIFEST_SUM, *read_manifest(source).checksums]
    make_private_folder(target)
    _for_each(source, names, lambda file: shutil.copyfile(file, target / file.name))
    _keep_private(target)


def sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _for_each(folder: Path, names: Iterable[str], function: Callable[[Path], Result]) -> dict[str, Result]:
    """By name, on several threads. The largest files go first, so that the threads end together."""
    files = sorted((folder / name for name in names), key=lambda file: -file.stat().st_size)
    with ThreadPoolExecutor(_THREADS) as pool:
        return {file.name: result for file, result in zip(files, pool.map(function, files), strict=True)}


def _synced_checksum(path: Path) -> str:
    sync(path)
    return _checksum(path)


def _keep_private(folder: Path) -> None:
    for file in folder.iterdir():
        file.chmod(file_mode(folder))


def _checksum(path: Path) -> str:
    digest: Any = xxhash.xxh3_128
    with path.open("rb", buffering=0) as file:
        return str(hashlib.file_digest(file, digest).hexdigest())


def _verify_file(path: Path, expected: str) -> None:
    if _checksum(path) != expected:
        raise ValueError(f"{path.name} does not match its checksum")
