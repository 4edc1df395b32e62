import math

import numpy as np
import orjson

from reelkin.artifacts import serializing
from reelkin.data.scale import Scale


def test_what_is_saved_comes_back_through_json(tmp_path):
    array = np.arange(3, dtype=np.int32)
    plain = (Scale(-math.inf, 1.5), (), None, "text", True, 7)
    layout = serializing.Writer(tmp_path).save((plain, np.float32("nan"), array, array, np.empty((0, 2))))
    same, nan, first, second, empty = serializing.load(orjson.loads(orjson.dumps(layout)), tmp_path)
    assert repr(same) == repr(plain)
    assert math.isnan(nan)
    assert (first.tolist(), first.dtype, second.tolist(), empty.shape) == ([0, 1, 2], np.int32, [0, 1, 2], (0, 2))
    assert np.shares_memory(first, second), "an array that is held twice is written once"


def test_small_arrays_of_any_type_and_order_share_one_file(tmp_path):
    grid = np.arange(12.0).reshape(3, 4)
    arrays = np.array([True]), grid, grid.T, grid[::2, 1], np.array([b"ab", b"c"]), np.array(7, np.int16), grid[:0]
    loaded = serializing.load(orjson.loads(orjson.dumps(serializing.Writer(tmp_path).save(arrays))), tmp_path)
    for array, same in zip(arrays, loaded, strict=True):
        np.testing.assert_array_equal(same, array, strict=True)
        assert (same.flags.fnc, same.ctypes.data % 64) == (array.flags.fnc, 0)
    assert len(list(tmp_path.iterdir())) == 1
