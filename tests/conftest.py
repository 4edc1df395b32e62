import os

# Before NumPy loads: tests run side by side, and pools of threads stall when they share cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Tests start dozens of processes. With no bytecode on disk, each would spend seconds compiling its imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

sys.dont_write_bytecode = False
pytest_plugins = ["tests.support.fixtures"]

settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

_DATA = Path(os.environ.get("REELKIN_TEST_DATA") or os.devnull).resolve()
_COMPOSE = shutil.which("docker-compose")
# Debian can't supply what these fixtures need. Without it, the tests that use them are left out, and a line says so.
_LACKING = {
    name: reason
    for name, is_there, reason in (
        ("real_data", _DATA.is_dir(), "REELKIN_TEST_DATA names no folder of public data sets"),
        ("compose", _COMPOSE, "docker-compose is not on the PATH"),
    )
    if not is_there
}


@pytest.fixture(scope="session")
def real_data():
    """The folder of public rating archives, which are not part of the project."""
    return _DATA


@pytest.fixture(scope="session")
def compose():
    return _COMPOSE


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if _LACKING.keys() & item.fixturenames])
    items[:] = [item for item in items if not _LACKING.keys() & item.fixturenames]


def pytest_terminal_summary(terminalreporter):
    for name, reason in _LACKING.items():
        terminalreporter.line(f"The tests that use `{name}` are left out: {reason}.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a skip fails in CI: {report.longrepr[-1]}"
    return report
