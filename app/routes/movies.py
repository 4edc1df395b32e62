"""Finding, reading and changing movies."""

from typing import Annotated, cast

from fastapi import Query

from app.routes.items import page_items
from app.schemas.movies import FoundMovies, MovieChange, MovieDetails, SearchQuery
from app.schemas.values import PathId
from app.serving.context import Context, Public, Writer
from app.serving.problems import ProblemError
from app.serving.route import api_router
from app.serving.work import estimate
from reelkin.catalog.columns import Movie
from reelkin.data.history import NO_HISTORY
from reelkin.live.records import MoviePatch, patched
from reelkin.recommend.rank import recommend

router = api_router("Movies")


@router.get("/movies")
async def find_movies(context: Public, query: Annotated[SearchQuery, Query()]) -> FoundMovies:
    """Search titles, whatever the case, accents or word order: the closest first, then the most popular."""
    return await context.run(estimate(lists=1, depth=query.offset + query.n), _find, context, query)


def _find(context: Context, query: SearchQuery) -> FoundMovies:
    live, count = context.live, query.offset + query.n
    if query.q.strip():
        ranked = live.movies.search(query.q, count, query.filters())
    else:
        nobody = live.visitor(NO_HISTORY, context.now)
        ranked = recommend(live.model, nobody, count, live.movies.allowed(query.filters()))
    return {"items": page_items(live.movies, ranked, query.offset)}


@router.get("/movies/{movie}")
async def read_movie(context: Public, movie: PathId) -> MovieDetails:
    """What the catalog says now, live changes included."""
    row = context.movie_row(movie)
    return _details(context.live.movies.details[row])


@router.put("/movies/{movie}")
async def change_movie(context: Writer, movie: PathId, body: MovieChange) -> MovieDetails:
    """Add a movie, or change the fields given. A new one can be found and rated at once."""
    if body.movie not in {None, movie}:
        raise ProblemError.in_field("movie", "it differs from the id in the path, and an id can't be changed")
    movies = context.live.movies
    before = movies.details[movies.rows[movie]] if movie in movies.rows else Movie(movie)
    patch = cast(MoviePatch, body.model_dump(exclude_unset=True, exclude={"movie"}))
    await context.service.writer.write(lambda store: store.change_movie(movie, patch))
    return _details(patched(before, patch))


def _details(movie: Movie) -> MovieDetails:
    return {"movie": movie.id, "title": movie.title, "year": movie.year, "genres": movie.genres, "hidden": movie.hidden}
