"""Recognizing the films that another site names, by IMDb's id or else by title and year."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reelkin.base.arrays import Rows
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import IMDB_ID, ORIGINAL_TITLE
from reelkin.catalog.terms import texts_of
from reelkin.catalog.titles import has_name, is_variant, key_of, words_of

_IMDB_ID = re.compile(r"(?:tt|^)0*(\d{1,10})\b")
_LOOKED_UP_WORDS = 4  # a title's longest, which find the movies that it is compared with
_COMPARED_TITLES = 4


class Film(NamedTuple):
    title: str
    year: int | None
    original_title: str = ""
    imdb: int | None = None
    is_movie: bool = True  # an episode or a game often has a movie's title, so it goes by its id alone


def imdb_number(value: object) -> int | None:
    """From `tt0114709`, `0114709`, `114709` or a link."""
    return int(found[1]) if (found := _IMDB_ID.search(str(value))) else None


def recognize(catalog: LiveCatalog, films: Iterable[Film]) -> dict[Film, int]:
    """The row of each film that is found beyond doubt. Of different films that fit one movie, the best fit has it."""
    recognizer = _Recognizer(catalog)
    matches = {film: match for film in set(films) if (match := recognizer.best(film))}
    least: dict[int, int] = {}
    for doubt, row in matches.values():
        least[row] = min(doubt, least.get(row, doubt))
    return {film: row for film, (doubt, row) in matches.items() if doubt == least[row]}


class _Recognizer:
    def __init__(self, catalog: LiveCatalog) -> None:
        self._catalog, self._years = catalog, catalog.years
        self._imdb_column = next(filter(IMDB_ID.fullmatch, catalog.kinds()), "")
        self._title_columns = list(filter(ORIGINAL_TITLE.fullmatch, catalog.kinds()))

    def best(self, film: Film) -> tuple[int, int] | None:
        """The doubt and the row, by the strongest sign that any movie shows. None if several movies show it."""
        for doubt, found in enumerate(self._by_sign(film)):
            if rows := {row for row in found if film.imdb is None or self._imdb_of(row) in (None, film.imdb)}:
                return (doubt, rows.pop()) if len(rows) == 1 else None
        return None

    def _by_sign(self, film: Film) -> Iterator[Iterable[int]]:
        """The movies with its id; with its title and year; with its title, a year off; with a like title that year."""
        yield self._catalog.with_imdb_id(film.imdb).tolist() if film.imdb else ()
        if film.year is None or not film.is_movie:
            return  # without a year, a remake can't be told from the original
        titles = {film.title, film.original_title} - {""}
        named = {title: self._catalog.named(key_of(title)) for title in titles}
        yield [row for rows in named.values() for row in self._released(rows, film.year)]
        close = ((title, row) for title, rows in named.items() for row in self._released(rows, film.year, 1))
        yield [row for title, row in close if any(has_name(own, title) for own in self._titles_of(row))]
        yield [row for title in titles for row in self._variants(title, film.year)]

    def _imdb_of(self, row: int) -> int | None:
        movie = self._catalog.movie(row, [self._imdb_column])
        known = movie.id if re.fullmatch(r"tt\d+", movie.id) else movie.attributes.get(self._imdb_column)
        return imdb_number(known) or None

    def _titles_of(self, row: int) -> list[str]:
        movie = self._catalog.movie(row, self._title_columns)
        return [movie.title or "", *(text for name in self._title_columns for text in texts_of(movie.value(name)))]

    def _released(self, rows: Rows, year: int, years_off: int = 0) -> list[int]:
        rows = rows[(rows < len(self._years)) & (self._catalog.shows.titles(rows) == rows)]  # and no episode
        released: list[int] = rows.compress(abs(self._years[rows] - year) == years_off).tolist()
        return released

    def _variants(self, title: str, year: int) -> Iterator[int]:
        words = sorted(words_of(title), key=len, reverse=True)[:_LOOKED_UP_WORDS]
        shared = Counter(row for word in words for row in self._released(self._catalog.with_word(word), year))
        for row, _ in shared.most_common(_COMPARED_TITLES):
            if any(is_variant(title, own) for own in self._titles_of(row)):
                yield row
