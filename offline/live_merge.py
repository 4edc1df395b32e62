"""Takes the live changes into the data of a build, and hands over to the input those that it has caught up with."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from offline.dataset.summary import Line
from offline.handing_over import Inheritance, Verdict, judge_events, judge_fields, runs_ahead
from reelkin.artifacts.manifest import LiveMark, Manifest
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.arrays import Offsets, Rows
from reelkin.base.errors import InputError
from reelkin.base.ids import IdMap
from reelkin.base.live_ids import LiveIds
from reelkin.base.settings import Settings
from reelkin.catalog.columns import Catalog
from reelkin.catalog.movie import Movie, MoviePatch, patched
from reelkin.data.dataset import Dataset
from reelkin.data.events import NO_EVENTS, Action, Events
from reelkin.data.handover import Handover
from reelkin.data.log import NO_TIMES
from reelkin.live.erasures import Erasure
from reelkin.live.fields import Field, patches_of
from reelkin.live.overlay import Overlay, merged_log
from reelkin.live.records import off_scale
from reelkin.live.snapshot import Snapshot
from reelkin.live.spans import joined
from reelkin.live.store import LiveStore
from reelkin.live.usage import UsageNote

_CHUNK = 1 << 20


class Merged(NamedTuple):
    """With live changes it holds none of the input's ratings, whose memory can go before `dataset` makes new ones."""

    assemble: Callable[[], Dataset]
    hand_over: Callable[[Catalog], Handover]
    summary: list[Line]

    def dataset(self) -> Dataset:
        data = self.assemble()
        return replace(data, handover=self.hand_over(data.catalog))


class LiveMerge:
    """One build's dealings with the live store, in which it changes nothing but to note its mark.

    Make it before reading the input. The build takes in the changes up to that moment, and servers lay the later ones
    over its model. What is handed over is recorded in the new version alone, so a trial or a failure does no harm.
    """

    def __init__(self, settings: Settings, current: Manifest | None) -> None:
        self.has_changes = False
        self.erasures: list[Erasure] = []
        self.mark: LiveMark | None = None
        self._settings, self._current = settings, current
        with LiveStore(settings) as store:
            UsageNote(settings, store).check(current.live if current else None)
            if not store.is_unmade:
                store.check_journal()
                self.erasures, self.mark = store.erasures(), store.take_mark()

    def merge(self, data: Dataset, *, input_is_complete: bool = False, is_input: bool = True) -> Merged:
        """Costs one copy of the events, and none if no user changed. Nothing is handed over unless it `is_input`."""
        read_at, users, movies = time.time(), LiveIds(data.users), LiveIds(data.movies)
        past = Inheritance(ModelFolder(self._settings.model_dir), self._current)
        events, positions, fields = NO_EVENTS, np.empty(0, np.int64), list[Field]()
        if self.mark:
            with LiveStore(self._settings) as store, store.reading() as snapshot:
                past.add_settled(snapshot.settled())
                self.erasures, fields = snapshot.erasures(), snapshot.fields_up_to(self.mark.position)
                events, positions = _read_events(snapshot, self.mark, users, movies)
        field_positions = np.array([field.position for field in fields], np.int64)
        self.has_changes = bool(self.erasures) or not (past.has(positions).all() and past.has(field_positions).all())

        ahead = past.runs_ahead
        if is_input and self.has_changes and not ahead:
            ahead = runs_ahead(
                self._without_erased(data, 0.0), events.compress(~past.has(positions)), len(movies), read_at
            )
        overlay = self._without_erased(data, Handover(runs_ahead=ahead).lead)
        verdicts, field_verdicts = past.verdicts(positions), past.verdicts(field_positions)
        if is_input:
            verdicts = judge_events(overlay, events, verdicts, len(movies), input_is_complete=input_is_complete)
            field_verdicts = judge_fields(data.catalog, fields, field_verdicts, input_is_complete=input_is_complete)

        set_aside = off_scale(events, data.scale) & (verdicts == Verdict.OPEN)
        events = events.compress((verdicts == Verdict.OPEN) & ~set_aside)
        fields = list(compress(fields, field_verdicts == Verdict.OPEN))
        assemble: Callable[[], Dataset] = partial(replace, data)
        if self.has_changes:
            assemble = _assembly(data, overlay.with_events(events), users, movies.ids(), fields)
        positions, verdicts = np.append(positions, field_positions), np.append(verdicts, field_verdicts)

        counts = f"{len(events):,} events and removals; {len(self.erasures):,} users erased; {len(fields):,} fields"
        handed, aside = np.count_nonzero((verdicts != Verdict.OPEN) & ~past.has(positions)), np.count_nonzero(set_aside)
        summary = [
            ("Live changes", self.has_changes and f"{counts} of movies"),
            ("In step", handed and f"the input now governs {handed:,} more of the live changes"),
            ("Input's clock", ahead and "it has run ahead, so a row overrules a live change only if a day newer"),
            ("Set aside", aside and f"{aside:,} of the live ratings, off the scale but still stored"),
        ]
        lines = [(label, str(text)) for label, text in summary if text]
        return Merged(assemble, partial(past.passed_on, positions, verdicts, ahead), lines)

    def _without_erased(self, data: Dataset, lead: float) -> Overlay:
        until = {row: one.until + lead for one in self.erasures if (row := data.users.row(one.user)) is not None}
        overlay = Overlay(data.log, lead)
        return overlay.without_users(np.array(list(until), np.int32), np.array([*until.values()])) if until else overlay


def _read_events(snapshot: Snapshot, mark: LiveMark, users: LiveIds, movies: LiveIds) -> tuple[Events, Offsets]:
    """By user and then in the order of writing, with their positions. Adds to `users` and `movies`."""
    parts, positions = [NO_EVENTS], [np.empty(0, np.int64)]
    for entries, places in snapshot.entries_up_to(mark.position):
        parts.append(entries.events(users.add(entries.users), movies.add(entries.movies)))
        positions.append(places)
    events = joined(*parts)
    order = events["user"].argsort(kind="stable")
    return events.take(order), np.concatenate(positions)[order]


def _assembly(
    data: Dataset, overlay: Overlay, users: LiveIds, movies: list[str], fields: list[Field]
) -> Callable[[], Dataset]:
    """`movies` names the overlay's rows. A user with nothing left loses theirs, so an erased id is not in the model."""
    patches, added = patches_of(fields, data.catalog)
    named = np.unique(overlay.live["movie"][overlay.live["action"] != Action.FORGET])
    new = added.union(movies[row] for row in named.tolist()).difference(data.movies)
    ids = IdMap.of(sorted([*data.movies, *new])) if new else data.movies
    catalog = _patched(data.catalog, ids, patches, added) if new or patches else data.catalog
    if not (new or len(overlay.live) or len(overlay.erased_until)):
        return partial(Dataset.of, data.users, ids, data.log, catalog, data.scale)

    user_ids = users.ids()
    order = np.array(sorted(range(len(user_ids)), key=user_ids.__getitem__), np.int32)
    log = merged_log(overlay, order)
    if not len(log.movies):
        raise InputError("every rating in the input has been removed or erased, so there is nothing to build from")
    _renumber(log.movies, np.array([ids.row(movie) or 0 for movie in movies], np.int32))
    present = IdMap.of(user_ids[row] for row in order[np.diff(log.offsets) > 0].tolist())
    is_dated = not np.isnan(np.fmax.reduce(log.times, initial=np.nan))
    log = log._replace(offsets=np.unique(log.offsets), times=log.times if is_dated else NO_TIMES)
    return partial(Dataset.of, present, ids, log, catalog, data.scale)


def _patched(catalog: Catalog, ids: IdMap, patches: dict[str, MoviePatch], added: set[str]) -> Catalog:
    """An edit does not bring back a movie that the catalog has dropped."""
    movies = {movie.id: movie for movie in catalog}
    for movie, patch in patches.items():
        if movie in movies or movie in added or catalog.show_uncatalogued:
            movies[movie] = patched(movies.get(movie, Movie(movie)), patch)
    return Catalog.of(
        movies.values(), ids, show_uncatalogued=catalog.show_uncatalogued, filter_only=catalog.filter_only
    )


def _renumber(rows: Rows, new_rows: Rows) -> None:
    """In place and in chunks, since indexing makes a 64-bit copy of the index."""
    for start in range(0, len(rows), _CHUNK):
        rows[start : start + _CHUNK] = new_rows[rows[start : start + _CHUNK]]
