"""Finding movies by the words of their titles, whatever the case, accents or word order."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from reelkin.base.arrays import Floats, offsets_of
from reelkin.catalog.columns import Movie

_ARTICLES = frozenset({"the", "a", "an"})
_SPELLINGS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "\u0131": "i", "&": " and "}
_SILENT = re.compile(r"[\u0300-\u036f'\u2019]|(?<=\b\w)\.(?=\w\b)")  # accents, apostrophes, the dot in "L.A"
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese: each character counts as a word
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")


def words_of(title: str) -> list[str]:
    """Distinct words in plain lower case. Articles count only where there is nothing else."""
    text = unicodedata.normalize("NFKD", title).casefold()
    if not text.isascii() or "&" in text:
        for letter, spelling in _SPELLINGS.items():
            text = text.replace(letter, spelling)
    words = dict.fromkeys(_WORD.findall(_SILENT.sub("", text)))
    return [word for word in words if word not in _ARTICLES] or list(words)


class TitleIndex:
    """For each word, in sorted order, the movies that have it. So all words with one prefix share one slice."""

    def __init__(self, movies: Sequence[Movie]) -> None:
        holders: dict[str, list[int]] = {}
        lengths = []
        for row, movie in enumerate(movies):
            words = words_of(movie.title or "")
            lengths.append(len(words))
            for word in words if movie.year is None else [*words, str(movie.year)]:
                holders.setdefault(word, []).append(row)
        self._lengths = np.array(lengths, np.int32)
        self._words = sorted(holders)
        self._offsets = offsets_of(np.array([len(holders[word]) for word in self._words], np.int64))
        self._rows = np.array([row for word in self._words for row in holders[word]], np.intp)

    def grades(self, words: Sequence[str]) -> Floats:
        """By movie: 3 if `words` are its whole title, 2 if all are in it, 1 if each starts a word of it, else 0."""
        started, whole = np.zeros((2, len(self._lengths)), np.uint8)
        for matched, word in enumerate(words):
            first, after_word, after_prefix = (bisect_left(self._words, word + end) for end in ("", "\0", "\U0010ffff"))
            for counts, stop in ((started, after_prefix), (whole, after_word)):
                rows = self._rows[self._offsets[first] : self._offsets[stop]]
                counts[rows[counts[rows] == matched]] = matched + 1
        all_whole = whole == len(words)
        grades: Floats = (started == len(words)).astype(np.float32)
        grades += all_whole
        grades += all_whole & (self._lengths <= len(words))
        return grades
