import csv
import json

import pytest

from tests.support.site import CATALOG, SPACE, WESTERNS, Site, listed, ok, refusal

FAMILY = {"regions": "de", "certification": {"in": ["G", "PG"]}, "genres": {"not": ["Western"]}}
NO_KEY = {"Authorization": ""}


def attributes_of(at):
    certification, regions = ["G", "PG", "R", ""][at % 4], ["DE|US", "US", "DE"][at % 3]
    return [certification, regions, 80 + at, f"{2024 + at % 2}-06-30", 1000 * at]


@pytest.fixture(scope="module")
def catalogued(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("catalogued"))
    with (site.path / "details.csv").open("w", newline="", encoding="utf-8") as file:
        header = ["movie", "title", "genres", "certification", "regions", "runtime", "until", "fee"]
        csv.writer(file).writerows([header, *([*movie, *attributes_of(at)] for at, movie in enumerate(CATALOG))])
    site.build("--movies", str(site.path / "details.csv"))
    return site


@pytest.fixture(scope="module")
def reader(catalogued):
    with catalogued.client() as client:
        yield client


@pytest.fixture
def site(catalogued, tmp_path):
    return catalogued.copy_to(tmp_path)


def found(client, where, path="/movies", **params):
    return listed(client.get(path, params={"where": json.dumps(where), "n": 100, **params}))


def counts(client, **options):
    items = ok(client.get("/attributes", **options))["items"]
    return {item["name"]: (item["kind"], {one["value"]: one["count"] for one in item["values"]}) for item in items}


def test_a_movie_has_the_catalogs_other_columns_as_attributes(reader):
    assert ok(reader.get("/movies/space1"))["attributes"] == {
        "certification": "PG",
        "regions": ["US"],
        "runtime": 81,
        "until": "2025-06-30",
        "fee": 1000,
    }


def test_one_request_applies_licensing_age_and_genre_rules_to_every_list(reader):
    expected = {
        movie for at, (movie, _, genres) in enumerate(CATALOG) if at % 4 < 2 and at % 3 != 1 and "Western" not in genres
    }
    assert set(found(reader, FAMILY)) == expected
    assert set(found(reader, FAMILY, "/users/nobody/recommendations")) == expected
    assert set(found(reader, FAMILY, "/movies/western3/similar")) == expected
    assert set(listed(reader.post("/recommendations", json={"ratings": [], "where": FAMILY, "n": 100}))) == expected
    assert found(reader, FAMILY, q="matrix") == ["space0"]


def test_a_repeated_where_must_hold_each_time_and_dates_have_an_order(reader):
    parts = [json.dumps({"runtime": {"lt": 83}}), json.dumps({"until": {"gte": "2025-01-01"}})]
    assert listed(reader.get("/movies", params={"where": parts})) == ["space1"]
    assert listed(reader.get("/users/nobody/recommendations", params={"where": parts})) == ["space1"]


@pytest.mark.parametrize("fields", [["runtime", "regions"], "runtime,regions"])
def test_fields_add_those_attributes(reader, fields):
    [item] = ok(reader.get("/movies", params={"q": "reloaded", "fields": fields}))["items"]
    assert item["attributes"] == {"runtime": 81, "regions": ["US"]}


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"where": "regions=DE"}, "where: Invalid JSON"),
        ({"where": ""}, "where: Invalid JSON"),
        ({"where": "null"}, "where: it should be a JSON object"),
        ({"where": '{"region": "DE"}'}, "where: 'region' is not an attribute"),
        ({"where": '{"runtime": {"max": 90}}'}, "where: 'max' is not an operator"),
        ({"where": '{"runtime": "90"}'}, "where: 'runtime' holds numbers"),
        ({"fields": "poster"}, "fields: 'poster' is not an attribute"),
        ({"sort": "best"}, "sort: "),
    ],
)
def test_a_mistaken_option_is_refused(reader, params, cause):
    assert refusal(reader.get("/movies", params=params), 422).startswith(cause)


def test_sort_orders_the_catalog_or_the_matches(reader):
    assert listed(reader.get("/movies?sort=new&n=3")) == ["unrated", "space1", "space0"]
    assert listed(reader.get("/movies?sort=new&q=matrix")) == ["space1", "space0"]
    assert listed(reader.get("/movies?n=1")) == listed(reader.get("/movies?sort=popular&n=1")) == ["space0"]
    for sort in ("trending", "popular", "top_rated", "new"):
        whole = listed(reader.get(f"/movies?sort={sort}&n=100"))
        assert sorted(whole) == sorted([*SPACE, *WESTERNS, "unrated"])
        assert listed(reader.get(f"/movies?sort={sort}&n=5&offset=3")) == whole[3:8]


def test_attributes_are_merged_counted_and_kept_over_a_restart_and_a_build(site, catalogued):
    change = {"attributes": {"regions": "JP", "fee": None, "dubbed": True}}
    expected = {"certification": "PG", "regions": ["JP"], "runtime": 81, "until": "2025-06-30", "dubbed": True}

    def check(client):
        assert ok(client.get("/movies/space1"))["attributes"] == expected
        assert found(client, {"dubbed": True}) == found(client, {"regions": "jp"}) == ["space1"]
        assert counts(client)["regions"] == ("list", {"US": 27, "DE": 27, "JP": 1})
        assert counts(client)["dubbed"] == ("boolean", {True: 1})

    with site.client() as client:
        assert counts(client)["regions"] == ("list", {"US": 28, "DE": 27})
        assert counts(client)["genres"][1]["Western"] == 20
        movie = ok(client.put("/movies/space1", json=change))
        assert movie["attributes"] == expected
        assert ok(client.put("/movies/space1", json=movie)) == movie
        check(client)
    with site.client() as client:
        check(client)
    site.build("--movies", str(catalogued.path / "details.csv"))
    with site.client() as client:
        check(client)


def test_a_bulk_write_is_all_or_nothing(client):
    good = [{"movie": "fresh", "title": "Fresh", "attributes": {"rank": 1}}, {"movie": 5, "hidden": True}]
    for bad, cause in [
        ({"attributes": {"runtime": "long"}}, "movies[2].attributes.runtime: this attribute holds numbers"),
        ({"attributes": {"rank": "first"}}, "movies[2].attributes.rank: this attribute holds numbers"),
        ({"attributes": {"regions": 49}}, "movies[2].attributes.regions: this attribute holds text"),
        ({"attributes": {"cast": [{"name": "A"}]}}, "movies[2].attributes.cast: An attribute is"),
        ({"attributes": {"year": 1999}}, "movies[2].attributes.year"),
        ({"runtime": 90}, "movies[2].runtime"),
        ({"attributes": {"a\0": 1}}, "movies[2].attributes.a"),
        ({"attributes": {"cast": ["a\0"]}}, "movies[2].attributes.cast: An attribute is"),
        ({"title": "a\0"}, "movies[2].title: Text can't hold a NUL"),
        ({"genres": ["a\0"]}, "movies[2].genres[0]: Text can't hold a NUL"),
    ]:
        response = client.post("/movies", json={"movies": [*good, {"movie": "space0", **bad}]})
        assert refusal(response, 422).startswith(cause)
    refusal(client.get("/movies/fresh"), 404)
    again = {"movie": "fresh", "year": 2030, "attributes": {"regions": ["DE"]}}
    assert ok(client.post("/movies", json={"movies": [*good, again]})) == {"stored": 2}
    assert found(client, {"rank": 1, "regions": "DE", "year": 2030}, q="fersh") == ["fresh"]
    assert ok(client.get("/movies/5"))["hidden"]


def test_to_a_stranger_a_private_attribute_is_like_one_that_does_not_exist(catalogued):
    with catalogued.client("203.0.113.7", public_reads=True, public_attributes="runtime") as client:
        assert ok(client.get("/movies/space1", headers=NO_KEY))["attributes"] == {"runtime": 81}
        assert counts(client, headers=NO_KEY).keys() == {"genres", "year", "runtime"}
        assert "fee" in counts(client)

        def answers(name):
            for option in ({"where": {name: "dear"}}, {"where": {name: {"gt": 0}}}, {"fields": [name]}):
                query = {key: json.dumps(value) if key == "where" else value for key, value in option.items()}
                for path in ("/movies", "/movies/space0/similar"):
                    yield refusal(client.get(path, params=query, headers=NO_KEY), 422)
                for path in ("/recommendations", "/home"):
                    yield refusal(client.post(path, json={"ratings": [], **option}, headers=NO_KEY), 422)

        assert list(answers("fee")) == [answer.replace("fum", "fee") for answer in answers("fum")]
        assert listed(client.get("/movies", params={"where": '{"runtime": 81}'}, headers=NO_KEY)) == ["space1"]


def test_a_new_movie_can_be_in_any_list_before_anyone_rates_anything(client):
    ok(client.put("/movies/fresh", json={}))
    for user in ("nobody", "s0"):
        assert listed(client.get(f"/users/{user}/recommendations?only=fresh")) == ["fresh"]


def test_movies_sort_by_any_attribute_that_the_caller_may_see(site):
    added = {"space3": "2024-05-01", "space4": "2024-05-01T00:00:01Z", "western1": "2020-01-01"}
    with site.client(public_reads=True) as client:
        changes = [{"movie": movie, "attributes": {"added": day}} for movie, day in added.items()]
        ok(client.post("/movies", json={"movies": changes}))
        assert listed(client.get("/movies?sort=-added&n=3")) == ["space4", "space3", "western1"]
        assert listed(client.get("/movies?sort=added&q=orbit&n=1&offset=1")) == ["space4"]
        private, unknown = (refusal(client.get(f"/movies?sort={name}", headers=NO_KEY), 422) for name in ("added", "x"))
        assert private.replace("'added'", "'x'") == unknown
        assert "no order" in refusal(client.get("/movies?sort=genres"), 422)


def test_items_follow_edits(client):
    for change in ({}, {"title": "Renamed"}, {"year": 1900}, {"genres": ["War"]}):
        movie = ok(client.put("/movies/space0", json=change))
        (item,) = ok(client.get("/movies?only=space0"))["items"]
        assert item.items() >= {name: movie[name] for name in ("title", "year", "genres")}.items()
