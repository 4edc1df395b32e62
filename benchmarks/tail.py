"""Whether little-watched movies reach the right users: `python -m benchmarks.tail DIR`.

DIR holds a model of `benchmarks.synthetic` ratings, whose ids name their niches.
"""

from pathlib import Path

import numpy as np

from offline.commands.console import command
from offline.fitting.holdout import stored_viewer
from offline.fitting.ranker.statistics import HEAD
from offline.upgrading import upgrade
from reelkin.artifacts.versions import ModelFolder
from reelkin.catalog.live import LiveCatalog
from reelkin.recommend.lists import recommend
from reelkin.recommend.options import ListOptions


@command("python -m benchmarks.tail")
def main(models: Path) -> None:
    """Measure how well the little-watched movies of a synthetic model are placed."""
    model = ModelFolder(models).load_current(upgrade).model
    data, counts = model.data, model.data.ratings.watch_counts()
    in_tail = counts < np.sort(counts)[-HEAD]
    niches = np.array([int(movie.split("-")[0]) for movie in data.movies])
    tastes = np.array([user.split("-")[:-1] for user in data.users], int)
    print(f"The tail is {in_tail.sum():,} movies, with {counts[in_tail].sum() / counts.sum():.0%} of the ratings.")
    catalog, viewers = LiveCatalog(data.catalog), [stored_viewer(data.ratings, user) for user in range(len(tastes))]
    for length in (10, 100):
        lists = np.array([recommend(model, catalog, viewer, ListOptions(length)).movies for viewer in viewers])
        users, places = np.nonzero(in_tail[lists])
        movies = lists[users, places]
        matching = (niches[movies, None] == tastes[users]).any(axis=1)
        print(
            f"Lists of {length}: {len(movies) / lists.size:.1%} of the places go to {len(set(movies)):,} movies of "
            f"the tail, and {matching.mean():.1%} of those places match the user's taste."
        )


if __name__ == "__main__":
    main()
