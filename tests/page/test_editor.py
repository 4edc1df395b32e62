"""The Pages view, as an editor uses it."""

from playwright.sync_api import expect

from tests.page.visitor import Visitor
from tests.support.cinema import FILMS
from tests.support.site import KEY, ok


class Editor(Visitor):
    def __init__(self, page):
        super().__init__(page)
        self.whole = page.get_by_role("region", name="The whole page")
        self.rows = page.get_by_role("list", name="Rows").locator("> li")
        self.titles = page.locator(".preview h2")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def add_row(self, kind, title):
        self.page.get_by_label("Kind of row").select_option(label=kind)
        self.press("Add row")
        self.rows.last.get_by_label("Title").fill(title)

    def choose(self, part, prompt, name):
        part.get_by_role("searchbox", name=prompt).fill(name)
        part.get_by_role("button", name=f"+ {name} (").click()

    def add_condition(self, part, button, attribute, test, value):
        part.get_by_role("button", name=button).click()
        line = part.locator(".condition:focus-within")
        line.get_by_label("Attribute").select_option(label=attribute)
        line.get_by_label("Test").select_option(label=test)
        line.get_by_label("Value").fill(value)
        line.get_by_label("Value").press("Enter")

    def save(self):
        self.press("Save")
        self.sees("Viewers get it now")


def served(demo, page, user="Horror-0"):
    return [item["movie"] for row in ok(demo.get(f"/users/{user}/home?page={page}"))["rows"] for item in row["items"]]


def test_an_editor_makes_a_page_sees_it_saves_it_and_takes_a_save_back(visit, demo):
    with visit(demo, f"#key={KEY}&view=pages") as visitor:
        editor, page = Editor(visitor.page), visitor.page
        page.get_by_text("New page").click()
        page.get_by_label("Its name").fill("late <b>night")
        editor.press("Create")
        editor.sees("page=late <b>night")
        expect(editor.titles.first).to_have_text("Trending")

        editor.press("Choose the rows")
        for name in ("Because you liked", "A taste", "Hidden gems", "New", "Watchlist"):
            editor.press(f"Remove: {name}")
        editor.press("Move up: Trending")
        editor.add_row("Chosen by you", "Staff picks")
        for name in ("Western story 48", "Western story 47", "Western story 46"):  # the second is not in Germany
            editor.choose(editor.rows.last, "movie to add", name)
        editor.press("Move up: Western story 46 (1974)")
        editor.press("Move up: Western story 46 (1974)")
        editor.add_condition(editor.whole, "Add a filter", "Regions", "has any of", "DE")
        editor.choose(editor.whole, "movie to pin", "Romance story 49")
        expect(editor.titles).to_have_text(["Trending", "Top picks", "Staff picks"])
        shown = editor.listed()
        assert (shown[0], shown[20:]) == ("Romance49", ["Western46", "Western48"])
        assert all("DE" in FILMS[movie].regions for movie in shown)
        editor.sees("nothing to show this viewer: Continue watching.")
        editor.sees("not yet released: Western story 47 (1973).")

        page.get_by_label("Preview as").fill("Horror-0")
        plain = editor.listed()
        editor.add_condition(editor.whole, "Add a boost", "Year", "is at most", "1985")
        editor.whole.get_by_label("Rank these").select_option(index=4)
        boosted = editor.listed()
        assert sum(FILMS[movie].year <= 1985 for movie in boosted) > sum(FILMS[movie].year <= 1985 for movie in plain)

        page.reload()
        editor.sees("Unsaved changes")
        assert demo.get("/pages/late <b>night").status_code == 404
        editor.save()
        assert editor.listed() == boosted == served(demo, "late <b>night")
        editor.assert_curl_gives_the_list()

        editor.press("Remove: the boost")
        editor.save()
        assert served(demo, "late <b>night") == plain
        editor.press("Undo last save")
        editor.press("Redo")
        editor.sees("Viewers get it now")
        assert served(demo, "late <b>night") == plain
        editor.press("Undo last save")
        editor.sees("Undone")
        assert editor.listed() == boosted == served(demo, "late <b>night")

        page.once("dialog", lambda dialog: dialog.accept())
        editor.press("Delete")
        editor.sees("Deleted.")
        assert demo.get("/pages/late <b>night").status_code == 404
        editor.press("Undo")
        editor.sees("Undone")
        assert served(demo, "late <b>night") == boosted


def test_nothing_that_another_editor_or_a_program_saved_is_lost_unawares(visit, demo):
    either = {"$or": [{"regions": {"in": ["DE"]}}, {"year": {"gte": 2000}, "$or": [{}]}]}
    theirs = {"where": either | {"genres": {"in": ["Horror", "Family"]}}, "genre": ["Horror"], "min_rating": 1}
    ok(demo.put("/pages/shared", json=theirs))
    with visit(demo, f"#key={KEY}&view=pages&page=shared") as visitor:
        editor = Editor(visitor.page)
        editor.add_condition(editor.whole, "Add a filter", "Year", "is at least", "1990")
        ok(demo.put("/pages/shared", json={"n": 3}))
        editor.press("Save")
        editor.sees("Someone else saved this page")
        assert ok(demo.get("/pages/shared")) == {"n": 3}
        editor.press("Replace theirs")
        editor.sees("Viewers get it now")
        where = [theirs["where"] | {"year": {"gte": 1990}}, {"genres": {"in": ["Horror"]}}]
        assert ok(demo.get("/pages/shared")) == {"where": where, "min_rating": 1}

        ok(demo.put("/pages/shared", json={"n": 4}))
        editor.press("Undo last save")
        editor.sees("Someone else has changed this page, so nothing was done")
        assert ok(demo.get("/pages/shared")) == {"n": 4}

        editor.whole.get_by_text("More settings").click()
        editor.whole.get_by_label("Movies in a row").fill("0")
        expect(visitor.page.get_by_role("alert")).to_contain_text("Movies in a row: ")
        editor.press("Save")
        editor.sees("Nothing was changed")
        editor.press("Discard")
        editor.sees("Discarded")
        assert len(editor.listed()) == 4 * editor.titles.count()


def test_an_editor_makes_and_changes_a_choice_of_conditions(visit, demo):
    with visit(demo, f"#key={KEY}&view=pages&page=either") as visitor:
        editor, page = Editor(visitor.page), visitor.page
        editor.add_condition(editor.whole, "Add a filter", "Series", "is none of", "Horror saga 0")
        editor.press("+ Or unknown")
        editor.save()
        others, alone = {"series": {"not": ["Horror saga 0"]}}, {"series": {"exists": False}}
        assert ok(demo.get("/pages/either")) == {"where": {"$or": [others, alone]}}

        alternatives = page.get_by_role("list", name="Alternatives").locator("> li")
        for year in ("1990", "2011"):  # two that would take one place in an object
            editor.add_condition(alternatives.last, "And", "Year", "is at least", year)
        alternatives.first.get_by_role("button", name="Remove: the alternative").click()
        editor.press("+ Or")  # which is left empty, and must not let every movie pass
        editor.save()
        recent = alone | {"year": {"gte": 1990}, "$or": [{"year": {"gte": 2011}}]}
        assert ok(demo.get("/pages/either")) == {"where": {"$or": [recent]}}
        assert all(FILMS[movie].year >= 2011 and not FILMS[movie].series for movie in editor.listed())
