"""What a reading understood, in a few lines, so that a wrong column or a wrong catalog shows at once."""

from datetime import UTC, datetime, timedelta

import numpy as np

from offline.reading.headers import shorten
from offline.reading.sources import Source
from reelkin.data.dataset import Dataset

Line = tuple[str, str]

_FILES_SHOWN = 4


def name_files(sources: list[Source]) -> str:
    names = ", ".join(source.name for source in sources[:_FILES_SHOWN])
    return f"{names} and {len(sources) - _FILES_SHOWN:,} more" if len(sources) > _FILES_SHOWN else names


def describe_data(data: Dataset, time_remark: str = "") -> list[Line]:
    counts = f"{len(data.ratings):,} by {len(data.users):,} users of {len(data.movies):,} movies"
    dates = _dates(data) + (f" ({time_remark})" if time_remark else "")
    return [("Ratings", counts), ("Scale", _scale(data)), ("Dates", dates), ("Without a title", _untitled(data))]


def _scale(data: Dataset) -> str:
    stars = data.ratings.stars
    watches = np.count_nonzero(np.isnan(stars))
    if watches == len(stars):
        return "none: every row is a watch (--rating-column names a column of ratings)"
    return f"{np.nanmin(stars):g} to {np.nanmax(stars):g}" + (f"; {watches:,} only watched" if watches else "")


def _dates(data: Dataset) -> str:
    if (times := data.ratings.times) is None:
        return "none"
    epoch = datetime.fromtimestamp(0, UTC)
    first, last = (epoch + timedelta(seconds=float(seconds)) for seconds in (np.nanmin(times), np.nanmax(times)))
    undated = np.count_nonzero(np.isnan(times))
    return f"{first:%Y-%m-%d} to {last:%Y-%m-%d}" + (f"; {undated:,} undated" if undated else "")


def _untitled(data: Dataset) -> str:
    if not len(data.catalog):
        return f"all {len(data.movies):,} movies (--movies names a file of titles)"
    titled = {movie.id for movie in data.catalog if movie.title}
    untitled = [movie_id for movie_id in data.movies if movie_id not in titled]
    return f"{len(untitled):,} of {len(data.movies):,} movies, such as {shorten(untitled[0])}" if untitled else "0"
