"""The built-in sample: real films and simulated viewers, so that a first run needs no download.

In `films.csv` a film's id is its row number. Its `fame` (1 to 3), its `tastes` (the main one first) and its
`followings` (a series, a director or a theme) are made up for the simulation, and are not part of the catalog. Every
other column is.
"""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from reelkin.base.sample import SIMULATED_USERS

Matrix = NDArray[np.float64]

_FILMS = Path(__file__).with_name("films.csv")

_VIEWERS = SIMULATED_USERS
_DAY = 86_400
_START, _DAYS = 1_735_689_600, 365  # the year 2025


def simulate(seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Ratings of 0.5 to 5 stars, as `offline.dataset.assembly.assemble` takes them, and the films as text.

    A viewer has up to three tastes, and is a fan of some of the followings within them. Both, with a film's fame,
    raise the odds that the viewer watches it and the stars that it then gets.
    """
    films = pl.read_csv(_FILMS.read_bytes(), separator=";", infer_schema=False).with_row_index("movie", 1)
    random = np.random.default_rng(seed)
    fame = films["fame"].cast(int).to_numpy() - 2
    tastes = _memberships(films["tastes"], further=0.6)
    followings = _memberships(films["followings"], further=1)

    suits = np.minimum(_choose_tastes(random, tastes) @ tastes.T, 1)  # viewers x films, from 0 to 1
    fan_odds = 0.01 + 0.55 * (suits @ followings) / followings.sum(axis=0)
    follows = np.minimum((random.random(fan_odds.shape) < fan_odds) @ followings.T, 1.3)
    appetite = random.normal(0, 0.5, (_VIEWERS, 1))
    viewers, rows = np.nonzero(random.random(suits.shape) < expit(appetite + fame + 3.3 * suits + 3.3 * follows - 4.5))

    merit, generosity = 0.25 * fame + random.normal(0, 0.12, len(films)), random.normal(0, 0.3, _VIEWERS)
    liking = 2.7 + (0.9 * suits + 0.7 * follows)[viewers, rows] + merit[rows] + generosity[viewers]
    stars = np.clip(np.round(2 * random.normal(liking, 0.5)) / 2, 0.5, 5)

    times = _times(random, viewers, rows, followings, films["year"].cast(int).to_numpy())
    table = pl.DataFrame({"user": viewers + 1, "movie": rows + 1, "rating": stars, "timestamp": times})
    catalog = films.drop("fame", "tastes", "followings").cast(pl.String)
    return table.cast({"user": pl.String, "movie": pl.String, "rating": pl.Float32}), catalog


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
    main = random.integers(count, size=_VIEWERS)
    # Sorting log weights plus Gumbel noise draws without replacement.
    keys = np.log(0.4 + tastes.T @ tastes)[main] + random.gumbel(size=(_VIEWERS, count))
    keys[np.arange(_VIEWERS), main] = np.inf
    strengths = random.uniform([1, 0.5, 0], [1, 1, 0.7], (_VIEWERS, 3))
    chosen = np.zeros((_VIEWERS, count))
    np.put_along_axis(chosen, np.argsort(-keys)[:, :3], strengths, axis=1)
    return chosen


def _times(
    random: np.random.Generator, viewers: NDArray[np.intp], rows: NDArray[np.intp], followings: Matrix, years: Matrix
) -> Matrix:
    """A viewer is active for some months, and takes each following in one run, oldest film first."""
    first_day = random.uniform(0, 0.6 * _DAYS, _VIEWERS)
    length = random.uniform(0.5, 1, _VIEWERS) * (_DAYS - 10 - first_day)
    # A film belongs to the run of its smallest following, or has a run to itself.
    smallest = (followings / followings.sum(axis=0)).argmax(axis=1)
    run = np.where(followings.any(axis=1), smallest, followings.shape[1] + np.arange(len(years)))
    run_start = random.random((_VIEWERS, run.max() + 1))[viewers, run[rows]]
    days: Matrix = first_day[viewers] + length[viewers] * run_start + (years[rows] - years.min()) / 10
    return np.floor(_START + _DAY * days)
