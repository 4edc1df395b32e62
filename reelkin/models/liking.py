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


def liking_chances(anyones: Floats, own: Floats, spread: float, slack: float = USUAL_SLACK) -> Floats:
    """From how far above the mean of all opinions a movie should lie, for anyone and for this viewer.

    A gentle sigmoid, which is half way at `slack` times the `spread` of all opinions below that mean, favors the better
    of two good movies. A steep one, further down, keeps out what the viewer would hate and what nearly everyone hates.
    """
    chances = np.empty(len(own), np.float32)
    _write_chances(anyones, own, spread, slack, chances)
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


@brief_kernel
def _write_chances(anyones: Floats, own: Floats, spread: float, slack: float, chances: Floats) -> None:
    for at in range(len(own)):
        gentle = np.exp(np.float32(-_GENTLE_SLOPE * (own[at] / spread + slack)))
        steep = np.exp(np.float32(-_STEEP_SLOPE * (min(own[at], anyones[at]) / spread + _STEEP_SLACK)))
        chances[at] = 1 / min((1 + gentle) * (1 + steep), 1e9)
