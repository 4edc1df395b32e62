"""Notices an input that is mounted into a container and was then replaced on the host.

A bind mount holds on to the file or folder that was there at the start, whatever later takes its name. Linux's table of
mounts then shows its source as renamed, or as deleted.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

_TABLE = Path("/proc/self/mountinfo")
_ESCAPE = re.compile(rb"\\([0-7]{3})")


def sources_of(locations: Iterable[str | None]) -> dict[Path, bytes]:
    """For each of these paths that is a mount point, what is mounted there."""
    paths = {Path(location).expanduser().resolve() for location in locations if location and "://" not in location}
    sources = {}
    for line in _TABLE.read_bytes().splitlines() if _TABLE.exists() else ():
        source, point = line.split(b" ")[3:5]
        sources[Path(os.fsdecode(_ESCAPE.sub(lambda code: bytes([int(code[1], 8)]), point)))] = source
    return {path: sources[path] for path in paths & sources.keys()}
