"""Fits the content model on the movies that have both details and watches."""

import time
from dataclasses import replace

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array

from offline.compute.executor import Executor, even_shards
from offline.fitting.content.attributes import fit_vocabulary
from offline.fitting.embedding import Embedding
from offline.fitting.holdout import LIST_LENGTH, stored_viewer
from reelkin.base.arrays import NO_ROWS, Floats, Offsets, SparseRows
from reelkin.base.selection import top
from reelkin.data.dataset import Dataset
from reelkin.data.ratings import Ratings
from reelkin.models.activity.activity import Activity
from reelkin.models.content.cold import NO_COLD_MOVIES
from reelkin.models.content.model import ContentModel
from reelkin.models.content.regression import FAME, Regression, kernel_rows
from reelkin.models.factors import FACTORS
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.rating_model import RatingModel

_ANCHORS_PER_ATTRIBUTE, _MOST_ANCHORS = 256, 3_072
_MOST_EXAMPLES = 12_000
_CALIBRATION_USERS = 100
_RIDGE = 0.05
_JITTER = 2e-5  # of the mean diagonal; outweighs the rounding of float32 where anchors are alike
_STILL_NEW = 120 * 86_400  # seconds into a year for which the last year's movies count as new


def fit_content(
    data: Dataset, embedding: Embedding, rating_model: RatingModel | None, latest: float, executor: Executor
) -> ContentModel | None:
    """`latest` is the time of the newest rating, or NaN. None if no watched movie has details."""
    catalog, watchers = data.catalog, data.ratings.watches().watch_counts()
    if not watchers[catalog.listed].any():
        return None
    fitted = fit_vocabulary(catalog, list(map(catalog.movie, range(len(catalog)))))
    if fitted is None:
        return None
    vocabulary, features = fitted
    examples = np.flatnonzero(watchers * np.diff(features.offsets))
    if not len(examples):
        return None
    examples = examples[np.argsort(-watchers[examples], kind="stable")]
    anchor_count = min(_ANCHORS_PER_ATTRIBUTE * len(vocabulary.attributes), _MOST_ANCHORS, len(examples))
    counts = np.maximum(watchers, 1, dtype=np.float32)[:, None]
    factors = rating_model.tastes.movies.means if rating_model else np.zeros((len(catalog), FACTORS), np.float32)
    targets = np.hstack([factors, embedding.loadings / counts**FAME, np.sqrt(counts)])
    table = csr_array((features.values, features.columns, features.offsets), (len(features), len(vocabulary.tokens)))
    regression = _regress(features, _by_feature(table[examples[:anchor_count]]), anchor_count, examples, targets)

    profiles = np.vstack(list(executor.map(_shard_profiles, even_shards(len(features)), regression, features)))
    years, new_since = catalog.years.numbers, _new_since(catalog.years.numbers[examples], latest)
    content = ContentModel(
        vocabulary, regression, features, _by_feature(table), profiles, embedding.strengths,
        watchers, new_since, NO_COLD_MOVIES, NO_ROWS,
    )  # fmt: skip
    return content.with_cold(np.arange(len(catalog), dtype=np.int32), years, added=np.zeros(len(catalog), np.bool_))


def calibrate(
    content: ContentModel, embedding: Embedding, space: LearnedSpace, activity: Activity, ratings: Ratings
) -> ContentModel:
    """Sets `chance` so that, for a usual user, true loadings would give the tenth best movie the ranker's score."""
    ratios = []
    for user in range(0, ratings.user_count, 1 + ratings.user_count // _CALIBRATION_USERS):
        viewer = stored_viewer(ratings, user)
        if space.knows(viewer):
            ours = top(embedding.loadings @ space.query(viewer).vector, LIST_LENGTH, viewer.history.movies).scores
            theirs = space.rank(viewer, activity, LIST_LENGTH, None).scores
            if last := np.count_nonzero(ours > 0):
                ratios.append(theirs[last - 1] / ours[last - 1])
    return replace(content, chance=float(np.median(ratios))) if ratios else content


def _regress(features: SparseRows, anchors: SparseRows, count: int, examples: Offsets, targets: Floats) -> Regression:
    """Nyström's method: (K'K + ridge * K of the anchors) coefficients = K' targets, where K is (examples, anchors).

    The first `count` examples are the anchors. Of too many others an even sample is taken, and weighs as all would.
    """
    step = 1 + len(examples) // _MOST_EXAMPLES
    examples = np.append(examples[:count], examples[count::step])
    roots = np.where(np.arange(len(examples)) < count, 1, np.sqrt(step)).astype(np.float32)[:, None]
    mean = np.average(targets[examples], axis=0, weights=roots[:, 0] ** 2)
    kernel = kernel_rows(features, examples, anchors, count)
    kernel *= roots
    system = kernel.T @ kernel + _RIDGE * kernel[:count]
    system[np.diag_indices(count)] += _JITTER * system.diagonal().mean()
    moments = kernel.T @ ((targets[examples] - mean) * roots)
    solved = scipy.linalg.lu_solve(scipy.linalg.lu_factor(system.T, overwrite_a=True), moments)
    return Regression(anchors, np.ascontiguousarray(solved), mean)


def _by_feature(table: csr_array) -> SparseRows:
    columns = table.tocsc()
    return SparseRows(columns.indptr.astype(np.int64), columns.indices.astype(np.int32), columns.data)


def _shard_profiles(rows: range, regression: Regression, features: SparseRows) -> Floats:
    return regression.profiles(features, rows)


def _new_since(years: Floats, latest: float) -> int:
    """This year, as of the newest rating, unless the movies that people watch all came out earlier."""
    year = time.gmtime(max((time.time() if np.isnan(latest) else latest) - _STILL_NEW, 0)).tm_year
    return int(np.fmin(year, np.fmax.reduce(years) + 1))
