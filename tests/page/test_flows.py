"""The three views, on the planted ratings."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from reelkin.artifacts.manifest import Manifest, Score
from tests.support.site import KEY, SPACE, WESTERNS, history, listed, ok

MARKUP = "<img src=x onerror=alert(1)><b>"


def test_the_list_follows_the_ratings_and_survives_a_reload(visit, demo):
    with visit(demo) as visitor:
        assert visitor.listed() == listed(demo.get("/movies"))
        expect(visitor.page.locator("#simulated")).to_be_hidden()

        visitor.rate("The Matrix", 5)
        assert visitor.listed()[0] in SPACE[1:]
        (reply,) = visitor.run_curl()
        expect(visitor.cards.first).to_contain_text(f"{reply['items'][0]['predicted_rating']:.1f} / 4.9 predicted")
        expect(visitor.cards.first).to_contain_text("Because you liked The Matrix")

        visitor.rate("The Matrix", 1)
        visitor.rate("Les Misérables", 5)
        before = visitor.listed()
        assert before[0] in WESTERNS
        visitor.page.reload()
        assert visitor.listed() == before
        expect(visitor.picks.get_by_role("heading")).to_have_text(["Les Misérables", "The Matrix"])

        visitor.button("Remove Les Misérables").click()
        visitor.rate("The Matrix", 3)
        expect(visitor.cards.first).to_contain_text("Because you watched The Matrix")
        visitor.button("Start over").click()
        visitor.sees("Popular, to start with")


def test_filters_diversity_and_more_like_this(visit, demo):
    with visit(demo) as visitor:
        page = visitor.page
        visitor.rate("The Matrix", 5)
        plain = visitor.listed()
        page.get_by_label("Diversity").fill("1")
        assert visitor.listed() != plain
        visitor.assert_curl_gives_the_list()

        page.get_by_label("Genre").select_option("Western")
        for label, year in (("From year", "1951"), ("To year", "1953")):
            page.get_by_label(label).fill(year)
            page.keyboard.press("Tab")
        assert sorted(visitor.listed()) == WESTERNS[2:5]
        visitor.button("More like this: Canyon 1").click()
        visitor.sees("Like Canyon 1")
        assert sorted(visitor.listed()) == WESTERNS[3:5]
        visitor.assert_curl_gives_the_list()

        visitor.button("Back to your list").click()
        page.get_by_label("Genre").select_option("Sci-Fi")
        visitor.sees("No movie is left")
        visitor.search("zzz")
        visitor.sees("No title matches")


def test_rating_by_keyboard_keeps_the_focus(visit, demo):
    with visit(demo) as visitor:
        keyboard, first = visitor.page.keyboard, visitor.listed()[0]
        visitor.search("reloaded")
        expect(visitor.to_rate.get_by_role("listitem")).to_have_count(1)
        for key in ("Tab", "End", "ArrowLeft", "Enter"):
            keyboard.press(key)
        expect(visitor.to_rate.get_by_role("button", name="4 stars", pressed=True)).to_be_focused()
        keyboard.press("Enter")
        expect(visitor.picks).to_have_count(0)

        assert visitor.listed()[0] == first
        visitor.page.get_by_label("Diversity").focus()
        for key in ("Tab", "End", "Space"):
            keyboard.press(key)
        assert first not in visitor.listed()
        expect(visitor.cards.first.get_by_role("button", name="1 star")).to_be_focused()


def test_a_late_reply_is_dropped_and_a_failure_can_be_retried(visit, demo):
    with visit(demo) as visitor:
        page, held = visitor.page, []
        visitor.listed()
        page.route("**/recommendations", lambda route: held.append(route), times=1)
        visitor.rate("The Matrix", 5)
        expect(page.locator(".recommendations [aria-busy=true]")).to_be_visible()
        page.get_by_label("Genre").select_option("Western")
        latest = visitor.listed()
        with page.expect_event("requestfinished", lambda request: request == held[0].request):
            held[0].continue_()
        visitor.search("zzz")  # a whole round trip, by which time the late reply has been read
        visitor.sees("No title matches")
        assert visitor.listed() == latest

        page.route("**/recommendations", lambda route: route.abort(), times=1)
        visitor.rate("Les Misérables", 4)
        expect(page.get_by_role("alert")).to_contain_text("The server can't be reached")
        visitor.button("Try again").click()
        visitor.sees("Because you liked")
        expect(visitor.picks).to_have_count(2)


def test_looking_into_a_user_with_the_key_from_the_link(visit, demo):
    with visit(demo, f"#key={KEY}") as visitor:
        page = visitor.page
        visitor.listed()
        assert "key" not in page.url
        page.reload()
        visitor.go_to("Look into a user")
        visitor.look_up("s0")
        expect(page.get_by_role("region", name="History").get_by_role("listitem")).to_have_count(
            len(history(demo, "s0"))
        )
        visitor.sees("Because they liked")
        visitor.assert_curl_gives_the_list()

        nearest = ok(demo.get("/users/s0/neighbors"))["items"][0]
        row = page.get_by_role("region", name="Nearest neighbors").get_by_role("listitem").first
        expect(row).to_have_text(f"User {nearest['user']}{nearest['similarity']:.2f}")
        row.get_by_role("link").click()
        expect(page.get_by_label("User id")).to_have_value(nearest["user"])
        for nobody in ("nobody", ".."):
            visitor.look_up(nobody)
            visitor.sees(f"No history for “{nobody}”")


def test_markup_and_shell_syntax_stay_text(visit, demo):
    odd = """it's/a "$(echo x)" `y` \\ {1,2}&+%#<i>"""
    ok(demo.put(f"/movies/{quote(odd, safe='')}", json={"title": f"Zeta {MARKUP}"}))
    ok(demo.post("/ratings", json={"ratings": [{"user": odd, "movie": movie, "rating": 4} for movie in (odd, "a/b")]}))
    with visit(demo, f"#key={KEY}") as visitor:
        visitor.rate(f"Zeta {MARKUP}", 5)
        visitor.rate("The Matrix", 5)
        visitor.page.reload()
        expect(visitor.picks.last.locator(".caption")).to_have_text(f"Zeta {MARKUP}")
        visitor.assert_curl_gives_the_list()
        assert visitor.run_curl()[0]["unknown_movies"] == []

        visitor.go_to("Look into a user")
        visitor.look_up(odd)
        visitor.sees(f"Zeta {MARKUP}")
        visitor.sees("Movie a/b")
        assert visitor.run_curl()[-1]["user"] == odd
        expect(visitor.page.locator("main img, main i")).to_have_count(0)


def test_the_policy_refuses_markup_and_inline_script(visit, demo):
    for path in ("/", "/static/index.html", "/static/reel.svg"):
        policy = demo.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    with visit(demo) as visitor:
        attempt = "markup => { try { document.body.innerHTML = markup } catch (error) { return error.name } }"
        assert visitor.page.evaluate(attempt, MARKUP) == "TypeError"


@pytest.mark.parametrize("simulated", [False, True])
def test_the_model_and_its_scores(visit, demo, simulated):
    """The planted ratings are too few to validate on, so the scores are put into the reply."""
    manifest = ok(demo.get("/model"))
    score = Score(protocol="live", metric="ndcg@10", cases=900, value=0.2, baseline="popularity", baseline_value=0.05)
    scored = Manifest(**manifest | {"simulated": simulated, "validation": [score]}).model_dump(mode="json")
    with visit(demo) as visitor:
        page = visitor.page
        visitor.listed()
        page.route("**/model", lambda route: route.fulfill(json=scored))
        visitor.go_to("The model")
        visitor.sees(manifest["version"])
        visitor.sees(re.compile("just now|minutes? ago"))
        expect(page.locator(".totals")).to_contain_text(f"Ratings{manifest['counts']['ratings']}")
        expect(page.locator(".chart div")).to_have_text(["Reelkin0.200", "Popularity0.050"])
        assert page.locator(".chart .bar").evaluate_all("bars => bars.map(bar => bar.position)") == [1, 0.25]
        for caveat in ("their ratings are simulated", "not real accuracy"):
            expect(page.get_by_text(caveat)).to_be_visible(visible=simulated)
        assert visitor.run_curl() == [manifest]


def test_each_view_fits_a_phone_in_light_and_dark(visit, demo):
    with visit(demo, f"#key={KEY}", viewport={"width": 320, "height": 600}, has_touch=True) as visitor:
        page = visitor.page
        visitor.rate("The Matrix", 5)
        visitor.button("Top pick").click()
        expect(visitor.cards.first).to_be_in_viewport()
        for fragment, text in (("", "For you"), ("view=user&id=s0", "Nearest neighbors"), ("view=model", "Version")):
            page.goto(f"/#{fragment}")
            visitor.sees(text)
            assert page.evaluate("document.documentElement.scrollWidth") == 320
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        expect(page.locator("body")).not_to_have_css("background-color", light)


def test_titles_read_as_people_write_them(visit, demo):
    titles = {
        "Bug's Life, A": "A Bug's Life",
        "Avventura, L'": "L'Avventura",
        "Good, the Bad and the Ugly, The": "The Good, the Bad and the Ugly",
        "Boat, The (Boot, Das)": "The Boat (Das Boot)",
        "Naked Gun, The: From the Files": "The Naked Gun: From the Files",
        **{same: same for same in ("Monsters, Inc.", "I, Robot", "Die, Mommie, Die", "Paris, Texas")},
    }
    with visit(demo) as visitor:
        script = "async all => { const {titleOf} = await import('/static/js/text.js'); return all.map(titleOf) }"
        assert visitor.page.evaluate(script, [{"title": title} for title in titles]) == list(titles.values())
