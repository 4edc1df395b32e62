"""What to look up in the text index for each word of a query, and for each phrase in it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from reelkin.catalog.terms import ORIGIN, ORIGINS, PAIR, STEM, WHOLE, stem_of
from reelkin.catalog.text_index import Lookup

# What a term counts for, where the word as it was typed counts 1.
_OTHER_FORM, _BEGINNING, _TYPO = 0.6, 0.2, 0.5
_SHORTEST_BEGINNING = 3  # letters
_LAST = "\U0010ffff"
_DECADE = re.compile(r"(19|20)?(\d0)s")


class Phrase(NamedTuple):
    """A movie that has it has all of these words of the query."""

    words: Sequence[str]
    lookups: list[Lookup]


class Sought:
    """All of a query's lookups, turned round to tell which of its words a value has."""

    def __init__(self, phrases: Sequence[Phrase]) -> None:
        self._exact, self._beginnings = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for words, lookups in phrases:
            for first, last, _ in lookups:
                (self._exact[first] if first == last else self._beginnings[last.removesuffix(_LAST)]).update(words)

    def words_in(self, terms: Mapping[str, float]) -> set[str]:
        joined = " " + " ".join(terms)
        begun = (words for start, words in self._beginnings.items() if " " + start in joined)
        return set().union(*begun, *map(self._exact.__getitem__, self._exact.keys() & terms.keys()))


def word_lookups(word: str, *, is_last: bool) -> list[Lookup]:
    """The last word may be unfinished."""
    stem = stem_of(word)
    factors = {STEM + stem: _OTHER_FORM, stem: _OTHER_FORM, PAIR + word: 1.0}
    factors[word] = 1.0 if stem == word else 1 - _OTHER_FORM  # since whatever has the word has its stem too
    lookups = _exactly(factors | {ORIGIN + key: 1.0 for key in ORIGINS.get(word, ())})
    return [*lookups, _beginning(word)] if is_last and len(word) >= _SHORTEST_BEGINNING else lookups


def typo_lookups(near: Sequence[str]) -> list[Lookup]:
    return _exactly(dict.fromkeys(near, _TYPO))


def phrases(words: Sequence[str], key: str, near: Mapping[str, Sequence[str]]) -> list[Phrase]:
    """Each two neighbors, and the whole query as one label. `near` has what a mistyped word may stand for."""
    found = []
    for first, second in pairwise(words):
        joined = first + second
        pairs = [*(other + second for other in near.get(first, ())), *(first + other for other in near.get(second, ()))]
        factors = {PAIR + pair: _TYPO for pair in pairs} | {PAIR + first + stem_of(second): _OTHER_FORM}
        lookups = _exactly(factors | {STEM + stem_of(joined): _OTHER_FORM, joined: 1.0, PAIR + joined: 1.0})
        unfinished = [_beginning(PAIR + joined)._replace(factor=_OTHER_FORM)] if second == words[-1] else []
        found.append(Phrase((first, second), lookups + unfinished))
    keys = {WHOLE + key.replace(word, other): _TYPO for word in near for other in near[word]}
    return [*found, Phrase(words, _exactly(keys | {WHOLE + stem_of(key): _OTHER_FORM, WHOLE + key: 1.0}))]


def decade_of(word: str) -> int | None:
    """Its first year, from `1990s` or `90s`."""
    if not (found := _DECADE.fullmatch(word)):
        return None
    return int((found[1] or ("20" if found[2] < "30" else "19")) + found[2])


def _exactly(factors: Mapping[str, float]) -> list[Lookup]:
    return [Lookup(term, term, factor) for term, factor in factors.items()]


def _beginning(start: str) -> Lookup:
    return Lookup(start + "\1", start + _LAST, _BEGINNING)
