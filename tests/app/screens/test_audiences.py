import pytest

from reelkin.recommend import audience
from tests.support.cinema import TASTES
from tests.support.site import history, ok, refusal

EVERYONE = [f"{taste}-{number}" for taste in TASTES for number in range(60)]


def members(client, movie, n=20):
    items = ok(client.get(f"/movies/{movie}/audience", params={"n": n}))["items"]
    assert [item["score"] for item in items] == sorted((item["score"] for item in items), reverse=True)
    return [item["user"] for item in items]


def tastes(users):
    return {user.split("-")[0] for user in users}


@pytest.fixture
def narrow(monkeypatch):
    """As on a large site, where the index gives a part of the users and the model ranks a part of those."""
    monkeypatch.setattr(audience, "_FEWEST_FOUND", 0)
    monkeypatch.setattr(audience, "_WIDENING", 3)
    monkeypatch.setattr("reelkin.live.audience._SPARE", 5)
    monkeypatch.setattr("reelkin.live.audience.STEP", 7)


@pytest.mark.parametrize("taste", TASTES)
def test_a_movie_finds_its_fans_first_and_at_last_all_who_have_not_seen_it(reader, taste):
    whole = members(reader, f"{taste}12", 1000)
    assert sorted(whole) == sorted(user for user in EVERYONE if f"{taste}12" not in history(reader, user))
    assert tastes(whole[:20]) == {taste}


@pytest.mark.parametrize("taste", TASTES)
def test_the_index_finds_the_fans_among_a_part_of_the_users(reader, narrow, taste):
    assert len(found := members(reader, f"{taste}12", 15)) == 15
    assert tastes(found) == {taste}


def test_an_audience_follows_live_changes(client, narrow):
    watcher, dismisser, starter, erased, kept, *_ = members(client, "Western12")
    forgetter = next(user for user in EVERYONE[60:] if "Western12" in history(client, user))
    events = [
        {"user": watcher, "movie": "Western12", "type": "like"},
        {"user": dismisser, "movie": "Western12", "type": "dismiss"},
        {"user": starter, "movie": "Western12", "type": "play", "progress": 0.1},
        {"user": "saver", "movie": "Western12", "type": "save"},
        *({"user": "Western-new", "movie": f"Western{number}", "type": "like"} for number in range(13, 30)),
    ]
    ok(client.post("/events", json={"events": events}))
    ok(client.delete(f"/users/{erased}"))
    ok(client.delete(f"/users/{forgetter}/ratings/Western12"))
    found = members(client, "Western12", 35)
    assert found[0] == "saver"
    assert {"Western-new", kept, forgetter} <= set(found)
    assert not {watcher, dismisser, starter, erased} & set(members(client, "Western12", 1000))


def test_a_premiere_has_an_audience_by_its_details_and_a_blank_has_none(client, narrow):
    for taste in TASTES:
        premiere = {"title": "Soon", "genres": [taste], "attributes": {"release_date": "2999-01-01"}}
        ok(client.put(f"/movies/{taste}-premiere", json=premiere))
        assert len(found := members(client, f"{taste}-premiere")) == 20
        assert tastes(found) == {taste}
    ok(client.put("/movies/blank", json={}))
    assert not members(client, "blank")
    assert "no movie" in refusal(client.get("/movies/nothing/audience"), 404)


def test_a_classic_space_has_audiences_too(built, tmp_path):
    site = built.copy_to(tmp_path)
    site.build("--space=cosine", "--neighbors=10")
    with site.client() as client:
        assert {user[0] for user in members(client, "western2", 8)} == {"w"}
