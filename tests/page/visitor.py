"""What a person does on the page, and what they see."""

import json
import os
import subprocess

from playwright.sync_api import expect

from tests.support.site import KEY


class Visitor:
    def __init__(self, page):
        self.page = page
        self.cards = page.locator(".card")
        self.to_rate = page.get_by_role("list", name="Movies to rate")
        self.picks = page.locator(".picks li")

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def go_to(self, view):
        self.page.get_by_role("link", name=view).click()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def search(self, words):
        self.page.get_by_role("searchbox").fill(words)

    def rate(self, title, stars):
        self.search(title)
        control = self.to_rate.get_by_role("toolbar", name=f"Rate {title}", exact=True)
        control.get_by_role("button", name=f"{stars} star").click()

    def look_up(self, user):
        self.page.get_by_label("User id").fill(user)
        self.button("Look up").click()

    def unlock(self, key):
        self.page.get_by_label("Key").fill(key)
        self.button("Unlock").click()

    def listed(self):
        self.page.locator(".card:not([aria-busy=true] *)").first.wait_for()
        return self.cards.evaluate_all("cards => cards.map(card => card.dataset.movie)")

    def run_curl(self):
        """The replies to the commands on the screen, run by a real shell."""
        commands = self.page.locator(".terminal pre").text_content()
        assert KEY not in commands
        script = f'curl() {{ command curl --silent --fail "$@" && echo; }}\n{commands}'
        environment = {"PATH": os.environ["PATH"], "REELKIN_API_KEY": KEY}
        done = subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, text=True, check=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def assert_curl_gives_the_list(self):
        assert self.listed() == [item["movie"] for item in self.run_curl()[-1]["items"]]
