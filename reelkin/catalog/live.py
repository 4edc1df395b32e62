"""The catalog as it is now: the build's columns, with the live changes laid over them."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from threading import RLock
from typing import TypeVar, cast

import numpy as np
import orjson
from numpy.typing import NDArray

from reelkin.base.arrays import NO_ROWS, Mask, Rows
from reelkin.base.errors import FieldError
from reelkin.base.live_ids import UNKNOWN, LiveIds
from reelkin.catalog.columns import Catalog, Column, describes
from reelkin.catalog.filters import NO_FILTERS, Condition, Filters, Visible, is_visible, on_attributes
from reelkin.catalog.matching import LiveColumn, meeting_all
from reelkin.catalog.movie import (
    FILTERED_FIELDS,
    IMDB_ID,
    ORIGINAL_TITLE,
    PARENT,
    RELEASE_DATE,
    SHOW_ATTRIBUTES,
    Movie,
    MoviePatch,
    Scalar,
    Value,
    combined,
    patched,
)
from reelkin.catalog.postings import Growing
from reelkin.catalog.releases import Listings
from reelkin.catalog.search import IMDB_IN_QUERY, Indexes, Matches
from reelkin.catalog.shows import NO_SHOWS, Shows
from reelkin.catalog.terms import WHOLE, texts_of
from reelkin.catalog.text_index import LiveTexts
from reelkin.catalog.title_index import LiveTitles
from reelkin.catalog.values import AttributeKind, kind_of

Derived = TypeVar("Derived")

_NOT_DERIVED = -1, None, None


class LiveCatalog:
    """One thread may change it while others read. A movie added live gets the next row."""

    def __init__(self, built: Catalog) -> None:
        self._built, self._rows = built, LiveIds.hashed(built.ids)
        self._patches: dict[int, str] = {}  # as JSON, which takes a fraction of the memory
        self._columns = {column.name: LiveColumn(column) for column in (built.genres, built.years, *built.attributes)}
        self._kinds = {name: column.kind for name, column in self._columns.items()}
        self._titles, self._texts = LiveTitles(built.title_index), LiveTexts(built.text_index)
        self._shown, self._hidden = Growing(built.shown, False), Growing(built.hidden, False)
        self._shows: Shows | None = None  # these two are made when they are next needed
        self._listings: Listings | None = None
        self._lock = RLock()
        self._changes: Counter[str] = Counter()  # by attribute
        self._derived: dict[object, tuple[int, object, object]] = {}  # a revision, its attributes' changes, a value
        self._revision = 0

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, movie: str) -> int | None:
        return self._rows.row(movie)

    def rows(self, movies: Collection[str]) -> Rows:
        return self._rows.rows(movies)

    def id(self, row: int) -> str:
        return self._rows[row]

    def is_shown(self, row: int) -> bool:
        """Whether it is neither hidden nor missing from a catalog that says what may be shown."""
        return bool(self._shown[row])

    def movie(self, row: int, names: Iterable[str] | None = None) -> Movie:
        """Naming the attributes that are needed saves reading the others. Those that were set live always come."""
        movie = self._built.movie(row, names) if row < len(self._built) else Movie(self.id(row))
        return patched(movie, orjson.loads(patch)) if (patch := self._patches.get(row)) else movie

    def value(self, row: int, name: str) -> Value | None:
        """Of a checked attribute, more quickly than through `movie`."""
        if row in self._patches or row >= len(self._built):
            return self.movie(row, [name]).value(name)
        column = self._columns[name].built
        return column.value(row) if len(column.codes) else None

    def kinds(self, visible: Visible = None) -> dict[str, AttributeKind]:
        """All that a filter can name."""
        return {name: kind for name, kind in self._kinds.items() if is_visible(name, visible)}

    def check(self, where: Sequence[Condition], fields: Iterable[str] = (), visible: Visible = None) -> None:
        """Refuses an attribute that is not `visible` exactly as it refuses one that does not exist."""
        kinds, where = self.kinds(visible), list(on_attributes(where))
        for option, names in (("where", [condition.name for condition in where]), ("fields", fields)):
            for name in names:
                if name not in kinds:
                    raise FieldError(option, f"{name[:100]!r} is not an attribute; GET /attributes lists them")
        for condition in where:
            condition.check(kinds[condition.name])

    def allowed(self, filters: Filters = NO_FILTERS) -> Mask | None:
        """The shows and films that pass the checked `filters`, or None for all rows. It is not to be written to."""
        if not ((conditions := filters.conditions()) or filters.exclude or filters.only is not None):
            return self._listed().masks[filters.scope]
        with self._lock:
            size, listed = len(self), self._listed().masks[filters.scope]
            among = np.packbits(np.ones(size, np.bool_) if listed is None else listed)
            passed = meeting_all(conditions, among, lambda one: self._columns[one.name].meeting(one, size))
        mask = np.unpackbits(passed, count=size).view(np.bool_)
        if filters.only is not None:
            named = np.zeros_like(mask)
            named[self._known_rows(size, filters.only)] = True
            mask &= named
        if filters.exclude:
            mask[self._known_rows(size, filters.exclude)] = False
        return mask

    def disclosed(self, rows: Rows, where: Sequence[Condition]) -> Mask:
        """Which of these a public caller may know of: those that are not hidden, and meet the checked conditions.

        An episode's show must pass too, and lends it the values that it lacks.
        """
        with self._lock:
            size, both, shows = len(self), rows, rows
            if self.shows is not NO_SHOWS:
                titles = self.shows.titles(rows)
                both, shows = np.append(rows, titles), np.tile(titles, 2)
            shown: Mask = ~self._hidden.first(size).take(both)
            passed = meeting_all(where, shown, lambda one: self._columns[one.name].meeting_at(one, size, both, shows))
        return passed if both is rows else passed[: len(rows)] & passed[len(rows) :]

    def playable(self, rows: Rows, filters: Filters) -> Mask:
        """Which of these films and episodes pass the checked `filters`, whether or not they are released."""
        with self._lock:
            passed, titles = self.disclosed(rows, filters.conditions()), self.shows.titles(rows)
            passed &= self._shown.first(len(self)).take(rows)
        for movies, wanted in ((filters.only, True), (filters.exclude or None, False)):
            if movies is not None:
                passed &= np.isin([rows, titles], self.rows(movies)).any(axis=0) == wanted
        return passed

    @property
    def shows(self) -> Shows:
        """The same object until an episode changes."""
        if (shows := self._shows) is None:
            with self._lock:
                postings = {name: column.postings for name, column in self._columns.items()}
                shows = self._shows = Shows.of(len(self), postings, self.row) if PARENT in postings else NO_SHOWS
        return shows

    def numbers(self, name: str) -> NDArray[np.float64]:
        """An attribute's numbers, or its dates as Unix seconds, by row. NaN for none."""
        with self._lock:
            column = self._columns.get(name)
            return column.numbers.first(len(self)) if column else np.full(len(self), np.nan)

    def sort_keys(self, name: str) -> NDArray[np.float64]:
        with self._lock:
            return self._columns[name].sort_keys(len(self))

    @property
    def years(self) -> NDArray[np.float64]:
        return self.numbers("year")

    def derived(self, make: Callable[..., Derived], *names: str, given: tuple[object, ...] = ()) -> Derived:
        """`make(self, *given)`, kept until a named attribute changes or, with none named, until anything does.

        `given` is for parts of the build, which never change.
        """
        revision, state, value = self._derived.get(make, _NOT_DERIVED)
        if revision != self._revision:
            revision, now = self._revision, [self._changes.get(name) for name in names]
            value = value if names and now == state else make(self, *given)
            self._derived[make] = revision, now, value
        return cast(Derived, value)

    def labels(self, name: str) -> tuple[Rows, Rows]:
        """Pairs of a movie's row and a code for one of its values, which is the same in any case."""
        with self._lock:
            return self._columns[name].postings.pairs() if name in self._columns else (NO_ROWS, NO_ROWS)

    def holders(self, name: str, label: str) -> Rows:
        with self._lock:
            return self._columns[name].postings.holders(label.casefold()) if name in self._columns else NO_ROWS

    def named(self, key: str) -> Rows:
        """The movies whose title or original title has this key."""
        with self._lock:
            rows = self._titles.named(key)
            if not (originals := list(filter(ORIGINAL_TITLE.fullmatch, self._texts.attributes))):
                return rows
            return np.append(rows, self._texts.holders(WHOLE + key, self._texts.among(originals)))

    def with_imdb_id(self, number: int, visible: Visible = None) -> Rows:
        """By their own ids, or else by an attribute such as `imdb_id`."""
        spellings = f"tt{number:07}", f"{number:07}", str(number)
        if (row := self.row(spellings[0])) is not None:
            return np.array([row], np.int32)
        name = next(filter(IMDB_ID.fullmatch, self.kinds(visible)), "")
        return np.concatenate([self.holders(name, spelling) for spelling in spellings])

    def with_word(self, word: str) -> Rows:
        with self._lock:
            return self._titles.with_word(word)

    def commonest(self, name: str, count: int, filters: Filters = NO_FILTERS) -> list[tuple[Scalar, int]]:
        """An attribute's values, with how many of the allowed movies have each."""
        allowed = self.allowed(filters)
        with self._lock:
            counted = self._shown.first(len(self)) if allowed is None else Growing(allowed, False).first(len(self))
            return self._columns[name].commonest(counted, count)

    def search(self, query: str, filters: Filters = NO_FILTERS, visible: Visible = None) -> Matches:
        """Among the allowed movies, by their titles and their `visible` attributes."""
        allowed, kinds = self.allowed(filters), self.kinds(visible)
        identified = self.with_imdb_id(int(found[1]), visible) if (found := IMDB_IN_QUERY.search(query)) else NO_ROWS
        with self._lock:
            allowed = np.ones(len(self), np.bool_) if allowed is None else Growing(allowed, False).first(len(self))
            return Matches(
                query, Indexes(self._titles, self._texts, self.years, self.movie), kinds, allowed, identified
            )

    def apply(self, patches: Mapping[str, MoviePatch]) -> dict[int, Movie]:
        """Add or change these movies, and return them as they are now, by row."""
        rows, hidden = [self.reserve(movie) for movie in patches], []
        episode_changes = sum(self._changes[name] for name in SHOW_ATTRIBUTES)
        for row, patch in zip(rows, patches.values(), strict=True):
            old = self.movie(row, patch.get("attributes", ()))
            new = patched(old, patch)
            with self._lock:
                self._patches[row] = orjson.dumps(combined(orjson.loads(self._patches.get(row, "{}")), patch)).decode()
                self._index(row, old, new, (*FILTERED_FIELDS, *patch.get("attributes", ())))
                hidden.append(new.hidden)
        with self._lock:  # in one step, so that no new episode is listed as a film meanwhile
            for row, is_hidden in zip(rows, hidden, strict=True):
                self._shown[row], self._hidden[row] = not is_hidden, is_hidden
            if episode_changes != sum(self._changes[name] for name in SHOW_ATTRIBUTES):
                self._shows = None
            self._listings = None
            self._revision += 1
        return {row: self.movie(row) for row in rows}

    def reserve(self, movie: str) -> int:
        """The movie's row. A new one is uncatalogued, like any movie that only ratings name, until it is patched."""
        if (row := self.row(movie)) is None:
            with self._lock:
                self._shown[len(self)], self._listings = False, None
                if len(self.holders(PARENT, movie)):  # a show may come after its episodes
                    self._shows = None
                row = int(self._rows.add([movie])[0])
                self._revision += 1
        return row

    def _listed(self) -> Listings:
        """As the catalog and the clock stand."""
        if (listings := self._listings) is None or time.time() >= listings.until:
            with self._lock:
                titles = self._shown.first(len(self)).copy()
                titles[np.flatnonzero(self.shows.is_episode)] = False
                listings = self._listings = Listings.of(titles, self.numbers(RELEASE_DATE), time.time())
        return listings

    def _index(self, row: int, old: Movie, new: Movie, names: Iterable[str]) -> None:
        if (old.title, old.year) != (new.title, new.year):
            self._titles.replace(row, old, new)
            self._changes["title"] += old.title != new.title
        for name in names:
            before, after = old.value(name), new.value(name)
            if before != after or type(before) is not type(after):
                if name not in self._kinds:
                    self._columns[name] = LiveColumn(Column.of(name, [], kind_of(after)))
                self._columns[name].replace(row, before, after)
                if (texts_of(before) or texts_of(after)) and describes(name, self._built.filter_only):
                    self._texts.replace(row, name, before, after)
                self._changes[name] += 1
                self._kinds = {key: column.kind for key, column in self._columns.items() if not column.is_withdrawn}

    def _known_rows(self, size: int, movies: Sequence[str]) -> Rows:
        rows = self.rows(movies)
        return rows.compress((rows != UNKNOWN) & (rows < size))
