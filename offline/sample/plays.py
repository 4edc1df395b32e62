"""What the sample's viewers do beside rating: they follow shows, leave films unfinished and keep a watchlist."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reelkin.data.events import DAY, Action

Matrix = NDArray[np.float64]

_STAYING = 0.93  # the chance of going on to the next episode
_UNFINISHED, _SAVED = 1.0, 2.5  # films for each viewer, on average


def episodes_of(shows: pl.DataFrame, first_id: int) -> pl.DataFrame:
    """From shows whose `seasons` give the length of each season."""
    rows = [
        (f"{title} S{season} E{episode}", movie, season, episode)
        for movie, title, seasons in shows.select("movie", "title", "seasons").iter_rows()
        for season, length in enumerate(seasons.split("|"), 1)
        for episode in range(1, int(length) + 1)
    ]
    return pl.DataFrame(rows, ["title", "parent", "season", "episode"], orient="row").with_row_index("movie", first_id)


def show_plays(
    random: np.random.Generator, odds: Matrix, shows: pl.DataFrame, episodes: pl.DataFrame, last_times: Matrix
) -> pl.DataFrame:
    """`odds` is viewers x shows. A viewer plays an episode a day until they stop, often in the middle of one."""
    runs = [episodes.filter(parent=show)["movie"].to_list() for show in shows["movie"]]
    rows = []
    for viewer, show in np.argwhere(random.random(odds.shape) < odds).tolist():
        count = min(random.geometric(1 - _STAYING), len(runs[show]))
        start = last_times[viewer] - DAY * (count + random.integers(60))
        stops_at = random.choice([1, round(random.uniform(0.1, 0.85), 2)]) if count < len(runs[show]) else 1
        rows += [(viewer + 1, movie, start + DAY * at, 1.0) for at, movie in enumerate(runs[show][: count - 1])]
        rows.append((viewer + 1, runs[show][count - 1], start + DAY * count, stops_at))
    return pl.DataFrame(rows, {"user": int, "movie": int, "timestamp": float, "progress": float}, orient="row")


def film_events(random: np.random.Generator, odds: Matrix, last_times: Matrix) -> pl.DataFrame:
    """Unfinished plays and saves. `odds` is viewers x films, and 0 for a film that the viewer has rated."""
    draws = random.random(odds.shape) * odds.sum(axis=1, keepdims=True)
    viewers, rows = np.nonzero(draws < (_UNFINISHED + _SAVED) * odds)
    played = draws[viewers, rows] < _UNFINISHED * odds[viewers, rows]
    events = {
        "user": viewers + 1,
        "movie": rows + 1,
        "timestamp": np.floor(last_times[viewers] - random.uniform(0, 10 * DAY, len(rows))),
        "progress": np.where(played, random.uniform(0.1, 0.85, len(rows)).round(2), np.nan),
        "action": np.where(played, Action.WATCH.value, Action.SAVE.value),
    }
    return pl.DataFrame(events).fill_nan(None)
