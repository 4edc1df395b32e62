"""Fits the content model on the movies that have both details and watches."""

import time

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array

from offline.compute.executor import Executor, even_shards
from offline.fitting.content.attributes import fit_vocabulary
from offline.fitting.embedding import MOST_DIMENSIONS, Embedding, fit_embedding
from offline.fitting.holdout import LIST_LENGTH, stored_viewer
from reelkin.base.arrays import NO_ROWS, Floats, Offsets, SparseRows, Sums
from reelkin.base.selection import top
from reelkin.data.dataset import Dataset
from reelkin.data.ratings import Ratings
from reelkin.models.activity.activity import Activity
from reelkin.models.config import ContentConfig
from reelkin.models.content.cold import NO_COLD_MOVIES, viewer_vector
from reelkin.models.content.model import ContentModel
from reelkin.models.content.regression import FAME, Regression, kernel_rows
from reelkin.models.factors import FACTORS
from reelkin.models.rating_model import RatingModel
from reelkin.models.space import Space

_ANCHORS_PER_ATTRIBUTE, _MOST_ANCHORS = 256, 3_584
_MOST_EXAMPLES = 12_000
_CALIBRATION_USERS, _LEAST_FIT, _USUAL_CHANCE = 100, 1e-3, 0.02
_RICH_DIMENSIONS = 256  # for a catalog that has more than titles, years and genres
_ROWS_PER_DIMENSION = 4  # with nearly as many dimensions as users or movies, nothing would generalize
_RIDGE = 0.05
_JITTER = 2e-5  # of the mean diagonal; outweighs the rounding of float32 where anchors are alike
_STILL_NEW = 120 * 86_400  # seconds into a year for which the last year's movies count as new


def fit_content(
    data: Dataset, embedding: Embedding, rating_model: RatingModel | None, activity: Activity, space: Space, seed: int,
    executor: Executor,
) -> ContentModel | None:  # fmt: skip
    """None if no watched movie has details."""
    catalog, watches = data.catalog, data.ratings.watches()
    watchers, years = watches.watch_counts(), catalog.years.numbers
    fitted = fit_vocabulary(catalog, list(map(catalog.movie, range(len(catalog))))) if catalog.listed.any() else None
    if fitted is None or not len(examples := np.flatnonzero(watchers * np.diff(fitted[1].offsets))):
        return None
    (vocabulary, features), examples = fitted, examples[np.argsort(-watchers[examples], kind="stable")]

    wide = _widened(embedding, watches, _RICH_DIMENSIONS if catalog.attributes else MOST_DIMENSIONS, seed, executor)
    counts = np.maximum(watchers, 1, dtype=np.float32)[:, None]
    factors = rating_model.tastes.movies.means if rating_model else np.zeros((len(catalog), FACTORS), np.float32)
    targets = np.hstack([factors, wide.loadings / counts**FAME, counts])
    table = csr_array((features.values, features.columns, features.offsets), (len(features), len(vocabulary.tokens)))
    anchors = examples[: min(_ANCHORS_PER_ATTRIBUTE * len(vocabulary.attributes), _MOST_ANCHORS)]
    regression = _regress(features, _by_feature(table[anchors]), len(anchors), examples, targets)

    profiles = np.vstack(list(executor.map(_shard_profiles, even_shards(len(features)), regression, features)))
    to_directions = np.linalg.lstsq(
        wide.loadings[anchors] / np.sqrt(counts[anchors]), embedding.projection[anchors], 1e-3
    )[0]
    content = ContentModel(
        vocabulary, regression, features, _by_feature(table), profiles, wide.projection, to_directions, watchers,
        _new_since(years[examples], activity.latest), _chance(wide, space, activity, data.ratings), NO_COLD_MOVIES,
        NO_ROWS,
    )  # fmt: skip
    return content.with_cold(np.arange(len(catalog), dtype=np.int32), years, added=np.zeros(len(catalog), np.bool_))


def _widened(embedding: Embedding, watches: Ratings, most: int, seed: int, executor: Executor) -> Embedding:
    """Details can foretell more dimensions than the search for neighbors can use. The later ones count for less."""
    rows = min(watches.user_count, int(np.count_nonzero(watches.watch_counts())))
    if (dimensions := min(most, rows // _ROWS_PER_DIMENSION)) <= embedding.projection.shape[1]:
        return embedding
    wide = fit_embedding(watches, dimensions, seed, executor)
    fading = (1 + np.arange(dimensions) / _RICH_DIMENSIONS).astype(np.float32)
    return wide._replace(projection=wide.projection / fading)


def _chance(embedding: Embedding, space: Space, activity: Activity, ratings: Ratings) -> float:
    """The factor at which, for a usual user, true loadings would give the tenth best movie the space's score."""
    ratios = []
    for user in range(0, ratings.user_count, 1 + ratings.user_count // _CALIBRATION_USERS):
        viewer = stored_viewer(ratings, user)
        seen, stars, _, kinds = viewer.history
        if space.knows(viewer):
            history = seen, stars, kinds, *activity.tally.opinion_scale
            vector = viewer_vector(ContentConfig(), embedding.projection, *history)
            ours = top(embedding.loadings @ vector, LIST_LENGTH, seen).scores
            if last := np.count_nonzero(ours > _LEAST_FIT):
                ratios.append(space.rank(viewer, activity, LIST_LENGTH, None).scores[last - 1] / ours[last - 1])
    return float(np.median(ratios)) if ratios else _USUAL_CHANCE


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


def _new_since(years: Sums, latest: float) -> int:
    """This year, as of the newest rating, unless the movies that people watch all came out earlier."""
    year = time.gmtime(max((time.time() if np.isnan(latest) else latest) - _STILL_NEW, 0)).tm_year
    return int(np.fmin(year, np.fmax.reduce(years) + 1))
