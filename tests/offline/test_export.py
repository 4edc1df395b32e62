import csv
from urllib.parse import quote

import polars as pl
import pytest

from tests.support.commands import run
from tests.support.site import listed, ok


def test_the_export_is_what_the_server_answers_live_changes_included(site):
    with site.client() as client:
        ok(client.put("/users/new/ratings/western1", json={"rating": 4}))
        ok(client.put("/movies/space3", json={"hidden": True}))
        ok(client.delete("/users/s1"))
        run(site, "export", site.path / "lists.parquet", "-n", 4)
        table = pl.read_parquet(site.path / "lists.parquet")
        assert {"new", "s0", "007"} <= set(table["user"])
        assert "s1" not in table["user"]
        for (user,), rows in table.group_by("user"):
            served = listed(client.get(f"/users/{quote(user, safe='')}/recommendations", params={"n": 4}))
            assert (rows["rank"].to_list(), rows["movie"].to_list()) == ([1, 2, 3, 4], served)


def test_csv_cells_stay_text_in_a_spreadsheet_unless_raw(site):
    guarded = [
        "=1+1",
        "+49",
        "-x",
        "@me",
        "007",
        "1e5",
        "1-2",
        "3/4",
        "1234567890123456",
        "TRUE",
        "Mar-1",
        "1.50",
        "'q",
    ]
    plain = ["7", "Amélie", "12 Monkeys", "tt0133093", "2001: A Space Odyssey"]
    site.build(rows=[(name, name, 4, "") for name in guarded + plain])

    def exported(*options):
        run(site, "export", site.path / "lists.csv", "-n", 100, *options)
        with (site.path / "lists.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        assert {row["user"] for row in rows} == {row["movie"] for row in rows}
        return {row["user"] for row in rows}

    assert exported() == {*plain, *(f"'{name}" for name in guarded)}
    assert exported("--raw") == {*plain, *guarded}


def test_a_title_that_is_a_formula_is_guarded(site):
    with site.client() as client:
        ok(client.put("/movies/space3", json={"title": '=HYPERLINK("x")'}))
    run(site, "export", site.path / "lists.csv", "-n", 100)
    titles = pl.read_csv(site.path / "lists.csv", infer_schema=False).filter(movie="space3")["title"]
    assert set(titles) == {'\'=HYPERLINK("x")'}


@pytest.mark.parametrize(
    ("words", "cause"), [(["a.xlsx"], "must end in"), (["none/a.csv"], "no folder"), (["a.csv", "-n1001"], "at most")]
)
def test_a_bad_request_is_refused(site, words, cause):
    with pytest.raises(SystemExit, match=cause):
        run(site, "export", site.path / words[0], *words[1:])
