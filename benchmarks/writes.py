"""A request for every route that writes, in order, with the reads that they make harder."""

from collections.abc import Callable
from itertools import count, cycle

from benchmarks.client import Request, get, path_of
from benchmarks.draws import Draws
from benchmarks.reads import BATCH, Makers, pairs

PAGE = {"rows": [{"kind": kind} for kind in ("continue", "for_you", "because", "taste", "trending", "new")]}


def experiment_on(page: str, rival: str) -> dict[str, object]:
    variants = [{"name": "usual", "share": 0.5, "page": page}, {"name": "rival", "share": 0.5, "page": rival}]
    return {"page": page, "variants": variants}


def writes(draw: Draws) -> Makers:
    return _viewing(draw) | _measuring(draw) | _catalog(draw) | _users(draw)


def _viewing(draw: Draws) -> Makers:
    def rating() -> str:
        return path_of("users", draw.user(), "ratings", draw.movie())

    def progress() -> dict[str, object]:
        return {"user": draw.user(), "movie": draw.playable(), "type": "play", "progress": draw.random.random()}

    return {
        "Store a rating": lambda: Request("PUT", rating(), draw.stars),
        "Store a play": lambda: Request("POST", "/events", {"events": [progress()]}),
        f"Store {BATCH} ratings": lambda: Request("POST", "/ratings", {"ratings": pairs(draw, **draw.stars)}),
        f"Store {BATCH} plays": lambda: Request("POST", "/events", {"events": [progress() for _ in range(BATCH)]}),
        "Remove a rating": lambda: Request("DELETE", rating()),
        "User's list, after those": lambda: get("users", draw.user(), "recommendations"),
        "User's home, after those": lambda: get("users", draw.user(), "home"),
        "Audience, after those": lambda: get("movies", draw.movie(), "audience", n=500),
        "Scoreboard": lambda: get("scoreboard", days=30),
    }


def _measuring(draw: Draws) -> Makers:
    def shown() -> dict[str, object]:
        return {"impressions": [{"user": draw.user(), "movies": draw.movies(20), "list": "benchmark"}]}

    def in_turn(*requests: Request) -> Callable[[], Request]:
        return cycle(requests).__next__

    page, trial = "/pages/draft", "/experiments/trial"
    return {
        "Impression of 20": lambda: Request("POST", "/impressions", shown()),
        "Report": lambda: get("report", days=30),
        "Save a page": lambda: Request("PUT", "/pages/short", PAGE),
        "Save, delete and undo a page, each": in_turn(
            Request("PUT", page, PAGE), Request("DELETE", page), Request("POST", f"{page}/undo")
        ),
        "Read pages": in_turn(get("pages"), get("pages", "short")),
        "Stored page": lambda: get("users", draw.user(), "home", page="short"),
        "Start, stop and delete an experiment, each": in_turn(
            Request("PUT", trial, experiment_on("short", "home")),
            Request("POST", f"{trial}/stop"),
            Request("DELETE", trial),
        ),
        "Start a running experiment again": lambda: Request("PUT", "/experiments/main", experiment_on("home", "short")),
        "Enroll a user": lambda: get("users", draw.user(), "experiments"),
        "User's home, in an experiment": lambda: get("users", draw.user(), "home"),
        "Read experiments": in_turn(get("experiments"), get("experiments", "main")),
    }


def _catalog(draw: Draws) -> Makers:
    numbers = count()

    def new_movies() -> list[dict[str, object]]:
        return [{"movie": f"new-{(at := next(numbers))}", "title": f"New {at}", "year": 2025} for _ in range(BATCH)]

    def change() -> dict[str, object]:
        return {"year": draw.random.randrange(1950, 2020)}

    return {
        "Change a movie": lambda: Request("PUT", path_of("movies", draw.movie()), change()),
        f"Add {BATCH} movies": lambda: Request("POST", "/movies", {"movies": new_movies()}),
        "User's list, after changes to movies": lambda: get("users", draw.user(), "recommendations"),
        "Similar, after changes to movies": lambda: get("movies", draw.movie(), "similar"),
        "Search, after changes to movies": lambda: get("movies", q=(draw.details().title or "new")[:8]),
    }


def _users(draw: Draws) -> Makers:
    accounts = (f"account-{number}" for number in count())
    return {
        "Merge a user": lambda: Request("POST", path_of("users", next(accounts), "merge"), {"from": draw.user()}),
        "Erase a user": lambda: Request("DELETE", path_of("users", draw.user())),
        "Erasures": lambda: get("erasures", after=0),
    }
