"""The ways to hold ratings out. They share no code with Reelkin's own validation, so a fault there can't hide here."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reelkin.base.errors import InputError

UNDATED = ["user", "movie", "rating"]
MAX_CASES = 3000
TARGETS = 5


@dataclass(frozen=True)
class Case:
    """One question: given `history`, oldest first, which movies come next?"""

    user: str
    history: pd.DataFrame
    targets: frozenset[str]
    asked_at: int | None = None  # set when the history travels with the request
    place: int | None = None  # how many ratings, of all users, came before that moment


def lowest_like(table: pd.DataFrame) -> float:
    """A like is a rating in the top quarter of the scale."""
    return table.rating.max() - (table.rating.max() - table.rating.min()) / 4


def hold_out_ratings(table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Hold out a random tenth of the rows; ask for up to 200,000 of those whose movie is known."""
    table = table[UNDATED].dropna()
    held = np.random.default_rng(seed).random(len(table)) < 0.1
    train, test = table[~held], table[held]
    test = test[test.movie.isin(train.movie.unique())]
    return train, test.sample(min(len(test), 200_000), random_state=seed)


def hold_out_random(table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, list[Case]]:
    """Hold out a random fifth of each user's movies. Training gets no timestamps."""
    table = table[UNDATED].sample(frac=1, random_state=seed)
    users = table.groupby("user", sort=False)
    held = users.cumcount() < users.movie.transform("size") // 5
    train, test = table[~held], table[held]
    return train, _stored_cases(train, test, seed)


def hold_out_liked(table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, list[Case]]:
    """As `hold_out_random`, but only the movies that the user liked are targets."""
    train, cases = hold_out_random(table, seed)
    asked = table[table.user.isin([case.user for case in cases]) & (table.rating >= lowest_like(table))]
    liked = asked.groupby("user").movie.agg(frozenset)
    cases = [replace(case, targets=case.targets & liked.get(case.user, frozenset())) for case in cases]
    return train, [case for case in cases if case.targets]


def hold_out_movies(table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, list[Case], list[str]]:
    """Hold out every rating of a random tenth of the movies. Returns training rows, cases, and those movies."""
    table, movies = table[UNDATED], np.sort(table.movie.unique())
    new = movies[np.random.default_rng(seed).random(len(movies)) < 0.1].tolist()
    train, test = table[~table.movie.isin(new)], table[table.movie.isin(new)]
    return train, _stored_cases(train, test[test.user.isin(train.user.unique())], seed), new


def in_time_order(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Ties fall at random. The index is each row's place in time."""
    return table.sample(frac=1, random_state=seed).sort_values("timestamp", kind="stable").reset_index(drop=True)


def cut_in_time(table: pd.DataFrame, seed: int, cut: float) -> tuple[pd.DataFrame, list[Case], list[Case]]:
    """Train on everything up to one instant. Returns training rows, returning cases, live cases.

    returning: a user known at the cut comes back; the targets are their next five movies.
    live: at some moment after the cut, given all that the user has rated so far, the next five.
    """
    if "timestamp" not in table:
        raise InputError("returning, live and stream need a timestamp on every rating")
    table = in_time_order(table, seed)
    before = table.timestamp <= table.timestamp.quantile(cut)
    train, later = table[before], table[~before]
    returning = _stored_cases(train, later[later.user.isin(train.user.unique())].groupby("user").head(TARGETS), seed)

    position = table.groupby("user").cumcount()
    moments = table.assign(position=position)[~before & (position >= 3)]
    moments = moments.sample(frac=1, random_state=seed).groupby("user").head(3).head(MAX_CASES)
    timelines = dict(list(table[table.user.isin(moments.user)].groupby("user")))
    live = [
        Case(user, timelines[user].iloc[:at], frozenset(timelines[user].movie.iloc[at : at + TARGETS]), when, place)
        for place, user, at, when in moments[["user", "position", "timestamp"]].itertuples()
    ]
    return train, returning, live


def _stored_cases(train: pd.DataFrame, test: pd.DataFrame, seed: int) -> list[Case]:
    users = np.random.default_rng(seed).permutation(sorted(test.user.unique()))[:MAX_CASES]
    histories = dict(list(train[train.user.isin(users)].groupby("user")))
    targets = test[test.user.isin(users)].groupby("user").movie
    return [Case(str(user), histories[user], frozenset(movies)) for user, movies in targets]


def ndcg(lists: list[list[str]], cases: list[Case]) -> float:
    """Mean nDCG@10 over the whole catalog, with binary relevance."""
    return float(gains(lists, cases).mean())


def gains(lists: list[list[str]], cases: list[Case]) -> np.ndarray:
    """Each case's nDCG@10."""
    discount = 1 / np.log2(np.arange(10) + 2)
    return np.array(
        [
            sum(discount[rank] for rank, movie in enumerate(movies[:10]) if movie in case.targets)
            / discount[: len(case.targets)].sum()
            for movies, case in zip(lists, cases, strict=True)
        ]
    )
