import pytest

from tests.support.cinema import FILMS
from tests.support.site import SECRET, bearer, eventually, ok, refusal, token

USER = "Horror-0"
KIDS = {"n": 4, "where": {"regions": "DE"}, "genre": ["Family"], "rows": [{"kind": "trending", "title": "For kids"}]}


@pytest.fixture
def site(cinema, tmp_path):
    return cinema.copy_to(tmp_path, public_reads=True, token_secret=SECRET)


def titled(title):
    return {"rows": [{"kind": "trending", "title": title}]}


def titles(response):
    return [row["title"] for row in ok(response)["rows"]]


def movies(response):
    return {item["movie"] for row in ok(response)["rows"] for item in row["items"]}


def test_a_page_reaches_other_servers_and_outlives_them(site, database_url):
    site.settings["database_url"] = database_url
    with site.client() as editor, site.client() as replica:
        ok(editor.put("/pages/home", json=titled("Ours")))
        assert titles(editor.post("/home")) == ["Ours"]
        assert ok(replica.get("/pages/home")) == titled("Ours")
        ok(editor.put("/pages/home", json=titled("Newer")))
        eventually(lambda: titles(replica.get(f"/users/{USER}/home")) == ["Newer"])
    with site.client() as client:
        assert titles(client.post(f"/users/{USER}/home")) == ["Newer"]
        ok(client.delete("/pages/home"))
        assert "Trending" in titles(client.post("/home"))
        assert not ok(client.get("/pages"))["items"]


def test_two_editors_do_not_overwrite_each_other_and_saves_can_be_undone(site, database_url):
    with site.client(database_url=database_url) as client:

        def save(title, read):
            return client.put("/pages/a", json=titled(title), headers={"If-Match": read})

        first = save("one", '"0"').headers["etag"]
        refusal(save("also new", '"0"'), 412)
        assert client.get("/pages/a").headers["etag"] == first
        second = save("two", first).headers["etag"]
        assert "version 2" in refusal(save("from a stale tab", first), 412)
        refusal(client.post("/pages/a/undo", headers={"If-Match": first}), 412)
        ok(client.delete("/pages/a", headers={"If-Match": f"W/{second}"}))
        refusal(client.post("/home?page=a"), 404)
        for title in ("two", "one"):
            ok(client.post("/pages/a/undo"))
            assert titles(client.post("/home?page=a")) == [title]
        refusal(save("from a stale tab", first), 412)
        ok(client.post("/pages/a/undo"))
        refusal(client.get("/pages/a"), 404)
        refusal(client.post("/pages/a/undo"), 409)


def test_a_request_can_narrow_a_page_and_never_widen_it(site):
    allowed = {movie for movie, film in FILMS.items() if film.genres == "Family" and "DE" in film.regions}
    with site.client() as client:
        ok(client.put("/pages/kids", json=KIDS | {"exclude": ["Family0"], "fields": ["regions", "year"]}))

        def page(headers=None, **body):
            return client.post("/home", json={"page": "kids", **body}, headers=headers)

        assert len(movies(page())) == 4
        assert movies(page(n=100, genre=["Family", "Horror"], exclude=["Family1"])) == allowed - {"Family0", "Family1"}
        assert movies(page(only=["Family0", "Family2", "Family3", "Horror0"])) == {"Family3"}
        assert movies(page(rows=[{"kind": "top_rated"}])) < allowed
        assert not movies(page(genre=["Horror"]))
        recent = movies(page(token("ada", where={"year": {"gte": 2015}}), n=100))
        assert recent == {"Family1", "Family3", "Family4"}

        stranger = bearer("")
        assert ok(page(stranger))["rows"][0]["items"][0]["attributes"].keys() == {"year"}
        refusal(page(stranger, where={"regions": "US"}), 422)
        refusal(page(stranger, rows=[{"kind": "new", "where": {"regions": "US"}}]), 422)


def test_a_page_that_no_longer_fits_the_catalog_fails_closed_and_says_why(site):
    rows = [{"kind": "because", "movie": "Horror1"}, {"kind": "trending", "where": {"licence": "ours"}}]
    with site.client() as client:
        assert "rows[1].where: 'licence'" in refusal(client.put("/pages/home", json={"rows": rows}), 422)
        refusal(client.put("/pages/home", json={"rows": [{"kind": "because", "movie": "typo"}]}), 404)
        refusal(client.put("/pages/home", json={"ratings": []}), 422)
        ok(client.put("/movies/Western1", json={"attributes": {"licence": "ours"}}))
        ok(client.put("/pages/home", json={"rows": rows}))
        assert len(titles(client.post("/home"))) == 2
        assert titles(client.post("/home", json={"genre": ["Western"]})) == ["Trending"]
        ok(client.put("/movies/Horror1", json={"hidden": True}))
        assert titles(client.post("/home")) == ["Trending"]

        ok(client.put("/movies/Western1", json={"attributes": {"licence": None}}))
        assert "'licence' is not an attribute" in refusal(client.post("/home"), 503)
        assert "licence" not in refusal(client.post("/home", headers=bearer("")), 503)
        assert "'licence'" in ok(client.get("/pages"))["items"][0]["fault"]


def test_a_preview_is_of_its_body_alone_and_in_no_experiment(site):
    variants = [{"name": name, "share": 1, "page": "home"} for name in "ab"]
    with site.client() as client:
        ok(client.put("/pages/kids", json=KIDS))
        expected = movies(client.get(f"/users/{USER}/home?page=kids")), movies(client.post("/home?page=kids"))
        ok(client.put("/pages/home", json={"genre": ["Horror"]}))
        ok(client.put("/experiments/test", json={"page": "home", "variants": variants}))
        assert (
            movies(client.post("/preview", json=KIDS | {"user": USER})),
            movies(client.post("/preview", json=KIDS)),
        ) == expected
        assert "variant" not in ok(client.post("/preview", json=KIDS | {"user": USER}))


def test_a_row_extends_a_stored_one_and_names_nothing_private_of_its_own(site):
    private = {"regions": {"not": ["DE"]}}
    page = {"boost": [{"where": private, "factor": 2}], "rows": [{"kind": "new"}, {"kind": "new", "where": private}]}
    with site.client() as client:
        ok(client.put("/pages/home", json=page))
        del client.headers["Authorization"]
        row = {"kind": "new", "extends": ok(client.post("/home"))["rows"][1]["list"], "n": 30}
        assert [FILMS[movie].regions for movie in movies(client.post("/home", json={"rows": [row]}))] == ["US"] * 30
        for own in ({"where": {"regions": "DE"}}, {"kind": "sorted", "sort": "series"}, {"max_per": {"regions": 1}}):
            assert client.post("/home", json={"rows": [row | own]}).status_code == 422


def test_a_row_at_length_comes_from_its_own_page_and_without_the_pins_of_another(site):
    def at_length(row, **query):
        own = {"kind": row["kind"], "extends": row["list"], "pin": [item["movie"] for item in row["items"]], "n": 20}
        [found] = ok(client.post(f"/users/{USER}/home", params=query, json={"rows": [own]}))["rows"]
        assert found["list"] == row["list"]
        assert [item["movie"] for item in found["items"][:4]] == own["pin"]
        return {FILMS[item["movie"]].genres for item in found["items"]}

    with site.client() as client:
        ok(client.delete(f"/users/{USER}/ratings/Family49"))
        ok(client.put("/pages/kids", json=KIDS | {"pin": ["Family49"], "rows": [{"kind": "new"}, *KIDS["rows"]]}))
        ok(client.put("/pages/front", json=titled("Front")))
        row = ok(client.get(f"/users/{USER}/home?page=kids"))["rows"][1]
        assert at_length(row, page="kids") == at_length(row) == {"Family"}

        variants = [{"name": name, "share": 1, "page": "kids"} for name in "ab"]
        ok(client.put("/experiments/trial", json={"page": "front", "variants": variants}))
        assert at_length(ok(client.get(f"/users/{USER}/home?page=front"))["rows"][1], page="front") == {"Family"}


def test_a_page_with_caps_can_be_explained(reader):
    kinds = "for_you", "because", "discover", "trending", "top_rated", "new"
    page = {"explain": True, "max_per": {"genres": 5}, "rows": [{"kind": kind} for kind in kinds]}
    assert len(titles(reader.post(f"/users/{USER}/home", json=page))) > 4
