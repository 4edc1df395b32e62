"""How fast a server on loopback answers, under wrk."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from benchmarks.processes import KEY, Server, on_core


class Request(NamedTuple):
    method: str
    path: str
    body: Any = None  # text is sent as CSV, and anything else as JSON

    def record(self) -> bytes:
        is_csv = isinstance(self.body, str)
        body = self.body.encode() if is_csv else b"" if self.body is None else orjson.dumps(self.body)
        return f"{self.method} {self.path} {'text/csv' if is_csv else 'application/json'} ".encode() + body + b"\x1e"


class Speed(NamedTuple):
    per_second: float
    p99_ms: float


def load(
    server: Server, requests: list[Request], seconds: int, connections: int = 16, core: int | None = None
) -> Speed:
    with tempfile.NamedTemporaryFile("wb") as file:
        file.writelines(request.record() for request in requests)
        file.flush()
        script, address = Path(__file__).with_name("requests.lua"), f"http://127.0.0.1:{server.connection.port}"
        wrk = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", f"-s{script}", address]
        result = subprocess.run([*on_core(core), *wrk, "--", file.name, KEY], check=True, capture_output=True)
    rate, p99, failures = map(float, result.stdout.split()[-3:])
    if failures:
        sys.exit(f"error: {failures:.0f} requests failed, of the kind {requests[0].method} {requests[0].path}")
    return Speed(rate, p99)
