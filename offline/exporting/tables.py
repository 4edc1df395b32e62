"""Users' lists as a table, with a row for each user and rank."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from reelkin.base.arrays import Rows
from reelkin.base.ids import Texts
from reelkin.catalog.live import LiveCatalog
from reelkin.live.audience import AudienceSearch
from reelkin.live.model import LiveModel
from reelkin.recommend.explain import Explanation
from reelkin.recommend.lists import recommend
from reelkin.recommend.options import ListOptions
from reelkin.recommend.rules.rotation import seed_of

_TYPES = {"number": pl.Float64(), "boolean": pl.Boolean(), "text": pl.String(), "list": pl.List(pl.String)}


class Request(NamedTuple):
    options: ListOptions
    fields: Sequence[str]
    now: float
    seed: str | None  # of the rotation


def table_of_audience(search: AudienceSearch, live: LiveModel, movie: int) -> pl.DataFrame:
    """With the columns of a table of lists."""
    while search.step():
        pass
    members = pl.DataFrame(search.members(), {"user": pl.String, "score": pl.Float32}, orient="row")
    details = pl.DataFrame(_details(live.catalog, np.array([movie], np.int32)))
    ranked = members.with_columns(rank=pl.int_range(1, pl.len() + 1, dtype=pl.Int32))
    return ranked.join(details, how="cross", maintain_order="left").select("user", "rank", *details.columns, "score")


def table_of_lists(
    span: range, live: LiveModel, users: Texts, request: Request, sent: pl.DataFrame, passed: Mapping[str, str | None]
) -> pl.DataFrame:
    """For the users in `span`, what the API would answer if it were told to exclude what each was `sent`."""
    options, ids = request.options, [users[row] for row in span]
    earlier = dict(sent.filter(pl.col("user").is_in(ids)).group_by("user").agg("movie").iter_rows())
    movies, scores, explanations = [], [], list[Explanation]()
    for user in ids:
        own = options._replace(seed=seed_of(user, request.seed, request.now)) if options.rotation else options
        if user in earlier:
            own = own._replace(filters=own.filters._replace(exclude=[*own.filters.exclude, *earlier[user]]))
        viewer = live.passing_over(live.viewer(user, request.now), passed.get(user))
        result = recommend(live.model, live.catalog, viewer, own)
        movies.append(result.movies)
        scores.append(result.scores)
        explanations += result.explanations or []
    lengths = list(map(len, movies))
    listed, places = np.unique(np.concatenate(movies), return_inverse=True)
    return pl.DataFrame(
        [
            pl.Series("user", ids).gather(np.repeat(np.arange(len(ids)), lengths)),
            pl.Series("rank", np.concatenate([np.arange(length) for length in lengths]) + options.offset + 1, pl.Int32),
            *(column.gather(places) for column in _details(live.catalog, listed)),
            pl.Series("score", np.concatenate(scores), pl.Float32),
            *(_attribute(live.catalog, listed, name).gather(places) for name in request.fields),
            *(_explained(live.catalog, explanations) if options.explain else ()),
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
    causes = [[catalog.id(row) for row, _ in one.because] for one in explanations]
    return [
        pl.Series("predicted_rating", [one.predicted_rating for one in explanations], pl.Float32),
        pl.Series("reason", [one.reason and one.reason.value for one in explanations], pl.String),
        pl.Series("because", causes, pl.List(pl.String)),
        pl.Series("neighbors", [one.neighbors for one in explanations], pl.Int32),
        pl.Series("attribute", [one.taste and one.taste[0] for one in explanations], pl.String),
        pl.Series("value", [one.taste and one.taste[1] for one in explanations], pl.String),
    ]
