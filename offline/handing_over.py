"""Which live changes the input has caught up with, and so governs from now on."""

from contextlib import suppress
from enum import IntEnum
from functools import reduce
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from reelkin.artifacts.manifest import Manifest
from reelkin.artifacts.versions import KEPT_VERSIONS, ModelFolder
from reelkin.base.arrays import Mask, Offsets
from reelkin.base.errors import ModelError
from reelkin.base.ids import IdMap
from reelkin.catalog.columns import Catalog
from reelkin.data.events import DAY, FINISHED, Action, Events
from reelkin.data.facts import Facts
from reelkin.data.folding import DISMISSAL, FORGETTING, OPINION, SAVING, VIEWING, facts_set_by
from reelkin.data.handover import Handover
from reelkin.live.fields import Field, agrees
from reelkin.live.overlay import Overlay, facts_at
from reelkin.live.records import pairs_of

Verdicts = NDArray[np.int64]

_DRIFT = 900  # seconds by which two clocks may differ


class Verdict(IntEnum):
    """On a live change. See `Handover`."""

    OPEN = 0  # it still overrides the input
    YIELDED = 1
    AGREED = 2


class Inheritance:
    """What the folder's versions have handed over. What a rolled-back one agreed with still counts."""

    def __init__(self, folder: ModelFolder, current: Manifest | None) -> None:
        self._current, self._names, self._versions = current, folder.names(), dict[str, Handover]()
        for manifest in folder.manifests():
            with suppress(ModelError):
                self._versions[manifest.version] = folder.handover(manifest.version)
        own = self._versions.get(current.version if current else "", Handover())
        self._agreed = reduce(np.union1d, (one.agreed for one in self._versions.values()), own.agreed)
        self._yielded = own.yielded
        self.runs_ahead = any(one.runs_ahead for one in self._versions.values())

    def add_settled(self, stamps: list[tuple[int, int]]) -> None:
        """Builds of format 2 noted this in the database: see revision 0003."""
        current = self._current
        until = round(current.created_at.timestamp() * 1e6) if current and current.format <= 2 else 0
        positions, stamp = np.array(stamps, np.int64).reshape(-1, 2).T
        self._agreed = np.union1d(self._agreed, positions[stamp < 0])
        self._yielded = np.union1d(self._yielded, positions[(stamp > 0) & (stamp <= until)])

    def verdicts(self, positions: Offsets) -> Verdicts:
        agreed, yielded = np.isin(positions, self._agreed), np.isin(positions, self._yielded)
        return np.select([agreed, yielded], [Verdict.AGREED, Verdict.YIELDED], Verdict.OPEN)

    def has(self, positions: Offsets) -> Mask:
        return np.asarray(self.verdicts(positions) != Verdict.OPEN)

    def passed_on(self, positions: Offsets, verdicts: Verdicts, ahead: bool, catalog: Catalog) -> Handover:
        """For the new version, from the verdict on every change that is in the store."""
        agreed, yielded = (np.sort(positions[verdicts == one]) for one in (Verdict.AGREED, Verdict.YIELDED))
        kept = [*self._names, *[""] * KEPT_VERSIONS][: KEPT_VERSIONS - 1]
        others = (self._versions.get(name, Handover()).positions for name in kept)
        spent = reduce(np.intersect1d, others, np.union1d(agreed, yielded))
        earlier = (one.catalogued for one in self._versions.values())
        catalogued = set(compress(catalog.ids, catalog.listed)).union(*earlier)
        return Handover(agreed, yielded, spent, ahead, IdMap.of(sorted(catalogued)))


def judge_events(
    input_: Overlay, events: Events, before: Verdicts, movie_count: int, *, input_is_complete: bool
) -> Verdicts:
    """The events that set one fact of a pair are handed over when the pair's facts are the same without them. A
    complete input takes the rest too, except where an erasure voids its row: only the live copy of that counts.
    """

    def facts_with(some: Mask, overlay: Overlay = input_) -> Facts:
        return facts_at(overlay.with_events(open_events.compress(some)), open_events, movie_count)

    open_events, verdicts = events.compress(before == Verdict.OPEN), before.copy()
    kept, set_by = np.ones(len(open_events), np.bool_), facts_set_by(open_events)
    wanted = facts_with(kept)
    for fact in (FORGETTING, OPINION, SAVING, DISMISSAL, VIEWING):
        if (own := set_by == fact).any():
            kept &= ~(own & _are_alike(facts_with(kept & ~own), wanted))
    agreed = ~kept & (open_events["action"] < Action.UNRATE)
    if input_is_complete:
        none = np.zeros_like(kept)
        kept &= ~_are_alike(facts_with(none, Overlay(input_.built)), facts_with(none))
    verdicts[before == Verdict.OPEN] = np.select([agreed, ~kept], [Verdict.AGREED, Verdict.YIELDED], Verdict.OPEN)

    # If a rollback opened such a removal again, it would void the very row that took over from what came after it.
    pairs, removals = pairs_of(events), (events["action"] == Action.FORGET) & (verdicts == Verdict.YIELDED)
    verdicts[removals & np.isin(pairs, pairs[verdicts == Verdict.AGREED])] = Verdict.AGREED
    return verdicts


def judge_fields(catalog: Catalog, fields: list[Field], before: Verdicts, *, input_is_complete: bool) -> Verdicts:
    """An input with no catalog says nothing about movies, however complete."""
    verdicts = before.copy()
    otherwise = Verdict.YIELDED if input_is_complete and catalog.listed.any() else Verdict.OPEN
    for at in np.flatnonzero(before == Verdict.OPEN).tolist():
        verdicts[at] = Verdict.AGREED if agrees(catalog, fields[at]) else otherwise
    return verdicts


def runs_ahead(input_: Overlay, events: Events, movie_count: int, now: float) -> bool:
    """Whether the input has a date from the future, or dates most of its copies of live events hours after them."""
    log = input_.built
    future = np.flatnonzero(log.times > now + _DRIFT)
    if len(input_.erased_until):
        future = future[~(log.times[future] <= input_.erased_until[log.offsets.searchsorted(future, "right") - 1])]
    facts = facts_at(input_, events, movie_count)
    is_play = events["action"] == Action.PLAY
    is_copy = np.where(is_play, facts["progress"], facts["stars"]) == events["value"]
    lags = np.where(is_play, facts["played_at"], facts["time"])[is_copy] - events["time"][is_copy]
    return bool(len(future) or 2 * np.count_nonzero((lags > _DRIFT) & (lags < DAY)) > len(lags))


def _are_alike(one: Facts, other: Facts) -> Mask:
    """But for their dates. A play that is over a day later is another play."""
    alike = ~(other["played_at"] > one["played_at"] + DAY)
    for field in ("kind", "furthest", "rewatched", "saved", "dismissed"):
        alike &= one[field] == other[field]
    for field, most in (("stars", np.inf), ("progress", FINISHED)):
        alike &= np.isclose(np.minimum(one[field], most), np.minimum(other[field], most), 0, 0, equal_nan=True)
    return np.asarray(alike)
