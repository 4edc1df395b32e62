"""A title in the plain forms by which it is searched for and recognized."""

import re
import unicodedata
from itertools import islice

from rapidfuzz import fuzz

ARTICLES = frozenset({"the", "a", "an"})

_SPELLINGS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "\u0131": "i", "&": " and "}
_SILENT = re.compile(r"[\u0300-\u036f'\u2019]|(?<=\b[^\W\d])\.(?=\w\b)")  # accents, apostrophes, the dot in "L.A"
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese: each character counts as a word
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_BRACKETED = re.compile(r"\(([^()]*)\)|\[([^\[\]]*)\]")
_ALSO_KNOWN = re.compile(r"^\s*(?:a\.k\.a\.?|aka)\s", re.IGNORECASE)
_MOVED_ARTICLE = re.compile(
    r", (the|an?|l[aeo]s?|l['\u2019]|il?|gli|el|un[aeo]?|d(?:er|ie|as|e[nt]?)|eine?|het|en|[oa]s?)\s*(?=$|:)",
    re.IGNORECASE,
)
_CUT = re.compile(r"(?P<subtitle>:| [-\u2013] )|['\u2019]s |s['\u2019] ")
_FILLERS = ARTICLES | {"and", "in", "part", "episode", "chapter", "vol", "volume", "movie", "3d", "presents"}
_MOST_PARTS = 4  # other names or subtitles, in one title
_RESPELLED = 90  # percent of the letters that two spellings of a name share
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_SPELLED = (
    "one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
)
_DIGITS = {word: str(number) for words in (_ROMAN, _SPELLED) for number, word in enumerate(words.split(), 1)}


def all_words(title: str) -> list[str]:
    """In lower case, with no accents or punctuation."""
    text = unicodedata.normalize("NFKD", title).casefold()
    if not text.isascii() or "&" in text:
        for letter, spelling in _SPELLINGS.items():
            text = text.replace(letter, spelling)
    return _WORD.findall(_SILENT.sub("", text))


def words_of(title: str) -> list[str]:
    """The distinct words. Articles count only where there is nothing else."""
    words = dict.fromkeys(all_words(title))
    return [word for word in words if word not in ARTICLES] or list(words)


def as_digits(word: str) -> str:
    """`ii` and `two` are `2`. Any other word stays as it is."""
    return _DIGITS.get(word, word)


def names_in(title: str) -> list[str]:
    """The title without what is in brackets, then each other name that stands there."""
    others = (_ALSO_KNOWN.sub("", round_ or square) for round_, square in _BRACKETED.findall(title)[:_MOST_PARTS])
    return [_BRACKETED.sub("", title), *others]


def key_of(name: str) -> str:
    """What the spellings of a name share: "Godfather: Part II, The" and "The Godfather Part 2" are `godfatherpart2`."""
    words = all_words(_natural(name))
    return "".join(map(as_digits, words[1:] if len(words) > 1 and words[0] in ARTICLES else words))


def keys_of(title: str) -> list[str]:
    """The key of the whole title, and of each name in it."""
    return list(filter(None, map(key_of, dict.fromkeys([title, *names_in(title)]))))


def has_name(title: str, name: str) -> bool:
    """As their keys compare, but with the articles: "The Frozen" is not "Frozen"."""
    spelled = ["".join(map(as_digits, all_words(_natural(text)))) for text in (name, title, *names_in(title))]
    return spelled[0] in spelled[1:]


def is_variant(title: str, other: str) -> bool:
    """Whether two movies of one year that have these titles are probably one and the same."""
    pairs = {(_natural(a), _natural(name)) for a, b in ((title, other), (other, title)) for name in names_in(b)}
    return any(_is_respelled(*pair) or _is_shortened(*pair) or _is_shortened(*pair[::-1]) for pair in pairs)


def _natural(name: str) -> str:
    """With an article that was moved to the end back at the start."""
    moved = _MOVED_ARTICLE.search(name)
    return f"{moved[1]} {name[: moved.start()]}{name[moved.end() :]}" if moved else name


def _is_respelled(name: str, other: str) -> bool:
    """Nearly the same letters, and the same numbers. Where a subtitle says which sequel it is, one may lack them."""
    (letters, numbers), (other_letters, other_numbers) = _letters_and_numbers(name), _letters_and_numbers(other)
    subtitled = ":" in name and ":" in other and not (numbers and other_numbers)
    alike = letters == other_letters or fuzz.ratio(letters, other_letters) >= _RESPELLED
    return bool(letters) and alike and (numbers == other_numbers or subtitled)


def _is_shortened(name: str, longer: str) -> bool:
    """It is the other without a subtitle, or without the name of a series or a maker ahead of it."""
    key = key_of(name)
    for cut in islice(_CUT.finditer(longer), _MOST_PARTS):
        head, tail = longer[: cut.start()], longer[cut.end() :]
        if cut["subtitle"] and key == key_of(head):
            letters, numbers = _letters_and_numbers(tail)
            return bool(letters) or numbers in ([], ["1"])  # a mere "Part 2" is another movie
        if key == key_of(tail) and len(set(all_words(name)) - _FILLERS) > 1:
            return True
    return False


def _letters_and_numbers(name: str) -> tuple[str, list[str]]:
    words = [as_digits(word) for word in all_words(name) if word not in _FILLERS]
    return "".join(word for word in words if not word.isdigit()), list(filter(str.isdigit, words))
