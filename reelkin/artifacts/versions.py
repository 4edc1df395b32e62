"""A folder of immutable model versions, and the pointer to the current one.

CURRENT            names of versions, one a line: the current one, then those that were current before it
versions/NAME/     manifest.json, its checksum, layout.json, arrays and indexes
"""

import hashlib
import logging
import os
import secrets
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import xxhash
from filelock import FileLock, Timeout

from reelkin.artifacts import serializing
from reelkin.artifacts.manifest import FORMAT, Description, Manifest
from reelkin.base.errors import ModelError
from reelkin.base.shell import reelkin_command
from reelkin.models.model import Model

BUILD_ONE = "Build one with: python -m offline.build_index --ratings YOUR_FILE"
KEPT_VERSIONS = 3
LEFTOVER_PREFIX = ".partial-"  # of folders that the next build removes

_MANIFEST, _MANIFEST_SUM, _LAYOUT = "manifest.json", "manifest.xxh128", "layout.json"
_VERIFYING_THREADS = 4
_log = logging.getLogger(__name__)


class Version(NamedTuple):
    manifest: Manifest
    model: Model


class ModelFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._pointer, self._versions = path / "CURRENT", path / "versions"

    def names(self) -> list[str]:
        """The current version, then those to fall back on. One small read, so it can be polled."""
        try:
            return self._pointer.read_text(errors="replace").split()
        except FileNotFoundError:
            return []

    def manifests(self) -> list[Manifest]:
        """Of every version on disk with a sound manifest, newest first. Includes those rolled back from."""
        found = []
        for name in self._on_disk():
            with suppress(ModelError):
                found.append(self.manifest(name))
        return found

    def manifest(self, name: str) -> Manifest:
        folder = self._versions / name
        with _refusing(name):
            _verify(folder / _MANIFEST, (folder / _MANIFEST_SUM).read_text())
            fields = orjson.loads((folder / _MANIFEST).read_bytes())
            if fields["format"] > FORMAT:
                raise ModelError(f"model version {name} was built by a newer Reelkin: upgrade, or build again")
            return Manifest.model_validate(fields)

    def load(self, name: str) -> Version:
        """Verify every file, then map them."""
        manifest, folder = self.manifest(name), self._versions / name
        with _refusing(name):
            with ThreadPoolExecutor(_VERIFYING_THREADS) as pool:
                list(pool.map(_verify, [folder / file for file in manifest.checksums], manifest.checksums.values()))
            return Version(manifest, serializing.load(orjson.loads((folder / _LAYOUT).read_bytes()), folder))

    def load_current(self) -> Version:
        """The current version or, if that is damaged, the last good one before it."""
        refusal = f"there is no model in {self.path}"
        for name in self.names():
            try:
                return self.load(name)
            except ModelError as error:
                _log.warning("%s", refusal := str(error))
        raise ModelError(f"{refusal}. {self.how_to_build()}")

    def how_to_build(self) -> str:
        command = reelkin_command("build", "--out", self.path)
        return f"Build one of the sample, or add --ratings and your own file, with: {command}"

    @contextmanager
    def building(self) -> Iterator[None]:
        """Hold the folder from reading the input to publishing, so that an older build never lands on a newer."""
        self._versions.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / "build.lock").acquire(blocking=False)
        except Timeout:
            raise ModelError(f"another build is writing to {self.path}; try again when it has finished") from None
        with lock:
            for leftover in self.path.glob(f"{LEFTOVER_PREFIX}*"):
                shutil.rmtree(leftover)
            yield

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        """A folder that goes when the block ends or, after a crash, at the next build."""
        path = self.path / f"{LEFTOVER_PREFIX}{secrets.token_hex(4)}"
        try:
            path.mkdir()
            yield path
        except OSError as error:
            free = shutil.disk_usage(self.path).free
            raise ModelError(
                f"can't write the model to {self.path}, where {free // 10**6:,} MB is free: {error}"
            ) from error
        finally:
            shutil.rmtree(path, ignore_errors=True)

    def publish(self, model: Model, description: Description) -> Manifest:
        """Write aside, sync, move into place, then replace the pointer. Call while `building`."""
        now = datetime.now(UTC)
        name = f"{now:%Y%m%d-%H%M%S-%f}"[:-3]
        with self._draft() as folder:
            (folder / _LAYOUT).write_bytes(orjson.dumps(serializing.save(model, folder)))
            checksums = {file.name: checksum(file) for file in sorted(folder.iterdir())}
            manifest = Manifest(**dict(description), format=FORMAT, version=name, created_at=now, checksums=checksums)
            (folder / _MANIFEST).write_text(manifest.model_dump_json(indent=2))
            (folder / _MANIFEST_SUM).write_text(checksum(folder / _MANIFEST))
            _sync(*folder.iterdir(), folder)
            with self._pointer_lock():
                folder.rename(self._versions / name)
                _sync(self._versions)
                kept = [name, *self.names()][:KEPT_VERSIONS]
                self._point_to(kept)
                for stale in set(self._on_disk()).difference(kept):
                    shutil.rmtree(self._versions / stale, ignore_errors=True)
        return manifest

    def roll_back(self, name: str | None = None) -> Manifest:
        """Make `name` current: by default, the version before the current one."""
        if not self.names():
            raise ModelError(f"there is no model in {self.path} to roll back")
        with self._pointer_lock():
            names = self.names()
            if name is None and len(names) < 2:
                raise ModelError(f"{names[0]} is the oldest version kept, so there is none to roll back to")
            name = name or names[1]
            if name not in self._on_disk():
                raise ModelError(f"there is no version {name} in {self.path}; see: reelkin models list")
            manifest = self.load(name).manifest
            self._point_to(names[names.index(name) :] if name in names else [name, *names])
        return manifest

    def _on_disk(self) -> list[str]:
        return sorted((path.name for path in self._versions.glob("[0-9]*")), reverse=True)

    def _pointer_lock(self) -> FileLock:
        return FileLock(self.path / "pointer.lock")

    def _point_to(self, names: list[str]) -> None:
        draft = self._pointer.with_suffix(".new")
        draft.write_text("".join(f"{name}\n" for name in names))
        _sync(draft)
        draft.replace(self._pointer)
        _sync(self.path)


def checksum(path: Path) -> str:
    digest: Any = xxhash.xxh3_128
    with path.open("rb", buffering=0) as file:
        return str(hashlib.file_digest(file, digest).hexdigest())


def _verify(path: Path, expected: str) -> None:
    if checksum(path) != expected:
        raise ValueError(f"{path.name} does not match its checksum")


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"model version {name} is damaged: {error}") from error


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
