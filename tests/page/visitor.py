"""What a person does on the page, and what they see."""

import json
import os
import re
import subprocess

from playwright.sync_api import expect

from tests.support.site import KEY

POSTERS = "https://posters.example"


class Visitor:
    def __init__(self, page):
        self.page = page
        self.cards = page.locator(".card")
        self.titles = page.locator(".home h2")
        self.to_rate = page.get_by_role("list", name="Movies to rate")
        self.picks = page.locator(".picks li")

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def follow(self, link):
        self.page.get_by_role("link", name=link).first.click()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def search(self, words):
        self.page.get_by_role("searchbox").fill(words)

    def rate(self, name, stars):
        """`name` is a title, with its year in brackets if that is needed."""
        self.search(name.partition(" (")[0])
        label = re.compile(rf"^Rate {re.escape(name)}( \(\d+\))?$")
        self.to_rate.get_by_role("toolbar", name=label).get_by_role("button", name=f"{stars} star").click()

    def upload(self, text, name="ratings.csv"):
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        self.page.get_by_label("Import from Letterboxd or IMDb").set_input_files(file)

    def look_up(self, user):
        self.page.get_by_label("User id").fill(user)
        self.button("Look up").click()

    def unlock(self, key):
        expect(self.page.get_by_label("Key", exact=True)).to_be_focused()
        self.page.keyboard.type(f"{key}\n")

    def listed(self):
        self.page.locator(".card:not([aria-busy=true] *)").first.wait_for()
        return self.cards.evaluate_all("cards => cards.map(card => card.dataset.key)")

    def sent(self):
        """The body of the request for what is on the screen."""
        self.listed()
        return json.loads(self.page.locator(".terminal pre").text_content().splitlines()[-2])

    def run_curl(self):
        """The replies to the commands on the screen, run by a real shell."""
        commands = self.page.locator(".terminal pre").text_content()
        assert KEY not in commands
        script = f'curl() {{ command curl --silent --fail "$@" && echo; }}\n{commands}'
        environment = {"PATH": os.environ["PATH"], "REELKIN_API_KEY": KEY}
        done = subprocess.run(["sh", "-e"], input=script, env=environment, capture_output=True, text=True, check=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def assert_curl_gives_the_list(self):
        """The last command gives the main list or rows, and any other that has rows gives those below."""
        shown, (*others, last) = self.listed(), self.run_curl()
        rows = [*last.get("rows", [last]), *(row for reply in others for row in reply.get("rows", ()))]
        assert shown == [item["movie"] for row in rows for item in row["items"]]
