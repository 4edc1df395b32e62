import os

# Before NumPy loads: tests run side by side, and pools of threads stall when they share cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

_DATA = Path(os.environ.get("REELKIN_TEST_DATA") or os.devnull).resolve()


@pytest.fixture(scope="session")
def real_data():
    """The folder of public rating archives, which are not part of the project."""
    return _DATA


def pytest_collection_modifyitems(config, items):
    if not _DATA.is_dir():
        config.hook.pytest_deselected(items=[item for item in items if "real_data" in item.fixturenames])
        items[:] = [item for item in items if "real_data" not in item.fixturenames]


def pytest_terminal_summary(terminalreporter):
    if not _DATA.is_dir():
        terminalreporter.line("The tests on public data sets were left out: REELKIN_TEST_DATA names no folder.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a skip fails in CI: {report.longrepr[-1]}"
    return report
