"""Refusing work that can't fit in memory, and laying out the tables that kernels read at random."""

import math

import numpy as np
import psutil

from offline.compute import cgroups
from reelkin.base.arrays import Floats
from reelkin.base.errors import InputError
from reelkin.base.kernels import LINE


def free_memory() -> float:
    """In bytes, on the machine and within a container's or a service's limit."""
    return min(int(psutil.virtual_memory().available), cgroups.free_memory())


def require_memory(needed_bytes: int, what: str, remedy: str) -> None:
    if needed_bytes > (free := free_memory()):
        raise InputError(
            f"{what} needs about {needed_bytes / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free: {remedy}"
        )


def aligned_zeros(shape: tuple[int, ...]) -> Floats:
    """Starts on a cache line, unlike NumPy's own. A row of 32 floats then lies in two lines and not in three."""
    room = np.zeros(math.prod(shape) + LINE, np.float32)
    return room[-room.ctypes.data // room.itemsize % LINE :][: math.prod(shape)].reshape(shape)


def aligned(table: Floats) -> Floats:
    copy = aligned_zeros(table.shape)
    copy[:] = table
    return copy
