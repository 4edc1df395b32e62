"""The chance that the viewer would like a movie, from the opinion that they are expected to have of it."""

import numpy as np

from reelkin.base.arrays import Floats
from reelkin.base.kernels import kernel
from reelkin.models.config import RankerConfig


@kernel
def liking_chances(config: RankerConfig, spread: float, likings: Floats, tastes: Floats) -> Floats:
    """The viewer's opinion should lie `likings` + `tastes` above the mean. `spread` is that of all opinions.

    A gentle sigmoid favors the better of two good movies. A steep one, further down, keeps out what the viewer would
    hate, and what nearly everyone hates.
    """
    chances = np.empty(len(likings), np.float32)
    for at in range(len(likings)):
        own, worst = (likings[at] + tastes[at]) / spread, (likings[at] + min(tastes[at], 0)) / spread
        gentle = np.exp(np.float32(-config.liking_slope * (own + config.liking_slack)))
        steep = np.exp(np.float32(-config.hating_slope * (worst + config.hating_slack)))
        chances[at] = 1 / min((1 + gentle) * (1 + steep), 1e9)
    return chances
