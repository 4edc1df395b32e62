"""Makes the fixtures of a format, using nothing but the commands and the API of the checkout that has it.

python -m tests.formats.record FORMAT [CHECKOUT]
"""

import csv
import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.postgresql import running_postgresql
from tests.support.site import CATALOG, KEY, ODD_IDS, SPACE, THEN, WESTERNS, eventually, free_port, ok

USERS = ["s0", "s1", "s2", "s3", "s4", "w0", "w1", "new", "newer", "007", "viewer", "new-viewer", "newer-viewer"]
MOVIES = ["added", "space3", "space4", "western0", "western5", "unrated", "007"]
# From format 2 on, a site has these too.
EVENTS = [
    ("play", 0.3),
    ("play", 0.6),
    ("play", 1),
    ("like", None),
    ("dislike", None),
    ("save", None),
    ("dismiss", None),
]
ATTRIBUTES = ["runtime", "regions", "free", "available_until"]


def attributes_of(at):
    return 80.5 + at if at % 5 else None, "DE|US" if at % 2 else "US", str(at % 3 == 0).lower(), f"{2090 + at}-01-31"


def simulated_ratings(users):
    """Two tastes. Each user goes through their films in order, from a random place, so a fitted blend has a use."""
    rng, rows = random.Random(0), [(odd, movie, 4, THEN) for odd in ODD_IDS for movie in (odd, "space0")]
    for number in range(users // 2):
        for prefix, liked, others in (("s", SPACE, WESTERNS), ("w", WESTERNS, SPACE)):
            first, start = rng.randrange(20), THEN + 3600 * rng.randrange(2000)
            watched = [liked[(first + step) % 20] for step in range(12) if rng.random() < 0.8]
            stars = {movie: rng.choice([3.7, 4, 4.9]) for movie in watched} | {rng.choice(others): rng.choice([1.1, 2])}
            rows += [(f"{prefix}{number}", *rated, start + 360_000 * at) for at, rated in enumerate(stars.items())]
    return rows


class Checkout:
    def __init__(self, code, folder, database_url):
        settings = {"MODEL_DIR": folder / "models", "API_KEY": KEY, "DATABASE_URL": database_url}
        environment = os.environ | {f"REELKIN_{name}": str(value) for name, value in settings.items()}
        self._options, self._folder = {"env": environment | {"PYTHONPATH": str(code)}, "cwd": folder}, folder

    def build(self, *options):
        command = [sys.executable, "-m", "offline.build_index", "--ratings=ratings.csv", "--movies=movies.csv"]
        subprocess.run([*command, *options], check=True, **self._options)
        return (self._folder / "models" / "CURRENT").read_text().split()[0]

    @contextmanager
    def client(self):
        def ready():
            with suppress(httpx.TransportError):
                return client.get("/readyz").is_success

        port, headers = free_port(), {"Authorization": f"Bearer {KEY}"}
        command = [sys.executable, "-m", "uvicorn", "app.main:app", f"--port={port}", "--log-level=warning"]
        with (
            subprocess.Popen(command, **self._options) as server,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False) as client,
        ):
            try:
                eventually(ready, seconds=300)
                yield client
            finally:
                server.terminate()


def change(client, *, newcomer, forgetful, erased, hidden):
    ok(client.put(f"/users/{newcomer}/ratings/western1", json={"rating": 4.9, "timestamp": THEN}))
    ok(client.put(f"/users/{newcomer}/ratings/added", json={}))
    first, second, *_ = ok(client.get(f"/users/{forgetful}/ratings"))["items"]
    ok(client.delete(f"/users/{forgetful}/ratings/{first['movie']}"))
    ok(client.put(f"/users/{forgetful}/ratings/{second['movie']}", json={"rating": 3.3}))
    ok(client.delete(f"/users/{erased}"))
    ok(client.put(f"/movies/{hidden}", json={"hidden": True}))


def send_events(client, user):
    events = [
        {"user": user, "movie": movie, "type": event, "timestamp": THEN + at} | ({"progress": part} if part else {})
        for at, (movie, (event, part)) in enumerate(zip(SPACE[10:], EVENTS, strict=False))
    ]
    ok(client.post("/events", json={"events": events}))


def inputs(number, users):
    """Each file's rows, with the header first."""
    ratings = [("userId", "movieId", "rating", "timestamp"), *simulated_ratings(users)]
    movies = [("movieId", "title", "genres"), *CATALOG]
    if number > 1:
        ratings = [(*ratings[0], "event", "progress"), *((*row, None, None) for row in ratings[1:])]
        ratings += [("viewer", SPACE[10 + at], None, THEN + at, *event) for at, event in enumerate(EVENTS)]
        movies = [(*movies[0], *ATTRIBUTES), *((*row, *attributes_of(at)) for at, row in enumerate(CATALOG))]
    return {"ratings.csv": ratings, "movies.csv": movies}


def record(number, code, target, users, database_url=""):
    """Live changes are made both before and after the second build."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, rows in inputs(number, users).items():
            with (folder / file).open("w", newline="", encoding="utf-8") as stream:
                csv.writer(stream).writerows(rows)
        checkout = Checkout(code, folder, database_url)
        versions = {"cosine": checkout.build("--space=cosine")}
        with checkout.client() as client:
            ok(client.put("/movies/added", json={"title": "Añadida", "year": 2020, "genres": ["Drama"]}))
            change(client, newcomer="new", forgetful="s0", erased="s1", hidden="space3")
            if number > 1:
                send_events(client, "new-viewer")
                ok(client.put("/movies/added", json={"attributes": {"runtime": 95, "regions": ["FR"]}}))
        versions["learned"] = checkout.build("--dimensions=4", "--neighbors=16")
        with checkout.client() as client:
            change(client, newcomer="newer", forgetful="s2", erased="s3", hidden="space4")
            ok(client.delete("/users/s4"))
            ok(client.put("/users/s4/ratings/space9", json={"rating": 4}))
            ok(client.put("/movies/western5", json={"title": "Renamed"}))
            if number > 1:
                send_events(client, "newer-viewer")
                ok(client.put("/movies/western5", json={"attributes": {"free": True, "runtime": None}}))
            paths = [*(f"/users/{user}/ratings" for user in USERS), *(f"/movies/{movie}" for movie in MOVIES)]
            answers = {path: client.get(path).json() for path in paths}
        (folder / "answers.json").write_text(json.dumps({space: [name, answers] for space, name in versions.items()}))
        if database_url:
            dump = ["pg_dump", "--no-owner", "--inserts", f"--file={folder / 'postgresql.sql'}", database_url]
            subprocess.run(dump, check=True)
        with tarfile.open(target, "x:xz") as archive:
            archive.add(folder, ".", filter=lambda entry: None if entry.name.endswith(".lock") else entry)


if __name__ == "__main__":
    here = Path(__file__).parent
    number, code = int(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else ".").resolve()
    record(number, code, here / f"{number}-sqlite.tar.xz", users=2_020)  # enough for an approximate index
    with running_postgresql() as postgresql:
        record(number, code, here / f"{number}-postgresql.tar.xz", users=60, database_url=postgresql.new_database())
