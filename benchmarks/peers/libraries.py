"""What a user could run instead. Each peer gets its best setting on the test cases, which favors it."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
import scipy.linalg
import scipy.sparse as sp
import surprise
from implicit.cpu.als import AlternatingLeastSquares
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.peers.splits import Case, ndcg
from reelkin.catalog.movie import Movie


def interactions(train: pd.DataFrame) -> tuple[sp.csr_matrix, pd.Index, pd.Index]:
    """The binary user-by-movie matrix, with its user ids and movie ids."""
    (rows, users), (columns, movies) = pd.factorize(train.user), pd.factorize(train.movie)
    return sp.csr_matrix((np.ones(len(train), "f4"), (rows, columns))), users, movies


def fit_als(seen: sp.csr_matrix, regularization: float, factors: int = 128) -> AlternatingLeastSquares:
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, regularization, alpha=2, random_state=0)
        model.fit(seen, show_progress=False)
    return model


def fit_surprise(train: pd.DataFrame, algorithm: surprise.AlgoBase) -> surprise.AlgoBase:
    reader = surprise.Reader(rating_scale=(train.rating.min(), train.rating.max()))
    rows = surprise.Dataset.load_from_df(train[["user", "movie", "rating"]], reader)
    return algorithm.fit(rows.build_full_trainset())


def ranking_peers(train: pd.DataFrame, cases: list[Case], lowest: float | None = None) -> dict[str, float]:
    """nDCG@10 of popularity, trending, EASE and implicit's ALS, given whole histories or their latest movies.

    With `lowest`, they learn only from ratings that reach it.
    """

    def counted(rows: pd.DataFrame) -> pd.DataFrame:
        return rows if lowest is None else rows[rows.rating >= lowest]

    train = counted(train)
    seen, _, movies = interactions(train)
    columns = [_known(movies, counted(case.history)) for case in cases]
    asked = as_rows(known_movies(movies, cases), len(movies))
    queries = [("", as_rows(columns, len(movies)))]
    if "timestamp" in train:
        queries += [(" on the latest", as_rows([c[-last:] for c in columns], len(movies))) for last in (2, 5, 15)]
    names = movies.to_numpy()
    best: dict[str, float] = {}
    for peer, scores in _scores(train, seen, movies, queries):
        scores = np.array(np.broadcast_to(scores, asked.shape), "f4")
        scores[asked.nonzero()] = -np.inf
        best[peer] = max(best.get(peer, 0), ndcg(names[top_ten(scores)].tolist(), cases))
    return best


def top_ten(scores: np.ndarray) -> np.ndarray:
    top = np.argpartition(-scores, 10, axis=1)[:, :10]
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), 1), 1)


def content_peers(
    train: pd.DataFrame, cases: list[Case], details: dict[str, Movie], new: list[str]
) -> dict[str, float]:
    """nDCG@10 among the `new` movies, from TF-IDF of their details: by a profile, and by a ridge for each user."""
    movies = pd.Index(train.movie.unique())
    asked = as_rows(known_movies(movies, cases), len(movies)).toarray()
    blocks = list(_tf_idf([details[movie] for movie in (*movies, *new)]))
    features = normalize(sp.hstack(blocks)).astype("f4").tocsr()
    likeness = (features[: len(movies)] @ features.T).toarray()
    among_old, to_new = likeness[:, : len(movies)], likeness[:, len(movies) :]

    def judged(scores: np.ndarray) -> float:
        return ndcg(np.array(new)[top_ten(scores)].tolist(), cases)

    centered, one = asked - asked.mean(axis=1, keepdims=True), np.eye(len(movies), dtype="f4")
    ridges = (scipy.linalg.solve(among_old + ridge * one, to_new, assume_a="pos") for ridge in (0.3, 1, 3, 10))
    return {"TF-IDF profile": judged(asked @ to_new), "TF-IDF ridge": max(judged(centered @ each) for each in ridges)}


def _tf_idf(movies: list[Movie]) -> Iterator[sp.csr_matrix]:
    """A block for each field. Titles and prose count by their words, and other text by its whole value."""
    fields = {
        name: [movie.value(name) for movie in movies] for name in {"genres"}.union(*(m.attributes for m in movies))
    }
    fields["decade"] = [movie.year and str(movie.year // 10) for movie in movies]
    fields["title"] = [movie.title for movie in movies]
    for name, values in sorted(fields.items()):
        texts = [value if isinstance(value, str) else "" for value in values]
        with suppress(ValueError):  # no two movies share a value
            if name == "title" or np.mean([text.count(" ") for text in texts]) > 5:
                words = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True, token_pattern="[A-Za-z]{2,}")
                yield words.fit_transform(texts)
            else:
                yield TfidfVectorizer(analyzer=_labels, min_df=2).fit_transform(values)


def _labels(value: object) -> list[str]:
    return list(value) if isinstance(value, tuple) else [value] if isinstance(value, str) else []


def _known(movies: pd.Index, history: pd.DataFrame) -> np.ndarray:
    found = movies.get_indexer(history.movie)
    return found[found >= 0]


def known_movies(movies: pd.Index, cases: list[Case]) -> list[np.ndarray]:
    """The columns of each history, oldest first."""
    return [_known(movies, case.history) for case in cases]


def as_rows(columns: list[np.ndarray], width: int) -> sp.csr_matrix:
    offsets = np.cumsum([0, *map(len, columns)])
    return sp.csr_matrix((np.ones(offsets[-1], "f4"), np.concatenate(columns), offsets), (len(columns), width))


def _scores(
    train: pd.DataFrame, seen: sp.csr_matrix, movies: pd.Index, queries: list[tuple[str, sp.csr_matrix]]
) -> Iterator[tuple[str, np.ndarray]]:
    yield "popularity", seen.sum(0).A1
    if "timestamp" in train:
        yield from (("trending", trend) for trend in trends(train, movies))
    scale = (seen.nnz / 1e6) ** 0.5  # the best regularization grows about as the root of the size
    gram = (seen.T @ seen).toarray()
    for ridge in (300, 600, 1200):
        inverse = scipy.linalg.inv(gram + np.eye(len(movies), dtype="f4") * np.float32(ridge * scale))
        weights = -inverse / np.diag(inverse)
        for label, asked in queries:
            yield f"EASE{label}", asked @ weights
    for regularization in (25, 40, 55):
        model = fit_als(seen, regularization * scale)
        for label, asked in queries:
            with threadpool_limits(1, "blas"):
                users = model.recalculate_user(np.arange(asked.shape[0]), asked)
            yield f"implicit ALS{label}", users @ model.item_factors.T


def trends(train: pd.DataFrame, movies: pd.Index) -> list[np.ndarray]:
    """Each movie's recent ratings, for three meanings of recent."""
    age = 1 - train.timestamp.rank(pct=True).to_numpy()
    return [np.bincount(movies.get_indexer(train.movie), np.exp(-age / span)) for span in (0.005, 0.02, 0.08)]


def rating_peers(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    """RMSE of Surprise's SVD and, where its dense similarity table fits, its best kNN."""
    algorithms = {"Surprise SVD": surprise.SVD(random_state=0)}
    if train.movie.nunique() < 5000:
        similarity = {"name": "pearson_baseline", "user_based": False}
        algorithms["Surprise KNNBaseline"] = surprise.KNNBaseline(sim_options=similarity, verbose=False)
    rows = list(zip(test.user, test.movie, test.rating, strict=True))
    return {
        name: float(surprise.accuracy.rmse(fit_surprise(train, algorithm).test(rows), verbose=False))
        for name, algorithm in algorithms.items()
    }
