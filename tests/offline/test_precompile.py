import json
import pkgutil
import subprocess
from contextlib import suppress
from unittest import mock

import numba
import numpy as np

from offline.compute import precompile
from reelkin.base.handle import handle
from reelkin.data.scale import Scale


def test_argument_types_survive_the_list():
    arguments = np.zeros((2, 2), np.float32).T, np.zeros(1, bool), Scale(1.0, 5.0), (1, 2.0), None, b"id", True
    kinds = list(map(numba.typeof, [*arguments, np.zeros(1, "u1,f8"), handle(arguments[2])]))
    assert [precompile.restore(json.loads(json.dumps(precompile.describe(kind)))) for kind in kinds] == kinds


def test_the_list_is_mostly_up_to_date():
    calls, current = list(map(json.loads, precompile.CALLS.read_text().splitlines())), 0
    for name, arguments in calls:
        with suppress(AttributeError, ImportError):
            current += pkgutil.resolve_name(name).py_func.__code__.co_argcount == len(precompile.restore(arguments))
    assert current > 0.8 * len(calls), "renew it with: python -m benchmarks.kernels"


def test_helpers_start_at_the_first_compile_and_end_with_the_build(monkeypatch):
    helpers, start = [], subprocess.Popen
    monkeypatch.setattr(precompile, "core_count", lambda: 2)
    with (
        mock.patch("subprocess.Popen", lambda **options: helpers.append(start(**options)) or helpers[-1]),
        precompile.compiling_ahead(),
    ):
        assert not helpers
        for number in (1, 1.5):
            numba.njit(lambda value: value)(number)
        assert [helper.poll() for helper in helpers] == [None]
    assert helpers[0].poll() is not None
