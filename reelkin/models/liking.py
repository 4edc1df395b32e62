"""What counts as liking a movie, and what an expected dislike costs a score. All lists and rows use these two."""

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Mask
from reelkin.base.kernels import brief_kernel
from reelkin.data.events import Kind

MIDDLE = 0.5  # an opinion below this is a dislike
USUAL_OPINION = 0.7
USUAL_SLACK = 0.7

_STANDARD_DAMPING = 10  # usual opinions that are added to a viewer's own
_GENTLE_SLOPE = 2.3
_STEEP_SLOPE, _STEEP_SLACK = 12.0, 1.4


def liked(given: Floats, kinds: Kinds) -> Mask:
    """By the viewer's own standard: an opinion that reaches their mean one, or a whole watch with no opinion."""
    likes = np.empty(len(given), np.bool_)
    _mark_likes(given, kinds, likes)
    return likes


@brief_kernel
def liking_chance(anyones: float, own: float, spread: float, slack: float) -> float:
    """From how far above the mean of all opinions a movie should lie, for anyone and for this viewer.

    A gentle sigmoid, which is half way at `slack` times the `spread` of all opinions below that mean, favors the better
    of two good movies. A steep one, further down, keeps out what the viewer would hate and what nearly everyone hates.
    """
    gentle = np.exp(np.float32(-_GENTLE_SLOPE * (own / spread + slack)))
    steep = np.exp(np.float32(-_STEEP_SLOPE * (min(own, anyones) / spread + _STEEP_SLACK)))
    chance: float = 1 / min((1 + gentle) * (1 + steep), 1e9)
    return chance


@brief_kernel
def anyones_chances(likings: Floats, spread: float) -> Floats:
    """The same for someone of whom nothing is known."""
    chances = np.empty(len(likings), np.float32)
    for at in range(len(likings)):
        chances[at] = liking_chance(likings[at], float(likings[at]), spread, float(USUAL_SLACK))
    return chances


@brief_kernel
def _mark_likes(given: Floats, kinds: Kinds, likes: Mask) -> None:
    total, count = _STANDARD_DAMPING * USUAL_OPINION, _STANDARD_DAMPING
    for opinion in given:
        if not np.isnan(opinion):
            total, count = total + opinion, count + 1
    standard = max(total / count - 1e-4, MIDDLE + 1e-4)
    for at in range(len(given)):
        likes[at] = kinds[at] == Kind.WATCHED.value if np.isnan(given[at]) else given[at] >= standard
