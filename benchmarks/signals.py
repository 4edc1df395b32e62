"""What each signal of the default model adds, by leaving it out: `python -m benchmarks.signals --ratings PATH`.

A ranking signal is silenced before validation, so the blend is fitted again without it.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from unittest import mock

import numpy as np
from offline.fitting.learned.ranker import Ingredients, Tuning
from offline.fitting.learned.traits import is_dated
from reelkin.models.ranker.links import Links

from offline.commands.console import Parser, run_command
from offline.fitting.holdout import (
    LIST_LENGTH,
    Case,
    cut_in_time,
    hold_out_random,
    hold_out_ratings,
    ndcg,
    stored_viewer,
)
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from offline.reading import read_data
from offline.reading.options import DataOptions, add_data_options
from reelkin.data.dataset import Dataset
from reelkin.models.model import Model
from reelkin.models.neighbors import VectorIndex
from reelkin.models.ranker.blend import NO_BLEND
from reelkin.models.ranker.space import LearnedSpace
from reelkin.recommend.predict import predict
from reelkin.recommend.rank import recommend

Change = Callable[[LearnedSpace], LearnedSpace]

_CASES = 5_000


def _silent(links: Links) -> Links:
    return links._replace(steps=0 * links.steps, tail_weights=0 * links.tail_weights)


def _with_signals(space: LearnedSpace, **parts: object) -> LearnedSpace:
    return replace(space, signals=space.signals._replace(**parts))


_WITHOUT: dict[str, Change] = {
    "nothing": lambda space: space,
    "neighbors' votes": lambda space: replace(
        space, index=VectorIndex.build(np.zeros((1, space.encoder.projection.shape[1]), np.float32))
    ),
    "links": lambda space: _with_signals(space, links=_silent(space.signals.links)),
    "follows": lambda space: _with_signals(space, follows=_silent(space.signals.follows)),
    "traits": lambda space: _with_signals(space, traits=0 * space.signals.traits, priors=0 * space.signals.priors),
}


def main() -> None:
    parser = Parser(prog="python -m benchmarks.signals", description=__doc__)
    add_data_options(parser)
    run_command(parser, _run, None)


def _run(arguments: argparse.Namespace) -> None:
    data, rng = read_data(DataOptions.from_arguments(arguments)).data, np.random.default_rng(0)
    train, cases = hold_out_random(data.ratings, rng, _CASES)
    _lists(replace(data, ratings=train), {"random": cases})
    if is_dated(data.ratings):
        train, returning, live = cut_in_time(data.ratings, rng, _CASES)
        _lists(replace(data, ratings=train), {"returning": returning, "live": live})
    _stars(data, rng)


def _lists(train: Dataset, protocols: dict[str, list[Case]]) -> None:
    def report(name: str, model: Model) -> None:
        for protocol, cases in protocols.items():
            gains = [ndcg(recommend(model, viewer, LIST_LENGTH).movies, targets) for viewer, targets in cases]
            print(f"{protocol}, without {name}: nDCG@10 {np.mean(gains):.4f}", flush=True)

    for name, change in _WITHOUT.items():
        if name != "follows" or is_dated(train.ratings):
            model = _fit(train, change)
            report(name, model)
            if name == "nothing":
                report("the blend", replace(model, space=replace(model.space, blend=NO_BLEND, stored_lists=None)))


def _fit(train: Dataset, change: Change) -> Model:
    whole = Ingredients.space

    def changed(ingredients: Ingredients, tuning: Tuning) -> LearnedSpace:
        return change(whole(ingredients, tuning))

    with mock.patch.object(Ingredients, "space", changed):
        return fit_model(train, FitOptions()).model


def _stars(data: Dataset, rng: np.random.Generator) -> None:
    train, held = hold_out_ratings(data.ratings, rng)
    model = fit_model(replace(data, ratings=train), FitOptions()).model
    rating_model = model.space.rating_model
    for name, kept in {"nothing": (1, 1), "neighbors' correction": (0, 1), "movies' correction": (1, 0)}.items():
        trial = replace(rating_model, corrections=rating_model.corrections * np.array(kept, np.float32))
        changed = replace(model, space=replace(model.space, rating_model=trial))
        asked = held.by_user()
        stars = np.concatenate([predict(changed, stored_viewer(train, user), rows).ratings for user, rows in asked])
        print(f"ratings, without {name}: RMSE {np.sqrt(np.mean((stars - held.stars) ** 2)):.4f}", flush=True)


if __name__ == "__main__":
    main()
