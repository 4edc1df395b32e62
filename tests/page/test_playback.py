from playwright.sync_api import expect

from tests.support.site import ok


def test_a_visitor_saves_plays_and_goes_on_to_the_next_episode(visit, cinema, tmp_path):
    episodes = [{"movie": f"e{at}", "attributes": {"parent": "Family0", "season": 1, "episode": at}} for at in (1, 2)]
    due = {"movie": "due", "title": "Due", "attributes": {"release_date": "2135-12-20"}}
    with cinema.copy_to(tmp_path, public_reads=True, public_attributes="release_date").server() as server:
        ok(server.post("/movies", json={"movies": [*episodes, due]}))
        with visit(server) as visitor:
            resume, watchlist, soon = (
                visitor.page.get_by_role("list", name=name)
                for name in ("Continue watching", "Your watchlist", "Coming")
            )
            expect(soon).to_contain_text("Out on Dec 20, 2135")
            visitor.button("Save: Family story 0 ").click()
            watchlist.get_by_role("button", name="Play").click()
            expect(resume).to_contain_text("Season 1, episode 1")
            resume.get_by_role("button", name="Play").click()
            expect(resume).to_contain_text("40% watched")
            expect(resume.locator("progress")).to_have_attribute("value", "0.4")
            resume.get_by_role("button", name="Finish").click()
            visitor.page.reload()
            expect(resume).to_contain_text("Season 1, episode 2")
            visitor.assert_curl_gives_the_list()
            resume.get_by_role("button", name="Not interested").click()
            expect(resume).to_have_count(0)
