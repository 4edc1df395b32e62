"""Format 1 has rows only for rated movies, no kinds of event, and a catalog of one JSON array for each movie."""

from pathlib import Path

import numpy as np
import orjson

from offline.upgrading.arrays import read_data, texts
from reelkin.artifacts.manifest import Manifest
from reelkin.base.arrays import Times
from reelkin.base.ids import IdMap
from reelkin.catalog.columns import Catalog
from reelkin.catalog.movie import Movie
from reelkin.data.dataset import Dataset
from reelkin.data.events import DAY, Kind
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale


def read(folder: Path, manifest: Manifest) -> Dataset:
    """Its lists could hold rated movies that the catalog lacked, so they still can."""
    data = read_data(folder)
    records = map(orjson.loads, texts(data["catalog"]["records"]))
    movies = [Movie(movie, title, year, tuple(genres), hidden) for movie, title, year, genres, hidden in records]
    rated = texts(data["movies"])
    rows = {movie: row for row, movie in enumerate(sorted({*rated, *(movie.id for movie in movies)}))}
    old, ids = data["ratings"], IdMap.of(rows)
    ratings = Ratings(
        offsets=old["offsets"],
        movies=np.array([rows[movie] for movie in rated], np.int32)[old["movies"]],
        stars=old["stars"],
        times=None if old["times"] is None else _without_future(old["times"], manifest.created_at.timestamp()),
        kinds=np.full(len(old["movies"]), Kind.WATCHED, np.uint8),
        movie_count=len(rows),
    )
    scale = Scale(manifest.scale.lowest, manifest.scale.highest) if manifest.scale else None
    return Dataset(IdMap.of(texts(data["users"])), ids, ratings, Catalog.of(movies, ids, show_uncatalogued=True), scale)


def _without_future(times: Times, built: float) -> Times:
    """A time over a day after the build would now be refused. It becomes the latest true one, which keeps the order."""
    true = times <= built + DAY
    return np.minimum(times, times.max(where=true, initial=-np.inf) if true.any() else built)
