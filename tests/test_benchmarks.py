"""The benchmarks keep up with the API. Nothing here is timed."""

import re

import pytest

from benchmarks import evening
from benchmarks.breadth import unasked
from benchmarks.draws import Draws
from benchmarks.processes import copy_of, serving, settings_for
from benchmarks.reads import reads
from benchmarks.synthetic import Shape, write_site
from benchmarks.writes import writes
from reelkin.artifacts.versions import ModelFolder


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    write_site(Shape(2_000, 100, 200, 5, unrated=100), folder / "input")
    evening.build(folder / "input", folder / "models")
    return folder


def test_breadth_asks_every_route_and_option_and_is_answered(site):
    draw = Draws(ModelFolder(site / "models").load_current().model.data)
    requests = [make() for make in (reads(draw) | writes(draw)).values() for _ in range(3)]
    with copy_of(site / "models") as models, serving(settings_for(models)) as server:
        for request in requests:
            server.send(request)
        schema = server.ask("GET", "/openapi.json")
    assert unasked(schema, requests) == []
    others = [request for request in requests if "/next" not in request.path and "novelty" not in request.path]
    assert unasked(schema, others) == ["GET /users/{user}/next", "novelty"]


def test_an_evening_with_a_rebuild_has_no_failure(site, capsys):
    with copy_of(site / "models") as models:
        evening.spend_evening(site / "input", models, viewers=4_000, seconds=3)
        assert len(ModelFolder(models).names()) == 2
    answered = re.findall(r"^\| ([^|]+) \| [1-9]\d* \| 0 \|", capsys.readouterr().out, re.MULTILINE)
    assert {"Home page", "Title page", "Search", "Progress report", "Impressions"} <= set(answered)
