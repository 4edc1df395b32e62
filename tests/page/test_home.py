"""The home page, as a visitor uses it."""

import re
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from tests.page.visitor import POSTERS, Visitor
from tests.support.cinema import FILMS
from tests.support.site import KEY, Site, ok

MARKUP = "<img src=x onerror=alert(1)><b>"
LETTERBOXD = """Date,Name,Year,Letterboxd URI,Rating
2024-05-01,The Thing,2010,,4.5
2024-05-02,True Grit,1969,,2
2024-05-03,<b>Lost</b> Film,1931,,3
"""


def test_every_list_goes_on(visit, demo):
    with visit(demo) as visitor:
        visitor.search("horror story")
        found = visitor.to_rate.get_by_role("listitem")
        expect(found).to_have_count(6)
        visitor.button("Show more").click()
        expect(found).to_have_count(18)
        expect(found.nth(6)).to_be_focused()
        visitor.search("horror us")
        visitor.sees("regions: US")
        visitor.search("zzzz")
        visitor.sees("Nothing matches")

        shelf = visitor.listed()[:10]
        visitor.follow("See all: Trending")
        expect(visitor.cards).to_have_count(20)
        visitor.button("Show more").click()
        expect(visitor.cards).to_have_count(40)
        assert visitor.listed()[:10] == shelf


def test_more_like_this_keeps_to_the_unseen_and_back_returns_to_the_filtered_rows(visit, demo):
    with visit(demo) as visitor:
        page = visitor.page
        visitor.rate("The Thing", 5)
        page.get_by_label("Genre").select_option("Horror")
        rows = visitor.listed()
        visitor.follow("More like this")
        expect(visitor.titles).to_have_text([f"More like {FILMS[rows[0]].title}"])
        alike = visitor.listed()
        assert all(movie.startswith("Horror") and movie not in (rows[0], "Horror10") for movie in alike)
        expect(page.locator(".predicted")).to_have_count(len(alike))

        visitor.cards.first.get_by_role("button", name="4 stars").click()
        assert visitor.listed()[0] == alike[1]
        visitor.button("Undo").click()
        page.go_back()
        expect(visitor.titles.first).to_have_text("Top picks for you")
        assert visitor.listed() == rows
        expect(page.get_by_label("Genre")).to_have_value("Horror")


def test_filters_apply_as_they_are_typed_and_show_on_the_cards(visit, demo):
    with visit(demo, f"#key={KEY}") as visitor:
        page, held = visitor.page, []
        first = visitor.listed()[0]
        page.route("**/home", lambda route: held.append(route), times=1)
        page.get_by_label("Year from").press_sequentially("2010")
        visitor.cards.first.get_by_role("button", name="4 stars").hover()
        page.mouse.down()
        with page.expect_event("requestfinished"):
            held[0].continue_()  # the narrower list arrives in the middle of a click
        page.mouse.up()
        assert visitor.sent()["ratings"] == [{"movie": first, "rating": 4}]
        assert visitor.sent()["where"] == {"year": {"gte": 2010}}

        page.get_by_label("Year to").fill("1990")
        visitor.sees("Year runs backwards, from 2010 to 1990")
        visitor.button("Clear filters").click()
        page.get_by_label("Genre").select_option("Revenge")
        page.get_by_text("More filters").click()
        page.get_by_label("Regions").select_option("US")
        page.get_by_label("Runtime to").fill("80")
        assert visitor.listed() == ["Western20"]
        for detail in ("1969 · 80 min", "Western, Drama, Crime, Revenge", "Regions: US"):
            expect(visitor.cards).to_contain_text(detail)
        page.get_by_label("Runtime to").fill("79")
        visitor.sees("Widen the filters")


def test_each_gesture_makes_one_change_which_can_be_undone(visit, demo):
    with visit(demo) as visitor:
        keyboard, names = visitor.page.keyboard, visitor.picks.get_by_role("heading")
        visitor.rate("True Grit (1969)", 5)
        visitor.rate("True Grit (2010)", 4)
        both = ["True Grit (2010)", "True Grit (1969)"]
        visitor.sees(re.compile(r"Because you liked True Grit \((1969|2010)\)"))  # which of them goes by the day

        for gesture, left in ((visitor.button("Remove").first.dblclick, 1), (visitor.button("Start over").click, 0)):
            expect(names).to_have_text(both)
            gesture()
            expect(names).to_have_count(left)
            visitor.button("Undo").click()

        first = visitor.listed()[0]
        visitor.cards.first.get_by_role("button", name="1 star").focus()
        for key in ("End", "ArrowLeft", "Enter", "Enter"):
            keyboard.press(key)
        assert first not in visitor.listed()
        expect(visitor.cards.first).to_be_focused()
        keyboard.press("Enter")
        assert visitor.sent()["ratings"][2:] == [{"movie": first, "rating": 4}]
        visitor.button("Undo").click()
        expect(names).to_have_text(both)


def test_tabs_share_their_ratings(visit, demo):
    with visit(demo) as visitor:
        other = Visitor(visitor.page.context.new_page())
        other.page.goto("/")
        other.listed()
        visitor.rate("True Grit (1969)", 5)
        expect(other.picks).to_have_count(1)
        other.rate("The Thing", 2)
        expect(visitor.button("Undo")).to_be_hidden()  # which would take the other tab's rating with it
        visitor.page.reload()
        expect(visitor.picks).to_have_count(2)


def test_an_import_shows_what_it_could_not_match(visit, demo):
    with visit(demo) as visitor:
        visitor.upload("just,some\nother,file\n")
        visitor.sees("Nothing was imported. This is no Letterboxd or IMDb export")
        visitor.upload(LETTERBOXD)
        visitor.sees("Imported 2 movies. No sure match for 1 row")
        visitor.sees("<b>Lost</b> Film (1931)")
        visitor.sees("Because you liked The Thing")
        visitor.upload("Date,Name,Year\n2024-05-04,The Thing,2010\n")  # watched.csv, which has no stars
        visitor.sees("Imported 1 movie.")
        visitor.upload("Date,Name,Year\n2024-05-05,The Thing,2010\n2024-05-05,True Grit,2010\n", "watchlist.csv")
        visitor.sees("On your watchlist")
        assert visitor.sent()["ratings"] == [
            {"movie": "Horror10", "rating": 4.5, "timestamp": 1714780800},
            {"movie": "Western20", "rating": 2, "timestamp": 1714608000},
            {"movie": "Western21", "type": "save", "timestamp": 1714867200},
        ]


def test_posters_come_from_the_one_host_that_the_policy_allows(visit, demo):
    for path in ("/", "/static/index.html", "/static/reel.svg"):
        policy = demo.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert policy.endswith(f"img-src 'self' {POSTERS}")
        assert "unsafe" not in policy
    with visit(demo, f"#key={KEY}&row=new&is.genres=Romance&from.year=2017") as visitor:
        assert sorted(visitor.listed()) == [f"Romance{number}" for number in range(4)]
        posters = visitor.cards.locator("img")
        expect(posters).to_have_count(2)  # one is lost and one has none, so their drawn covers show
        expect(posters.first).to_have_attribute("src", f"{POSTERS}/w185/0.svg")
        expect(posters.first).to_have_js_property("naturalWidth", 2)
        attempt = "markup => { try { document.body.innerHTML = markup } catch (error) { return error.name } }"
        assert visitor.page.evaluate(attempt, MARKUP) == "TypeError"


@pytest.mark.parametrize(
    ("template", "sources"),
    [
        ("", "'self'"),
        ("/posters/{movie}.jpg", "'self'"),
        ("http://images.example:8080{path}", "'self' http://images.example:8080"),
        ("//images.example/a b;c/{path}", "'self' images.example"),
        ("{poster}", "'self' https:"),
    ],
)
def test_the_policy_follows_the_posters_address(tmp_path, template, sources):
    policy = TestClient(Site(tmp_path).app(poster_url=template)).get("/").headers["content-security-policy"]
    assert policy.endswith(f"; img-src {sources}")


def test_a_late_reply_is_dropped_and_a_failure_mends_itself(visit, demo):
    with visit(demo) as visitor:
        page, held = visitor.page, []
        visitor.listed()
        page.route("**/home", lambda route: held.append(route), times=1)
        visitor.rate("The Thing", 5)
        page.get_by_label("Genre").select_option("Western")
        latest = visitor.listed()
        with page.expect_event("requestfinished", lambda request: request == held[0].request):
            held[0].continue_()
        visitor.search("zzzz")  # a whole round trip, by which time the late reply has been read
        visitor.sees("Nothing matches")
        assert visitor.listed() == latest

        page.route("**/home", lambda route: route.abort(), times=1)
        visitor.button("Clear filters").click()
        expect(page.get_by_role("alert")).to_contain_text("The server can't be reached")
        visitor.sees("Top picks for you")


def test_markup_and_shell_syntax_stay_text(visit, demo):
    odd = """it's/a "$(echo x)" `y` \\ {1,2}&+%#<i>"""
    address = f"/movies/{quote(odd, safe='')}"
    ok(demo.put(address, json={"title": f"Zeta {MARKUP}"}))
    ok(demo.post("/ratings", json={"ratings": [{"user": odd, "movie": odd, "rating": 4}]}))
    with visit(demo, f"#key={KEY}") as visitor:
        visitor.rate(f"Zeta {MARKUP}", 5)
        visitor.page.reload()
        expect(visitor.picks.locator(".caption")).to_have_text(f"Zeta {MARKUP}")
        visitor.assert_curl_gives_the_list()
        assert visitor.run_curl()[0]["unknown_movies"] == []

        visitor.follow("Look into a user")
        visitor.look_up(odd)
        visitor.sees(f"Zeta {MARKUP}")
        assert visitor.run_curl()[-1]["user"] == odd
        expect(visitor.page.locator("main img:not(.cover *), main i")).to_have_count(0)
    ok(demo.put(address, json={"hidden": True}))


def test_titles_and_scales_read_as_people_write_them(visit, demo):
    titles = {
        "Bug's Life, A": "A Bug's Life",
        "Avventura, L'": "L'Avventura",
        "Good, the Bad and the Ugly, The": "The Good, the Bad and the Ugly",
        "Boat, The (Boot, Das)": "The Boat (Das Boot)",
        "Naked Gun, The: From the Files": "The Naked Gun: From the Files",
        **{same: same for same in ("Monsters, Inc.", "I, Robot", "Die, Mommie, Die", "Paris, Texas")},
    }
    scales = {
        (0.5, 5): [[1, 2, 3, 4, 5], "★ 5.0"],
        (0, 10): [[0, 2.5, 5, 7.5, 10], "10.0 / 10"],
        (0, 1): [[0, 0.25, 0.5, 0.75, 1], "1.00 / 1"],
        (-10, 10): [[-10, -5, 0, 5, 10], "10.0 / 10"],
        (1, 4000): [[1, 1000.75, 2000.5, 3000.25, 4000], "4,000 / 4,000"],
        (1, 1): None,
    }
    write_titles = "async all => all.map((await import('/static/js/text.js')).titleOf)"
    span_scales = """async ranges => {
        const { scaleOf } = await import("/static/js/scale.js");
        const scales = ranges.map(([lowest, highest]) => scaleOf({ scale: { lowest, highest } }));
        return scales.map((one) => one && [[1, 2, 3, 4, 5].map(one.ratingOf, one), one.estimate(one.highest)]);
    }"""
    with visit(demo, "#view=user") as visitor:
        assert visitor.page.evaluate(write_titles, [{"title": title} for title in titles]) == list(titles.values())
        assert visitor.page.evaluate(span_scales, [list(ends) for ends in scales]) == list(scales.values())
