"""What filters and edits cost in process, on a made-up catalog of 100,000 movies.

python -m benchmarks.catalog
"""

import random
import time
from itertools import accumulate, count

import numpy as np

from app.routes.items import items_of
from reelkin.catalog.columns import Catalog
from reelkin.catalog.filters import Filters, parse_where
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import Movie
from reelkin.recommend.options import Result

MOVIES, EDITS, WORDS, REPEATS = 100_000, 50_000, 60_000, 200
GENRES = ["Action", "Comedy", "Drama", "Horror", "Romance", "Thriller"]
REGIONS = ["DE", "ES", "FR", "GB", "IT", "US"]
FAMILY = {"regions": "DE", "certification": {"in": ["G", "PG"]}, "genres": {"not": ["Horror"]}}


def made_up_movies(rng: random.Random) -> list[Movie]:
    """The words of the titles follow Zipf's law."""
    words = ["the", *("".join(rng.choices("aaeeiioubcdfghklmnprstw", k=rng.randint(4, 10))) for _ in range(WORDS))]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [
        Movie(
            str(at),
            " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(1, 5))),
            rng.randint(1930, 2025),
            tuple(rng.sample(GENRES, 2)),
            attributes={"regions": tuple(rng.sample(REGIONS, 3)), "certification": rng.choice(["G", "PG", "R"])},
        )
        for at in range(MOVIES)
    ]


def measure(catalog: LiveCatalog, rng: random.Random) -> None:
    appeal = np.random.default_rng(0).random(MOVIES, np.float32)
    ids, edits = [str(rng.randrange(MOVIES)) for _ in range(50)], count()
    ten = Result(catalog.rows(ids[:10]), appeal[:10], ["popular"] * 10)
    jobs = {
        "three conditions": lambda: catalog.allowed(Filters(where=parse_where(FAMILY))),
        "50 ids to rows": lambda: catalog.rows(ids),
        "10 items": lambda: items_of(catalog, ten, None),
        "10 items with two fields": lambda: items_of(catalog, ten, ["regions", "certification"]),
        "one edit": lambda: catalog.apply({"0": {"title": f"Cut {next(edits)}"}}),
    }
    for name, job in jobs.items():
        job()
        start = time.process_time()
        for _ in range(REPEATS):
            job()
        print(f"  {name:28}{(time.process_time() - start) / REPEATS * 1e6:8.0f} us")


def main() -> None:
    rng = random.Random(0)
    movies = made_up_movies(rng)
    catalog, titles = LiveCatalog(Catalog.of(movies)), [movie.title or "" for movie in movies]
    del movies
    print("As built")
    measure(catalog, rng)
    catalog.apply({str(at): {"title": titles[-at], "attributes": {"regions": ["DE"]}} for at in range(EDITS)})
    print(f"After {EDITS:,} edits")
    measure(catalog, rng)


if __name__ == "__main__":
    main()
