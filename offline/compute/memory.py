"""Refusing work that can't fit in memory, before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil

from reelkin.base.errors import InputError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_memory(needed_bytes: int, what: str, remedy: str) -> None:
    """Raise unless `needed_bytes` more are free, on the machine and within the container's limit."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no container, or no limit
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    if needed_bytes > free:
        raise InputError(
            f"{what} needs about {needed_bytes / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free: {remedy}"
        )
