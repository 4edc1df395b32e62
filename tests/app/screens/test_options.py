"""`min_rating`, series, `where`, `fields` and a visitor's events, on lists longer than a model's shortlist."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cinema import FILMS, out_of_order, predicted
from tests.support.site import history, listed, ok, refusal

USERS = "Horror-0", "Western-1", "Romance-2"


def ask(client, user, **options):
    return client.post(f"/users/{user}/recommendations", json=options)


def visit(client, *ratings, **options):
    return client.post("/recommendations", json={"ratings": ratings, **options})


@given(
    user=st.sampled_from(USERS),
    lowest=st.sampled_from([None, 1, 2.5, 3.5, 4.4, 6]),
    diversity=st.sampled_from([0, 0.5]),
    region=st.sampled_from(["US", "DE"]),
    n=st.integers(1, 120),
    offset=st.integers(0, 60),
)
def test_a_list_holds_just_what_is_eligible_with_series_in_order(reader, user, lowest, diversity, region, n, offset):
    seen, stars = history(reader, user), predicted(reader, user, FILMS)
    eligible = [movie for movie, film in FILMS.items() if movie not in seen and region in film.regions]
    eligible = [movie for movie in eligible if lowest is None or stars[movie] >= lowest]
    options = {"min_rating": lowest, "diversity": diversity, "where": {"regions": region}}
    whole = listed(ask(reader, user, n=1000, **options))
    assert sorted(whole) == sorted(eligible)
    assert not out_of_order(whole, eligible)
    assert listed(ask(reader, user, n=n, offset=offset, **options)) == whole[offset : offset + n]


def test_scores_descend_across_series_and_past_the_tested_head(reader):
    scores = [item["score"] for item in ok(ask(reader, "Horror-0", n=1000, min_rating=2))["items"]]
    assert len(scores) > 100
    assert scores == sorted(scores, reverse=True)


def test_a_series_starts_at_its_first_part_that_the_viewer_can_still_watch(reader):
    fan, saga = [{"movie": f"Western{number}", "rating": 5} for number in (10, 11, 12)], {"series": "Western saga 0"}
    assert listed(visit(reader, *fan, where=saga)) == ["Western6", "Western4", "Western2", "Western0"]
    passed = {"movie": "Western6", "type": "dismiss"}
    assert listed(visit(reader, *fan, passed, where=saga, exclude=["Western4"], n=1)) == ["Western2"]


def test_a_series_that_is_named_live_is_kept_in_order(client):
    first, second = listed(ask(client, "Romance-2", genre=["Family"], n=2))
    for movie, year in ((first, 1999), (second, 1990)):
        ok(client.put(f"/movies/{movie}", json={"year": year, "attributes": {"series": "Bears"}}))
    assert listed(ask(client, "Romance-2", genre=["Family"], n=2)) == [second, first]


def test_a_query_and_a_body_give_the_same_list(reader):
    options = {"n": 4, "min_rating": 3, "fields": ["regions"], "explain": True}
    where = {"regions": "DE", "genres": {"not": ["Horror"]}}
    reply = ok(reader.get("/users/Horror-0/recommendations", params={"where": json.dumps(where), **options}))
    assert reply == ok(ask(reader, "Horror-0", where=where, **options))
    assert [item["attributes"] for item in reply["items"]] == [{"regions": ["DE", "US"]}] * 4
    assert "rating" in refusal(ask(reader, "Horror-0", where={"rating": 5}), 422)


def test_a_reason_is_a_movie_without_which_the_item_ranks_lower(reader):
    ratings = {"Western10": 5, "Western11": 4, "Horror10": 1}
    options, named = {"exclude": list(ratings), "where": {"regions": "DE"}}, 0

    def top(movies, **more):
        return visit(reader, *({"movie": movie, "rating": ratings[movie]} for movie in movies), **options, **more)

    for place, item in enumerate(ok(top(ratings, explain=True))["items"]):
        if causes := {cause["movie"]: cause["rating"] for cause in item["because"]}:
            named += 1
            assert item["reason"] == "history"
            assert causes.items() <= ratings.items() - {("Horror10", 1)}
            assert item["movie"] not in listed(top([movie for movie in ratings if movie not in causes], n=place + 1))
    assert named


@pytest.mark.parametrize("event", [{"type": "dismiss"}, {"type": "save"}, {"type": "like"}, {"progress": 0.3}])
def test_a_visitors_event_keeps_a_movie_off_the_list(reader, event):
    [first] = listed(visit(reader, n=1))
    assert set(listed(visit(reader, {"movie": first, **event}, n=1000))) == set(FILMS) - {first}


def test_a_play_that_stopped_early_says_nothing(reader):
    assert ok(visit(reader, {"movie": "Horror0", "type": "play", "progress": 0.05})) == ok(visit(reader))


def test_a_visitors_like_and_dislike_pull_apart(reader):
    lists = [
        listed(visit(reader, *({"movie": f"Horror{at}", "type": kind} for at in (9, 10))))
        for kind in ("like", "dislike")
    ]
    liking, disliking = (sum(movie.startswith("Horror") for movie in movies) for movies in lists)
    assert liking > disliking
    assert "rating" in refusal(visit(reader, {"movie": "Horror9", "type": "like", "rating": 1}), 422)


def test_a_history_of_movies_that_nothing_is_known_of_is_not_personal(client):
    ok(client.put("/movies/blank", json={}))
    assert ok(visit(client, {"movie": "blank", "rating": 5}))["source"] == "popular"
    assert ok(client.get("/movies/blank/similar"))["source"] == "popular"


def test_similar_movies_for_a_user_leave_out_their_history(reader):
    seen, path = history(reader, "Horror-0"), "/movies/Horror20/similar"
    expected = [movie for movie in listed(reader.get(path, params={"n": 100})) if movie not in seen][:10]
    items = ok(reader.get(path, params={"user": "Horror-0", "explain": True}))["items"]
    assert [item["movie"] for item in items] == expected
    assert {item["movie"]: item["predicted_rating"] for item in items} == predicted(reader, "Horror-0", expected)
