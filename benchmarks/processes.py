"""Commands and servers as processes of their own, timed."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import orjson
import psutil

KEY = "benchmark-key"

_PATIENCE = 120  # seconds


def _environment(settings: dict[str, str]) -> dict[str, str]:
    """None of the caller's own settings, so that a benchmark can't touch a real model or database."""
    return {name: value for name, value in os.environ.items() if not name.startswith("REELKIN_")} | settings


def run_python(settings: dict[str, str], *words: str | Path) -> tuple[float, int]:
    """Seconds, and peak bytes of memory."""
    start = time.perf_counter()
    process = psutil.Popen([sys.executable, *words], env=_environment(settings), stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"error: python {' '.join(map(str, words))} failed")
    return time.perf_counter() - start, peak


def run_reelkin(settings: dict[str, str], *words: str | Path) -> tuple[float, int]:
    return run_python(settings, Path(sys.executable).with_name("reelkin"), *words)


@dataclass
class Server:
    process: psutil.Process
    connection: HTTPConnection
    ready_seconds: float = 0

    def ask(self, method: str, path: str, body: Any = None) -> Any:
        """JSON goes in and comes out."""
        status, content = self._send(method, path, None if body is None else orjson.dumps(body))
        if status >= 300:
            sys.exit(f"error: {path} answered {status}: {content.decode()}")
        return orjson.loads(content) if content else None

    def is_ready(self) -> bool:
        try:
            return self._send("GET", "/readyz", None)[0] == 200
        except ConnectionRefusedError:
            self.connection.close()
            return False

    def _send(self, method: str, path: str, body: bytes | None) -> tuple[int, bytes]:
        headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
        self.connection.request(method, path, body, headers)
        response = self.connection.getresponse()
        return response.status, response.read()

    def private_bytes(self) -> int:
        """What a further worker would add: all but the pages of files, which workers share."""
        return sum(area.anonymous for area in self.process.memory_maps())


@contextmanager
def serving(settings: dict[str, str], app: str = "app.main:app", core: int | None = None) -> Iterator[Server]:
    """One worker on loopback, once it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [f"--port={port}", "--log-level=error", "--no-access-log", "--timeout-keep-alive=3600"]
    command, start = [*on_core(core), sys.executable, "-m", "uvicorn", app, *options], time.perf_counter()
    with (
        subprocess.Popen(command, env=_environment(settings) | {"REELKIN_API_KEY": KEY}) as process,
        closing(HTTPConnection("127.0.0.1", port)) as connection,
    ):
        try:
            server = Server(psutil.Process(process.pid), connection)
            while not server.is_ready():
                if process.poll() is not None or time.perf_counter() > start + _PATIENCE:
                    sys.exit(f"error: {app} did not become ready")
                time.sleep(0.02)
            server.ready_seconds = time.perf_counter() - start
            yield server
        finally:
            process.terminate()


def on_core(core: int | None) -> list[str]:
    return [] if core is None else ["taskset", "--cpu-list", str(core)]
