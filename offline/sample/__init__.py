"""The built-in sample: real films and shows with simulated viewers, so that a first run needs no download.

In `films.csv` a film's id is its row number. Its `fame` (1 to 3), its `tastes` (the main one first) and its
`followings` (a series, a director or a theme) are made up for the simulation, and are not part of the catalog. Every
other column is. The shows of `shows.csv` take the next ids, and then come their episodes and the films still to come.
"""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from offline.sample import plays
from offline.sample.plays import Matrix
from reelkin.base.sample import SIMULATED_USERS
from reelkin.data.events import DAY, Action

_FILMS, _SHOWS = Path(__file__).with_name("films.csv"), Path(__file__).with_name("shows.csv")
_UPCOMING = [("Avatar 4", "2029-12-21"), ("Avatar 5", "2031-12-19")]  # as announced

_START, _DAYS = 1_735_689_600, 365  # the year 2025


def simulate() -> tuple[pl.DataFrame, pl.DataFrame]:
    """Ratings of 0.5 to 5 stars and other events, as `offline.dataset.assembly.group` takes them, and the catalog.

    A viewer has up to three tastes, and is a fan of some of the followings within them. Both, with a film's fame,
    raise the odds that the viewer watches it and the stars that it then gets.
    """
    films = _read(_FILMS, first_id=1)
    shows = _read(_SHOWS, first_id=len(films) + 1)
    episodes = plays.episodes_of(shows, first_id=len(films) + len(shows) + 1)
    random = np.random.default_rng(0)
    fame = films["fame"].cast(int).to_numpy() - 2
    tastes, show_tastes = np.split(_memberships(pl.concat([films["tastes"], shows["tastes"]]), 0.6), [len(films)])
    followings = _memberships(films["followings"], further=1)

    chosen = _choose_tastes(random, tastes)
    suits = np.minimum(chosen @ tastes.T, 1)  # viewers x films, from 0 to 1
    fan_odds = 0.01 + 0.55 * (suits @ followings) / followings.sum(axis=0)
    follows = np.minimum((random.random(fan_odds.shape) < fan_odds) @ followings.T, 1.3)
    appetite = random.normal(0, 0.5, (SIMULATED_USERS, 1))
    odds = expit(appetite + fame + 3.3 * suits + 3.3 * follows - 4.5)
    viewers, rows = np.nonzero(random.random(suits.shape) < odds)

    merit, generosity = 0.25 * fame + random.normal(0, 0.12, len(films)), random.normal(0, 0.3, SIMULATED_USERS)
    liking = 2.7 + (0.9 * suits + 0.7 * follows)[viewers, rows] + merit[rows] + generosity[viewers]
    stars = np.clip(np.round(2 * random.normal(liking, 0.5)) / 2, 0.5, 5)

    times = _times(random, viewers, rows, followings, films["year"].cast(int).to_numpy())
    last_times = np.full(SIMULATED_USERS, float(_START + 100 * DAY))
    np.maximum.at(last_times, viewers, times)
    odds[viewers, rows] = 0
    events = [
        pl.DataFrame({"user": viewers + 1, "movie": rows + 1, "rating": stars, "timestamp": times}),
        plays.show_plays(random, expit(3.3 * chosen @ show_tastes.T - 3), shows, episodes, last_times),
        plays.film_events(random, odds, last_times),
    ]
    table = pl.concat(events, how="diagonal_relaxed").with_columns(pl.col("action").fill_null(Action.WATCH.value))
    kinds = {"user": pl.String(), "movie": pl.String(), "rating": pl.Float32(), "action": pl.UInt8()}
    return table.cast(pl.Schema(kinds)), _catalog(films, shows, episodes)


def _read(path: Path, first_id: int) -> pl.DataFrame:
    return pl.read_csv(path.read_bytes(), separator=";", infer_schema=False).with_row_index("movie", first_id)


def _catalog(films: pl.DataFrame, shows: pl.DataFrame, episodes: pl.DataFrame) -> pl.DataFrame:
    """As text."""
    upcoming = pl.DataFrame(_UPCOMING, ["title", "release_date"], orient="row").with_columns(
        year=pl.col("release_date").str.head(4),
        genres=pl.lit("Action|Adventure|Sci-Fi"),
        directors=pl.lit("James Cameron"),
    )
    parts = films, shows, episodes, upcoming.with_row_index("movie", episodes["movie"][-1] + 1)
    return pl.concat([part.cast(pl.String) for part in parts], how="diagonal").drop(
        "fame", "tastes", "followings", "seasons"
    )


def _memberships(cells: pl.Series, further: float) -> Matrix:
    """Films x groups: 1 for the first group that a film's cell lists, and `further` for the others."""
    listed: list[list[str]] = [cell.split("|") if cell else [] for cell in cells]
    groups = sorted({group for names in listed for group in names})
    members = np.zeros((len(cells), len(groups)))
    for row, names in enumerate(listed):
        for place, group in enumerate(names):
            members[row, groups.index(group)] = further if place else 1
    return members


def _choose_tastes(random: np.random.Generator, tastes: Matrix) -> Matrix:
    """Viewers x tastes. The lesser tastes tend to be those that share films with the main one."""
    count = tastes.shape[1]
    main = random.integers(count, size=SIMULATED_USERS)
    # Sorting log weights plus Gumbel noise draws without replacement.
    keys = np.log(0.4 + tastes.T @ tastes)[main] + random.gumbel(size=(SIMULATED_USERS, count))
    keys[np.arange(SIMULATED_USERS), main] = np.inf
    strengths = random.uniform([1, 0.5, 0], [1, 1, 0.7], (SIMULATED_USERS, 3))
    chosen = np.zeros((SIMULATED_USERS, count))
    np.put_along_axis(chosen, np.argsort(-keys)[:, :3], strengths, axis=1)
    return chosen


def _times(
    random: np.random.Generator, viewers: NDArray[np.intp], rows: NDArray[np.intp], followings: Matrix, years: Matrix
) -> Matrix:
    """A viewer is active for some months, and takes each following in one run, oldest film first."""
    first_day = random.uniform(0, 0.6 * _DAYS, SIMULATED_USERS)
    length = random.uniform(0.5, 1, SIMULATED_USERS) * (_DAYS - 10 - first_day)
    # A film belongs to the run of its smallest following, or has a run to itself.
    smallest = (followings / followings.sum(axis=0)).argmax(axis=1)
    run = np.where(followings.any(axis=1), smallest, followings.shape[1] + np.arange(len(years)))
    run_start = random.random((SIMULATED_USERS, run.max() + 1))[viewers, run[rows]]
    days: Matrix = first_day[viewers] + length[viewers] * run_start + (years[rows] - years.min()) / 10
    return np.floor(_START + DAY * days)
