"""How fast a server on loopback answers, under wrk."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.client import KEY, Request
from benchmarks.processes import Server, on_core


class Speed(NamedTuple):
    per_second: float
    p99_ms: float


def load(server: Server, requests: list[Request], seconds: int, core: int) -> Speed:
    with tempfile.NamedTemporaryFile("wb") as file:
        file.writelines(
            f"{one.method} {one.path} {one.content_type} ".encode() + one.content + b"\x1e" for one in requests
        )
        file.flush()
        script, address = Path(__file__).with_name("requests.lua"), f"http://127.0.0.1:{server.port}"
        wrk = ["wrk", "-t1", "-c16", f"-d{seconds}s", "--timeout=30s", f"-s{script}", address]
        result = subprocess.run([*on_core(core), *wrk, "--", file.name, KEY], check=True, capture_output=True)
    rate, p99, failures = map(float, result.stdout.split()[-3:])
    if failures:
        sys.exit(f"error: {failures:.0f} requests failed, of the kind {requests[0].method} {requests[0].path}")
    return Speed(rate, p99)
