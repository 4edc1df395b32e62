"""The training data of each protocol, and the cases that are held out of it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from offline.evaluation.lists import ListTask, NewMoviesTask
from offline.evaluation.protocols import Protocol
from offline.evaluation.stars import StarsTask
from offline.evaluation.stream import StreamTask
from offline.evaluation.task import Task
from offline.evaluation.watches import WatchTask, draw_users
from offline.fitting.holdout import Case, cut_in_time, hold_out_random, hold_out_ratings, stored_viewer
from reelkin.base.arrays import Mask
from reelkin.data.dataset import Dataset
from reelkin.data.ratings import Ratings
from reelkin.data.scale import opinions

_TOP_QUARTER = 0.7499  # less a rounding error


def splits(
    data: Dataset, wanted: set[Protocol], max_cases: int, cut: float, seed: int
) -> Iterator[tuple[Dataset, dict[Protocol, Task]]]:
    """Training data, with the tasks that share it. Each split starts from the seed, whatever else is wanted."""
    tasks: dict[Protocol, Task]
    if wanted & {Protocol.LIVE, Protocol.STREAM, Protocol.RETURNING}:
        train, returning, live = cut_in_time(data.ratings, np.random.default_rng(seed), max_cases, cut)
        tasks = {Protocol.LIVE: ListTask(train, live), Protocol.RETURNING: ListTask(train, returning)}
        if Protocol.STREAM in wanted:
            tasks[Protocol.STREAM] = StreamTask(data.ratings, train, live)
        yield replace(data, ratings=train), tasks
    if wanted & {Protocol.LIKED, Protocol.RANDOM}:
        train, cases = hold_out_random(data.ratings, np.random.default_rng(seed), max_cases)
        tasks = {Protocol.LIKED: ListTask(train, _liked_only(data, cases)), Protocol.RANDOM: ListTask(train, cases)}
        yield replace(data, ratings=train), tasks
    if Protocol.RATINGS in wanted:
        train, held = hold_out_ratings(data.ratings, rng := np.random.default_rng(seed))
        yield (kept := replace(data, ratings=train)), {Protocol.RATINGS: StarsTask(kept, held, rng, max_cases)}
    if Protocol.NEW in wanted:
        train, cases, new = _hold_out_movies(data.ratings, np.random.default_rng(seed), max_cases)
        yield replace(data, ratings=train), {Protocol.NEW: NewMoviesTask(train, cases, new, data.catalog)}
    if forms := wanted & {Protocol.WATCH_AUC, Protocol.WATCH_AUC_PUBLISHED}:
        references, queries = draw_users(data, np.random.default_rng(seed))
        asked = references, queries[:max_cases], seed
        yield references, {form: WatchTask(*asked, published=form != Protocol.WATCH_AUC) for form in forms}


def _liked_only(data: Dataset, cases: list[Case]) -> list[Case]:
    kept = []
    for viewer, targets in cases:
        assert viewer.user_row is not None
        history = data.ratings.history(viewer.user_row)
        high = opinions(history.stars, history.kinds, *(data.scale or (0.0, 0.0))) >= _TOP_QUARTER
        if len(likes := np.intersect1d(targets, history.movies[high])):
            kept.append(Case(viewer, likes))
    return kept


def _hold_out_movies(ratings: Ratings, rng: np.random.Generator, max_cases: int) -> tuple[Ratings, list[Case], Mask]:
    """Hold out every rating of a random tenth of the movies, which are returned last. Training is undated."""
    watched, new = np.flatnonzero(ratings.watch_counts()), np.zeros(ratings.movie_count, np.bool_)
    new[rng.choice(watched, len(watched) // 10, replace=False)] = True
    held = new[ratings.movies]
    train, test = ratings.undated().keep(~held), ratings.keep(held)
    users = rng.permutation(np.flatnonzero((np.diff(train.offsets) > 0) & (np.diff(test.offsets) > 0)))
    return train, [Case(stored_viewer(train, user), test.history(user).movies) for user in users[:max_cases]], new
