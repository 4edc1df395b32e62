import math

import pytest

from offline.compute import cgroups

SYSTEMD_V2 = {
    "proc/self/cgroup": "0::/site.slice/reelkin.service\n",
    "sys/fs/cgroup/site.slice/memory.max": "1000\n",
    "sys/fs/cgroup/site.slice/memory.stat": "anon 300\nfile 600\nshmem 100\n",
    "sys/fs/cgroup/site.slice/cpu.max": "max 100000\n",
    "sys/fs/cgroup/site.slice/reelkin.service/memory.max": "max\n",
    "sys/fs/cgroup/site.slice/reelkin.service/memory.stat": "anon 10\n",
    "sys/fs/cgroup/site.slice/reelkin.service/cpu.max": "150000 100000\n",
}
# A container is told its group's path on the host, and sees that group as the root.
DOCKER_V1 = {
    "proc/self/cgroup": "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n1:name=systemd:/docker/abc\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
    "sys/fs/cgroup/memory/memory.stat": "total_cache 600\ntotal_rss 400\n",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "150000\n",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
}
NO_QUOTA = DOCKER_V1 | {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}


@pytest.mark.parametrize(
    ("files", "memory", "cores"),
    [(SYSTEMD_V2, 600, 1.5), (DOCKER_V1, 600, 1.5), (NO_QUOTA, 600, math.inf), ({}, math.inf, math.inf)],
)
def test_the_tightest_limit_counts(tmp_path, files, memory, cores):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert (cgroups.free_memory(tmp_path), cgroups.core_quota(tmp_path)) == (memory, cores)
