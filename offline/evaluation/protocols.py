"""The questions that an evaluation can ask, and the data that each one needs."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from reelkin.data.dataset import Dataset
from reelkin.data.events import Kind

REFERENCES_PER_QUERY = 10
_LONGEST_NUMBER = 18  # digits that fit 64 bits


class Protocol(StrEnum):
    """In the order in which they are trusted to choose a method: those that can't learn from the future lead."""

    LIVE = "live"
    STREAM = "stream"
    RETURNING = "returning"
    LIKED = "liked"
    RANDOM = "random"
    RATINGS = "ratings"
    NEW = "new"
    WATCH_AUC = "watch-auc"
    WATCH_AUC_PUBLISHED = "watch-auc-published"


class Baseline(StrEnum):
    """Simple methods to measure against. No build makes them."""

    POPULARITY = "popularity"
    TRENDING = "trending"
    LIVE_TRENDING = "live-trending"
    GENRES = "genres"
    BIAS = "bias"
    LR_HASHING = "lr-hashing"


class Outline(NamedTuple):
    question: str
    baselines: tuple[Baseline, ...]
    sweep: tuple[int, ...] = (5, 10, 25, 50, 100, 200)  # the values of k to try beside the build's own


_COUNTS = Baseline.POPULARITY, Baseline.TRENDING

OUTLINES = {
    Protocol.LIVE: Outline(
        "After the build, a user brings their history so far. Which five movies do they watch next?", _COUNTS
    ),
    Protocol.STREAM: Outline(
        "After the build, everyone's ratings go on arriving. Which five movies does a user watch next?",
        (*_COUNTS, Baseline.LIVE_TRENDING),
        (),
    ),
    Protocol.RETURNING: Outline(
        "A known user comes back after the build. Which five movies do they watch next?", _COUNTS
    ),
    Protocol.LIKED: Outline("Given 80% of a user's movies, which of the others did they like?", (Baseline.POPULARITY,)),
    Protocol.RANDOM: Outline("Given 80% of a user's movies, which are the other 20%?", (Baseline.POPULARITY,)),
    Protocol.RATINGS: Outline("Given 90% of the ratings, what are the others?", (Baseline.BIAS,), (5, 15, 50, 200)),
    Protocol.NEW: Outline(
        "A tenth of the movies have details but no ratings. Which of those does a user watch?", (Baseline.GENRES,), ()
    ),
    Protocol.WATCH_AUC: Outline(
        "Given 80% of a new user's movies, do the other 20% score above movies that they did not watch?",
        (Baseline.POPULARITY, Baseline.LR_HASHING),
    ),
    Protocol.WATCH_AUC_PUBLISHED: Outline(
        "Given all of a new user's movies, do those same movies score above random numbers taken as movie ids?",
        (Baseline.POPULARITY, Baseline.LR_HASHING),
    ),
}


def obstacle(protocol: Protocol, data: Dataset) -> str | None:
    """Why the protocol can't run on this data, if it can't."""
    ratings = data.ratings
    match protocol:
        case Protocol.LIVE | Protocol.STREAM | Protocol.RETURNING if ratings.times is None:
            return "the data has no timestamps"
        case Protocol.LIKED if data.scale is None and Kind.LIKED not in ratings.kinds:
            return "the data has no ratings and no likes"
        case Protocol.RATINGS if np.isnan(ratings.stars).all():
            return "the data has watches but no ratings"
        case Protocol.NEW if not len(data.catalog.genres.codes) and not data.catalog.attributes:
            return "the catalog has no genres or other details"
        case Protocol.WATCH_AUC | Protocol.WATCH_AUC_PUBLISHED if ratings.user_count <= REFERENCES_PER_QUERY:
            return f"it needs at least {REFERENCES_PER_QUERY + 1} users"
        case Protocol.WATCH_AUC_PUBLISHED:
            for movie in data.movies:
                if not movie.isdecimal() or len(movie) > _LONGEST_NUMBER:
                    return f"it needs movie ids that are whole numbers of up to {_LONGEST_NUMBER} digits, not {movie!r}"
    return None
