from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.lists import recommend
from tests.support.site import ODD_IDS, RATED, SPACE, THEN, WESTERNS, Site, history, listed, ok, refusal

LISTS = ["/users/s0/recommendations", "/users/nobody/recommendations", "/movies/space3/similar", "/movies"]


@pytest.fixture(scope="module")
def shown(reader):
    return set(listed(reader.get("/movies", params={"n": 1000})))


def visit(client, ratings, **options):
    return client.post("/recommendations", json={"ratings": ratings, **options})


def test_a_stored_user_gets_the_models_list(reader, model, stored_viewer):
    reply = ok(reader.get("/users/s0/recommendations", params={"n": 5}))
    assert (reply["user"], reply["source"], reply["model"]) == ("s0", "personal", ok(reader.get("/model"))["version"])
    rows, scores, *_ = recommend(model, stored_viewer("s0"), 5)
    assert [item["movie"] for item in reply["items"]] == [model.data.movies[row] for row in rows]
    assert [item["score"] for item in reply["items"]] == pytest.approx(scores.tolist())
    assert {item["movie"] for item in reply["items"]} <= set(SPACE)


def test_items_carry_the_catalog(reader):
    (item,) = ok(reader.get("/users/nobody/recommendations", params={"only": "western0"}))["items"]
    del item["score"]
    assert item == {"movie": "western0", "title": "Misérables, Les", "year": 1995, "genres": ["Drama", "Western"]}


def test_an_unknown_user_and_an_empty_visit_get_what_is_trending(reader):
    unknown, visitor = reader.get("/users/nobody/recommendations"), visit(reader, [])
    assert ok(unknown)["source"] == ok(visitor)["source"] == "popular"
    assert listed(unknown) == listed(visitor) == listed(reader.get("/movies", params={"sort": "trending"}))


def test_a_visitor_gets_their_taste_and_hears_which_movies_are_unknown(reader):
    ratings = [{"movie": movie, "rating": 4.9} for movie in [*WESTERNS[:4], "nope", "unrated", "nope"]]
    reply = visit(reader, ratings, n=5)
    assert set(listed(reply)) <= set(WESTERNS[4:])
    assert (ok(reply)["user"], ok(reply)["source"], ok(reply)["unknown_movies"]) == (None, "personal", ["nope"])


def test_a_history_can_be_sent_back_as_a_visit(reader, shown):
    items = ok(reader.get("/users/s0/ratings"))["items"]
    assert set(listed(visit(reader, items, n=1000))) == shown - {item["movie"] for item in items}


def test_of_a_visitors_repeats_the_newest_counts(reader):
    newest, older = {"movie": "space0", "rating": 4.9, "timestamp": THEN + 9}, {"movie": "space0", "rating": 1.1}
    repeated = visit(reader, [newest, older | {"timestamp": THEN}], explain=True)
    assert ok(repeated) == ok(visit(reader, [newest], explain=True))


@pytest.mark.parametrize("odd", ODD_IDS)
def test_any_id_can_be_asked_for(reader, odd):
    escaped = quote(odd, safe="")
    reply = ok(reader.get(f"/users/{escaped}/recommendations"))
    assert (reply["user"], reply["source"]) == (odd, "personal")
    assert set(history(reader, escaped)) == {odd, "space0"}
    assert ok(reader.get(f"/movies/%20{escaped}%20"))["movie"] == odd
    assert ok(reader.get(f"/movies/{escaped}/similar"))["movie"] == odd


def test_a_number_in_a_body_is_the_id_that_it_spells(reader):
    assert ok(visit(reader, [{"movie": 7}])) == ok(visit(reader, [{"movie": "7"}]))
    assert ok(visit(reader, [{"movie": 7}]))["source"] == "personal"
    assert ok(visit(reader, [{"movie": 8}]))["unknown_movies"] == ["8"]


def test_a_visitors_timestamp_is_at_most_a_day_ahead(reader):
    ratings = [{"movie": "space0"}, {"movie": "space1", "timestamp": "2999-01-01T00:00:00Z"}]
    assert "ratings[1].timestamp" in refusal(visit(reader, ratings), 422)


@given(
    path=st.sampled_from(LISTS),
    n=st.integers(1, 60),
    offset=st.integers(0, 10),
    genre=st.lists(st.sampled_from(["Sci-Fi", "western", "DRAMA", "Opera"]), max_size=2),
    years=st.fixed_dictionaries(
        {}, optional={"year_from": st.integers(1950, 2000), "year_to": st.integers(1950, 2005)}
    ),
    exclude=st.lists(st.sampled_from([*RATED, "nope"]), max_size=8),
    only=st.lists(st.sampled_from([*RATED, "nope", "unrated"]), max_size=20),
)
def test_filters_apply_before_the_cut(reader, path, n, offset, genre, years, exclude, only):
    def passes(item):
        in_genre = not genre or {name.lower() for name in genre} & {name.lower() for name in item["genres"]}
        in_years = not years or years.get("year_from", 0) <= (item["year"] or -1) <= years.get("year_to", 9999)
        return in_genre and in_years and item["movie"] not in exclude and (not only or item["movie"] in only)

    expected = [item["movie"] for item in ok(reader.get(path, params={"n": 1000}))["items"] if passes(item)]
    filters = {"genre": genre, "exclude": exclude, "only": only, **years}
    whole = listed(reader.get(path, params={"n": 1000, **filters}))
    assert sorted(whole) == sorted(expected)
    assert listed(reader.get(path, params={"n": n, "offset": offset, **filters})) == whole[offset : offset + n]


def test_a_body_takes_the_same_filters(reader):
    filters = {"genre": ["Sci-Fi"], "year_from": 1985, "exclude": ["space9", "space10"], "offset": 2}
    assert listed(visit(reader, [], **filters)) == listed(reader.get(LISTS[1], params=filters)) != []
    assert listed(visit(reader, [], only=[])) == []


def test_diversity_keeps_the_best_and_reorders_the_rest(reader):
    plain, diverse = (listed(reader.get(LISTS[0], params={"n": 5, "diversity": share})) for share in (0, 1))
    assert plain[0] == diverse[0]
    assert set(plain) <= set(SPACE)
    assert set(diverse) & set(WESTERNS)


def test_explanations_name_movies_of_the_history_and_agree_with_other_routes(reader):
    seen = history(reader, "s0")
    neighbors = [item["user"] for item in ok(reader.get("/users/s0/neighbors"))["items"]]
    watched = [history(reader, quote(user, safe="")) for user in neighbors]
    for item in ok(reader.get(LISTS[0], params={"explain": True, "offset": 1, "n": 3}))["items"]:
        shares = [reason["contribution"] for reason in item["because"]]
        assert shares == sorted(shares, reverse=True)
        assert all(share > 0 for share in shares)
        assert all(seen[cause["movie"]] == cause["rating"] and cause["title"] for cause in item["because"])
        assert item["neighbors"] == sum(item["movie"] in movies for movies in watched)
        predicted = ok(reader.get("/predict", params={"user": "s0", "movie": item["movie"]}))
        assert item["predicted_rating"] == pytest.approx(predicted["rating"], abs=1e-4)


def test_neighbors_share_the_taste_and_leave_out_the_user(reader):
    items = ok(reader.get("/users/w3/neighbors", params={"n": 5}))["items"]
    assert [item["user"][0] for item in items] == ["w"] * 5
    assert "w3" not in [item["user"] for item in items]
    assert items == sorted(items, key=lambda item: -item["similarity"])
    assert ok(reader.get("/users/nobody/neighbors")) == {"items": []}


def test_similar_movies(reader):
    items = ok(reader.get("/movies/western3/similar", params={"n": 3, "explain": True}))["items"]
    assert {item["movie"] for item in items} <= set(WESTERNS)
    assert [reason["movie"] for item in items for reason in item["because"]] == ["western3"] * 3
    assert "nope" in refusal(reader.get("/movies/nope/similar"), 404)


def test_a_long_visit_is_answered_like_a_short_one(reader):
    short = [{"movie": movie, "rating": 4, "timestamp": THEN} for movie in SPACE[:5]]
    assert ok(visit(reader, short * 4000)) == ok(visit(reader, short))


@pytest.mark.parametrize("space", ["learned", "cosine", "euclidean", "cosine-default", "lpp"])
def test_one_user_and_one_movie_answer_in_every_space(tmp_path, space):
    site = Site(tmp_path)
    site.build("--space", space, rows=[("a", "space0", 0, "")])
    with site.client() as client:
        options = {"explain": True, "only": "space0"}
        assert listed(client.get("/users/a/recommendations", params=options)) == []
        assert listed(client.get("/users/b/recommendations", params=options)) == ["space0"]
        assert ok(client.get("/users/a/home", params={"explain": True}))["rows"]
        assert "space0" not in listed(client.post("/groups/recommendations", json={"users": ["a", "b"]}))
        assert ok(client.get("/users/a/neighbors")) == {"items": []}
        assert ok(client.get("/predict", params={"user": "a", "movie": "space0"}))["rating"] == 0
