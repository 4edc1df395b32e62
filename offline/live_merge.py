"""Takes the live changes into the data of a build, and hands back to the input those that it has caught up with."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from reelkin.artifacts.manifest import LiveMark, Manifest
from reelkin.artifacts.versions import KEPT_VERSIONS, ModelFolder
from reelkin.base.arrays import Mask, Offsets, Rows
from reelkin.base.errors import InputError, StoreUnavailableError
from reelkin.base.ids import IdMap
from reelkin.base.live_ids import LiveIds
from reelkin.base.settings import Settings
from reelkin.catalog.columns import Catalog
from reelkin.catalog.movie import Movie, MoviePatch, patched
from reelkin.data.dataset import Dataset
from reelkin.live.erasures import Erasure
from reelkin.live.overlay import UPDATE, Overlay, Updates, updates_of
from reelkin.live.records import NO_EVENT, off_scale
from reelkin.live.snapshot import Field, Snapshot, patches_of
from reelkin.live.store import LiveStore
from reelkin.live.usage import UsageNote

Facts = list[tuple[str, str]]

_CHUNK = 1 << 20

_log = logging.getLogger(__name__)


class LiveMerge:
    """One build's dealings with the live store.

    Make it before reading the input. The build takes in the changes up to that moment, and servers lay the later ones
    over its model. Nothing is handed over until `settle`, and then only in the folder that the database's servers use:
    one that has their own note or, with none, the version that they serve. Any other may hold a trial on other data.
    """

    def __init__(self, settings: Settings, current: Manifest | None) -> None:
        self.has_changes = False
        self.erasures: list[Erasure] = []
        self._settings, self._current = settings, current
        self._settled: dict[bool, tuple[Offsets, Offsets]] = {}  # entries and fields, by whether that is final
        with LiveStore(settings) as store:
            note = UsageNote(settings, store)
            note.check(current.live if current else None)
            self.mark: LiveMark | None = None
            if not store.is_unmade:
                store.check_journal()
                self.erasures, self.mark = store.erasures(), store.take_mark()
            self._is_served = note.is_own
            if self.mark and self._is_served is None:
                with store.reading() as snapshot:
                    self._is_served = snapshot.served() in ModelFolder(settings.model_dir).names()

    def merge(self, data: Dataset, *, input_is_complete: bool = False) -> tuple[Dataset, Facts]:
        """Costs one copy of the ratings, and none if no user changed."""
        if self.mark is None:
            return data, []
        users, movies = LiveIds(data.users), LiveIds(data.movies)
        with LiveStore(self._settings) as store:
            if self._is_served and self._current:
                store.reopen(self._current)  # after a rollback
            with store.reading() as snapshot:
                erasures, fields = snapshot.erasures(), snapshot.unsettled_fields(self.mark.position)
                updates, positions = _read_entries(snapshot, self.mark, users, movies)
        self.has_changes = bool(erasures or fields or len(updates))
        if not self.has_changes:
            return data, []

        overlay = _without_erased(data, erasures)
        matched, settled = _settled_by(overlay, updates, input_is_complete)
        set_aside = off_scale(updates["stars"], data.scale) & ~settled
        updates["kind"][set_aside] = NO_EVENT
        overlay = overlay.with_updates(updates[~settled])
        # An input with no catalog says nothing about movies.
        given_up = input_is_complete and bool(data.catalog.listed.any())
        equal = np.array([_agrees(data.catalog, field) for field in fields], np.bool_)
        agreed, field_positions = equal | given_up, np.array([field.position for field in fields], np.int64)
        self._settled = {
            True: (np.sort(positions[matched]), field_positions[equal]),
            False: (np.sort(positions[settled & ~matched]), field_positions[agreed & ~equal]),
        }

        merged = _assembled(data, overlay, users, movies.ids(), list(compress(fields, ~agreed)))
        counts = (
            f"{np.count_nonzero(~settled & ~set_aside):,} ratings, events and removals; "
            f"{len(erasures):,} users erased; {np.count_nonzero(~agreed):,} fields of movies"
        )
        facts = [("Live changes", counts)]
        if handed := np.count_nonzero(settled) + np.count_nonzero(agreed):
            governs = f"the input now governs {handed:,} more of the live changes"
            facts.append(("In step", governs if self._is_served else "not recorded, since no server uses this folder"))
        if set_aside.any():
            facts.append(("Set aside", f"{set_aside.sum():,} of the live ratings, off the scale but still stored"))
        return merged, facts

    def settle(self, published: Manifest, kept: Sequence[Manifest]) -> None:
        """Call once the model is published, with the versions that the folder keeps, newest first."""
        if self.mark is None or not self._is_served:
            return
        try:
            with LiveStore(self._settings) as store:
                with store.reading() as snapshot:
                    if snapshot.position_of(self.mark) != self.mark.position:
                        return  # the database was replaced during the build
                    needed_after = min(snapshot.position_of(manifest.live) for manifest in kept)
                for final, (entries, fields) in self._settled.items():
                    store.settle(entries, fields, published, final=final)
                if len(kept) >= KEPT_VERSIONS:
                    store.shed(needed_after, kept[-1])
        except StoreUnavailableError as error:
            _log.warning("The model is published, but the next build will have to hand live changes over: %s", error)


def _read_entries(snapshot: Snapshot, mark: LiveMark, users: LiveIds, movies: LiveIds) -> tuple[Updates, Offsets]:
    """Sorted by user, with their positions. Adds to `users` and `movies`."""
    parts, positions = [np.empty(0, UPDATE)], [np.empty(0, np.int64)]
    for entries, places in snapshot.unsettled_entries(mark.position):
        parts.append(updates_of(users.add(entries.users), movies.add(entries.movies), entries.packed))
        positions.append(places)
    updates = np.concatenate(parts)
    order = updates["user"].argsort(kind="stable")
    return updates.take(order), np.concatenate(positions)[order]


def _without_erased(data: Dataset, erasures: list[Erasure]) -> Overlay:
    until = {row: erasure.until for erasure in erasures if (row := data.users.row(erasure.user)) is not None}
    return Overlay(data.ratings).without_users(np.array(list(until), np.int32), np.array(list(until.values())))


def _settled_by(overlay: Overlay, updates: Updates, input_is_complete: bool) -> tuple[Mask, Mask]:
    """Where the input has the same event, at any time, or one that holds over it. Then those and where it lacks what
    was removed, which a cut-short input would too.

    A complete input settles the rest too, except where an erasure voids its row: only the live copy of that counts.
    """
    ratings, (met, displaced, _) = overlay.ratings, overlay.meetings(updates)
    kinds, stars, found = ratings.kinds[met], ratings.stars[met], met >= 0
    same = (kinds == updates["kind"]) & ((stars == updates["stars"]) | (np.isnan(stars) & np.isnan(updates["stars"])))
    matched = found & (same | ~displaced)
    settled = matched | (~found & (updates["kind"] == NO_EVENT))
    if input_is_complete:
        settled |= found | (Overlay(ratings).meetings(updates).met < 0)
    return matched, settled


def _agrees(catalog: Catalog, field: Field) -> bool:
    row = catalog.ids.row(field.movie)
    if row is None or not catalog.listed[row]:
        return False
    patch = patches_of([field])[0][field.movie]
    movie = catalog.movie(row, patch.get("attributes", ()))
    return patched(movie, patch) == movie


def _assembled(data: Dataset, overlay: Overlay, users: LiveIds, movies: list[str], fields: list[Field]) -> Dataset:
    """`movies` names the overlay's rows. A user with nothing left loses theirs, so an erased id is not in the model."""
    patches, added = patches_of(fields)
    new = added.union(movies[row] for row in np.unique(overlay.changes.movies).tolist()).difference(data.movies)
    ids = IdMap.of(sorted([*data.movies, *new])) if new else data.movies
    catalog = _patched(data.catalog, ids, patches, added) if new or patches else data.catalog
    if not (new or len(overlay.changes.users) or len(overlay.changes.dropped)):
        return replace(data, catalog=catalog)

    user_ids = users.ids()
    order = np.array(sorted(range(len(user_ids)), key=user_ids.__getitem__), np.int32)
    ratings = overlay.histories(order, len(ids))
    if not len(ratings):
        raise InputError("every rating in the input has been removed or erased, so there is nothing to build from")
    _renumber(ratings.movies, np.array([ids.row(movie) or 0 for movie in movies], np.int32))
    dated = ratings.times is not None and not np.isnan(np.fmax.reduce(ratings.times))
    present = IdMap.of(user_ids[row] for row in order[np.diff(ratings.offsets) > 0].tolist())
    ratings = replace(ratings, offsets=np.unique(ratings.offsets), times=ratings.times if dated else None)
    return replace(data, users=present, movies=ids, ratings=ratings, catalog=catalog)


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
