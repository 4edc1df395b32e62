import math

import numpy as np
import orjson

from reelkin.artifacts import serializing
from reelkin.data.scale import Scale


def test_what_is_saved_comes_back_through_json(tmp_path):
    array = np.arange(3, dtype=np.int32)
    plain = (Scale(-math.inf, 1.5), (), None, "text", True, 7)
    layout = serializing.save((plain, np.float32("nan"), array, array, np.empty((0, 2))), tmp_path)
    same, nan, first, second, empty = serializing.load(orjson.loads(orjson.dumps(layout)), tmp_path)
    assert repr(same) == repr(plain)
    assert math.isnan(nan)
    assert (first.tolist(), first.dtype, second.tolist(), empty.shape) == ([0, 1, 2], np.int32, [0, 1, 2], (0, 2))
    assert len(list(tmp_path.iterdir())) == 2, "an array that is held twice is written once"
