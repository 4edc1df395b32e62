"""The chance that the viewer would like a movie, from the opinion that they are expected to have of it."""

import numpy as np

from reelkin.base.arrays import Floats
from reelkin.base.kernels import kernel
from reelkin.models.config import RankerConfig


@kernel
def liking_chances(config: RankerConfig, spread: float, expected: Floats) -> Floats:
    """`expected` is how far above the mean each opinion should be, and `spread` that of all opinions.

    A gentle sigmoid favors the better of two good movies. A steep one, further down, keeps out what would be hated.
    """
    chances = np.empty(len(expected), np.float32)
    for at in range(len(expected)):
        standard = np.float32(expected[at] / spread)
        gentle = np.exp(np.float32(-config.liking_slope) * (standard + np.float32(config.liking_slack)))
        steep = np.exp(np.float32(-config.hating_slope) * (standard + np.float32(config.hating_slack)))
        chances[at] = 1 / min((1 + gentle) * (1 + steep), 1e9)
    return chances
