"""The limits that a container or a systemd unit puts on this process, under cgroup v1 or v2."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def free_memory(root: Path = Path("/")) -> float:
    """Bytes left under the tightest limit. Cached files can be dropped, so they don't count as used."""
    free = math.inf
    for group in _groups("memory", root):
        for limit, used in (("memory.max", ("anon", "shmem")), ("memory.limit_in_bytes", ("total_rss", "total_shmem"))):
            with suppress(OSError, ValueError):  # the other version's file, or "max"
                usage = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
                free = min(free, int((group / limit).read_text()) - sum(int(usage.get(name, 0)) for name in used))
    return free


def core_quota(root: Path = Path("/")) -> float:
    """How many cores' worth of time the tightest limit allows."""
    cores = math.inf
    for group in _groups("cpu", root):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                quota, period = (int(word) for name in names for word in (group / name).read_text().split())
                cores = min(cores, quota / period if quota > 0 else math.inf)
    return cores


def _groups(controller: str, root: Path) -> Iterator[Path]:
    """The folders of this process's group and of those above it, each of which may set a limit."""
    with suppress(FileNotFoundError):  # not Linux
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                yield from (root / "sys/fs/cgroup" / controllers / part for part in (group, *group.parents))
