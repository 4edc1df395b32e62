"""A folder of immutable model versions, and the pointer to the current one.

CURRENT            names of versions, one a line: the current one, then those that were current before it
versions/NAME/     the files of a version
"""

import logging
import os
import secrets
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

import xxhash
from filelock import FileLock, Timeout

from reelkin.artifacts import data, files, serializing
from reelkin.artifacts.build_log import BuildLog
from reelkin.artifacts.faults import opening
from reelkin.artifacts.manifest import FIT, FORMAT, Description, Manifest
from reelkin.artifacts.scratch import SharedFolder
from reelkin.base.errors import ModelError
from reelkin.base.privacy import make_private_folder
from reelkin.base.shell import reelkin_command
from reelkin.data.handover import Handover
from reelkin.models.model import Model

KEPT_VERSIONS = 3
LEFTOVER_PREFIX = ".partial-"  # of folders that the next build removes
UPGRADED = f"upgraded-{FORMAT}.{FIT}"  # the folder of a version that was fitted again, inside that of the original

_log = logging.getLogger(__name__)

Opened = TypeVar("Opened")
Upgrade = Callable[[Path, Path], None]  # fits the version in one folder again, into another


class Version(NamedTuple):
    manifest: Manifest
    model: Model


class ModelFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.builds = path, BuildLog(path)
        self._pointer, self._versions = path / "CURRENT", path / "versions"
        self._scratch: SharedFolder | None = None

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

    def path_of(self, name: str) -> Path:
        return self._versions / name

    def size_of(self, name: str) -> int:
        """In bytes."""
        with opening(name):
            return sum(file.stat().st_size for file in self.path_of(name).iterdir())

    def manifest(self, name: str) -> Manifest:
        with opening(name):
            return files.read_manifest(self.path_of(name))

    def handover(self, name: str) -> Handover:
        """Without loading the version. Formats 1 and 2 hold none."""
        with opening(name):
            return data.read_handover(self.path_of(name)) if self._verify(name).format > 2 else Handover()

    def current_manifest(self) -> Manifest | None:
        """Of the version that `load_current` would give."""
        with suppress(ModelError):
            return self._first_sound(self._verify)
        return None

    def load_current(self, upgrade: Upgrade | None = None) -> Version:
        """The current version or, if that is damaged, the last good one before it."""
        return self._first_sound(lambda name: self.load(name, upgrade))

    def load(self, name: str, upgrade: Upgrade | None = None, *, copied: bool = False) -> Version:
        """Verify every file, then map them. A version of an earlier release needs `upgrade`.

        A process dies of SIGBUS if a file that it maps is overwritten, as `cp` does. So a server asks for `copied`, and
        maps a temporary copy that all workers share. It goes when each has called `release` or loaded another version.
        """
        with opening(name):
            folder = self._up_to_date(name, upgrade)
            if copied and folder.is_relative_to(self._versions):
                folder = self._verified_copy(folder, name)
            else:
                files.verify(folder)
            return Version(files.read_manifest(folder), serializing.load(files.read_layout(folder), folder))

    def release(self) -> None:
        """Let go of the temporary files. What is mapped stays readable."""
        self._scratch = None

    def how_to_build(self) -> str:
        command = reelkin_command("build", "--out", self.path)
        return f"Build one of the sample, or add --ratings and your own file, with: {command}"

    @contextmanager
    def building(self) -> Iterator[None]:
        """Hold the folder from reading the input to publishing, so that an older build never lands on a newer."""
        self.path.mkdir(parents=True, exist_ok=True)
        make_private_folder(self._versions)
        try:
            lock = FileLock(self.path / "build.lock").acquire(blocking=False)
        except Timeout:
            raise ModelError(f"another build is writing to {self.path}; try again when it has finished") from None
        with lock:
            for leftover in self.path.glob(f"{LEFTOVER_PREFIX}*"):
                shutil.rmtree(leftover)
            yield

    def publish(self, model: Model, description: Description, dropping: Collection[str] = ()) -> Manifest:
        """Write aside, sync, move into place, then replace the pointer. Call while `building`."""
        now = datetime.now(UTC)
        name = f"{now:%Y%m%d-%H%M%S-%f}"[:-3]
        with draft_in(self.path) as draft:
            manifest = files.write(draft, model, description, name, now)
            with self._pointer_lock():
                draft.rename(self.path_of(name))
                files.sync(self._versions)
                kept = [name, *(old for old in self.names() if old not in dropping)][:KEPT_VERSIONS]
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
                raise ModelError(f"there is no version {name} in {self.path}, only {', '.join(self._on_disk())}")
            manifest = self._verify(name)
            self._point_to(names[names.index(name) :] if name in names else [name, *names])
        return manifest

    def _verify(self, name: str) -> Manifest:
        with opening(name):
            return files.verify(self.path_of(name))

    def _first_sound(self, open_version: Callable[[str], Opened]) -> Opened:
        refusal = f"there is no model in {self.path}"
        for name in self.names():
            try:
                return open_version(name)
            except ModelError as error:
                _log.warning("%s", refusal := str(error))
        raise ModelError(f"{refusal}. {self.how_to_build()}")

    def _up_to_date(self, name: str, upgrade: Upgrade | None) -> Path:
        """Of several processes, one does the upgrade and the others wait for it."""
        original = self.path_of(name)
        if files.is_up_to_date(original):
            return original
        if _is_usable(original / UPGRADED):
            return original / UPGRADED
        files.verify(original)
        if upgrade is None:
            raise ModelError(f"model version {name} is of an earlier release")
        target = (original if os.access(original, os.W_OK) else self._scratch_for(name)) / UPGRADED
        with FileLock(f"{target}.lock"):
            if not _is_usable(target):
                _log.warning("Upgrading model %s from an earlier release, which takes as long as a build", name)
                upgrade(original, target)
        return target

    def _verified_copy(self, source: Path, name: str) -> Path:
        try:
            target = self._scratch_for(name) / "copy"
            with FileLock(f"{target}.lock"):
                if not files.is_sound(target):
                    shutil.rmtree(target, ignore_errors=True)
                    files.copy(source, target)
                    files.verify(target)
        except OSError as error:
            self.release()
            files.verify(source)
            _log.warning("Model %s is mapped in place, so don't overwrite it. It could not be copied: %s", name, error)
            return source
        return target

    def _scratch_for(self, name: str) -> Path:
        identity = repr((self.path_of(name).resolve(), self.manifest(name).checksums, UPGRADED))
        self._scratch = SharedFolder(xxhash.xxh3_64_hexdigest(identity.encode()))
        return self._scratch.path

    def _on_disk(self) -> list[str]:
        return sorted((path.name for path in self._versions.glob("[0-9]*")), reverse=True)

    def _pointer_lock(self) -> FileLock:
        return FileLock(self.path / "pointer.lock")

    def _point_to(self, names: list[str]) -> None:
        draft = self._pointer.with_suffix(".new")
        draft.write_text("".join(f"{name}\n" for name in names))
        files.sync(draft)
        draft.replace(self._pointer)
        files.sync(self.path)


def _is_usable(folder: Path) -> bool:
    return files.is_sound(folder) and files.is_up_to_date(folder)


@contextmanager
def draft_in(parent: Path) -> Iterator[Path]:
    """A folder to write a version into. It goes when the block ends or, after a crash, at the next build."""
    path = parent / f"{LEFTOVER_PREFIX}{secrets.token_hex(4)}"
    try:
        make_private_folder(path)
        yield path
    except OSError as error:
        free = shutil.disk_usage(parent).free
        raise ModelError(f"can't write the model to {parent}, where {free // 10**6:,} MB is free: {error}") from error
    finally:
        shutil.rmtree(path, ignore_errors=True)
