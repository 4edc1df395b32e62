import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.visitor import Visitor

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs it holds this thread's event loop, which other tests need."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def demo(built, tmp_path_factory):
    """A server set up as `reelkin demo` does it: public reads, and a key."""
    with built.copy_to(tmp_path_factory.mktemp("demo"), public_reads=True).server() as client:
        yield client


@pytest.fixture
def visit(browser):
    """Opens the page in a new profile. A script error, a breach of the policy or a call to another host fails."""

    @contextmanager
    def open_page(server, fragment="", **options):
        with browser.new_context(base_url=str(server.base_url), reduced_motion="reduce", **options) as context:
            page, faults = context.new_page(), []
            page.on("pageerror", faults.append)
            page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message))
            page.on("request", lambda sent: sent.url.startswith(str(server.base_url)) or faults.append(sent))
            page.goto(f"/{fragment}")
            yield Visitor(page)
            assert not faults

    return open_page
