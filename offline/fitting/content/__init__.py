"""Fits the content model on the movies that have both details and watches."""

import time
from dataclasses import replace

import numpy as np
import scipy.linalg

from offline.compute.executor import Executor, even_shards
from offline.fitting.content.details import by_code
from offline.fitting.embedding import MOST_DIMENSIONS, Embedding, fit_embedding
from offline.fitting.holdout import LIST_LENGTH, stored_viewer
from reelkin.base.arrays import NO_ROWS, Floats, Offsets, SparseRows, Sums
from reelkin.base.selection import top
from reelkin.catalog.columns import Catalog
from reelkin.data.ratings import Ratings
from reelkin.models.content.model import ContentModel
from reelkin.models.content.regression import FAME, Regression, kernel_rows
from reelkin.models.factors import FACTORS
from reelkin.models.model import Model
from reelkin.models.ranker.space import LearnedSpace
from reelkin.recommend.picks import without
from reelkin.recommend.ranking import Ranking

_ANCHORS_PER_ATTRIBUTE, _MOST_ANCHORS = 256, 3_584
_MOST_EXAMPLES = 12_000
_CALIBRATION_USERS, _LEAST_FIT, _USUAL_CHANCE = 100, 1e-3, 0.02
_RICH_DIMENSIONS = 256  # for a catalog that has more than titles, years and genres
_ROWS_PER_DIMENSION = 4  # with nearly as many dimensions as users or movies, nothing would generalize
_RIDGE = 0.05
_JITTER = 2e-5  # of the mean diagonal; outweighs the rounding of float32 where anchors are alike
_STILL_NEW = 120 * 86_400  # seconds into a year for which the last year's movies count as new


def fit_content(model: Model, embedding: Embedding, wide: Embedding, executor: Executor) -> ContentModel | None:
    """For a model that lacks only this. None if no watched movie has details."""
    catalog, details = model.data.catalog, model.details
    watchers, years = embedding.watchers.astype(np.float32), catalog.years.numbers
    if details is None or not len(examples := np.flatnonzero(watchers * np.diff(details.vectors.offsets))):
        return None
    vectors, examples = details.vectors, examples[np.argsort(-watchers[examples], kind="stable")]

    counts, fit = np.maximum(watchers, 1)[:, None], model.rating_model
    factors = fit.factors.movies.means if fit else np.zeros((len(catalog), FACTORS), np.float32)
    targets = np.hstack([factors, wide.loadings / counts**FAME, counts])
    anchors = examples[: min(_ANCHORS_PER_ATTRIBUTE * len(details.vocabulary.attributes), _MOST_ANCHORS)]
    regression = _regress(vectors, by_code(vectors, len(details.owners), anchors), len(anchors), examples, targets)

    unit_loadings, none = wide.loadings[anchors] / np.sqrt(counts[anchors]), np.zeros(1, np.float32)
    content = ContentModel(
        regression,
        forecasts=np.vstack(list(executor.map(_shard_forecasts, even_shards(len(vectors)), regression, vectors))),
        projection=wide.projection,
        to_directions=np.linalg.lstsq(unit_loadings, embedding.projection[anchors], 1e-3)[0],
        watchers=watchers,
        new_since=_new_since(years[examples], model.activity.latest),
        chance=_USUAL_CHANCE,
        exposures=none,
        lengths=none,
        released=none > 0,
        new=NO_ROWS,
        new_parts=NO_ROWS,
        old=NO_ROWS,
    )
    content = replace(content, chance=_chance(model, content, wide.loadings))
    return content.with_exposures(details, np.arange(len(catalog), dtype=np.int32), years, np.zeros(len(catalog), "?"))


def widened(embedding: Embedding, watches: Ratings, catalog: Catalog, seed: int, executor: Executor) -> Embedding:
    """Details can foretell more dimensions than the search for neighbors can use. The later ones count for less."""
    rows = min(watches.user_count, int(np.count_nonzero(embedding.watchers)))
    most = _RICH_DIMENSIONS if catalog.descriptive else MOST_DIMENSIONS
    if (dimensions := min(most, rows // _ROWS_PER_DIMENSION)) <= embedding.projection.shape[1]:
        return embedding
    wide = fit_embedding(watches, dimensions, seed, executor)
    fading = (1 + np.arange(dimensions) / _RICH_DIMENSIONS).astype(np.float32)
    return wide._replace(projection=wide.projection / fading)


def _chance(model: Model, content: ContentModel, loadings: Floats) -> float:
    """The factor at which, for a usual user, true loadings would give the tenth best movie the ranker's score."""
    ratios, ratings, space = [], model.data.ratings, model.space
    for user in range(0, ratings.user_count, 1 + ratings.user_count // _CALIBRATION_USERS):
        viewer = stored_viewer(ratings, user)
        if isinstance(space, LearnedSpace) and space.knows(viewer):
            unseen = without(viewer.history.movies, np.ones(len(loadings), np.bool_))
            ours = top(
                loadings @ content.viewer_vector(viewer.history, space.opinion_scale), LIST_LENGTH, allowed=unseen
            )
            if last := int(np.count_nonzero(ours.scores > _LEAST_FIT)):
                ratios.append(Ranking(model, space, viewer).top(last, unseen).scores[-1] / ours.scores[last - 1])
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


def _shard_forecasts(rows: range, regression: Regression, vectors: SparseRows) -> Floats:
    return regression.forecasts(vectors, rows)


def _new_since(years: Sums, latest: float) -> int:
    """This year, as of the newest rating, unless the movies that people watch all came out earlier."""
    year = time.gmtime(max((time.time() if np.isnan(latest) else latest) - _STILL_NEW, 0)).tm_year
    return int(np.fmin(year, np.fmax.reduce(years) + 1))
