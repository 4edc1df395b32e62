import json

import pytest

from tests.support.cinema import FILMS, TASTES, out_of_order, predicted
from tests.support.commands import run
from tests.support.site import Site, history, listed, ok, refusal
from tests.support.tables import camps


def movies_of(row):
    return [item["movie"] for item in row["items"]]


def all_of(page):
    return [movie for row in page["rows"] for movie in movies_of(row)]


def home(client, *ratings, **options):
    return ok(client.post("/home", json={"ratings": ratings, "rotation": 0, **options}))


@pytest.mark.parametrize("where", [{}, {"regions": "DE", "year": {"gte": 1985}}])
@pytest.mark.parametrize("taste", TASTES)
def test_a_users_page(reader, taste, where):
    user, options = (
        f"{taste}-3",
        {"n": 3, "where": json.dumps(where), "fields": "regions", "rotation": 0, "max_per": '{"series": 2}'},
    )
    page, seen = ok(reader.get(f"/users/{user}/home", params=options)), history(reader, user)
    picks, because, *others = page["rows"]
    genre = next(row for row in others if "genre" in row)
    kinds = [row["kind"] for row in page["rows"] if row["kind"] != "taste" and "genre" not in row]
    assert kinds == ["for_you", "because", "trending", "discover", "new"]
    assert page["source"] == "personal"
    assert picks["items"] == ok(reader.get(f"/users/{user}/recommendations", params=options))["items"]
    assert seen[because["movie"]] == 5
    assert because["title"] == f"Because you liked {FILMS[because['movie']].title}"
    assert (genre["genre"], genre["title"]) == (taste, f"{taste} for you")
    assert {FILMS[movie].genres for movie in movies_of(genre) + movies_of(because)[:1]} == {taste}

    shown = all_of(page)
    assert len(set(shown) - set(seen)) == len(shown) >= 3 * len(page["rows"]) - 2 * bool(where)
    for item in (item for row in page["rows"] for item in row["items"]) if where else ():
        assert "DE" in item["attributes"]["regions"]
        assert item["year"] >= 1985


def test_explanations_leave_a_page_as_it_is(reader):
    fan = [{"movie": f"Western{number}", "rating": 5} for number in (10, 11)]
    plain, explained = home(reader, *fan), home(reader, *fan, explain=True)
    assert all_of(plain) == all_of(explained)
    reasons = [{item["reason"] for item in row["items"]} for row in explained["rows"]]
    assert "history" in reasons[0]
    assert [reasons[at] for at in (1, 2, 4)] == [{"history"}, {"trending"}, {"new"}]
    assert len(explained["rows"][5]["items"]) == 10


def test_personal_rows_keep_series_in_order(reader):
    fan = [{"movie": f"Western{number}", "rating": 5} for number in (10, 11)]
    page = home(reader, *fan, n=5, rows=[{"kind": "because"}, {"kind": "for_you"}])
    assert any(FILMS[movie].series for movie in all_of(page))
    assert not out_of_order(all_of(page), FILMS)


def test_a_newcomer_gets_charts_and_the_sites_genres(reader):
    page = home(reader)
    assert page["source"] == "popular"
    assert [row["kind"] for row in page["rows"]] == ["trending", "top_rated", "new", "trending", "trending"]
    assert page["rows"][3]["title"] == "Popular in Family"
    assert movies_of(page["rows"][0]) == listed(reader.get("/users/nobody/recommendations"))
    assert page["rows"] == ok(reader.get("/users/nobody/home?rotation=0"))["rows"]
    assert len(set(all_of(page))) == 50


@pytest.mark.parametrize(
    ("ratings", "titles"),
    [
        ([{"rating": 1}, {"rating": 3}], []),
        ([{"type": "dislike"}, {"type": "save"}], []),
        ([{"rating": 5}, {"rating": 4}, {}], ["liked Horror story 10", "liked Horror story 11"]),
        ([{"rating": 1}, {}], ["watched Horror story 11"]),
    ],
)
def test_a_because_row_names_only_what_was_liked_or_else_just_watched(reader, ratings, titles):
    entries = [{"movie": f"Horror{10 + at}", **rating} for at, rating in enumerate(ratings)]
    rows = home(reader, *entries, rows=[{"kind": "because"}] * 3)["rows"]
    assert [row["title"] for row in rows] == [f"Because you {title}" for title in titles]


def test_a_because_row_names_only_a_movie_that_the_page_may_show(client):
    likes = [{"movie": movie, "rating": 5} for movie in ("Family10", "Family11", "Horror10")]
    ok(client.put("/movies/Family11", json={"hidden": True}))
    rows = home(client, *likes, where={"genres": {"not": ["Horror"]}}, rows=[{"kind": "because"}] * 3)["rows"]
    assert [row["movie"] for row in rows] == ["Family10"]


def test_a_because_row_can_follow_from_any_movie(reader):
    seen = {"movie": "Horror10", "rating": 5}
    [row] = home(reader, seen, rows=[{"kind": "because", "movie": "Family10", "genre": ["Family"]}])["rows"]
    assert (row["title"], row["movie"]) == ("More like Family story 10", "Family10")
    assert movies_of(row) == listed(reader.get("/movies/Family10/similar", params={"genre": "Family"}))
    saga = {"kind": "because", "movie": "Western6", "where": {"series": "Western saga 0"}}
    assert all_of(home(reader, rows=[saga])) == ["Western4", "Western2", "Western0"]
    assert "nope" in refusal(reader.post("/home", json={"rows": [{"kind": "because", "movie": "nope"}]}), 404)


def test_own_rows_add_their_options_to_the_pages(reader):
    rows = [
        {"kind": "for_you", "title": "Westerns", "genre": ["Western"], "n": 2, "offset": 1, "explain": True},
        {"kind": "trending", "only": []},
        {"kind": "top_rated", "min_rating": 1, "explain": True},
        {"kind": "new", "where": {"year": {"lt": 2000}}},
    ]
    options = {"where": {"regions": "DE"}, "min_rating": 2}
    page = ok(reader.post("/users/Western-4/home", json={"n": 3, "rows": rows, "rotation": 0, **options}))
    assert [(row["title"], len(row["items"])) for row in page["rows"]] == [
        ("Westerns", 2),
        ("Top rated", 3),
        ("New", 3),
    ]
    westerns, top_rated, new = page["rows"]
    alone = {key: value for key, value in rows[0].items() if key not in ("kind", "title")}
    assert movies_of(westerns) == listed(reader.post("/users/Western-4/recommendations", json=alone | options))
    assert {(item["reason"], len(item["because"])) for item in top_rated["items"]} == {("popular", 0)}
    years = [item["year"] for item in new["items"]]
    assert [1999, *years] == sorted([1999, *years], reverse=True)
    assert all("DE" in FILMS[movie].regions for movie in all_of(page))
    assert min(predicted(reader, "Western-4", all_of(page)).values()) >= 2


def test_a_movie_that_opens_today_leads_the_new_row(client):
    ok(client.put("/movies/premiere", json={"title": "Premiere", "year": 2020, "genres": ["Family"]}))
    assert all_of(home(client, rows=[{"kind": "new"}]))[0] == "premiere"
    assert "premiere" not in all_of(home(client, n=1000, rows=[{"kind": "trending"}]))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"rows": [{"kind": "best"}]}, "rows[0].kind"),
        ({"rows": [{"kind": "new", "where": {"colour": True}}]}, "colour"),
        ({"rows": [{"kind": "new", "movie": "Family0"}]}, "rows[0].movie"),
        ({"rows": [{"kind": "new"}] * 21}, "at most 20"),
        ({"n": 900, "rows": [{"kind": "new", "offset": 200}]}, "at most 1000"),
    ],
)
def test_a_bad_row_is_refused(reader, body, cause):
    assert cause in refusal(reader.post("/home", json=body), 422)


def test_a_row_gives_a_stranger_no_more_than_a_list_does(cinema):
    with cinema.client("203.0.113.9", public_reads=True) as stranger:
        del stranger.headers["Authorization"]
        assert home(stranger)["rows"]
        for option in ({"fields": ["regions"]}, {"where": {"regions": "DE"}}):
            assert "regions" in refusal(stranger.post("/home", json={"rows": [{"kind": "new", **option}]}), 422)
        refusal(stranger.get("/movies/Horror0/similar", params={"user": "Horror-0"}), 401)


def test_bare_watches_with_no_dates_and_no_catalog_still_make_screens(tmp_path):
    site, path = Site(tmp_path), tmp_path / "watches.csv"
    path.write_text("user,movie\n" + "".join(f"{user},{movie}\n" for user, movie, *_ in camps(40, 40)))
    run(site, "build", "--ratings", path)
    with site.client() as client:
        rows = ok(client.get("/users/u000/home", params={"n": 3, "explain": True}))["rows"]
        assert [row["title"] for row in rows] == [
            "Top picks for you",
            f"Because you watched {rows[1]['movie']}",
            "Trending",
            "Hidden gems",
        ]
        assert [row["kind"] for row in home(client)["rows"]] == ["trending"]
        assert len(listed(client.post("/groups/recommendations", json={"users": ["u000", "u001"], "n": 3}))) == 3
        refusal(client.get("/users/u000/recommendations", params={"min_rating": 3}), 409)


@pytest.mark.parametrize("pending", [{"type": "save"}, {"type": "play", "progress": 0.3}])
def test_the_parts_after_one_that_is_only_saved_or_started_come_last(reader, pending):
    fan = [{"movie": f"Western{number}", "rating": 5} for number in (10, 11, 6)] + [{"movie": "Western4", **pending}]
    movies = listed(reader.post("/recommendations", json={"ratings": fan, "n": 200}))
    assert movies[-2:] == ["Western2", "Western0"]
