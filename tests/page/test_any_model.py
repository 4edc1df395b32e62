"""Other scales, other data and other access settings."""

import pytest
from playwright.sync_api import expect

from tests.support.site import KEY, Site, await_model, planted_ratings


def rescaled(lowest, highest):
    ends = {1.1: lowest, 2: lowest, 3.7: highest, 4: highest, 4.9: highest}
    return [(user, movie, ends[rating], time) for user, movie, rating, time in planted_ratings()]


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """Puts a classic model of the given rows on a server that needs a key for reads."""
    site = Site(tmp_path_factory.mktemp("changing"))
    with site.server() as client:

        def replace_model(rows):
            await_model(client, site.build("--space", "cosine", rows=rows))
            return client

        yield replace_model


def test_five_stars_span_any_scale(visit, demo):
    expected = {
        (0.5, 5): [[1, 2, 3, 4, 5], "★ 5.0"],
        (0, 10): [[0, 2.5, 5, 7.5, 10], "10.0 / 10"],
        (0, 1): [[0, 0.25, 0.5, 0.75, 1], "1.00 / 1"],
        (-10, 10): [[-10, -5, 0, 5, 10], "10.0 / 10"],
        (1, 4000): [[1, 1000.8, 2000.5, 3000.3, 4000], "4,000 / 4,000"],
        (1, 1): None,
    }
    script = """async ranges => {
        const { scaleOf } = await import("/static/js/scale.js");
        const scales = ranges.map(([lowest, highest]) => scaleOf({ scale: { lowest, highest } }));
        return scales.map((scale) => scale && [scale.steps, scale.estimate(scale.highest)]);
    }"""
    with visit(demo) as visitor:
        assert visitor.page.evaluate(script, [list(ends) for ends in expected]) == list(expected.values())


def test_picks_outlive_a_change_of_model(visit, serve):
    with visit(serve(rescaled(-10, 10)), f"#key={KEY}") as visitor:
        visitor.rate("The Matrix", 2)
        visitor.rate("Les Misérables", 3)
        expect(visitor.page.locator(".terminal")).to_contain_text('"rating":-5},{"movie":"western0","rating":0}')
        expect(visitor.picks.locator(".lit")).to_have_count(2 + 3)
        others = [
            {"movie": "gone", "title": None, "rating": 3},
            {"movie": "space5", "title": "Another film under this id", "rating": 3},
            {"damaged": True},
        ]
        visitor.page.evaluate(
            "more => localStorage['reelkin.picks'] = JSON.stringify([...JSON.parse(localStorage['reelkin.picks']), "
            "...more])",
            others,
        )
        serve(rescaled(0, 5))
        visitor.page.reload()
        faults = ["not in this model", "not in this model", "off this model's scale"]
        expect(visitor.picks.locator(".warning")).to_have_text([f"Not counted: {fault}" for fault in faults])
        expect(visitor.page.locator(".terminal")).to_contain_text('"ratings":[{"movie":"western0","rating":0}]')


def test_watches_alone_have_no_stars(visit, serve):
    with visit(serve([(user, movie, "", "") for user, movie, *_ in planted_ratings()]), f"#key={KEY}") as visitor:
        visitor.search("matrix reloaded")
        expect(visitor.to_rate.get_by_role("listitem")).to_have_count(1)
        visitor.to_rate.get_by_role("button", name="Seen it").click()
        visitor.sees("Because you watched The Matrix Reloaded")
        expect(visitor.page.locator(".stars, .predicted")).to_have_count(0)
        visitor.page.goto("/#view=user&id=s0")
        visitor.sees("Because they watched")
        visitor.go_to("The model")
        visitor.sees("watches only")
        visitor.sees("No validation scores")


def test_bare_ids_behind_a_key(visit, serve):
    with visit(serve([(user, f"{movie}/'", *rest) for user, movie, *rest in planted_ratings()])) as visitor:
        visitor.unlock("wrong")
        visitor.sees("The server refused the last key")
        visitor.unlock(KEY)
        first = visitor.listed()[0]
        expect(visitor.cards.first.get_by_role("heading")).to_have_text(f"Movie {first}")
        expect(visitor.page.get_by_role("form", name="Filters")).to_have_text("Diversity")
        visitor.cards.first.get_by_role("button", name="More like this").click()
        visitor.sees(f"Like Movie {first}")
        visitor.assert_curl_gives_the_list()


def test_a_server_with_no_key_before_and_after_its_first_model(visit, tmp_path):
    site = Site(tmp_path, api_key="")
    with site.server() as client, visit(client) as visitor:
        visitor.sees("No model is ready yet")
        site.build("--space", "cosine")
        visitor.rate("The Matrix", 5)
        visitor.sees("Because you liked The Matrix")

        await_model(client, site.build("--space", "cosine", rows=rescaled(0, 10)))
        visitor.page.get_by_label("Genre").select_option("Western")
        visitor.sees("this model's scale, 0 to 10")
        visitor.page.goto("/#view=user&id=s0")
        visitor.sees("set REELKIN_READ_KEY or REELKIN_API_KEY")
