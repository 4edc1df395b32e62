"""A show leaves the watchlist as a film does: by being finished, which means its last episode."""

import numpy as np

from reelkin.base.arrays import NO_ROWS
from reelkin.catalog.shows import NO_SHOWS, Shows
from reelkin.data.events import Action, Events
from reelkin.data.facts import Facts, facts_of


def facts_with_shows(events: Events, shows: Shows) -> Facts:
    """As `facts_of`, without the saves of shows that the user has finished since."""
    if shows is NO_SHOWS:
        return facts_of(events, NO_ROWS)
    facts = facts_of(events, shows.parents)
    if not len(saved := facts["movie"][facts["saved"]]):
        return facts
    starts, stops = shows.offsets.take([saved, saved + 1], mode="clip")
    saved, finales = saved[starts < stops], shows.running[stops[starts < stops] - 1]
    finished, kept = set(facts["movie"][facts["finished"]].tolist()), events
    for show, finale in zip(saved.tolist(), finales.tolist(), strict=True):
        if finale in finished:
            is_save = (kept["movie"] == show) & (kept["action"] == Action.SAVE)
            as_film = kept.compress(is_save | ((kept["movie"] == finale) & (kept["action"] <= Action.PLAY)))
            as_film["movie"] = show
            if not np.any(facts_of(as_film, NO_ROWS)["saved"]):
                kept = kept.compress(~is_save)
    return facts if kept is events else facts_of(kept, shows.parents)
