"""Tells a version that is damaged from a machine that can't open it just now."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from reelkin.base.errors import ModelError, ReelkinError

_OF_THE_FILES = {errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EIO}


class UnreadableModelError(ReelkinError):
    """For want of descriptors, memory or permission. The files may well be sound, so nothing should replace them."""


def is_damage(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in _OF_THE_FILES
    return isinstance(error, ValueError | KeyError | TypeError)


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Names the version and the cause in any error of reading it."""
    try:
        yield
    except Exception as error:
        if is_damage(error):
            raise ModelError(f"model version {name} is damaged: {error}") from error
        if isinstance(error, OSError | MemoryError):
            raise UnreadableModelError(f"can't open model version {name}: {str(error) or 'out of memory'}") from error
        raise
