"""Decides how to read each attribute of a catalog, and how much it counts, from its kind and its statistics."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import SparseRows, Sums
from reelkin.catalog.columns import Catalog, Column
from reelkin.catalog.movie import Movie
from reelkin.catalog.shows import shows_of
from reelkin.models.content.features import Attribute, Reading, Vocabulary, are_read_as, tokens_of


class _Role(NamedTuple):
    reading: Reading
    weight: float
    kinship: float
    most: float  # for all attributes in this role together, so that twenty flags don't drown out the rest


_PROSE = _Role("words", 1.0, 0.5, 2.0)  # a plot
_TOPICS = _Role("labels", 0.9, 0.5, 1.8)  # keywords
_NAMES = _Role("labels", 0.9, 0.16, 4.0)  # cast, a series
_CATEGORY = _Role("labels", 0.3, 0.04, 1.2)  # a country, a flag
_NUMBER = _Role("number", 0.3, 0.01, 1.0)
_SIZE = _Role("size", 0.3, 0, 1.3)
_GENRES, _YEAR = _Role("labels", 1.2, 0.25, 1.2), _Role("number", 1.2, 0.01, 1.2)
_TITLE, _STEM = (0.6, 0.1), (0.3, 0.2)

_TOPIC_NAMES = ("keywords", "tags", "themes", "topics")
_LANGUAGE_NAMES = ("language", "languages", "spoken_languages")
_UNIQUE = 0.9  # distinct values for each value, from which an attribute is prose or an identifier
_LONG = 50  # characters
_FEW_LABELS = 30  # counted as 1 / (the chance that two agree)
_COMMON_WORD = 0.1  # the share of movies from which a word says nothing
_FEW_MOVIES = 10
_NO_KNOTS = np.zeros((2, 0))


def fit_vocabulary(
    catalog: Catalog, movies: Sequence[Movie], idle: Container[str] = ()
) -> tuple[Vocabulary, SparseRows] | None:
    """Also returns the features of `movies`, which are the catalog's rows. None if they have no details."""
    attributes = _attributes(catalog, idle)
    rows, tokens = tokens_of(attributes, movies)
    distinct, counts = np.unique(tokens, return_counts=True)
    if are_read_as("size", attributes, distinct).all():
        return None
    size, binned = (
        catalog.listed.sum() - shows_of(catalog).is_episode.sum(),
        are_read_as("number", attributes, distinct) | are_read_as("size", attributes, distinct),
    )
    common = are_read_as("words", attributes, distinct) & (counts > max(_COMMON_WORD * size, _FEW_MOVIES))
    rarities = np.sqrt(np.log((size + 1) / np.append(np.where(binned, size / 2, counts), 1)))
    vocabulary = Vocabulary(attributes, distinct, (rarities[:-1] * ~common).astype(np.float32), float(rarities[-1]))
    return vocabulary, vocabulary.weigh(rows, tokens, len(movies))


def _attributes(catalog: Catalog, idle: Container[str]) -> tuple[Attribute, ...]:
    """Their weights sum to 1."""
    roles = [
        (catalog.genres, _GENRES),
        (catalog.years, _YEAR),
        *((column, _role(column)) for column in catalog.descriptive if column.name not in idle),
    ]
    roles += [(column, _SIZE) for column, _ in roles if column.kind == "list" and np.ptp(np.diff(column.offsets))]
    counts = Counter(role for column, role in roles if len(column.codes))
    attributes = [Attribute("title", "words", *_TITLE, _NO_KNOTS), Attribute("title", "stem", *_STEM, _NO_KNOTS)]
    for column, role in roles:
        if role and len(column.codes):
            numbers = {"number": column.numbers, "size": np.diff(column.offsets).astype(float)}.get(role.reading)
            knots = _NO_KNOTS if numbers is None else _knots(numbers)
            part = min(role.most / counts[role] / role.weight, 1)
            weights = part * role.weight, part * role.kinship
            attributes.append(Attribute(column.name, role.reading, *weights, knots, _main_language(column)))
    total = sum(attribute.weight for attribute in attributes)
    return tuple(replace(attribute, weight=attribute.weight / total) for attribute in attributes)


def _role(column: Column) -> _Role | None:
    """None for what only tells movies apart: ids, paths and URLs."""
    if not len(column.codes):
        return None
    counts, numbers = np.bincount(column.codes), column.numbers[~np.isnan(column.numbers)]
    unique = len(counts) > _UNIQUE * len(column.codes)
    if len(numbers) > len(column.codes) / 2:
        return None if unique and column.kind == "number" and (numbers % 1 == 0).all() else _NUMBER
    sample = [column.vocabulary[code] for code in column.codes[:: 1 + len(column.codes) // 200].tolist()]
    if column.kind == "text" and (unique or np.mean(list(map(len, sample))) > _LONG):
        return _PROSE if np.mean([" " in text or not text.isascii() for text in sample]) > 0.5 else None
    if counts.sum() ** 2 < _FEW_LABELS * (counts @ counts):
        return _CATEGORY
    # People's names start with capitals, and topics seldom do.
    return _TOPICS if column.name in _TOPIC_NAMES or np.mean(list(map(str.islower, sample))) > 0.5 else _NAMES


def _main_language(column: Column) -> str | None:
    """One that most movies have. A few lines of German in one of those do not make it a German movie."""
    if column.name not in _LANGUAGE_NAMES:
        return None
    counts, described = np.bincount(column.codes), np.count_nonzero(np.diff(column.offsets))
    return column.vocabulary[int(counts.argmax())].casefold() if 2 * counts.max() > described else None


def _knots(numbers: Sums) -> Sums:
    """A number's place is half its rank and half its value, so that neither a crowd nor a long tail takes all bins."""
    known = np.sort(numbers[~np.isnan(numbers)])
    values = np.unique(np.quantile(known, np.linspace(0.005, 0.995, 64), method="nearest"))
    ranks = (np.searchsorted(known, values) + np.searchsorted(known, values, "right")) / (2 * len(known))
    return np.array([values, (ranks + (values - values[0]) / (np.ptp(values) or 1)) / 2])
