"""The transformer among the peers. sasrec.py trains it once, for all the protocols that cut in time."""

import subprocess
import tempfile
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import libraries
from benchmarks.peers.splits import Case, gains

_TREND_WEIGHTS = 0.1, 0.25, 0.5, 1, 2, 4


def transformer_peers(
    python: Path, minutes: float, train: pd.DataFrame, protocols: dict[str, list[Case]]
) -> dict[str, dict[str, float]]:
    """nDCG@10 under each protocol. In the files, a history is numbered by its case, and a movie by its first rating."""
    (users, _), (columns, movies) = pd.factorize(train.user), pd.factorize(train.movie)
    histories = libraries.known_movies(movies, list(chain(*protocols.values())))
    numbers = np.arange(len(histories)).repeat(list(map(len, histories)))
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/train.csv", np.stack([users, columns], axis=1), "%d", ",")
        np.savetxt(f"{folder}/histories.csv", np.stack([numbers, np.concatenate(histories)], axis=1), "%d", ",")
        subprocess.run([python, "-P", Path(__file__).with_name("sasrec.py"), folder, str(minutes)], check=True)
        return judge(pd.read_csv(f"{folder}/scores.csv", names=["case", "movie", "logit"]), train, protocols)


def judge(scored: pd.DataFrame, train: pd.DataFrame, protocols: dict[str, list[Case]]) -> dict[str, dict[str, float]]:
    """SASRec knows the order of a history but no dates, so it is also judged with the log of trending added.

    A movie that it did not score gets the case's lowest logit. With no known movie, a case gets the popular ones.
    """
    movies, cases = pd.Index(train.movie.unique()), list(chain(*protocols.values()))
    logits = np.tile(np.log(np.bincount(movies.get_indexer(train.movie)), dtype="f4"), (len(cases), 1))
    lowest = scored.groupby("case").logit.min()
    logits[lowest.index] = lowest.to_numpy()[:, None]
    logits[scored.case, scored.movie] = scored.logit
    logits[libraries.as_rows(libraries.known_movies(movies, cases), len(movies)).nonzero()] = -np.inf
    boosts = [weight * np.log1p(trend) for trend in libraries.trends(train, movies) for weight in _TREND_WEIGHTS]

    names, figures = movies.to_numpy(), {}
    for protocol, own in protocols.items():
        rows, logits = np.split(logits, [len(own)])
        alone, *boosted = (gains(names[libraries.top_ten(rows + more)].tolist(), own) for more in (0, *boosts))
        figures[protocol] = {"SASRec": alone.mean(), "SASRec plus trending": _cross_fitted(np.array(boosted), own)}
    return figures


def _cross_fitted(by_setting: np.ndarray, cases: list[Case]) -> float:
    """The mean gain if each half of the users gets the setting that is best for the other half."""
    odd = pd.Index([case.user for case in cases]).factorize()[0] % 2 == 1
    return sum(by_setting[by_setting[:, ~half].sum(axis=1).argmax(), half].sum() for half in (odd, ~odd)) / len(cases)
