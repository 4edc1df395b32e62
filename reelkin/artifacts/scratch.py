"""Temporary folders that a machine's workers share, each of which lasts while some process uses it."""

import fcntl
import os
import shutil
import tempfile
import weakref
from contextlib import ExitStack, suppress
from pathlib import Path


class SharedFolder:
    """Those who give the same key get the same folder, and each object holds a shared lock on it for life.

    Whoever takes or lets go of one removes all that nobody holds, so the folders of killed processes go too.
    """

    def __init__(self, key: str) -> None:
        self.path, descriptor = _own_root() / key, None
        while descriptor is None:
            self.path.mkdir(exist_ok=True)
            descriptor = _lock(self.path, fcntl.LOCK_SH)
        weakref.finalize(self, _release, descriptor, self.path.parent)
        _sweep(self.path.parent)


def _own_root() -> Path:
    root = Path(tempfile.gettempdir(), f"reelkin-{os.geteuid()}")
    root.mkdir(0o700, exist_ok=True)
    if root.lstat().st_uid != os.geteuid():
        raise PermissionError(f"{root} belongs to another user")
    return root


def _lock(path: Path, kind: int) -> int | None:
    """The descriptor that holds the lock. None if the folder went meanwhile or, with LOCK_NB, is in use."""
    with suppress(FileNotFoundError, BlockingIOError), ExitStack() as unless_held:
        descriptor = os.open(path, os.O_RDONLY)
        unless_held.callback(os.close, descriptor)
        fcntl.flock(descriptor, kind)
        if os.path.samestat(os.fstat(descriptor), path.stat()):
            unless_held.pop_all()
            return descriptor
    return None


def _release(descriptor: int, root: Path) -> None:
    os.close(descriptor)
    _sweep(root)


def _sweep(root: Path) -> None:
    for folder in root.glob("*"):
        if (alone := _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)) is not None:
            shutil.rmtree(folder, ignore_errors=True)
            os.close(alone)
