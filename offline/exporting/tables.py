"""Users' lists as a table, with a row for each user and rank."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from reelkin.base.arrays import Rows
from reelkin.base.ids import Texts
from reelkin.catalog.live import LiveCatalog
from reelkin.live.model import LiveModel
from reelkin.recommend.explain import Explanation
from reelkin.recommend.lists import ListOptions, explain_personal, personal_list

_TYPES = {"number": pl.Float64(), "boolean": pl.Boolean(), "text": pl.String(), "list": pl.List(pl.String)}


class Request(NamedTuple):
    options: ListOptions
    fields: Sequence[str]
    explain: bool
    now: float


def table_of_lists(span: range, live: LiveModel, users: Texts, request: Request) -> pl.DataFrame:
    """For the users in `span`, what the API would answer."""
    options, ids = request.options, [users[row] for row in span]
    movies, scores, explanations = [], [], []
    for user in ids:
        viewer = live.viewer(user, request.now)
        ranked = personal_list(live.model, live.catalog, viewer, options)
        movies.append(ranked.movies[options.offset :])
        scores.append(ranked.scores[options.offset :])
        if request.explain and len(movies[-1]):
            explanations += explain_personal(live.model, live.catalog, viewer, options, ranked)
    lengths = list(map(len, movies))
    listed, places = np.unique(np.concatenate(movies), return_inverse=True)
    return pl.DataFrame(
        [
            pl.Series("user", ids).gather(np.repeat(np.arange(len(ids)), lengths)),
            pl.Series("rank", np.concatenate([np.arange(length) for length in lengths]) + options.offset + 1, pl.Int32),
            *(column.gather(places) for column in _details(live.catalog, listed)),
            pl.Series("score", np.concatenate(scores), pl.Float32),
            *(_attribute(live.catalog, listed, name).gather(places) for name in request.fields),
            *(_explained(live.catalog, explanations) if request.explain else ()),
        ]
    )


def _details(catalog: LiveCatalog, rows: Rows) -> list[pl.Series]:
    movies = [catalog.movie(row, ()) for row in rows.tolist()]
    return [
        pl.Series("movie", [movie.id for movie in movies], pl.String),
        pl.Series("title", [movie.title for movie in movies], pl.String),
        pl.Series("year", [movie.year for movie in movies], pl.Int32),
    ]


def _attribute(catalog: LiveCatalog, rows: Rows, name: str) -> pl.Series:
    values = [catalog.movie(row, [name]).value(name) for row in rows.tolist()]
    return pl.Series(f"attributes.{name}", values, _TYPES[catalog.kinds()[name]], strict=False)


def _explained(catalog: LiveCatalog, explanations: list[Explanation]) -> list[pl.Series]:
    causes = [[catalog.id(row) for row, _ in one.because if catalog.is_shown(row)] for one in explanations]
    return [
        pl.Series("predicted_rating", [one.predicted_rating for one in explanations], pl.Float32),
        pl.Series("reason", [one.reason.value for one in explanations], pl.String),
        pl.Series("because", causes, pl.List(pl.String)),
        pl.Series("neighbors", [one.neighbors for one in explanations], pl.Int32),
    ]
