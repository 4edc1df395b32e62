"""The views for an operator, and the page over changes of model, data and access."""

import json
import os
import re
import signal

import pytest
from playwright.sync_api import expect

from tests.support.commands import run
from tests.support.site import KEY, Site, await_model, history, ok, planted_ratings

MAY_DAY = 1714521600  # midnight UTC
LONG_ID = "x" * 128


def rate(server, user, movie, **more):
    ok(server.put(f"/users/{user}/ratings/{movie}", json={"rating": 4, **more}))


def test_looking_into_a_user_with_the_key_from_the_link(visit, demo):
    with visit(demo, f"#key={KEY}&view=user") as visitor:
        page = visitor.page
        visitor.look_up("Horror-0")
        assert "key" not in page.url
        page.reload()
        seen = page.get_by_role("region", name="History")
        seen.get_by_role("button", name="Show more").click()
        expect(seen.get_by_role("listitem")).to_have_count(len(history(demo, "Horror-0")))
        page.get_by_role("region", name="Recommendations").get_by_role("button", name="Show more").click()
        expect(visitor.cards).to_have_count(18)
        visitor.assert_curl_gives_the_list()

        nearest = ok(demo.get("/users/Horror-0/neighbors"))["items"][0]
        row = page.get_by_role("region", name="Nearest neighbors").get_by_role("listitem").first
        expect(row).to_have_text(f"User {nearest['user']}{nearest['similarity']:.2f}")
        row.get_by_role("link").click()
        expect(page.get_by_label("User id")).to_have_value(nearest["user"])

        visitor.button("Forget key").click()
        visitor.unlock("wrong")
        visitor.sees("The server refused the last key")
        visitor.unlock(KEY)
        visitor.sees("Nearest neighbors")


def test_each_kind_of_user_is_told_apart_and_a_date_stays_that_date(visit, demo):
    ok(demo.put("/movies/unknown-to-the-model", json={"hidden": True}))
    rate(demo, "loner", "unknown-to-the-model", timestamp=MAY_DAY)
    rate(demo, "player", "Horror3", rating=None)
    rate(demo, "leaver", "Horror3")
    ok(demo.delete("/users/leaver"))
    with visit(demo, f"#key={KEY}&view=user&id=loner", timezone_id="America/Los_Angeles") as visitor:
        visitor.sees("This is the popular list")
        visitor.sees("May 1, 2024")
        visitor.look_up("player")
        expect(visitor.page.locator(".given")).to_have_text("Watched")
        for user, words in (("leaver", "User “leaver” was erased"), ("laever", "No history"), ("..", "No history")):
            visitor.look_up(user)
            visitor.sees(words)
        visitor.page.route("**/ratings?*", lambda route: route.fulfill(json={"items": []}))  # with the database down
        visitor.look_up("leaver")
        visitor.sees("can't be checked now")


def test_a_frozen_server_is_reported_and_the_last_user_does_not_stay(visit, demo):
    with visit(demo, f"#key={KEY}&view=user&id=Horror-0") as visitor:
        visitor.listed()
        visitor.page.clock.install()
        os.kill(demo.process.pid, signal.SIGSTOP)
        try:
            with visitor.page.expect_request("**/model"):
                visitor.look_up("Western-0")
            expect(visitor.cards).to_have_count(0)
            visitor.page.clock.fast_forward(6_000)
            visitor.sees("The server did not answer within 6 seconds")
        finally:
            os.kill(demo.process.pid, signal.SIGCONT)
        expect(visitor.page.get_by_label("User id")).to_have_value("Western-0")


def test_the_cause_of_a_503_is_named(visit, demo):
    causes = {
        "the server is starting: it is warming up": "It is warming up",
        "there is no undamaged model in models": "The model is damaged",
        "the database of live ratings can't be used": "The database is down",
    }
    replies = [({"json": {"status": 503, "detail": cause}}, words) for cause, words in causes.items()]
    with visit(demo, "#view=user") as visitor:
        for reply, words in (*replies, ({"body": "<h1>Down</h1>"}, "A proxy in front")):
            visitor.page.route("**/model", lambda route, _, reply=reply: route.fulfill(status=503, **reply))
            visitor.page.reload()
            visitor.sees(words)
            expect(visitor.page.get_by_text("no model")).to_have_count(0)


def test_the_model_and_its_scores(visit, demo):
    manifest = ok(demo.get("/model"))
    with visit(demo, f"#key={KEY}&view=model") as visitor:
        page = visitor.page
        expect(page.locator(".totals")).to_contain_text(f"Ratings{manifest['counts']['ratings']:,}")
        figures = [score[name] for score in manifest["validation"] for name in ("value", "baseline_value")]
        assert list(map(float, page.locator(".chart b").all_inner_texts())) == pytest.approx(figures, abs=0.0006)
        assert visitor.run_curl()[0] == manifest

        page.route("**/model", lambda route: route.fulfill(json=manifest | {"simulated": True}))
        page.reload()
        visitor.sees("their ratings are simulated")
        visitor.sees("not real accuracy")


def test_each_view_fits_a_phone_in_light_and_dark_with_long_ids(visit, demo):
    ok(demo.put(f"/movies/{LONG_ID}", json={"hidden": True}))
    for movie in (LONG_ID, "Horror3"):
        rate(demo, LONG_ID, movie)
    with visit(demo, f"#key={KEY}", viewport={"width": 320, "height": 600}, has_touch=True) as visitor:
        page = visitor.page
        visitor.rate("The Thing", 5)
        visitor.button("Your picks").click()
        expect(visitor.cards.first).to_be_in_viewport()
        views = {
            "row=for_you": "All rows",
            f"view=user&id={LONG_ID}": "Nearest neighbors",
            "view=pages": "The whole page",
            "view=model": "This version",
        }
        views["view=results"] = "foresight"
        for fragment, text in {"": "Top picks", **views}.items():
            page.goto(f"/#{fragment}")
            visitor.sees(text)
            assert page.evaluate("document.documentElement.scrollWidth") == 320
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        expect(page.locator("body")).not_to_have_css("background-color", light)


class Changing:
    """A server with no key and, at first, no model."""

    def __init__(self, site, client):
        self.site, self.client = site, client

    def serve(self, rows=None):
        version = self.site.build("--space", "cosine", "--uncatalogued", "show", rows=rows)
        await_model(self.client, version, seconds=180)  # it may compile
        return version

    def roll_back(self):
        version = self.site.folder.roll_back().version
        await_model(self.client, version)
        return version


@pytest.fixture(scope="module")
def changing(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("changing"), api_key="")
    with site.server() as client:
        yield Changing(site, client)


def test_the_page_waits_for_a_first_model_and_follows_later_ones(visit, changing):
    def follows(version):
        visitor.page.clock.fast_forward(3_000)  # to the page's next check
        visitor.sees(version)

    with visit(changing.client, "#view=model") as visitor:
        visitor.sees("No model has been built yet")
        assert changing.site.folder.how_to_build().endswith(visitor.page.locator(".command").text_content())
        visitor.page.clock.install()
        follows(changing.serve())
        visitor.page.clock.fast_forward("02:00:00")
        visitor.sees(re.compile("^2 hours ago"))
        follows(changing.serve())
        follows(changing.roll_back())
        with pytest.raises(SystemExit):
            run(changing.site, "build", "--ratings", "<b>gone.csv")
        follows("The last build failed")
        visitor.sees(re.compile(r"<b>gone\.csv"))


def test_ratings_outlive_a_change_of_data(visit, changing):
    def pick(movie, title, year):
        return {"movie": movie, "title": title, "year": year, "stars": 5}

    changing.serve([(user, movie, 10 * (stars > 3), time) for user, movie, stars, time in planted_ratings()])
    saved = [
        pick("603", "The Matrix", 1999),  # here under another id
        pick("western0", "Another film under this id", 2001),
        {"movie": "604", "title": "Matrix Reloaded, The", "rating": 7.5},  # as the first release saved it
        {"damaged": True},
    ]
    with visit(changing.client, "#view=user") as visitor:
        visitor.page.evaluate("picks => localStorage['reelkin.picks'] = picks", json.dumps(saved))
        visitor.follow("Try it")
        visitor.rate("Les Misérables", 2)
        expect(visitor.picks).to_have_count(4)
        expect(visitor.picks.filter(has_text="Not counted")).to_contain_text("Another film under this id")
        sent = {entry["movie"]: entry["rating"] for entry in visitor.sent()["ratings"]}
        assert sent == {"space0": 10, "space1": 7.5, "western0": 2.5}

        changing.serve([(user, f"{movie}/'", "", "") for user, movie, *_ in planted_ratings()])
        visitor.page.get_by_label("Genre").select_option("Western")
        expect(visitor.page.locator(".stars, .predicted")).to_have_count(0)
        visitor.button("Clear filters").click()
        first = next(movie for movie in visitor.listed() if movie.endswith("'"))
        visitor.page.locator(".home").get_by_role("button", name=f"Seen it: Movie {first}").click()
        visitor.sees(f"Because you watched Movie {first}")
        visitor.assert_curl_gives_the_list()
