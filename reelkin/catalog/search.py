"""How well each movie matches a query's words, by its title and its attributes together.

A word's strength in a movie is s / (s + 1), where s sums the word's weights there, as in BM25F. With each word counted
by its rarity:

    relevance = (mean strength of the words + strength of the phrases) * (share of the words found) + the title's own
"""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.kernels import brief_kernel
from reelkin.catalog.movie import IMDB_ID, ORIGINAL_TITLE, Movie, Scalar
from reelkin.catalog.query import Phrase, Sought, decade_of, phrases, typo_lookups, word_lookups
from reelkin.catalog.terms import WHOLE, is_prose, telling, terms_of, text_terms, texts_of
from reelkin.catalog.text_index import Hits, LiveTexts, Lookup
from reelkin.catalog.title_index import QUERY_WORDS, WHOLE_TITLE, Grades, LiveTitles
from reelkin.catalog.titles import all_words, key_of, words_of

IMDB_IN_QUERY = re.compile(r"\btt(\d{5,10})\b", re.IGNORECASE)

# By a title's grade. A whole title counts as one that has the words.
_WORD_IN_TITLE = np.array([0, 0.3, 0.3, 1.0], np.float32)  # the weight of one word
_ALL_IN_TITLE = np.array([0, 0.1, 0.2, 0.3], np.float32)  # the title's own relevance, for each word
_OPENING = 0.2  # more, for a title that starts with the query
_STOP_WORD = 4  # words that one counts as there
_PAIRS, _WHOLE_LABEL = 1.5, 0.3  # the most that each adds to a relevance
_CORRECTED_WORDS = 3
_FOUND = 0.9999  # all words, but for rounding


class Indexes(NamedTuple):
    titles: LiveTitles
    texts: LiveTexts
    years: NDArray[np.float64]
    movie: Callable[[int, Iterable[str]], Movie]


class Matched(NamedTuple):
    attribute: str
    value: Scalar


class Matches:
    """Each array is by movie row. Typos are looked for only if the query, as it was typed, finds no title or phrase."""

    relevance: Floats  # 0 where there is no match
    complete: Mask  # the movies that have every word
    named: Rows  # those whose whole title or id is the query
    opening = frozenset[int]()  # those whose title starts with it, if it has several words

    def __init__(self, query: str, indexes: Indexes, visible: Collection[str], allowed: Mask, identified: Rows) -> None:
        self.allowed, self._indexes, self._visible, size = allowed, indexes, visible, len(allowed)
        self._attributes, self._hits = indexes.texts.among(visible), np.zeros(size, np.uint16)
        self._words = words = [] if len(identified) else telling(words_of(query)[:QUERY_WORDS])
        self.relevance, self.complete = np.zeros(size, np.float32), np.zeros(size, np.bool_)
        self.named = identified[allowed[identified]]
        if words:
            self._match(query)
        self.complete[self.named], self.relevance[self.named] = True, np.maximum(self.relevance[self.named], 1)

    @property
    def word_count(self) -> int:
        """Less the stop words."""
        return len(self._words)

    def _match(self, query: str) -> None:
        (titles, texts, years, _), words, key, size = self._indexes, self._words, key_of(query), len(self.allowed)
        self._title = titles.match(query, size)
        # A title has the stop words too, and each is a further sign that a title is meant.
        self._typed = len(words) + _STOP_WORD * max(len(all_words(query)[:QUERY_WORDS]) - len(words), 0)
        self._lookups = {word: word_lookups(word, is_last=word == words[-1]) for word in words}
        self._sums = {word: np.zeros(size, np.float32) for word in words}
        self._counts = {word: self._add(self._lookups[word], self._sums[word]) for word in words}
        for word in words:
            if (decade := decade_of(word)) is not None:
                self._sums[word] += (within := (years >= decade) & (years < decade + 10))
                self._counts[word] += int(np.count_nonzero(within))
        self._combine(phrases(words, key, {}))
        is_doubtful = self._lacks_pair and len(words) <= _CORRECTED_WORDS and not self._title.grades.any()
        if is_doubtful or not self.complete.any():
            self._forgive(query, key)
        originals = self._attributes & texts.among(list(filter(ORIGINAL_TITLE.fullmatch, texts.attributes)))
        named = np.flatnonzero(self._title.grades == WHOLE_TITLE)
        named = np.union1d(named, texts.holders(WHOLE + key, originals)) if originals.any() else named
        self.named = named[self.allowed[named]].astype(np.int32)

    def _forgive(self, query: str, key: str) -> None:
        """A word that some movie has may be a typo too, as in `michael cane`, if another makes a title or a pair."""
        words, lexicon = self._words, self._indexes.texts.lexicon
        unknown = [word for word in words if not self._holder_count(word)][:_CORRECTED_WORDS]
        near = {word: lexicon.near(word) for word in unknown or words * (len(words) <= _CORRECTED_WORDS)}
        for word in unknown:
            self._lookups[word] += (lookups := typo_lookups(near[word]))
            self._counts[word] += self._add(lookups, self._sums[word])
        self._indexes.titles.forgive(query, self._title)
        self._combine(phrases(words, key, near))

    def _add(self, lookups: list[Lookup], sums: Floats) -> int:
        return self._indexes.texts.add(lookups, self._attributes, sums, self._hits)

    def _holder_count(self, word: str) -> int:
        return self._counts[word] + int(np.count_nonzero(self._title.by_word[word]))

    def _combine(self, found: list[Phrase]) -> None:
        size, self._phrases, self._lacks_pair = len(self.allowed), found, False
        strength, share = np.zeros(size, np.float32), np.zeros(size, np.float32)
        for at, phrase in enumerate(found):
            is_pair = at < len(found) - 1
            if not self._add(phrase.lookups, sums := np.zeros(size, np.float32)):
                self._lacks_pair |= is_pair
            else:
                most = _PAIRS / (len(found) - 1) if is_pair else _WHOLE_LABEL
                strength += np.float32(most) * sums / (sums + 1)
                for word in phrase.words:
                    np.maximum(self._sums[word], sums, out=self._sums[word])
        rarities = [math.log(1 + size / (1 + self._holder_count(word))) for word in self._words]
        for word, rarity in zip(self._words, rarities, strict=True):
            _add_word(
                self._sums[word], self._title.by_word[word], _WORD_IN_TITLE, rarity / sum(rarities), strength, share
            )
        own = _ALL_IN_TITLE * np.float32(self._typed)
        _finish(strength, share, self._title.grades, own, self._hits, self.allowed, self.relevance, self.complete)
        opening = self._title.opening[self.complete[self._title.opening]]
        self.relevance[opening] += _OPENING * self._typed
        self.opening = frozenset(opening.tolist() if self._typed > 1 else ())

    def matched(self, row: int) -> list[Matched]:
        """The values that hold words of the query, but not one whose words are all in a better one, or in an earlier
        one of its list.
        """
        if not self._words:
            movie = self._indexes.movie(row, ids := list(filter(IMDB_ID.fullmatch, self._visible)))
            by_id = [Matched(name, str(movie.value(name))) for name in ids if movie.value(name)]
            return by_id or [Matched("movie", movie.id)]
        names = self._indexes.texts.attributes_hit(self._hits.item(row), self._attributes)
        found = list(self._values(self._indexes.movie(row, names), names, row))
        best = [(value, words) for value, words in found if words and not any(words < others for _, others in found)]
        return [*{(value.attribute, *sorted(words)): value for value, words in reversed(best)}.values()][::-1]

    def _values(self, movie: Movie, names: list[str], row: int) -> Iterator[tuple[Matched, set[str]]]:
        """Each with the words of the query that it has."""
        title, year = movie.title or "", movie.year or 0
        in_title = {word for word in self._words if self._title.by_word[word][row] or self._title.grades[row]}
        in_year = {word for word in self._words if str(year).startswith(word) or decade_of(word) == year // 10 * 10}
        in_year = {word for word in in_year if len(word) > 1 and word not in title}
        yield Matched("title", title), in_title - in_year
        yield Matched("year", year), in_year
        values = [(name, place, text) for name in names for place, text in enumerate(texts_of(movie.value(name)))]
        lacking = {*self._words} - in_title - in_year
        for name, place, text in sorted(values, key=lambda value: is_prose(value[2])):
            if lacking or not is_prose(text):  # a plot is named only where nothing shorter will do
                yield (
                    Matched(name, text),
                    (words := self._sought.words_in(text_terms(text) if place else terms_of(text))),
                )
                lacking -= words

    @cached_property
    def _sought(self) -> Sought:
        return Sought([*(Phrase([word], lookups) for word, lookups in self._lookups.items()), *self._phrases])


@brief_kernel
def _add_word(sums: Floats, grades: Grades, by_grade: Floats, rarity: float, strength: Floats, share: Floats) -> None:
    nearly, beginning, whole, weight = by_grade[1], by_grade[2], by_grade[3], np.float32(rarity)
    for row in range(len(sums)):
        total = sums[row] + nearly * (grades[row] == 1) + beginning * (grades[row] == 2) + whole * (grades[row] >= 3)
        strength[row] += weight * total / (total + np.float32(1))
        share[row] += weight * (total > 0)


@brief_kernel
def _finish(
    strength: Floats, share: Floats, grades: Grades, by_grade: Floats, hits: Hits, allowed: Mask, relevance: Floats,
    complete: Mask,
) -> None:  # fmt: skip
    """Some of the words in a title alone are no match, since a title is not what a movie is about."""
    nearly, beginning, whole = by_grade[1], by_grade[2], by_grade[3]
    for row in range(len(strength)):
        grade = grades[row]
        has_all = (share[row] > np.float32(_FOUND)) | (grade > 0)
        own = nearly * (grade == 1) + beginning * (grade == 2) + whole * (grade >= 3)
        relevance[row] = (strength[row] * share[row] + own) * (allowed[row] & (has_all | (hits[row] != 0)))
        complete[row] = allowed[row] & has_all
