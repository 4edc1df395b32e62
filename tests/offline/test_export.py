import csv
import io
import time
import unicodedata
from urllib.parse import quote

import polars as pl
import pytest

from tests.support.commands import run
from tests.support.site import SPACE, WESTERNS, listed, ok

OPTIONS = [
    {"n": 4},
    {"n": 3, "offset": 2, "genre": "Western", "year_to": 1965, "exclude": "western4", "diversity": 0.5},
    {"n": 3, "where": '{"regions": "DE"}', "fields": "regions", "min_rating": 3, "explain": True},
    {
        "pin": "western6",
        "boost": '{"where": {"regions": "DE"}, "factor": 30}',
        "max_per": '{"regions": 2}',
        "rotation": 1,
        "seed": "week 1",
        "include_seen": True,
    },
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


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_weekly_email_goes_to_its_subscribers_and_repeats_nothing(site, suffix):
    subscribers, sent, weeks = ["w3", "007", "=a;+b", "s0"], site.path / "sent", []
    (site.path / "subscribers.txt").write_text("\r\n".join([*subscribers, "w3", ""]))
    sent.mkdir()
    for week in (1, 2, 2, 3):
        file = sent / f"{week}.{suffix}"
        run(site, "export", file, "-n", 3, "--users", site.path / "subscribers.txt", "--sent", sent)
        weeks.append(file.read_bytes())
    assert weeks[1] == weeks[2]
    last = site.path / "last.parquet"
    run(site, "export", last, "-n", 3, "--users", file, "--sent", sent, "--sent", last)
    table = pl.read_parquet(last)
    assert table["user"].unique(maintain_order=True).to_list() == subscribers
    with site.client() as client:
        for (user,), rows in table.group_by("user"):
            served = client.get(f"/users/{quote(user, safe='')}/recommendations", params={"n": 3, "offset": 9})
            assert rows["movie"].to_list() == listed(served)


def test_what_a_user_keeps_passing_over_sinks_in_the_export_too(site):
    with site.client() as client:
        [first] = listed(client.get("/users/s0/recommendations?n=1"))
        shown = [{"user": "s0", "movies": [first], "timestamp": time.time() - 86_400 * day} for day in range(8)]
        ok(client.post("/impressions", json={"impressions": shown}))
    run(site, "export", site.path / "lists.parquet", "-n", 1)
    assert pl.read_parquet(site.path / "lists.parquet").filter(user="s0")["movie"].item() != first


def test_an_audience_is_the_servers_less_those_who_were_told_or_are_not_asked_for(site):
    with site.client() as client:
        ok(client.put("/users/new/ratings/western1", json={"rating": 4.9}))
        served = [item["user"] for item in ok(client.get("/movies/western2/audience"))["items"]]

    def exported(name, *words):
        run(site, "export", site.path / name, "--audience", "western2", *words)
        return pl.read_parquet(site.path / name)

    first = exported("first.parquet", "-n", 5)
    assert first.select("user", "rank", "movie").rows() == [(served[at], at + 1, "western2") for at in range(5)]
    assert exported("rest.parquet", "--sent", site.path / "first.parquet")["user"].to_list() == served[5:]
    (site.path / "some").write_text("\n".join(["stranger", *served[::-2]]))
    assert exported("some.parquet", "--users", site.path / "some")["user"].to_list() == served[::-2][::-1]
    assert exported("none.parquet", "--users", site.path / "first.parquet", "--sent", site.path).is_empty()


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
        (["a.csv", "--boost", '{"where": {"year": 1999}}'], "--boost can't be used: factor"),
        (["a.csv", "--max-per", '{"color": 1}'], "color"),
        (["a.csv", "--audience", "nothing"], "no movie 'nothing'"),
        (["a.csv", "--audience", "space0", "--explain"], "no list option"),
        (["a.csv", "--sent", "mistyped.csv"], "mistyped.csv"),
    ],
)
def test_a_bad_request_is_refused(site, words, cause):
    with pytest.raises(SystemExit, match=cause):
        run(site, "export", site.path / words[0], *words[1:])
