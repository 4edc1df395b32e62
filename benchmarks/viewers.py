"""What the viewers of a streaming site ask for, and how often."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from benchmarks.client import Request, get, path_of
from benchmarks.draws import FAMILY, Draws

_CHILDREN = 0.2  # of the viewers
_ON_SCREEN = 6  # movies of each row
_FIELDS = ["certification", "runtime"]
_STEP = 30 / (100 * 60)  # of a film's progress, between two reports


class Viewer:
    """Each method gives the requests of one action, which a site sends one after another."""

    def __init__(self, user: str, draw: Draws) -> None:
        self._user, self._draw = user, draw
        self._where = (
            FAMILY if draw.random.random() < _CHILDREN else {"regions": draw.random.choice(["DE", "FR", "US"])}
        )
        self._playing, self._progress = draw.playable(), draw.random.random()

    def home(self) -> list[Request]:
        return [get("users", self._user, "home", where=self._where, fields=_FIELDS, explain=True)]

    def title(self) -> list[Request]:
        movie = self._draw.movie()
        similar = get("movies", movie, "similar", user=self._user, where=self._where, fields=_FIELDS)
        return [get("movies", movie), similar, get("predict", user=self._user, movie=movie)]

    def search(self) -> list[Request]:
        """As far as it has been typed."""
        text = self._draw.words(self._draw.random.choice(["title", "title", "cast"]), 3)
        return [get("movies", q=text[: self._draw.random.randint(3, 16)], user=self._user, where=self._where)]

    def progress(self) -> list[Request]:
        if self._progress == 1:
            self._playing, self._progress = self._draw.playable(), 0
        self._progress = min(self._progress + _STEP, 1)
        event = {"user": self._user, "movie": self._playing, "type": "play", "progress": self._progress}
        return [Request("POST", "/events", {"events": [event]})]

    def next(self) -> list[Request]:
        return [get("users", self._user, "next", after=self._playing, where=self._where, fields=_FIELDS)]

    def rating(self) -> list[Request]:
        return [Request("PUT", path_of("users", self._user, "ratings", self._playing), self._draw.stars)]

    def impressions(self, replies: list[Any]) -> list[Request]:
        """Of the recommendations among the replies, if there are any."""
        rows = [row for reply in replies for row in reply.get("rows", [reply]) if row.get("list") and row.get("items")]
        shown = [
            {"user": self._user, "list": row["list"], "movies": [item["movie"] for item in row["items"][:_ON_SCREEN]]}
            for row in rows
        ]
        return [Request("POST", "/impressions", {"impressions": shown})] if shown else []


class Habit(NamedTuple):
    action: Callable[[Viewer], list[Request]]
    an_hour: float
    is_screen: bool = False  # whether its impressions are reported


HABITS = {
    "Home page": Habit(Viewer.home, 4, is_screen=True),
    "Title page": Habit(Viewer.title, 8, is_screen=True),
    "Search": Habit(Viewer.search, 6),  # two, of three requests each
    "Progress report": Habit(Viewer.progress, 100),  # every 30 s, for 50 minutes
    "End of playback": Habit(Viewer.next, 1, is_screen=True),
    "Rating": Habit(Viewer.rating, 0.5),
}


class Action(NamedTuple):
    due: float  # seconds into the evening
    kind: str
    requests: list[Request]
    viewer: Viewer | None = None  # who reports its impressions


def actions(draw: Draws, count: int, seconds: float) -> Iterator[Action]:
    """They come at random, in order of time. If the data has too few users, the rest are new to the site."""
    users = draw.users(count)
    viewers = [Viewer(user, draw) for user in users + [f"newcomer-{number}" for number in range(count - len(users))]]
    weights, due = [habit.an_hour for habit in HABITS.values()], 0.0
    while (due := due + draw.random.expovariate(count * sum(weights) / 3600)) < seconds:
        viewer, [(kind, habit)] = draw.random.choice(viewers), draw.random.choices(list(HABITS.items()), weights)
        yield Action(due, kind, habit.action(viewer), viewer if habit.is_screen else None)
