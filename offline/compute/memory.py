"""Refusing work that can't fit in memory, before it starts."""

import psutil

from offline.compute import cgroups
from reelkin.base.errors import InputError


def free_memory() -> float:
    """In bytes, on the machine and within a container's or a service's limit."""
    return min(int(psutil.virtual_memory().available), cgroups.free_memory())


def require_memory(needed_bytes: int, what: str, remedy: str) -> None:
    if needed_bytes > (free := free_memory()):
        raise InputError(
            f"{what} needs about {needed_bytes / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free: {remedy}"
        )
