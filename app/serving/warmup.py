"""Runs every kind of answer once, so that no request waits for Numba or for an index."""

import sys
import time
from itertools import product
from pathlib import Path

import numpy as np

from reelkin.artifacts.versions import ModelFolder
from reelkin.catalog.live import NO_FILTERS
from reelkin.data.history import NO_HISTORY
from reelkin.data.scale import first_outside
from reelkin.live.model import LiveModel
from reelkin.live.records import history_of
from reelkin.models.space import Viewer
from reelkin.recommend.explain import explain
from reelkin.recommend.rank import recommend, similar_movies


def warm_up(live: LiveModel) -> None:
    """Numba compiles a kernel anew for each mix of argument types, and None is a type of its own."""
    model, now = live.model, time.time()
    data, first_movie = model.data, np.zeros(1, np.int32)
    stored = live.viewer(data.users[0], now)._replace(erased=None)
    visitor = Viewer(history_of(first_movie, np.full(1, np.nan, np.float32), np.full(1, now)), now)
    viewers = [stored, visitor, visitor._replace(user_row=0), Viewer(NO_HISTORY, now)]
    for viewer, erased in product(viewers, (None, np.zeros(len(data.users), np.bool_))):
        explain(model, viewer._replace(erased=erased), first_movie)
    for viewer, allowed in product(viewers, (None, np.ones(len(data.movies), np.bool_))):
        recommend(model, viewer, 1, allowed, diversity=0.5)
    first_outside(visitor.history.stars, 0.0, 1.0)
    similar_movies(model, 0, 1, None)
    live.movies.search("a", 1, NO_FILTERS)


if __name__ == "__main__":
    # python -m app.serving.warmup MODEL_DIR fills the cache of compiled kernels ahead of a server's first start.
    warm_up(LiveModel(ModelFolder(Path(sys.argv[1])).load_current()))
