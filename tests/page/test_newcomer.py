"""A newcomer's first steps, and finding the way back from each."""

import re

from playwright.sync_api import expect

from tests.page.visitor import Visitor
from tests.support.cinema import FILMS, TASTES
from tests.support.site import KEY, ok

WATCHED = "Date,Name,Year,Rating\n2024-05-01,The Thing,2010,4\n2024-05-02,Lost Film,1931,3\n"


def offered(visitor):
    visitor.page.locator(".picker li:not([aria-busy=true] *)").first.wait_for()
    return visitor.to_rate.get_by_role("listitem").evaluate_all("rows => rows.map(row => row.dataset.key)")


def shelves(visitor):
    visitor.listed()
    read = "all => all.map(one => [one.ariaLabel, [...one.children].map(card => card.dataset.key)])"
    return dict(visitor.page.locator(".shelf").evaluate_all(read))


def test_a_newcomer_starts_from_genres_and_rates_movies_of_every_taste(visit, demo):
    with visit(demo) as visitor:
        first = offered(visitor)
        pages = []
        for _ in range(4):
            visitor.button("Show others").click()
            pages.append(offered(visitor))
        assert {FILMS[movie].genres for movie in first + pages[0]} >= set(TASTES)
        visitor.page.reload()
        assert offered(visitor) == first
        visitor.button("Show others").click(click_count=4)
        assert offered(visitor) == pages[-1]

        for genre in ("Western", "Romance"):
            visitor.page.get_by_role("group", name="Your tastes").get_by_role("button", name=genre).click()
        assert [FILMS[movie].genres for movie in offered(visitor)] == ["Romance", "Western"] * 3
        assert all(movie.startswith("Western") for movie in shelves(visitor)["Popular in Western"])
        visitor.follow("See all: Popular in Romance")
        expect(visitor.cards).to_have_count(20)
        assert all(movie.startswith("Romance") for movie in visitor.listed())
        visitor.follow("All rows")
        visitor.to_rate.get_by_role("button", name="5 stars").first.click()
        expect(visitor.titles.first).to_have_text("Top picks for you")


def test_see_all_starts_with_the_row_and_keeps_to_what_the_row_does(visit, demo):
    def open_each():
        lists = {}
        for title, movies in shelves(visitor).items():
            visitor.page.get_by_role("link", name=f"See all: {title}", exact=True).click()
            visitor.sees("All rows")
            lists[title] = visitor.listed()
            assert lists[title][: len(movies)] == movies, title
            visitor.follow("All rows")
            visitor.sees("See all")
        return lists

    rows = [
        {"kind": "trending"},
        {"kind": "for_you", "title": "Old", "where": {"runtime": {"gte": 100}}, "n": 4},  # which is not public
        {"kind": "chosen", "title": "Ours", "only": ["Family49", "Family47"]},
        {"kind": "sorted", "title": "Short", "sort": "runtime"},
    ]
    with visit(demo) as visitor:
        visitor.rate("The Thing", 5)
        assert len(open_each()) > 3

        ok(demo.put("/pages/home", json={"rows": rows, "pin": ["Family48"]}))
        try:
            visitor.page.reload()
            lists = open_each()
        finally:
            ok(demo.delete("/pages/home"))
        assert len(lists["Old"]) == 20
        assert all(FILMS[movie].year % 50 >= 20 for movie in lists["Old"])
        assert lists["Ours"] == ["Family49", "Family47"]


def test_a_taste_is_named_on_a_card_and_its_row_keeps_to_it(visit, demo):
    def with_a_taste(route):
        reply = route.fetch().json()
        for row in reply["rows"][:1]:
            row |= {"kind": "taste", "title": "In Germany", "attribute": "regions", "value": "DE"}
            row["items"] = [{**row["items"][0], "movie": "Western48"}]
        for row in reply["rows"][1:2]:
            row["kind"] = "discover"
            row["items"] = [
                item | {"because": [], "neighbors": 3} | why for item, why in zip(row["items"], reasons, strict=False)
            ]
        route.fulfill(json=reply)

    reasons = [{"reason": "taste", "attribute": "country", "value": "Japan"}, {"reason": "neighbors"}, {"reason": None}]
    with visit(demo, "#view=user") as visitor:
        visitor.page.route("**/home", with_a_taste)
        visitor.follow("Try it")
        expect(visitor.page.locator(".because")).to_have_text(
            ["Because you like movies from Japan", "Seen by 3 similar viewers"]
        )
        visitor.page.unroute("**/home")
        visitor.follow("See all: In Germany")
        expect(visitor.titles).to_have_text(["In Germany"])
        first, *others = visitor.listed()
        assert first == "Western48"
        assert [FILMS[movie].regions for movie in others] == ["DE|US"] * 19
        visitor.page.get_by_label("Less known").fill("1")
        assert visitor.sent()["novelty"] == 1
        assert visitor.listed() != [first, *others]


def test_what_was_said_is_found_and_taken_back_by_keyboard(visit, demo):
    with visit(demo, viewport={"width": 1280, "height": 800}) as visitor:
        page, summary = visitor.page, visitor.page.get_by_text("No sure match")
        page.clock.install()
        for take_back in ("Undo", "Start over"):
            visitor.upload(WATCHED)
            expect(summary).to_be_visible()
            visitor.button(take_back).click()
            expect(summary).to_be_hidden()
        visitor.button("Undo").click()

        first = FILMS[visitor.listed()[0]]
        visitor.button("Not interested").first.press("Enter")
        bar = page.locator(".undo.open").bounding_box()
        assert bar["x"] + bar["width"] < page.locator(".home").bounding_box()["x"]
        other = Visitor(page.context.new_page())
        other.page.goto("/")
        other.listed()
        other.page.close()
        visitor.search(first.title)
        expect(visitor.to_rate.get_by_role("listitem").first).to_contain_text("Not interested")
        expect(visitor.button("Undo")).to_be_visible()
        page.mouse.move(0, 0)
        page.clock.fast_forward(9_000)
        expect(visitor.button("Undo")).to_be_hidden()
        visitor.cards.first.press("Control+z")
        assert visitor.listed()[0] == first.movie

        visitor.search("The Thing")
        visitor.to_rate.get_by_role("button", name="Remove").click()
        expect(visitor.picks).to_have_count(0)


def test_the_place_is_kept_and_a_bad_link_leads_home(visit, demo):
    def is_where_it_was(step, element):
        element.evaluate("element => element.scrollIntoView({block: 'center'})")
        page.wait_for_function("() => history.state.scrollY === scrollY")
        step()
        expect(element).to_be_in_viewport()
        assert page.evaluate("scrollY") > 0

    def to_a_neighbor_and_back():
        neighbors.get_by_role("link").first.dispatch_event("click")
        expect(page.get_by_label("User id")).not_to_have_value("Horror-0")
        page.go_back()

    with visit(demo, f"#key={KEY}&row=trending") as visitor:
        page = visitor.page
        visitor.button("Show more").click()
        is_where_it_was(page.reload, visitor.cards.nth(39))

        for fragment in ("row=nonsense", "row=because&movie=nothing"):
            page.goto(f"/#{fragment}")
            visitor.sees("This link leads nowhere")
            visitor.follow("Go to the home page")
            visitor.sees(re.compile("^See all"))

        page.goto("/#view=user&id=Horror-0")
        seen, neighbors, picks = (page.get_by_role("region", name=name) for name in ("History", "Nearest", "Recomm"))
        seen.get_by_role("button", name="Show more").click()
        picks.get_by_role("button", name="Show more").click()
        expect(visitor.cards).to_have_count(18)
        is_where_it_was(to_a_neighbor_and_back, seen.get_by_role("listitem").nth(30))
        expect(visitor.cards).to_have_count(18)
