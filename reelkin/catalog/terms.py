"""From an attribute's values, and from a query, to the terms that they are matched by.

A *label* is a short value, such as a name or a keyword. Anything longer is *prose*. The terms are:

    word     as it is spelled
    ~stem    its English stem, where that differs
    +pair    two neighbors in a label, run together: `+timetravel`
    =key     a whole label
    ^key     a country or a language that stands first in its list
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise

from Stemmer import Stemmer

from reelkin.catalog.movie import Value
from reelkin.catalog.titles import all_words, key_of

STEM, PAIR, WHOLE, ORIGIN = "~", "+", "=", "^"

_LABEL_WORDS = 12  # the most that a label has
_PROSE_WORDS, _PROSE = 30, 0.5  # a word in prose of this length weighs this much, where a movie's only label weighs 1
_FADING = 0.25  # a list's n-th label weighs 1 / n to this power, as a cast is in order of billing
_LONGEST = 5_000  # characters of a value that are read
_NO_WORDS = re.compile(r"\w+://\S*|/\S*|\d{4}-\d\d-\d\d.{0,25}|tt\d+")  # an address, a path, a date or IMDb's id
_STOP = """a about after again all an and any are as at be been but by can for from had has have he her him his how in
    into is it its not of on or she so than that the their them then there they this to too up very was were what when
    where which while who whose with film films movie movies"""
STOP_WORDS = frozenset(_STOP.split())

# An adjective, with the keys under which catalogs give its country, or the code of its language.
_ORIGINS = """american:us,usa,unitedstates,unitedstatesofamerica arabic:ar argentine:argentina australian:australia,au
    austrian:austria belgian:belgium brazilian:brazil,br british:uk,gb,unitedkingdom canadian:canada chinese:china,cn,zh
    czech:czechrepublic,czechia,cz,cs danish:denmark,dk,da dutch:netherlands,nl finnish:finland,fi french:france,fr
    german:germany,westgermany,de greek:greece,gr hungarian:hungary,hu icelandic:iceland indian:india,hindi
    iranian:iran,ir irish:ireland,ie israeli:israel italian:italy,it japanese:japan,jp,ja korean:southkorea,korea,kr,ko
    mexican:mexico,mx nigerian:nigeria,ng norwegian:norway,no polish:poland,pl portuguese:portugal,pt
    romanian:romania,ro russian:russia,sovietunion,ru spanish:spain,es swedish:sweden,se,sv swiss:switzerland,ch
    taiwanese:taiwan,tw thai:thailand,th turkish:turkey,turkiye,tr"""
ORIGINS = {adjective: keys.split(",") for adjective, keys in (entry.split(":") for entry in _ORIGINS.split())}
_ORIGIN_LABELS = {WHOLE + key for keys in ORIGINS.values() for key in keys}


@lru_cache(1 << 16)
def stem_of(word: str) -> str:
    return str(Stemmer("english", 0).stemWord(word))  # no two threads may share a stemmer


def telling(words: list[str]) -> list[str]:
    """Without the stop words, unless there is nothing else."""
    return [word for word in words if word not in STOP_WORDS] or words


def texts_of(value: Value | None) -> list[str]:
    """Those of an attribute's value that are worth searching."""
    texts = value if isinstance(value, tuple) else (value,) if isinstance(value, str) else ()
    return [text for text in texts if not _NO_WORDS.fullmatch(text)]


def is_prose(text: str) -> bool:
    """By its bytes too, since some scripts have no spaces."""
    return text.count(" ") >= _LABEL_WORDS or len(text.encode()) > 10 * _LABEL_WORDS


def terms_of(value: Value | None) -> dict[str, float]:
    """Each with its weight."""
    weights: dict[str, float] = {}
    for place, text in enumerate(texts_of(value), 1):
        terms = text_terms(text)
        if place == 1:
            weights = terms | {ORIGIN + term[1:]: 1.0 for term in terms.keys() & _ORIGIN_LABELS}
            continue
        share = place**-_FADING
        for term, weight in terms.items():
            weights[term] = weights.get(term, 0) + share * weight
    return weights


@lru_cache(1 << 14)
def text_terms(text: str) -> dict[str, float]:
    """The result is kept, so it is not to be written to."""
    words = all_words(text[:_LONGEST])
    if not is_prose(text):
        words = telling(words)
        weights = dict.fromkeys(words, 1.0)
        phrases = [PAIR + first + second for first, second in pairwise(words)] + [WHOLE + key_of(text)] * bool(words)
    else:
        counts = Counter(word for word in words if word not in STOP_WORDS)
        weight = 2 * _PROSE / (1 + counts.total() / _PROSE_WORDS)
        weights, phrases = {word: count * weight for word, count in counts.items()}, []
    stems = {STEM + stem: weight for word, weight in weights.items() if (stem := stem_of(word)) != word}
    return weights | stems | dict.fromkeys(phrases, 1.0)
