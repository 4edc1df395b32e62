import csv
import io
import unicodedata
from urllib.parse import quote

import polars as pl
import pytest

from tests.support.commands import run
from tests.support.site import SPACE, WESTERNS, ok

OPTIONS = [
    {"n": 4},
    {"n": 3, "offset": 2, "genre": "Western", "year_to": 1965, "exclude": "western4", "diversity": 0.5},
    {"n": 3, "where": '{"regions": "DE"}', "fields": "regions", "min_rating": 3, "explain": True},
]


def test_the_export_is_what_the_server_answers_with_the_same_options_and_live_changes(site):
    with site.client() as client:
        ok(client.put("/users/new/ratings/western1", json={"rating": 4}))
        ok(client.post("/events", json={"events": [{"user": "saver", "movie": "space2", "type": "save"}]}))
        ok(client.put("/movies/space3", json={"hidden": True}))
        ok(client.delete("/users/s1"))
        licensed = [{"movie": movie, "attributes": {"regions": ["DE", "FR"]}} for movie in SPACE[::2] + WESTERNS[::2]]
        ok(client.post("/movies", json={"movies": licensed}))
        for options in OPTIONS:
            words = [f"--{name.replace('_', '-')}={value}".removesuffix("=True") for name, value in options.items()]
            run(site, "export", site.path / "lists.parquet", *words)
            table = pl.read_parquet(site.path / "lists.parquet")
            assert {"new", "saver", "s0", "007"} <= set(table["user"])
            assert "s1" not in table["user"]
            for (user,), rows in table.group_by("user"):
                served = ok(client.get(f"/users/{quote(user, safe='')}/recommendations", params=options))["items"]
                assert rows["movie"].to_list() == [item["movie"] for item in served]
                assert rows["rank"][0] == options.get("offset", 0) + 1
                if "explain" in options:
                    assert rows["reason"].to_list() == [item["reason"] for item in served]
                    assert rows["attributes.regions"].to_list() == [["DE", "FR"]] * len(served)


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
    rows = [(name, movie, 4, "") for name in guarded + plain for movie in (name, "7", "007")]
    site.build("--uncatalogued=show", "--space=cosine", rows=rows)

    def exported(*options):
        run(site, "export", site.path / "lists.csv", "-n", 100, *options)
        with (site.path / "lists.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        assert {row["user"] for row in rows} - {row["movie"] for row in rows} <= {"7", "007", "'007"}
        return {row["user"] for row in rows}

    assert exported() == {*plain, *(f"'{name}" for name in guarded)}
    assert exported("--raw") == {*plain, *guarded}


def test_no_cell_is_a_formula_however_a_spreadsheet_splits_the_lines(site):
    titles = [
        '=HYPERLINK("x")',
        "Alien;=1+1;",
        "a\t@b",
        "a;\t+1",
        'a;"=1',
        "a\n-1",
        "\uff1d1+1",
        "a; \uff0b1",
        "\u3000=1",
    ]
    with site.client() as client:
        movies = [{"movie": movie, "title": title} for movie, title in zip(SPACE, titles, strict=False)]
        ok(client.post("/movies", json={"movies": movies}))
    run(site, "export", site.path / "lists.csv", "-n", 100, "--explain", "--genre", "Sci-Fi", "--fields", "genres")
    text = (site.path / "lists.csv").read_text(encoding="utf-8-sig")
    assert "Alien;'=1+1;" in text
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [
            cell for cell in cells if unicodedata.normalize("NFKC", cell).lstrip(' \t"').startswith(tuple("=+-@"))
        ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["a.xlsx"], "must end in"),
        (["none/a.csv"], "no folder"),
        (["a.csv", "-n1001"], "at most"),
        (["a.csv", "--where", "{"], "--where"),
        (["a.csv", "--where", '{"color": "red"}'], "color"),
        (["a.csv", "--fields", "color"], "color"),
    ],
)
def test_a_bad_request_is_refused(site, words, cause):
    with pytest.raises(SystemExit, match=cause):
        run(site, "export", site.path / words[0], *words[1:])
