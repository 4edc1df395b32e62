"""Runs `reelkin` on a site: in this process, or in one of its own."""

import io
import itertools
import multiprocessing
import os
import pkgutil
import signal
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from unittest import mock

from cli.main import main as reelkin

REELKIN = str(Path(sys.executable).with_name("reelkin"))


def run(site, *words):
    """What the command printed. A refusal is a SystemExit with its message."""
    with mock.patch.dict(os.environ, site.environment(), clear=True), redirect_stdout(io.StringIO()) as printed:
        reelkin(list(map(str, words)))
    return printed.getvalue()


@contextmanager
def started(site, *words, program=REELKIN, **options):
    """The running process, with both of its streams as `stdout`. It is killed when the block ends."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = [program, *map(str, words)]
    with subprocess.Popen(command, env=site.environment(), cwd=site.path, **(streams | options)) as process:
        try:
            yield process
        finally:
            process.kill()


def killed_at(site, function, call, *words):
    """The exit code of a command that gets SIGKILL just as it makes that call, counted from 1, to that function."""
    process = multiprocessing.get_context("forkserver").Process(
        target=_run_until, args=(site.environment(), function, call, list(map(str, words)))
    )
    multiprocessing.set_forkserver_preload(["tests.support.site"])
    process.start()
    process.join()
    return process.exitcode


def _run_until(environment, function, call, words):
    original, calls = pkgutil.resolve_name(function), itertools.count(1)

    def counted(*arguments, **options):
        if next(calls) == call:
            signal.raise_signal(signal.SIGKILL)
        return original(*arguments, **options)

    with mock.patch.dict(os.environ, environment, clear=True), mock.patch(function, counted):
        reelkin(words)


def read_until(process, text):
    lines = []
    for line in process.stdout:
        lines.append(line)
        if text in line:
            return "".join(lines)
    raise AssertionError(f"the process ended without printing {text!r}:\n{''.join(lines)}")
