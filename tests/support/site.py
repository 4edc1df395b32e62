"""A small installation in a folder: input files, a model folder, a database, and ways to build and serve them."""

import csv
import multiprocessing
import os
import random
import re
import shutil
import signal
import socket
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from unittest import mock
from urllib.parse import quote

import httpx
import jwt
import uvicorn
from fastapi.testclient import TestClient

from app.factory import create_app
from offline import build_index
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.settings import load_settings

KEY = "the-key-that-writes"
SECRET = "the secret that signs viewers' tokens"
THEN = 1_600_000_000  # the time of the file's first rating

# Two tastes: users s0-s29 watch and love the space films, w0-w29 the westerns. Nobody has rated "unrated".
SPACE, WESTERNS = ([f"{name}{number}" for number in range(20)] for name in ("space", "western"))
ODD_IDS = ["a/b", "50%", "%2F", "two words", "é東", "a+b?c#d", "007", "7"]
RATED = [*SPACE, *WESTERNS, *ODD_IDS]
CATALOG = [
    ("space0", "Matrix, The (1999)", "Action|Sci-Fi"),
    ("space1", "Matrix Reloaded, The (2003)", "Action|Sci-Fi"),
    ("western0", "Misérables, Les (1995)", "Drama|Western"),
    *((movie, f"Orbit {at} ({1980 + at})", "Sci-Fi") for at, movie in enumerate(SPACE[2:])),
    *((movie, f"Canyon {at} ({1950 + at})", "Western") for at, movie in enumerate(WESTERNS[1:])),
    ("unrated", "Nobody Saw This (2020)", "Drama"),
]


def planted_ratings():
    """Rows of (user, movie, rating, timestamp), on a scale whose ends are not exact as float32."""
    rng, rows = random.Random(0), []
    for prefix, liked, others in (("s", SPACE, WESTERNS), ("w", WESTERNS, SPACE)):
        for number in range(30):
            rows += [(f"{prefix}{number}", movie, rng.choice([3.7, 4, 4.9])) for movie in rng.sample(liked, 10)]
            rows.append((f"{prefix}{number}", rng.choice(others), rng.choice([1.1, 2])))
    rows += [(odd, movie, 4) for odd in ODD_IDS for movie in (odd, "space0")]
    rng.shuffle(rows)
    return [(*row, THEN + 3600 * at) for at, row in enumerate(rows)]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Site:
    def __init__(self, path, **settings):
        self.path, self.folder, self.log = path, ModelFolder(path / "models"), path / "server.log"
        self.settings = {"model_dir": self.folder.path, "api_key": KEY, **settings}

    def environment(self, **settings):
        others = {name: value for name, value in os.environ.items() if not name.startswith("REELKIN_")}
        return others | {f"REELKIN_{name.upper()}": str(value) for name, value in (self.settings | settings).items()}

    def load_settings(self, **settings):
        with mock.patch.dict(os.environ, self.environment(**settings), clear=True):
            return load_settings()

    def build(self, *options, rows=None):
        """Returns the new version's name."""
        ratings = self._write("ratings.csv", ["userId", "movieId", "rating", "timestamp"], rows or planted_ratings())
        movies = self._write("movies.csv", ["movieId", "title", "genres"], CATALOG)
        with mock.patch.dict(os.environ, self.environment(), clear=True):
            build_index.main(["--ratings", ratings, "--movies", movies, "--force", *options])
        return self.folder.names()[0]

    def copy_to(self, path, **settings):
        """With the same models, and no live changes."""
        shutil.copytree(self.folder.path, path / "models", ignore=shutil.ignore_patterns("live.db*", "DATABASE"))
        return Site(path, **settings)

    def app(self, **settings):
        return create_app(self.load_settings(**settings))

    def client(self, address="127.0.0.1", **settings):
        return client_of(self.app(**settings), address)

    @contextmanager
    def server(self, workers=1, constants=(), http="app.serving.connections:Connection", keep_alive=5):
        """Real uvicorn on loopback. Yields a client, with the process as its `process`, once all workers serve.

        `constants` gives a single worker other values, by dotted name, such as a shorter timeout.
        """
        port = free_port()
        self.log.write_text("")
        # Forked from a process that has done the imports, which are most of the cost of a start.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
        words = [f"--port={port}", f"--workers={workers}", f"--http={http}", f"--timeout-keep-alive={keep_alive}"]
        process = context.Process(target=_run_uvicorn, args=(self.environment(), self.log, words, constants))
        process.start()
        options = {"headers": {"Authorization": f"Bearer {KEY}"}, "timeout": 30, "trust_env": False}
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", **options) as client:
                client.process = process
                eventually(lambda: self._serves(client, workers), seconds=180)
                yield client
        finally:
            process.terminate()
            process.join(20)
            if process.is_alive():
                os.killpg(process.pid, signal.SIGKILL)

    def _serves(self, client, workers):
        log = self.log.read_text()
        assert client.process.is_alive(), log
        if workers > 1:
            return log.count("startup complete") == log.count("Serving model") == workers
        with suppress(httpx.TransportError):
            return "startup complete" in log and not _is_starting(client)

    def _write(self, name, header, rows):
        with (self.path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return str(self.path / name)


@contextmanager
def client_of(app, address="127.0.0.1", **options):
    """One worker, in this process. The address is only a label on its requests."""
    headers = {"Authorization": f"Bearer {KEY}"}
    with TestClient(app, f"http://{address}:8000", headers=headers, client=(address, 50000), **options) as client:
        eventually(lambda: not _is_starting(client), seconds=300)
        yield client


def _is_starting(client):
    return "is starting" in client.get("/readyz").text


def _run_uvicorn(environment, log, words, constants):
    os.setsid()
    sys.stdin = None  # which uvicorn would try to hand to its workers
    os.environ.clear()
    os.environ.update(environment, TMPDIR=str(log.parent))
    tempfile.tempdir = None
    with log.open("a") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    for name, value in dict(constants).items():
        mock.patch(name, value).start()
    uvicorn.main(["app.main:app", *words])


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def token(user, secret=SECRET, **claims):
    """The header for a server whose `token_secret` is SECRET."""
    claims = {"sub": user, "exp": time.time() + 600, **claims}
    key = jwt.Key.from_secret(secret, "HS256")
    return bearer(jwt.encode({name: value for name, value in claims.items() if value is not None}, key))


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def listed(response):
    return [item["movie"] for item in ok(response)["items"]]


def history(client, user):
    return {item["movie"]: item["rating"] for item in ok(client.get(f"/users/{user}/ratings"))["items"]}


def refusal(response, status):
    """The detail of a problem document."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def await_model(client, version, seconds=20):
    eventually(lambda: client.get("/readyz").json().get("model") == version, seconds)


def send_examples(client):
    """Each operation as /docs first offers it. Yields its access and the response."""
    for path, operations in ok(client.get("/openapi.json"))["paths"].items():
        for method, operation in operations.items():
            given = {"path": {}, "query": {}}
            for parameter in operation.get("parameters", ()):
                if parameter["required"]:
                    given[parameter["in"]][parameter["name"]] = parameter["example"]
            address = path.format(**{name: quote(value, safe="") for name, value in given["path"].items()})
            arguments = {"params": given["query"]}
            for kind, body in operation.get("requestBody", {}).get("content", {}).items():
                arguments["json" if kind == "application/json" else "content"] = body["example"]
            yield operation["x-access"], client.request(method, address, **arguments)


def metric(client, name):
    """0 for one that has not been counted yet."""
    found = re.search(rf"^{re.escape(name)} (\S+)$", client.get("/metrics").text, re.MULTILINE)
    return float(found[1]) if found else 0
