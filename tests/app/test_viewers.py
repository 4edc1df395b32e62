"""What a public caller and a viewer's token can't see or do."""

import json
import re
import time

import jwt
import polars as pl
import pytest

from tests.support.cinema import FILMS
from tests.support.commands import run
from tests.support.site import SECRET, bearer, listed, ok, refusal, token

USER, NOBODY = "Horror-0", bearer("")
IN_GERMANY = {"regions": "DE"}


@pytest.fixture
def site(cinema, tmp_path):
    return cinema.copy_to(tmp_path, public_reads=True, token_secret=SECRET)


def questions_about(movie):
    """Each way to name one movie. The last ones need a user's token."""
    rated = [{"movie": movie, "rating": 5}]
    yield "GET", f"/movies/{movie}", {}
    yield "GET", f"/movies/{movie}/similar", {}
    yield "GET", f"/movies?only={movie}", {}
    yield "POST", "/recommendations", {"json": {"ratings": rated, "explain": True}}
    yield "POST", "/home", {"json": {"ratings": rated}}
    yield "POST", "/home", {"json": {"rows": [{"kind": "because", "movie": movie}]}}
    yield "GET", f"/predict?user={USER}&movie={movie}", {}
    yield "POST", "/predict", {"json": {"pairs": [{"user": USER, "movie": movie}]}}
    yield "PUT", f"/users/{USER}/ratings/{movie}", {}
    yield "POST", "/events", {"json": {"events": [{"user": USER, "movie": movie, "type": "save"}]}}


def answers(client, movie, headers):
    """Without the movie's id, or what moves with the clock."""
    for method, path, arguments in questions_about(movie):
        response = client.request(method, path, headers=headers, **arguments)
        reply = json.loads(re.sub(rf"\b{movie}\b", "ID", response.text), parse_float=lambda _: 0, parse_int=lambda _: 0)
        yield response.status_code, reply


@pytest.mark.parametrize("barred_by", ["hidden", "site", "token"])
def test_a_barred_movie_is_answered_for_exactly_as_one_that_does_not_exist(site, barred_by):
    movie, claims = "Horror2", {"where": IN_GERMANY} if barred_by == "token" else {}
    with site.client(where=json.dumps(IN_GERMANY) if barred_by == "site" else "") as client:
        ok(client.put(f"/users/{USER}/ratings/{movie}", json={"rating": 5}))
        ok(client.put(f"/movies/{movie}", json={"hidden": barred_by == "hidden"}))
        for headers in [token(USER, **claims)] + [NOBODY] * (barred_by != "token"):
            assert list(answers(client, movie, headers)) == list(answers(client, "nothing", headers))
        assert movie not in listed(client.get(f"/users/{USER}/ratings", headers=token(USER, **claims)))
        assert movie in listed(client.get(f"/users/{USER}/ratings"))
        assert ok(client.get(f"/movies/{movie}"))["title"] == FILMS[movie].title


def test_imposed_conditions_hold_in_every_list_and_count(site, tmp_path):
    site.settings["where"] = json.dumps(IN_GERMANY)
    licensed = {movie for movie, film in FILMS.items() if "DE" in film.regions}
    recent = {movie for movie in licensed if FILMS[movie].year >= 2000}
    with site.client() as client:
        for headers, allowed in (({}, licensed), (token(USER, where={"year": {"gte": 2000}}), recent)):
            assert set(listed(client.get("/movies?n=1000", headers=headers))) == allowed
            wider = {"n": 30, "where": json.dumps({"$or": [{"year": {"lt": 2000}}, {"year": {"gte": 2000}}]})}
            for path in ("/movies/Horror0/similar", f"/users/{USER}/recommendations"):
                assert set() < set(listed(client.get(path, params=wider, headers=headers))) <= allowed
            assert set(listed(client.get("/movies?q=story&n=1000", headers=headers))) == allowed
            rows = ok(client.get(f"/users/{USER}/home", headers=headers))["rows"]
            assert set() < {item["movie"] for row in rows for item in row["items"]} <= allowed
            genres, *_ = ok(client.get("/attributes", headers=headers))["items"]
            assert sum(value["count"] for value in genres["values"]) == len(allowed)
        assert set(listed(client.post("/groups/recommendations", json={"users": [USER, "Western-0"]}))) <= licensed
    run(site, "export", tmp_path / "lists.parquet")
    assert set(pl.read_parquet(tmp_path / "lists.parquet")["movie"]) <= licensed


def test_no_title_or_reason_names_what_a_token_forbids(site):
    with site.client() as client:
        address = f"/users/{USER}/home?explain=true&n=3"
        assert "Horror story" in client.get(address, headers=token(USER)).text
        page = client.get(address, headers=token(USER, where={"genres": "Family"}))
        assert ok(page)["rows"]
        assert "Horror" not in page.text.replace(USER, "")


def test_imposed_conditions_that_the_catalog_cannot_test_close_every_list(site, tmp_path):
    with site.client() as client:
        assert "`where`" in refusal(client.get("/movies", headers=token(USER, where={"licence": "ours"})), 403)
    site.settings["where"] = '{"licence": "ours"}'
    with site.client() as client:
        assert "REELKIN_WHERE does not fit the catalog: 'licence'" in refusal(client.get("/movies"), 503)
        assert "licence" not in refusal(client.post("/home", headers=NOBODY), 503)
        ok(client.put("/movies/Horror1", json={"attributes": {"licence": "ours"}}))
        assert listed(client.get("/movies", headers=NOBODY)) == ["Horror1"]
    site.settings["where"] = '{"fee": 0}'
    with pytest.raises(SystemExit, match="'fee' is not an attribute"):
        run(site, "export", tmp_path / "lists.parquet")


def test_a_token_sees_public_attributes_and_writes_its_own_events_as_they_happen(site):
    made = run(site, "token", "ada", "--expires", "2h", "--where", '{"genres": "Family"}').strip()
    assert jwt.decode(made, jwt.Key.from_secret(SECRET, "HS256"))["exp"] == pytest.approx(time.time() + 7200, abs=60)
    like = {"user": "ada", "movie": "Family1", "type": "like"}
    with site.client() as client:
        client.headers.update(bearer(made))

        def post(*events):
            return client.post("/events", json={"events": events})

        refusal(client.get("/users/ada/recommendations?fields=regions"), 422)
        refusal(post(like, like | {"user": USER}), 403)
        for hours in (-1, 1):
            assert "events[0].timestamp" in refusal(post(like | {"timestamp": time.time() + 3600 * hours}), 422)
        assert not listed(client.get("/users/ada/ratings"))
        ok(post(like | {"timestamp": time.time() - 20}))
        assert listed(client.get("/users/ada/ratings")) == ["Family1"]

        assert "120 events a minute" in refusal(post(*[like] * 121), 422)
        ok(post(*[like] * 119))
        refusal(response := post(like), 429)
        assert 0 < int(response.headers["retry-after"]) <= 60
        refusal(client.put("/users/ada/ratings/Family1", headers=token("ada")), 429)
        ok(client.put("/users/bo/ratings/Family1", headers=token("bo")))
        client.app.state.service.gate.token_requests.spend("cy", 599)
        assert [client.get("/movies", headers=token("cy")).status_code for _ in range(2)] == [200, 429]
