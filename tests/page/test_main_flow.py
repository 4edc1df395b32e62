"""From a newcomer's page to "More like this", in two browsers, behind nginx under a path prefix."""

import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.page.firefox import running_firefox
from tests.support.cinema import FILMS
from tests.support.site import eventually, free_port

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
  access_log off; client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {
    listen 127.0.0.1:PORT;
    location /films/ { proxy_pass SERVER/; }
    location / { return 404; }
  }
}
"""


@pytest.fixture(scope="module")
def proxy(demo, tmp_path_factory):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("there is no nginx")
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)).replace("SERVER", str(demo.base_url)))
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            eventually((folder / "nginx.pid").exists)
            yield f"http://127.0.0.1:{port}/films/"
        finally:
            process.terminate()


def test_in_chromium(visit, proxy):
    with visit(proxy) as visitor:
        expect(visitor.page.locator("#simulated")).to_be_hidden()
        expect(visitor.titles.first).to_have_text("Trending")
        visitor.rate("The Thing", 5)
        expect(visitor.titles.first).to_have_text("Top picks for you")
        expect(visitor.titles.nth(1)).to_have_text("Because you liked The Thing")
        shown = visitor.listed()
        assert shown[0].startswith("Horror")
        assert len(shown) == len(set(shown))
        best = visitor.run_curl()[-1]["rows"][0]["items"][0]
        expect(visitor.cards.first).to_contain_text(f"★ {best['predicted_rating']:.1f} predicted")

        visitor.button("Not interested").first.click()
        assert shown[0] not in visitor.listed()
        expect(visitor.page.get_by_label("Runtime to")).to_have_count(0)  # which is not public
        visitor.page.get_by_text("More filters").click()
        visitor.page.get_by_label("Regions").select_option("DE")
        filtered = visitor.listed()
        assert all("DE" in FILMS[movie].regions for movie in filtered)
        visitor.page.reload()
        assert visitor.listed() == filtered
        visitor.assert_curl_gives_the_list()
        visitor.follow("More like this")
        expect(visitor.titles).to_have_text([f"More like {FILMS[filtered[0]].title}"])
        visitor.page.get_by_role("link", name="API", exact=True).click()
        visitor.sees("/recommendations")


def test_in_firefox(proxy, tmp_path):
    (tmp_path / "ratings.csv").write_text("Date,Name,Year,Rating\n2024-05-01,True Grit,1969,2.5\n")
    with running_firefox(tmp_path / "profile") as firefox:
        firefox.open(proxy)
        firefox.click("[type=search]")
        firefox.type("thing")
        eventually(lambda: firefox.texts(".picker h3") == ["The Thing"])
        firefox.click(".picker [aria-label='5 stars']")
        eventually(lambda: firefox.texts(".home h2")[:2] == ["Top picks for you", "Because you liked The Thing"])

        first = firefox.texts(".card h3")[0]
        firefox.click(".dismiss")
        firefox.upload("[type=file]", tmp_path / "ratings.csv")
        eventually(lambda: len(firefox.texts(".picks h3")) == 3)
        firefox.click("[name='to.year']")
        firefox.type("2000")
        firefox.reload()
        shown = eventually(lambda: firefox.texts(".card h3"))
        assert first not in shown
        assert all(int(line[:4]) <= 2000 for line in firefox.texts(".card h3 + p"))
        assert len(firefox.texts(".picks h3")) == 3
        firefox.click(".card a")
        eventually(lambda: firefox.texts(".home h2") == [f"More like {shown[0]}"])
