"""Turns the catalog into vectors of details, and says what each detail can stand for."""

import numpy as np
from scipy.sparse import csr_array

from offline.fitting.content.attributes import fit_vocabulary
from offline.fitting.content.relevance import idle_attributes
from offline.fitting.embedding import Embedding
from reelkin.base.arrays import Floats, Offsets, SparseRows
from reelkin.catalog.columns import Catalog
from reelkin.catalog.movie import Movie
from reelkin.catalog.shows import shows_of
from reelkin.models.activity.activity import Activity
from reelkin.models.content.details import Details, series_of

_MOST_PARTS = 12  # more titles than this with one stem are no series
_MANY = 0.02  # of the catalog: a detail that more movies have leads to none in particular
_FEWEST_HOLDERS = 4  # of a taste
_FAVORING = 0.3  # the odds that a viewer favors some value of an attribute
_MOST_USUAL = 0.2  # of all watches: what more have, such as a site's main language, is no taste, genres aside
# Nor is how a movie is shown, that a flag is set, or that nothing is known.
_NO_TASTES = (
    "imax", "3d", "4k", "uhd", "hd", "hdr", "dolby vision", "dolby atmos", "aftercreditsstinger",
    "duringcreditsstinger", "true", "false", "nr", "not rated", "unrated",
)  # fmt: skip


def fit_details(catalog: Catalog, activity: Activity, embedding: Embedding) -> Details | None:
    """None if no movie has any. An episode gets none, since only its show is ever ranked."""
    if not catalog.listed.any():
        return None
    episodes = set(np.flatnonzero(shows_of(catalog).is_episode).tolist())
    movies = [Movie(catalog.ids[row]) if row in episodes else catalog.movie(row) for row in range(len(catalog))]
    fitted = fit_vocabulary(catalog, movies)
    if fitted and (idle := idle_attributes(*fitted, embedding.movie_vectors, activity.popular)):
        fitted = fit_vocabulary(catalog, movies, idle)
    if fitted is None:
        return None
    vocabulary, vectors = fitted
    codes = np.arange(len(vocabulary.tokens), dtype=np.int32)
    holders, owners = by_code(vectors, len(codes)), vocabulary.owners(codes)
    sizes, watchers = np.diff(holders.offsets), activity.popular

    named_series = np.array([one.name == "series" and one.reading == "labels" for one in vocabulary.attributes])[owners]
    ranks = (2 * named_series + (vocabulary.are("stem", codes) & (sizes <= _MOST_PARTS))).astype(np.int32)
    is_specific = (sizes > 1) & (sizes <= max(_MANY * (len(catalog) - len(episodes)), _MOST_PARTS))
    shares = _shares(holders, watchers + 0.5, activity.recent)
    is_taste = (
        vocabulary.are("labels", codes)
        & (sizes >= _FEWEST_HOLDERS)
        & ~named_series
        & ~vocabulary.are_labels(_NO_TASTES)
    )
    is_genre = np.array([one.name == "genres" for one in vocabulary.attributes])[owners]
    is_taste &= (shares < _MOST_USUAL) | is_genre
    # Each attribute's odds are shared among its values as the watches are.
    totals = np.maximum(np.bincount(owners, shares * is_taste), 1)[owners]
    return Details(
        vocabulary,
        vectors,
        holders,
        owners,
        pulls=np.where(is_specific, vocabulary.rarities, 0),
        series_ranks=ranks,
        shares=shares,
        taste_odds=np.where(is_taste, np.log(_FAVORING * shares / totals), -np.inf).astype(np.float32),
        series=np.append(series_of(vectors, ranks), np.int32(-1)),
        renown=renown_of(watchers),
    )


def renown_of(watchers: Floats) -> Floats:
    """By movie row, and last for a movie that the build has not seen."""
    return (np.append(watchers, np.float32(0)) + 1) ** 0.25


def by_code(vectors: SparseRows, code_count: int, rows: Offsets | slice = slice(None)) -> SparseRows:
    """For each code, which of those rows have it."""
    table = csr_array((vectors.values, vectors.columns, vectors.offsets), (len(vectors), code_count))[rows].tocsc()
    return SparseRows(table.indptr.astype(np.int64), table.indices.astype(np.int32), table.data)


def _shares(holders: SparseRows, *watches: Floats) -> Floats:
    """By code, the highest share that its holders have of any of these."""
    codes = np.repeat(np.arange(len(holders)), np.diff(holders.offsets))
    shares = [np.bincount(codes, some[holders.columns], len(holders)) / (some.sum() or 1) for some in watches]
    return np.array(np.max(shares, axis=0).clip(1e-9, 1 - 1e-6), np.float32)
