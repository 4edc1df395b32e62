"""The known words that a mistyped one may stand for."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from reelkin.base.ids import Texts
from reelkin.base.tags import stored

_SHORTEST = 3  # letters in a word that may have a typo
_TWO_TYPOS = 8  # letters in a word that may have two
_CORRECTIONS = 20


def _signature(word: str) -> int:
    """A bit for each letter that the word has, and another for each that it has twice.

    A typo sets at most one, and clears at most one.
    """
    once = twice = 0
    for letter in word:
        bit = 1 << ord(letter) % 32
        once, twice = once | bit, twice | once & bit
    return twice << 32 | once


@stored("lexicon")
@dataclass(frozen=True)
class Lexicon:
    words: Texts
    signatures: NDArray[np.uint64]

    @classmethod
    def of(cls, terms: Iterable[str]) -> Self:
        words = list(filter(str.isalpha, terms))
        return cls(Texts.of(words), np.fromiter(map(_signature, words), np.uint64, len(words)))


class LiveLexicon:
    def __init__(self, built: Lexicon) -> None:
        self._built = built
        self._words: list[str] = []
        self._signatures = array("Q")

    def add(self, terms: Iterable[str]) -> None:
        for word in filter(str.isalpha, terms):
            self._words.append(word)
            self._signatures.append(_signature(word))

    def near(self, word: str) -> list[str]:
        """Those that differ by a letter that is added, dropped, changed or swapped with the next.

        A word of three letters is close to too many others, so it can only have lost one or swapped two.
        """
        if len(word) < _SHORTEST or not word.isalpha():
            return []
        typos, signature = 2 if len(word) >= _TWO_TYPOS else 1, np.uint64(_signature(word))
        likely: dict[str, None] = {}
        for words, signatures in (
            (self._built.words, self._built.signatures),
            (self._words, np.array(self._signatures)),
        ):
            close = np.flatnonzero(np.bitwise_count(signatures ^ signature) <= 2 * typos)
            gained, lost = np.bitwise_count([signatures[close] & ~signature, signature & ~signatures[close]])
            close = close[np.maximum(gained, lost) <= typos]
            likely |= dict.fromkeys(map(words.__getitem__, close.tolist()))
        found = process.extract(word, list(likely), scorer=OSA.distance, score_cutoff=typos, limit=_CORRECTIONS)
        return [
            near
            for near, _, _ in found
            if near != word and (len(word) > _SHORTEST or len(near) > len(word) or sorted(near) == sorted(word))
        ]
