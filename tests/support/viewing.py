"""The rules of viewing, as slow and obvious code over every event of one user and movie."""

import math

from reelkin.data.events import DAY, Action, Kind
from reelkin.data.facts import NO_KIND

DOINGS = [
    *((Action.WATCH, stars) for stars in (1.0, 4.5)),
    *((Action.PLAY, progress) for progress in (0.0625, 0.25, 0.75, 0.9375)),
    *((action, math.nan) for action in Action if action not in (Action.PLAY, Action.FORGET)),
]


def reference(events):
    """From (action, value, time) in the order of arrival. None if nothing holds."""

    def newest(*actions):
        own = [event for event in events if event[0] in actions and event not in whole]
        return max(reversed(own), key=lambda event: event[2], default=(None, math.nan, None))

    whole = [event for event in events if event[0] == Action.WATCH and math.isnan(event[1])]
    plays = [(time, value) for action, value, time in events if action == Action.PLAY]
    plays += [(time, 1.0) for _, _, time in whole]
    finishes = [time for time, progress in plays if progress >= 0.9]
    played_at, progress = max(plays, default=(None, None))
    furthest = max((progress for _, progress in plays), default=0)

    opinion, stars, _ = newest(Action.WATCH, Action.LIKE, Action.DISLIKE, Action.UNRATE)
    save, _, saved_at = newest(Action.SAVE, Action.UNSAVE)
    dismissal, _, dismissed_at = newest(Action.DISMISS, Action.UNDISMISS)
    saved = save == Action.SAVE and all(time < saved_at for time in finishes)
    dismissed = dismissal == Action.DISMISS and all(time <= dismissed_at for time, _ in plays)
    kinds = {
        Kind.LIKED: opinion == Action.LIKE,
        Kind.DISLIKED: opinion == Action.DISLIKE,
        Kind.WATCHED: opinion == Action.WATCH or (furthest >= 0.5 and not dismissed),
        Kind.DISMISSED: dismissed,
        Kind.SAVED: saved,
        Kind.STARTED: furthest >= 0.1,
        NO_KIND: bool(plays),
    }
    if not any(kinds.values()):
        return None
    rewatched = bool(finishes) and (progress < 0.9 or played_at > min(finishes) + DAY > -math.inf)
    return {
        "kind": next(kind for kind, holds in kinds.items() if holds),
        "stars": None if math.isnan(stars) else stars,
        "progress": progress and min(progress, 0.875),  # the ends of a movie are alike
        "finished": bool(finishes),
        "rewatched": rewatched,
        "saved": saved,
        "dismissed": dismissed,
    }


def summary(facts):
    """The same of one row of the product's facts."""
    found = {name: facts[name].item() for name in ("kind", "stars", "finished", "rewatched", "saved", "dismissed")}
    found["progress"] = min(facts["progress"].item(), 0.875)
    return {name: None if math.isnan(value) else value for name, value in found.items()}
