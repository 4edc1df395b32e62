"""Release dates order series and `new`, and keep a movie out of lists until its day."""

from datetime import UTC, datetime
from unittest import mock

from tests.support.site import listed, ok, refusal

PREMIERE = datetime(2135, 12, 20, tzinfo=UTC)


def add(client, movie, year=None, **attributes):
    ok(
        client.put(
            f"/movies/{movie}", json={"title": movie, "year": year, "genres": ["Horror"], "attributes": attributes}
        )
    )


def test_a_movie_is_only_found_by_name_until_the_clock_passes_its_release(site):
    lists = ["/users/Horror-0/recommendations?", "/users/nobody/recommendations?", "/movies/Horror0/similar?"]
    lists += ["/movies?sort=new&", "/movies?"]
    with site.client() as client:
        add(client, "dated", release_date=f"{PREMIERE:%F}")
        assert listed(client.get("/movies?q=dated")) == listed(client.get("/movies?only=dated")) == ["dated"]
        for seconds, out in ((-1, False), (0, True)):
            with mock.patch("reelkin.catalog.live.time", mock.Mock(time=lambda: PREMIERE.timestamp() + seconds)):  # noqa: B023
                for address in lists:
                    assert ("dated" in listed(client.get(f"{address}n=300"))) == out, address
        mistyped = client.put("/movies/dated", json={"attributes": {"release_date": "20/12/2135"}})
        assert "should be a date" in refusal(mistyped, 422)


def test_dates_order_the_movies_of_one_year(site):
    with site.client() as client:
        for movie, day in (("Horror10", "2021-11-05"), ("Horror30", "2021-05-15"), ("Horror20", "2021-01-09")):
            add(client, movie, 2021, release_date=day, series="Tide")
        assert listed(client.get("/movies?sort=new&n=3")) == ["Horror10", "Horror30", "Horror20"]
        visit = {"ratings": [{"movie": "Horror11", "rating": 5}], "where": {"series": "Tide"}}
        assert listed(client.post("/recommendations", json=visit)) == ["Horror20", "Horror30", "Horror10"]
