"""The questions that an evaluation can ask, and the data that each one needs."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from reelkin.data.dataset import Dataset

REFERENCES_PER_QUERY = 10
_LONGEST_NUMBER = 18  # digits that fit 64 bits


class Protocol(StrEnum):
    RANDOM = "random"
    RETURNING = "returning"
    LIVE = "live"
    RATINGS = "ratings"
    WATCH_AUC = "watch-auc"
    WATCH_AUC_PUBLISHED = "watch-auc-published"


class Rival(StrEnum):
    """The baselines, which use no neighbors."""

    POPULARITY = "popularity"
    TRENDING = "trending"
    BIAS = "bias"
    LR_HASHING = "lr-hashing"


class Outline(NamedTuple):
    question: str
    rivals: tuple[Rival, ...]
    sweep: tuple[int, ...] = (5, 10, 25, 50, 100, 200)


OUTLINES = {
    Protocol.RANDOM: Outline("Given 80% of a user's movies, which are the other 20%?", (Rival.POPULARITY,)),
    Protocol.RETURNING: Outline(
        "A known user comes back after the build. Which five movies come next?", (Rival.POPULARITY, Rival.TRENDING)
    ),
    Protocol.LIVE: Outline(
        "After the build, a user brings their history so far. Which five movies come next?",
        (Rival.POPULARITY, Rival.TRENDING),
    ),
    Protocol.RATINGS: Outline("Given 90% of the ratings, what are the others?", (Rival.BIAS,), (5, 15, 50, 200)),
    Protocol.WATCH_AUC: Outline(
        "Given 80% of a new user's movies, do the other 20% score above movies that they did not watch?",
        (Rival.POPULARITY, Rival.LR_HASHING),
    ),
    Protocol.WATCH_AUC_PUBLISHED: Outline(
        "Given all of a new user's movies, do those same movies score above random numbers taken as movie ids?",
        (Rival.POPULARITY, Rival.LR_HASHING),
    ),
}


def obstacle(protocol: Protocol, data: Dataset) -> str | None:
    """Why the protocol can't run on this data, if it can't."""
    ratings = data.ratings
    match protocol:
        case Protocol.RETURNING | Protocol.LIVE if ratings.times is None:
            return "the data has no timestamps"
        case Protocol.RATINGS if np.isnan(ratings.stars).all():
            return "the data has watches but no ratings"
        case Protocol.WATCH_AUC | Protocol.WATCH_AUC_PUBLISHED if ratings.user_count <= REFERENCES_PER_QUERY:
            return f"it needs at least {REFERENCES_PER_QUERY + 1} users"
        case Protocol.WATCH_AUC_PUBLISHED:
            for movie in data.movies:
                if not movie.isdecimal() or len(movie) > _LONGEST_NUMBER:
                    return f"it needs movie ids that are whole numbers of up to {_LONGEST_NUMBER} digits, not {movie!r}"
    return None
