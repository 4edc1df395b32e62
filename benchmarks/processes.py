"""Commands and servers as processes of their own, timed."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import psutil

KEY = "benchmark-key"


def _environment(settings: dict[str, str]) -> dict[str, str]:
    """None of the caller's own settings, so that a benchmark can't touch a real model or database."""
    return {name: value for name, value in os.environ.items() if not name.startswith("REELKIN_")} | settings


def run_reelkin(settings: dict[str, str], *words: str) -> tuple[float, int]:
    """Seconds, and peak bytes of memory."""
    command, start = [str(Path(sys.executable).with_name("reelkin")), *words], time.perf_counter()
    process, peak = psutil.Popen(command, env=_environment(settings), stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"error: reelkin {' '.join(words)} failed")
    return time.perf_counter() - start, peak


@dataclass
class Server:
    process: psutil.Process
    connection: HTTPConnection
    ready_seconds: float = 0

    def ask(self, method: str, path: str, body: bytes | None = None) -> bytes:
        self.connection.request(method, path, body, {"Authorization": f"Bearer {KEY}"})
        response = self.connection.getresponse()
        content = response.read()
        if response.status >= 300:
            sys.exit(f"error: {path} answered {response.status}: {content.decode()}")
        return content

    def private_bytes(self) -> int:
        """What a further worker would add: all but the pages of files, which workers share."""
        return sum(area.anonymous for area in self.process.memory_maps())


@contextmanager
def serving(settings: dict[str, str]) -> Iterator[Server]:
    """One worker on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "uvicorn", "app.main:app", f"--port={port}", "--log-level=error"]
    start = time.perf_counter()
    with (
        subprocess.Popen(command, env=_environment(settings) | {"REELKIN_API_KEY": KEY}) as process,
        closing(HTTPConnection("127.0.0.1", port)) as connection,
    ):
        try:
            server = Server(psutil.Process(process.pid), connection)
            while connection.sock is None and process.poll() is None:
                time.sleep(0.02)
                with suppress(ConnectionRefusedError):
                    connection.connect()
            server.ask("GET", "/readyz")
            server.ready_seconds = time.perf_counter() - start
            yield server
        finally:
            process.terminate()
