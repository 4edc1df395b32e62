import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.visitor import POSTERS, Visitor
from tests.support.cinema import FILMS
from tests.support.site import ok

expect.set_options(timeout=15_000)

_NO_ADDRESS_BAR = "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"  # a third of a new window's cost
_POSTER = '<svg xmlns="http://www.w3.org/2000/svg" width="2" height="3"/>'


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs it holds this thread's event loop, which other tests need."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[_NO_ADDRESS_BAR])


@pytest.fixture(scope="session")
def demo(cinema, tmp_path_factory):
    """The cinema, served as `reelkin demo` does it, with public reads and a key. Only Romance0 to 2 have posters."""
    site = cinema.copy_to(tmp_path_factory.mktemp("demo"))
    site.settings |= {"public_reads": True, "public_attributes": "regions", "poster_url": f"{POSTERS}/w185{{poster}}"}
    changes = [
        *({"movie": movie, "attributes": {"runtime": 80 + film.year % 50}} for movie, film in FILMS.items()),
        *({"movie": f"Romance{number}", "attributes": {"poster": f"/{number}.svg"}} for number in range(3)),
        {"movie": "Western20", "title": "True Grit", "year": 1969, "genres": ["Western", "Drama", "Crime", "Revenge"]},
        {"movie": "Western21", "title": "True Grit", "year": 2010},
        {"movie": "Horror10", "title": "Thing, The"},
    ]
    with site.server() as client:
        ok(client.post("/movies", json={"movies": changes}))
        yield client


@pytest.fixture
def visit(browser):
    """Opens the page in a new profile. A script error, a breach of the policy or a call to another host fails."""

    @contextmanager
    def open_page(server, fragment="", **options):
        """`server` is a client or an address."""
        address = str(getattr(server, "base_url", server))
        with browser.new_context(base_url=address, reduced_motion="reduce", **options) as context:
            faults = []
            context.on("weberror", lambda error: faults.append(error.error))
            context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message))
            context.on("request", lambda sent: sent.url.startswith((address, POSTERS)) or faults.append(sent))
            context.route(f"{POSTERS}/**", _answer_for_the_poster_host)
            page = context.new_page()
            page.goto(f"./{fragment}")
            yield Visitor(page)
            assert not faults

    return open_page


def _answer_for_the_poster_host(route):
    if route.request.url.endswith("/2.svg"):
        route.fulfill(status=404)
    else:
        route.fulfill(body=_POSTER, content_type="image/svg+xml")
