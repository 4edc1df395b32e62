"""How much each rating says about what people want now. It depends only on that user's own past."""

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Offsets, Rows, Times
from reelkin.base.kernels import kernel
from reelkin.data.events import Kind
from reelkin.data.ratings import Ratings
from reelkin.models.config import ActivityConfig

TRUST, PEOPLE, WEIGHT, OPENING = range(4)

_NO_TIMES = np.empty(0)


def weigh(
    config: ActivityConfig, ratings: Ratings, positions: Offsets, past: tuple[Rows, Times] | None = None
) -> Floats:
    """Shape (positions, 4), for ascending positions in `ratings`.

    TRUST    how established the account was, from 0 to 1
    PEOPLE   trust, or next to nothing if the rating came in an import
    WEIGHT   that / sqrt(the rating's place in its visit)
    OPENING  that for a settled account, fading fast over the visit

    `past` has, for each user, how many ratings came before those in `ratings`, and when the first did.
    """
    counts, starts = past or (np.empty(0, np.int32), _NO_TIMES)
    times = _NO_TIMES if ratings.times is None else ratings.times
    return _weigh(config, ratings.offsets, times, ratings.kinds, positions, counts, starts)


def pasts(ratings: Ratings, dropped: Offsets, users: Rows) -> tuple[Rows, Times]:
    """For each of `users`, ascending, how many of their `ratings` are not `dropped`, and the time of their first."""
    known = users[: np.searchsorted(users, ratings.user_count)]
    start, stop = ratings.offsets[known], ratings.offsets[known + 1]
    counts, times = np.zeros(len(users), np.int32), np.full(len(users), np.nan)
    counts[: len(known)] = stop - start - np.searchsorted(dropped, stop) + np.searchsorted(dropped, start)
    if ratings.times is not None:
        times[: len(known)] = ratings.times.take(start, mode="clip")
    return counts, times


@kernel
def _weigh(
    config: ActivityConfig,
    offsets: Offsets,
    times: Times,
    kinds: Kinds,
    positions: Offsets,
    counts: Rows,
    starts: Times,
) -> Floats:
    weights = np.zeros((len(positions), 4), np.float32)
    least, by_count, by_age = config.trusts
    user = start = stop = walked = batch_end = batch = place = before = 0
    first = opening = 0.0
    for at in range(len(positions)):
        position = positions[at]
        if position >= stop:
            while offsets[user + 1] <= position:
                user += 1
            start, stop = offsets[user], offsets[user + 1]
            walked, before = start, counts[user] if len(counts) else 0
            first = starts[user] if before else times[start] if len(times) else np.nan
        if kinds[position] >= Kind.SAVED.value:
            continue
        if not len(times) or np.isnan(times[position]):
            weights[at, TRUST] = least + (by_count + by_age) * (stop - start) / (stop - start + 4)
            continue
        while walked <= position:
            in_visit = walked > start and times[walked] - times[walked - 1] < config.visit_seconds
            place, opening = (place + 1, opening * config.visit_decay) if in_visit else (1, 1.0)
            if walked >= batch_end:
                batch_end = walked + 1
                while batch_end < stop and times[batch_end] == times[walked]:
                    batch_end += 1
                batch = batch_end - walked
            walked += 1
        earlier = before + position - start
        settled = 0.0 if times[position] - first <= config.settled_seconds else min(earlier, 3) / 3
        trust = least + by_count * earlier / (earlier + 4) + by_age * settled
        people = trust * min(config.user_batch / batch, 1.0) ** 2
        weights[at, TRUST], weights[at, PEOPLE] = trust, people
        weights[at, WEIGHT], weights[at, OPENING] = people / np.sqrt(place), people * settled * opening
    return weights
