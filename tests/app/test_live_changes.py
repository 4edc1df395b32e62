import time

import pytest

from tests.support.site import (
    SPACE,
    THEN,
    WESTERNS,
    await_model,
    eventually,
    history,
    listed,
    ok,
    planted_ratings,
    refusal,
)


def rate(client, user, movie, **body):
    return client.put(f"/users/{user}/ratings/{movie}", json=body)


def neighbors(client, user):
    return [item["user"] for item in ok(client.get(f"/users/{user}/neighbors"))["items"]]


def everything(client, user):
    return listed(client.get(f"/users/{user}/recommendations", params={"n": 1000}))


def test_a_new_user_counts_at_once(client):
    question = {"user": "new", "movie": "western9"}
    assert ok(client.get("/predict", params=question))["source"] == "baseline"
    for movie in WESTERNS[:4]:
        ok(rate(client, "new", movie, rating=4.9))
    reply = client.get("/users/new/recommendations", params={"n": 5})
    assert ok(reply)["source"] == ok(client.get("/predict", params=question))["source"] == "personal"
    assert set(listed(reply)) <= set(WESTERNS[4:])


def test_a_rating_leaves_the_next_list_and_a_removal_returns_to_it(client):
    best, from_file = everything(client, "s0")[0], next(iter(history(client, "s0")))
    ok(rate(client, "s0", best))
    assert client.delete(f"/users/s0/ratings/{from_file}").status_code == 204
    assert best not in everything(client, "s0")
    assert from_file in everything(client, "s0")
    assert history(client, "s0")[best] is None
    assert from_file not in history(client, "s0")


def test_stars_read_as_typed_and_the_ends_of_the_scale_are_inside_it(client):
    assert set(history(client, "s0").values()) <= {1.1, 2, 3.7, 4, 4.9}
    for movie, stars in zip(SPACE, (1, 3.7, 5), strict=False):
        assert ok(rate(client, "new", movie, rating=stars))["rating"] == stars
    assert list(history(client, "new").values()) == [1, 3.7, 5]
    for stars in (0.99, 5.01):
        assert "1 to 5" in refusal(rate(client, "new", "space0", rating=stars), 422)


def test_timestamps_are_seconds_or_iso_and_none_is_now_in_the_order_given(client):
    start = time.time()
    times = [None, None, "2020-01-01T02:00:00+02:00", "2020-01-01T00:00:01", "2020-01-02", 0, 1.5]
    movies = SPACE[6::-1]
    ratings = [{"user": 5, "movie": movie, "timestamp": at} for movie, at in zip(movies, times, strict=True)]
    assert ok(client.post("/ratings", json={"ratings": ratings})) == {"stored": 7}
    items = ok(client.get("/users/5/ratings"))["items"]
    assert [item["movie"] for item in items] == [*movies[5:], *movies[2:5], *movies[:2]]
    assert [item["timestamp"] for item in items[:5]] == [0, 1.5, 1577836800, 1577836801, 1577923200]
    assert start <= items[-1]["timestamp"] <= time.time()


def test_a_write_with_no_timestamp_always_wins_and_a_reply_says_what_holds(site, client):
    ahead = time.time() + 40_000
    rows = [*planted_ratings(), *(("seer", movie, 4, ahead) for movie in SPACE[1:3])]
    await_model(client, site.build(rows=rows))
    older = ok(rate(client, "seer", "space1", rating=2, timestamp=THEN))
    assert (older["rating"], older["timestamp"]) == (4, pytest.approx(ahead))
    assert ok(rate(client, "seer", "space1", rating=2))["rating"] == 2
    ok(client.delete("/users/seer/ratings/space2"))
    for _ in ("at once", "after a build"):
        assert [history(client, "seer").get(movie) for movie in SPACE[1:3]] == [2, None]
        await_model(client, site.build(rows=rows))


def test_a_late_retry_does_not_replace_a_newer_rating_until_that_is_removed(client):
    ok(rate(client, "new", "space0", rating=4))
    assert ok(rate(client, "new", "space0", rating=2, timestamp=THEN))["rating"] == 4
    ok(client.delete("/users/new/ratings/space0"))
    assert ok(rate(client, "new", "space0", rating=2, timestamp=THEN))["rating"] == 2


def test_a_timestamp_over_a_day_ahead_is_refused(client):
    late = {"user": "new", "movie": "space0", "timestamp": time.time() + 90_000}
    assert "day ahead" in refusal(rate(client, "new", "space0", timestamp=late["timestamp"]), 422)
    assert "ratings[0].timestamp" in refusal(client.post("/ratings", json={"ratings": [late]}), 422)
    assert "events[0].timestamp" in refusal(client.post("/events", json={"events": [late | {"type": "like"}]}), 422)
    assert history(client, "new") == {}


def send(client, *events):
    """Each is the user's movie, a type, and perhaps a progress."""
    body = [{"user": "new", **dict(zip(("movie", "type", "progress"), event, strict=False))} for event in events]
    return ok(client.post("/events", json={"events": body}))["stored"]


def events_of(client, user):
    items = ok(client.get(f"/users/{user}/ratings"))["items"]
    return {item["movie"]: item.get("type") or item["rating"] for item in items}


def test_a_watch_never_erases_an_opinion(client):
    from_file, stars = next(iter(history(client, "s0").items()))
    assert ok(rate(client, "s0", from_file))["rating"] == stars
    ok(rate(client, "new", "space0", rating=1.1))
    assert send(client, ("space1", "like"), ("space2", "play", 0.9), ("space3", "save")) == 3
    send(client, ("space0", "play"), ("space1", "play"), ("space2", "play", 0.2), ("space3", "play", 0.2))
    assert events_of(client, "new") == {"space0": 1.1, "space1": "like", "space2": "play", "space3": "play"}
    assert ok(rate(client, "new", "space1"))["type"] == "like"
    send(client, ("space0", "like"), ("space1", "dislike"))
    assert [events_of(client, "new")[movie] for movie in SPACE[:2]] == ["like", "dislike"]

    ok(client.delete(f"/users/s0/ratings/{from_file}"))
    assert ok(rate(client, "s0", from_file))["rating"] is None


def test_a_history_with_events_can_be_sent_back_and_outlives_builds(site, client):
    send(client, ("space0", "like"), ("space1", "play", 0.3), ("space2", "save"), ("space3", "dismiss"))
    send(client, ("western0", "dislike"))
    items = ok(client.get("/users/new/ratings?details=true"))["items"]
    assert items[0]["year"] == 1999
    assert not set(events_of(client, "new")) & set(everything(client, "new"))
    assert listed(client.post("/recommendations", json={"ratings": items, "n": 1000})) == everything(client, "new")
    ok(client.post("/ratings", json={"ratings": [item | {"user": "copy"} for item in items]}))
    await_model(client, site.build())
    for user in ("new", "copy"):
        assert ok(client.get(f"/users/{user}/ratings?details=true")) == {"items": items, "erased": False}
    ok(client.delete("/users/new"))
    assert history(client, "new") == {}


def test_ratings_teach_everyone_and_a_restart_gives_the_same_answers(site):
    def answers():
        return [ok(client.get(f"/users/{user}/recommendations"))["items"] for user in ("nobody", "s0", "w0")]

    with site.client() as client:
        before = answers()
        ratings = [{"user": f"w{number}", "movie": "unrated", "rating": 4.9} for number in range(1, 30)]
        ok(client.post("/ratings", json={"ratings": [one | {"timestamp": THEN + 3e6} for one in ratings]}))
        ok(client.delete("/users/w1"))
        expected = answers()
        assert expected[0] != before[0]
    with site.client() as client:
        assert answers() == expected


def test_a_batch_is_all_or_nothing(client):
    for name, good, mistakes in (
        ("ratings", {"rating": 4}, [{"rating": 9}, {"user": ""}]),
        ("events", {"type": "play"}, [{"type": "love"}, {"progress": 50}, {"type": "like", "progress": 1}]),
    ):
        entry = {"user": "new", "movie": "space0", **good}
        for bad in [*mistakes, {"movie": "nope"}]:
            reply = client.post(f"/{name}", json={name: [entry, entry | bad]})
            assert refusal(reply, 404 if "movie" in bad else 422).startswith(f"{name}[1].")
    assert history(client, "new") == {}


def test_an_unknown_movie_cannot_be_rated(client):
    refusal(rate(client, "s0", "nope"), 404)
    refusal(client.delete("/users/s0/ratings/nope"), 404)


def test_a_hidden_movie_is_gone_from_every_list_until_it_is_shown(client):
    def mentions():
        replies = [
            client.get("/users/w0/recommendations", params={"n": 40, "only": ["space0", "space1"]}),
            client.get("/users/nobody/recommendations", params={"n": 100}),
            client.get("/movies/space1/similar", params={"n": 100}),
            client.get("/movies", params={"q": "matrix"}),
            client.get("/movies", params={"n": 100}),
            client.post("/recommendations", json={"ratings": [{"movie": "space1"}], "n": 100}),
            client.post("/recommendations", json={"ratings": [{"movie": "space0"}], "explain": True}),
        ]
        return ['"space0"' in reply.text for reply in replies]

    best = everything(client, "s0")[0]
    ok(client.put("/movies/space0", json={"hidden": True}))
    assert not any(mentions())
    assert ok(client.get("/movies/space0"))["hidden"]
    ok(client.put("/movies/space0", json={"hidden": False}))
    assert all(mentions())
    ok(client.put(f"/movies/{best}", json={"hidden": True}))
    assert len(after := listed(client.get("/users/s0/recommendations"))) == 10
    assert best not in after


def test_only_the_fields_given_change(client):
    before = ok(client.get("/movies/space0"))
    ok(client.put("/movies/space0", json={"genres": ["Opera"]}))
    reply = ok(client.put("/movies/space0", json={"year": None}))
    assert reply == ok(client.get("/movies/space0")) == before | {"genres": ["Opera"], "year": None}
    assert listed(client.get("/movies", params={"genre": "opera"})) == ["space0"]
    assert listed(client.get("/movies", params={"genre": "Action"})) == ["space1"]
    assert ok(client.put("/movies/space0", json=before)) == before
    refusal(client.put("/movies/space1", json=before), 422)


def test_a_new_movie_can_be_found_rated_and_listed_at_once(client):
    ok(client.put("/movies/fresh", json={"title": "Crème Fraîche", "year": 2030}))
    assert listed(client.get("/movies", params={"q": "creme"})) == ["fresh"]
    ok(rate(client, "s0", "fresh", rating=4))
    assert ok(client.get("/users/s0/ratings"))["items"][-1]["title"] == "Crème Fraîche"
    assert ["fresh" in everything(client, user) for user in ("s0", "s1")] == [False, True]


def test_nothing_is_lost_or_doubled_across_builds_and_a_rollback(site):
    def state():
        return [ok(client.get(path)) for path in ("/users/s0/ratings", "/users/new/ratings", "/movies/space0")]

    with site.client() as client:
        counts, first = ok(client.get("/model"))["counts"], site.folder.names()[0]
        removed, rerated, *_ = history(client, "s0")
        ok(client.delete(f"/users/s0/ratings/{removed}"))
        ok(rate(client, "s0", rerated, rating=1.1))
        ok(rate(client, "new", "unrated", rating=2, timestamp=THEN))
        ok(rate(client, "new", "space0"))
        ok(client.put("/movies/space0", json={"hidden": True}))
        expected = state()
        for _ in range(2):
            await_model(client, site.build())
            assert state() == expected
            assert ok(client.get("/model"))["counts"]["ratings"] == counts["ratings"] + 1
        ok(rate(client, "new", "space1", rating=4))
        expected = state()
        await_model(client, site.folder.roll_back(first).version)
        assert state() == expected
    with site.client() as client:
        assert state() == expected


def test_erasure_holds_at_once_after_a_build_and_after_a_rollback(built, tmp_path, postgresql):
    site = built.copy_to(tmp_path, database_url=postgresql.new_database())

    def assert_erased():
        assert ok(client.get(f"/users/{erased}/ratings?details=true")) == {"items": [], "erased": True}
        assert ok(client.get(f"/users/{erased}/recommendations"))["source"] == "popular"
        assert erased not in neighbors(client, "s0")

    with site.client() as client:
        erased = neighbors(client, "s0")[0]
        ok(rate(client, erased, "unrated", rating=4))
        assert client.delete(f"/users/{erased}").status_code == 204
        assert_erased()
        await_model(client, site.build())
        assert_erased()
        assert erased not in list(site.folder.load_current().model.data.users)
        await_model(client, site.folder.roll_back().version)
        assert_erased()

        ok(rate(client, erased, "western0", rating=4))
        assert history(client, erased) == {"western0": 4}
        assert erased not in neighbors(client, "s0")
        await_model(client, site.build())
        assert history(client, erased) == {"western0": 4}


def test_with_sqlite_the_very_next_read_on_another_worker_sees_a_write(site):
    with site.client() as one, site.client() as other:
        for movie in SPACE:
            ok(rate(one, "new", movie))
            assert movie not in everything(other, "new")


def test_with_postgresql_another_replica_follows(built, tmp_path, postgresql):
    site = built.copy_to(tmp_path, database_url=postgresql.new_database())
    with site.client() as one, site.client() as other:
        ok(one.put("/movies/fresh"))
        ok(rate(other, "new", "fresh", rating=4))
        eventually(lambda: history(one, "new") == {"fresh": 4})
