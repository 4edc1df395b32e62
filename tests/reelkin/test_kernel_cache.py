import importlib
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from reelkin.base import kernel_cache

SOURCE = """
from reelkin.base.kernels import kernel

@kernel
def total(values):
    return values[0] + values[1] + {extra}
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives a kernel as a new process would have it: with nothing but what is on disk."""
    monkeypatch.setattr(kernel_cache, "_FOLDER", tmp_path / "cache")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def load(extra=0):
        (tmp_path / "sums.py").write_text(SOURCE.format(extra=extra))
        for memo in (kernel_cache._digest, kernel_cache._text):
            memo.cache_clear()
        sys.modules.pop("sums", None)
        importlib.invalidate_caches()
        return importlib.import_module("sums").total

    return load


def answer_and_hit(total, values=(1, 2)):
    return total(np.array(values)), bool(total.stats.cache_hits)


def test_a_kernel_is_compiled_once_for_each_source(fresh):
    assert [answer_and_hit(fresh(extra)) for extra in (0, 0, 10)] == [(3, False), (3, True), (13, False)]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda whole: whole[:900] + bytes(200) + whole[1100:]])
def test_a_damaged_file_is_replaced(fresh, tmp_path, damage):
    answer_and_hit(fresh())
    (file,) = (tmp_path / "cache").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [answer_and_hit(fresh()) for _ in range(2)] == [(3, False), (3, True)]


def test_two_that_compile_different_types_at_once_keep_both(fresh):
    first, second = fresh(), fresh()
    first(np.array([1, 2]))
    second(np.array([0.5, 2]))
    assert [answer_and_hit(fresh(), values) for values in ((1, 2), (0.5, 2))] == [(3, True), (2.5, True)]


def test_bounds_are_checked_on_request_even_if_the_cache_is_warm(tmp_path):
    (tmp_path / "sums.py").write_text(SOURCE.format(extra=0))
    command = [sys.executable, "-c", "import numpy, sums; sums.total(numpy.ones(2)[:1])"]
    settings = [os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": flag} for flag in "01"]
    unchecked, checked = (subprocess.run(command, cwd=tmp_path, env=env, capture_output=True) for env in settings)
    assert unchecked.returncode == 0
    assert b"IndexError" in checked.stderr


def test_other_code_can_use_numba_in_the_same_process():
    importlib.import_module("reelkin.recommend.lists")
    assert numba.vectorize(["float64(float64)"])(lambda value: 2 * value)(np.ones(2)).tolist() == [2, 2]


def test_a_cache_that_cannot_be_written_is_no_error(fresh, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert answer_and_hit(fresh()) == (3, False)
