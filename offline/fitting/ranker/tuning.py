"""Chooses the regularization of EASE and of the next-item model on held-out cases."""

import numpy as np

from offline.compute.executor import Threads
from offline.fitting.holdout import LIST_LENGTH, Case, ndcg
from offline.fitting.ranker.ridge import Moments, solve_weights
from offline.fitting.ranker.statistics import Ridges, Statistics
from reelkin.base.selection import top
from reelkin.models.ranker.encoder import weigh_history

_CASES = 700
_HEAD = 1_024
_RIDGES = (Ridges().ease, 16.0, 64.0, 128.0)
_CLEAR_GAIN = 2.0  # standard errors by which a choice must beat the first one


def tune(statistics: Statistics, cases: list[Case]) -> Ridges:
    """A ridge is judged by the nDCG of its own signal, on a smaller head. The usual one stays unless clearly beaten."""
    cases, space = cases[:: 1 + len(cases) // _CASES], statistics.space
    encoder, scale = space.encoder, space.opinion_scale
    histories = (case.viewer.history for case in cases)
    encoded = [encoder.encode(one.movies, *weigh_history(space.config, scale, one)) for one in histories]

    def gains(choice: range, moments: Moments) -> list[float]:
        weights = solve_weights(moments.leading(_HEAD), _RIDGES[choice.start], statistics.tail)
        lists = (top(weights.spread(one)[:-1], LIST_LENGTH, one.columns).movies for one in encoded)
        return [ndcg(encoder.rows[columns], case.targets) for columns, case in zip(lists, cases, strict=True)]

    def best_ridge(moments: Moments | None) -> float:
        if moments is None:
            return _RIDGES[0]
        table = np.array(list(Threads().map(gains, [range(at, at + 1) for at in range(len(_RIDGES))], moments)))
        leads = table - table[0]
        return _RIDGES[np.argmax(leads.mean(axis=1) - _CLEAR_GAIN * leads.std(axis=1) / np.sqrt(len(cases)))]

    return Ridges(best_ridge(statistics.together), best_ridge(statistics.in_sequence))
