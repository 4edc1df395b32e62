"""Commands and servers as processes of their own, timed."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from benchmarks.client import KEY, Client

_REELKIN = "app.main:app", "--http=app.serving.connections:Connection"  # as `reelkin serve` runs it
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


class Server(Client):
    """A running server, and one connection to it."""

    def __init__(self, process: psutil.Process, port: int) -> None:
        super().__init__(port)
        self.process, self.port, self.ready_seconds = process, port, 0.0

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes())

    def private_bytes(self) -> int:
        """What a further worker would add: all but the pages of files, which workers share."""
        return max(sum(area.anonymous for area in process.memory_maps()) for process in self._processes())

    def spread(self, workers: int, each: int) -> list[Client]:
        """Connections that go to the workers in turn, once all are ready. The kernel alone would favor one worker."""
        found, deadline = defaultdict(list), time.monotonic() + _PATIENCE
        while sum(map(len, found.values())) < workers * each:
            if time.monotonic() > deadline:
                sys.exit(f"error: only {len(found)} of the {workers} workers became ready")
            burst = [Client(self.port) for _ in range(workers * each)]
            for client in burst:
                client.connection.connect()
            ready = {client.connection.sock.getsockname(): client for client in burst if client.is_ready()}
            for process in self._processes():
                for link in process.net_connections("tcp4"):
                    if link.raddr in ready and len(found[process.pid]) < each:
                        found[process.pid].append(ready[link.raddr])
                        burst.remove(ready[link.raddr])
            for client in burst:
                client.close()
            time.sleep(0.1)
        return [client for turn in zip(*found.values(), strict=True) for client in turn]

    def _processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children()]


@contextmanager
def serving(
    settings: dict[str, str], peer: str | None = None, core: int | None = None, workers: int = 1
) -> Iterator[Server]:
    """Reelkin, or the application `peer`, on loopback, once a worker is ready."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [f"--port={port}", f"--workers={workers}", "--log-level=error", "--no-access-log"]
    command = [sys.executable, "-m", "uvicorn", *([peer] if peer else _REELKIN), *options, "--timeout-keep-alive=3600"]
    start = time.perf_counter()
    with (
        subprocess.Popen([*on_core(core), *command], env=_environment(settings) | {"REELKIN_API_KEY": KEY}) as process,
        closing(Server(psutil.Process(process.pid), port)) as server,
    ):
        try:
            while not server.is_ready():
                if process.poll() is not None or time.perf_counter() > start + _PATIENCE:
                    sys.exit(f"error: {peer or 'Reelkin'} did not become ready")
                time.sleep(0.02)
            server.ready_seconds = time.perf_counter() - start
            yield server
        finally:
            process.terminate()


def settings_for(models: Path) -> dict[str, str]:
    return {"REELKIN_MODEL_DIR": str(models)}


@contextmanager
def copy_of(models: Path) -> Iterator[Path]:
    """A model folder with an empty database, which a benchmark may write to."""
    with tempfile.TemporaryDirectory() as folder:
        yield shutil.copytree(models, Path(folder, "models"), ignore=shutil.ignore_patterns("live.db*", "DATABASE"))


def on_core(core: int | None) -> list[str]:
    return [] if core is None else ["taskset", "--cpu-list", str(core)]
