"""Finding, reading and changing movies."""

from typing import Annotated, cast

from fastapi import APIRouter, Query

from app.routes.items import add_explanations, depth, page_items, reasons
from app.schemas.replies import FoundMovies, MovieDetails, SimilarMovies
from app.schemas.requests import ListQuery, MovieChange, SearchQuery
from app.schemas.values import PathId
from app.serving.call import Reader, Writer
from app.serving.problems import ProblemError
from reelkin.catalog.columns import Movie
from reelkin.data.history import NO_HISTORY, History
from reelkin.live.records import MoviePatch, patched
from reelkin.recommend.rank import recommend, similar_movies

router = APIRouter(tags=["Movies"])


@router.get("/movies")
def find_movies(call: Reader, query: Annotated[SearchQuery, Query()]) -> FoundMovies:
    """Search titles, whatever the case, accents or word order: the closest first, then the most popular."""
    live, count = call.live, depth(call, query.offset, query.n)
    if query.q.strip():
        ranked = live.movies.search(query.q, count, query.filters())
    else:
        nobody = live.visitor(NO_HISTORY, call.now)
        ranked = recommend(live.model, nobody, count, live.movies.allowed(query.filters()))
    return {"items": page_items(live.movies, ranked, query.offset)}


@router.get("/movies/{movie}/similar")
def find_similar_movies(call: Reader, movie: PathId, query: Annotated[ListQuery, Query()]) -> SimilarMovies:
    """Movies with a like audience. `explain` speaks for someone who has watched this movie alone."""
    live, row, count = call.live, call.movie_row(movie), depth(call, query.offset, query.n)
    model, movies = live.model, live.movies
    allowed, rated = movies.allowed(query.filters()), movie in movies.rated_rows
    watched = History.of([row], times=call.now)
    viewer = live.visitor(watched if rated else NO_HISTORY, call.now)
    if rated:
        ranked = similar_movies(model, row, count, allowed, query.diversity)
    else:
        ranked = recommend(model, viewer, count, allowed, query.diversity)
    items = page_items(movies, ranked, query.offset)
    if query.explain:
        add_explanations(call, viewer, ranked.movies[query.offset :], items)
        for item in items:
            item["because"] = reasons(movies, [(row, item["score"])] if rated and item["score"] > 0 else [])
    version = live.manifest.version
    return {"movie": movie, "source": "similar" if rated else "popular", "model": version, "items": items}


@router.get("/movies/{movie}")
def read_movie(call: Reader, movie: PathId) -> MovieDetails:
    """What the catalog says now, live changes included."""
    row = call.movie_row(movie)
    return _details(call.live.movies.details[row])


@router.put("/movies/{movie}")
def change_movie(call: Writer, movie: PathId, body: MovieChange) -> MovieDetails:
    """Add a movie, or change the fields given. A new one can be found and rated at once."""
    if body.movie not in {None, movie}:
        raise ProblemError.in_field("movie", "it differs from the id in the path, and an id can't be changed")
    movies = call.live.movies
    before = movies.details[movies.rows[movie]] if movie in movies.rows else Movie(movie)
    patch = cast(MoviePatch, body.model_dump(exclude_unset=True, exclude={"movie"}))
    call.service.store.change_movie(movie, patch)
    return _details(patched(before, patch))


def _details(movie: Movie) -> MovieDetails:
    return {"movie": movie.id, "title": movie.title, "year": movie.year, "genres": movie.genres, "hidden": movie.hidden}
