"""The view of results, and what the page says when there is little to be proud of."""

import random
import re
import time

import pytest
from playwright.sync_api import expect

from tests.support.cinema import FILMS
from tests.support.site import KEY, THEN, Site, ok


@pytest.fixture(scope="module")
def server(cinema, tmp_path_factory):
    with cinema.copy_to(tmp_path_factory.mktemp("results")).server() as client:
        yield client


def play(server, plays):
    ok(server.post("/events", json={"events": [{"type": "play", **one} for one in plays]}))


def test_the_scoreboard_follows_and_says_what_it_left_out(visit, server):
    with visit(server, f"#key={KEY}&view=results", viewport={"width": 320, "height": 600}) as visitor:
        page = visitor.page
        board = page.get_by_role("region", name="Scoreboard")
        visitor.sees("No watches to judge yet")
        expect(board).to_contain_text(re.compile(r"As of \d+:\d\d:\d\d"))
        times = (time.time() - 7200 * at for at in range(36))
        play(
            server, [{"user": "ada", "movie": movie, "timestamp": at} for movie, at in zip(FILMS, times, strict=False)]
        )
        visitor.sees("36 watches came as past history, and were not judged")
        play(server, [{"user": "bo", "movie": "Family0"}])
        visitor.sees("From 1 watch on 1 day")
        board.get_by_text("The figures, day by day").click()
        assert board.locator("td time").evaluate("date => date.getClientRects().length") == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 320

        today = ok(server.get("/scoreboard"))["days"][-1]
        earlier = today | {"day": "2020-01-01", "watches": 9, "hit_rate": 1, "hit_rate_interval": [0, 1]}
        page.route("**/scoreboard", lambda route: route.fulfill(json={"days": [earlier, today | {"hit_rate": 0}]}))
        page.reload()
        expect(page.locator(".legend .ours")).to_have_text("90% Their own top ten")
        heights = board.locator(".ours circle").evaluate_all("dots => dots.map(dot => dot.getAttribute('cy'))")
        assert heights == ["0%", "100%"]


def test_an_experiment_from_its_start_to_its_verdict(visit, server):
    with visit(server, f"#key={KEY}&view=results") as visitor:
        page = visitor.page
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_text("New experiment").click()
        page.get_by_label("Name").fill("switch / <b>")
        page.get_by_label("Control").select_option("Your site's own system")
        visitor.button("Start").click()
        visitor.sees("no user has been enrolled yet")

        plays = []
        for user in (f"viewer-{number}" for number in range(200)):
            rows = ok(server.get(f"/users/{user}/home?n=3"))["rows"]
            if rows:
                plays += [{"user": user, "movie": item["movie"], "list": rows[0]["list"]} for item in rows[0]["items"]]
            else:
                plays.append({"user": user, "movie": "Family0", "list": "our own"})
        play(server, plays)
        visitor.sees(re.compile(r"Switch to “home”: its users watch 200% more \(between"))
        expect(page.locator(".experiment circle").first).to_be_visible()
        expect(page.get_by_role("region", name="Rows").get_by_role("row").nth(1)).to_contain_text("trendingon home")

        visitor.button("Stop").click()
        visitor.sees("Ran from")
        assert visitor.run_curl()[0]["items"][0]["winner"] == "home"
        assert ok(server.get("/users/viewer-0/experiments"))["items"] == []
        visitor.button("Delete").click()
        visitor.sees("No experiments yet")


def test_a_model_of_random_ratings_is_no_better_than_popularity(visit, server, tmp_path):
    rng, site = random.Random(0), Site(tmp_path)
    pairs = [(user, movie) for user in range(300) for movie in rng.sample(range(200), 20)]
    site.build(
        "--uncatalogued", "show", rows=[(*pair, rng.randint(1, 5), THEN + rng.randrange(10**7)) for pair in pairs]
    )
    scores = site.folder.load_current().manifest.model_dump(mode="json")["validation"]
    with visit(server, f"#key={KEY}&view=model") as visitor:
        visitor.sees("Better than popularity.")
        manifest = ok(server.get("/model")) | {"validation": scores}
        visitor.page.route("**/model", lambda route: route.fulfill(json=manifest))
        visitor.page.reload()
        visitor.sees("No better than popularity.")
        visitor.sees("No better than averages")
        visitor.sees("is about how far a predicted rating is from the real one")


def test_a_key_makes_the_examples_in_the_docs_personal(visit, server):
    with visit(server, "docs") as visitor:
        page = visitor.page
        visitor.button("Authorize").click()
        page.get_by_label("auth-bearer-value").fill(KEY)
        with page.expect_response("**/openapi.json*"):
            visitor.button("Apply credentials").click()
        page.locator(".modal-ux .btn-done").click()
        page.get_by_text("Recommend To User", exact=True).click()
        visitor.button("Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"source": "personal"')
