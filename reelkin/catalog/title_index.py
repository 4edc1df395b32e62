"""Finding movies by their titles, whatever the case, accents, word order, spacing or numerals, and through a typo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import NO_ROWS, Mask, Rows
from reelkin.base.tags import stored
from reelkin.catalog.movie import Movie
from reelkin.catalog.postings import Growing, LivePostings, Postings
from reelkin.catalog.spelling import Lexicon, LiveLexicon
from reelkin.catalog.titles import ARTICLES, all_words, as_digits, key_of, keys_of, words_of

Grades = NDArray[np.uint8]
NEARLY, BEGINNINGS, WORDS, WHOLE_TITLE = 1, 2, 3, 4  # how a title can match a query; 0 is not at all
QUERY_WORDS = 20  # the rest of a query is passed over

_KEY, _PAIR, _YEAR = "=", "+", "#"  # these start the terms that are not words, so that no word's prefix finds them
_LAST = "\U0010ffff"
_CORRECTED_WORDS = 4
_OPENING = 3  # letters in a query that may be the start of a title
_RUN_TOGETHER = 5  # letters in a query that may be the start of a title with its spaces left out


class TitleMatch(NamedTuple):
    grades: Grades  # by movie row, for the whole query
    by_word: dict[str, Grades]
    opening: Rows  # the movies with a name that starts as the query does


def _terms(movie: Movie) -> set[str]:
    """Its words, with hyphens and without, their digits and its year; each two words in a row; its names' keys."""
    title = movie.title or ""
    words = all_words(title)
    terms = {*words, *map(as_digits, words), *(_KEY + key for key in keys_of(title))}
    terms.update(all_words(title.replace("-", "")) if "-" in title else ())
    terms.update(_PAIR + first + second for first, second in pairwise(words) if first not in ARTICLES)
    return terms if movie.year is None else terms | {f"{_YEAR}{movie.year}"}


def _length(movie: Movie) -> int:
    return min(len(words_of(movie.title or "")), QUERY_WORDS + 1)


@stored("title_index")
@dataclass(frozen=True)
class TitleIndex:
    terms: Postings
    lengths: NDArray[np.uint8]  # by movie row: the words of its title
    lexicon: Lexicon

    @classmethod
    def of(cls, movies: Sequence[Movie]) -> Self:
        terms = Postings.of(list(map(_terms, movies)))[0]
        return cls(terms, np.fromiter(map(_length, movies), np.uint8, len(movies)), Lexicon.of(terms.vocabulary))


class LiveTitles:
    """The build's index, with the titles that were set since."""

    def __init__(self, built: TitleIndex) -> None:
        self._terms = LivePostings(built.terms, len(built.lengths))
        self._lengths = Growing(built.lengths, 0)
        self._lexicon = LiveLexicon(built.lexicon)

    def replace(self, row: int, old: Movie, new: Movie) -> None:
        self._lexicon.add(self._terms.replace(row, _terms(old), _terms(new)))
        self._lengths[row] = _length(new)

    def named(self, key: str, *, or_longer: bool = False) -> Rows:
        """The movies that have a name with this key."""
        return self._terms.holders(_KEY + key, _KEY + key + _LAST if or_longer else None)

    def with_word(self, word: str) -> Rows:
        return self._terms.holders(word)

    def match(self, query: str, size: int) -> TitleMatch:
        """Among the first `size` movies. The query has a word."""
        by_word, key = {word: self._word_grades(word, size) for word in words_of(query)[:QUERY_WORDS]}, key_of(query)
        grades = self._of_all(list(by_word.values()), WORDS)
        opening = self.named(key, or_longer=True) if len(key) >= _OPENING else NO_ROWS
        if len(key) >= _RUN_TOGETHER:
            grades[opening] = np.maximum(grades[opening], NEARLY)
        grades[self.named(key)] = WHOLE_TITLE
        return TitleMatch(grades, by_word, opening)

    def forgive(self, query: str, match: TitleMatch) -> None:
        """Adds to a match that found no title. A whole title with a typo counts as whole."""
        (grades, by_word, _), key = match, key_of(query)
        found = {word: (own != 0).view(np.uint8) for word, own in by_word.items()}
        for word in sorted(found, key=lambda word: int(np.count_nonzero(found[word])))[:_CORRECTED_WORDS]:
            if len(word) < _OPENING <= len(found) and word.isalpha():  # too short to correct, and the others suffice
                found[word][:] = NEARLY
            for near in self._lexicon.near(word):
                found[word][self._terms.holders(near)] = NEARLY
                grades[self.named(key.replace(word, "" if near in ARTICLES else near))] = WHOLE_TITLE
                if near in ARTICLES and len(found) > 1:  # which a title need not have
                    found[word][:] = NEARLY
        np.maximum(grades, self._of_all(list(found.values()), NEARLY), out=grades)

    def _word_grades(self, word: str, size: int) -> Grades:
        grades = np.zeros(size, np.uint8)
        grades[self._terms.holders(word, word + _LAST)] = BEGINNINGS
        whole = {word, as_digits(word), _PAIR + word}
        if word.isdigit() and len(word) > 1:  # one digit is a sequel's number, not the start of a year
            grades[self._terms.holders(_YEAR + word, _YEAR + word + _LAST)] = BEGINNINGS
            whole.add(_YEAR + word)
        for term in whole:
            grades[self._terms.holders(term)] = WORDS
        return grades

    def _of_all(self, by_word: list[Grades], best: int) -> Grades:
        """A title's lowest grade over the words. Where that is the `best` and it has no other word, one more."""
        grades: Grades = reduce(np.minimum, by_word)
        whole: Mask = (grades == best) & (self._lengths.first(len(grades)) <= len(by_word))
        return grades + whole.view(np.uint8)
