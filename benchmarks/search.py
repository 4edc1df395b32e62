"""What a search costs in process, on a made-up catalog of 100,000 movies with casts, keywords and plots.

python -m benchmarks.search [TEXT_MODEL]

With a text model, each query is encoded, but the movies share a few vectors, which take as long to compare.
"""

import random
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

import numpy as np
import polars as pl

from offline.building.encoding import load_encoder
from offline.dataset.assembly import assemble
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.base.arrays import NO_ROWS
from reelkin.catalog.filters import NO_FILTERS
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.meanings import Meanings, packed
from reelkin.catalog.movie import Movie
from reelkin.models.model import Model
from reelkin.recommend.search import Search

MOVIES, QUERIES = 100_000, 200
GENRES = ["Action", "Comedy", "Crime", "Documentary", "Drama", "Horror", "Romance", "Thriller", "War", "Western"]


def made_up_movies(rng: random.Random) -> list[Movie]:
    def drawing(values: list[str]) -> Callable[[int], list[str]]:
        """By Zipf's law, less the commonest, which in a real text are stop words."""
        weights = list(accumulate(1 / rank for rank in range(30, len(values) + 30)))
        return lambda count: rng.choices(values, cum_weights=weights, k=count)

    def spelled(count: int) -> list[str]:
        return ["".join(rng.choices("aaeeiioubcdfghklmnprstw", k=rng.randint(4, 10))) for _ in range(count)]

    words, given, family = drawing(spelled(60_000)), drawing(spelled(5_000)), drawing(spelled(80_000))
    people = drawing([" ".join(given(1) + family(1)).title() for _ in range(200_000)])
    keywords = drawing([" ".join(words(rng.randint(1, 2))) for _ in range(20_000)])

    def movie(at: int) -> Movie:
        lists = {"directors": people(1), "cast": people(5), "keywords": keywords(8)}
        details = {name: tuple(dict.fromkeys(values)) for name, values in lists.items()} | {"plot": " ".join(words(30))}
        title, genres = " ".join(words(rng.randint(1, 4))).title(), tuple(rng.sample(GENRES, 2))
        return Movie(str(at), title, rng.randint(1930, 2025), genres, attributes=details)

    return list(map(movie, range(MOVIES)))


def measure(model: Model, catalog: LiveCatalog, movies: list[Movie]) -> None:
    kinds = {
        "a title": lambda movie: movie.title,
        "three letters": lambda movie: movie.title[:3],
        "a name": lambda movie: movie.attributes["cast"][0],
        "a name with a typo": lambda movie: movie.attributes["cast"][0] + "x",
        "a name and a genre": lambda movie: f"{movie.attributes['cast'][0].split()[1]} {movie.genres[0]}",
        "a keyword": lambda movie: movie.attributes["keywords"][0],
        "six words of a plot": lambda movie: " ".join(movie.attributes["plot"].split()[:6]),
    }
    for kind, query_of in kinds.items():
        times = []
        for movie in movies:
            start = time.process_time()
            search = Search(model, catalog, query_of(movie), NO_FILTERS, None)
            list(map(search.matched, search.top(10).movies.tolist()))
            times.append(time.process_time() - start)
        print(f"  {kind:24}{np.median(times) * 1e3:6.2f} ms")


def main() -> None:
    rng = random.Random(0)
    movies = made_up_movies(rng)
    watches = [(str(at // 50), str(int(MOVIES * rng.random() ** 6))) for at in range(50_000)]
    table = pl.DataFrame(watches, ["user", "movie"], orient="row")
    start = time.process_time()
    data = assemble(table.with_columns(rating=pl.lit(None, pl.Float32), timestamp=pl.lit(None, pl.Float64)), movies)
    print(f"Indexed in {time.process_time() - start:.0f} s")
    model, catalog = fit_model(data, FitOptions()).model, LiveCatalog(data.catalog)
    measure(model, catalog, asked := rng.sample(movies, QUERIES))
    for name in sys.argv[1:]:
        encoder = load_encoder(name)
        vectors = np.resize(np.array([packed(encoder, str(movie.title)) for movie in asked]), MOVIES)
        meanings = Meanings(encoder, ("keywords", "plot"), vectors, NO_ROWS, vectors[:0])
        print(f"With {name}")
        measure(replace(model, data=replace(data, meanings=meanings)), catalog, asked)


if __name__ == "__main__":
    main()
