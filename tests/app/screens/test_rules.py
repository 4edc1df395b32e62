"""Pins, boosts, caps and rotation, and the rows `chosen` and `sorted`."""

import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cinema import FILMS
from tests.support.site import SECRET, history, listed, ok, refusal, token

USER, OLDEST = "Western-1", 1975
LIST, HOME = f"/users/{USER}/recommendations", f"/users/{USER}/home"
NAME = r"(Horror|Western|Romance|Family)(?: story )?(\d+)"
WHERES = [  # each with the test that it stands for
    ({}, lambda _film: True),
    ({"regions": "DE"}, lambda film: "DE" in film.regions),
    ({"genres": {"not": ["Western"]}}, lambda film: film.genres != "Western"),
    ({"year": {"lte": 2005}}, lambda film: film.year <= 2005),
]
KINDS = ["for_you", "because", "taste", "discover", "trending", "new", "top_rated", "again", "chosen", "sorted"]

movies = st.sampled_from(list(FILMS))
wheres = st.sampled_from(WHERES)
boosts = st.fixed_dictionaries({"where": wheres.map(lambda one: one[0]), "factor": st.sampled_from([0.1, 3, 1000])})
rules = st.fixed_dictionaries(
    {
        "pin": st.lists(movies, max_size=8),
        "boost": st.lists(boosts, max_size=2),
        "max_per": st.sampled_from([None, {"series": 1}, {"genres": 4, "series": 2}]),
        "rotation": st.sampled_from([0, 0.3, 1]),
        "seed": st.sampled_from("abc"),
        "include_seen": st.booleans(),
        "diversity": st.sampled_from([0, 0, 0.5]),
        "novelty": st.sampled_from([0, 0, 1]),
        "min_rating": st.sampled_from([None, None, 3]),
    }
)


@st.composite
def rows(draw):
    """Each with the test that its own filter stands for."""
    kind, (where, passes) = draw(st.sampled_from([*KINDS, "because", "because"])), draw(wheres)
    row = {"kind": kind, "title": "Row {movie}", "where": where, **draw(st.just({}) | rules)}
    if kind == "because":
        row["movie"] = draw(st.none() | movies)
    if kind == "chosen":
        row["only"] = draw(st.lists(movies, min_size=3, max_size=12))
    if kind == "sorted":
        row["sort"] = draw(st.sampled_from(["year", "-year", "popular"]))
    return row, passes


@pytest.fixture(scope="module")
def licensed(cinema, tmp_path_factory):
    limits = {"where": json.dumps({"year": {"gte": OLDEST}}), "token_secret": SECRET, "public_attributes": "regions"}
    with cinema.copy_to(tmp_path_factory.mktemp("licensed"), **limits).client() as client:
        yield client


def as_query(options):
    given = {name: value for name, value in options.items() if value not in (None, [])}
    return given | {name: json.dumps(given[name]) for name in given.keys() & {"where", "boost", "max_per"}}


def named(reply):
    """Every film whose id or title is anywhere in it."""
    return [FILMS[genre + number] for genre, number in re.findall(NAME, json.dumps(reply))]


def rows_of(response):
    return [[item["movie"] for item in row["items"]] for row in ok(response)["rows"]]


@given(options=rules, own=st.lists(rows(), min_size=1, max_size=4), asked=wheres, kept=wheres, claimed=wheres)
def test_nothing_shows_or_names_what_a_filter_forbids(licensed, options, own, asked, kept, claimed):
    options, viewer = options | {"explain": True, "n": 4}, token(USER, where=claimed[0])
    own = [(row, passes) for row, passes in own if row.get("movie") is None or FILMS[row["movie"]].year >= OLDEST]
    page = options | {"rows": [row | {"title": f"{at} {{movie}}"} for at, (row, _) in enumerate(own)]}
    ok(licensed.put("/pages/edited", json=page | {"where": kept[0]}))

    def check(reply, *tests):
        assert not [one for one in named(reply) if one.year < OLDEST or not all(test(one) for test in tests)]

    def check_rows(response, *tests):
        for row in ok(response)["rows"]:
            check(row, own[int(row["title"].split()[0])][1], *tests)

    body, query = options | {"where": asked[0]}, as_query(options | {"where": asked[0]})
    for path in (LIST, HOME):
        check(ok(licensed.get(path, params=query, headers=viewer)), asked[1], claimed[1])
    check(ok(licensed.get("/movies/Western10/similar", params=query))["items"], asked[1])
    check(ok(licensed.post("/groups/recommendations", json=body | {"users": [USER, "Horror-0"]})), asked[1])
    check_rows(licensed.post(HOME, json=page | body), asked[1])
    stored = licensed.get(HOME, params=as_query({"page": "edited", "where": asked[0]}), headers=viewer)
    check_rows(stored, asked[1], kept[1], claimed[1])


@given(options=rules, row=rows(), user=st.sampled_from([USER, "new"]), n=st.integers(1, 40), offset=st.integers(0, 90))
def test_pages_join_up_under_every_mix_of_options(reader, options, row, user, n, offset):
    def first_row(**page):
        return next(iter(rows_of(reader.post(f"/users/{user}/home", json=options | page | {"rows": [row[0]]}))), [])

    for ask in (
        lambda **page: listed(reader.post(f"/users/{user}/recommendations", json=options | page)),
        lambda **page: listed(reader.get("/movies/Horror9/similar", params=as_query(options | page))),
        lambda **page: listed(reader.post("/groups/recommendations", json=options | page | {"users": [user, "a"]})),
        *([first_row] if row[0]["kind"] != "taste" else []),  # which passes on to the next taste when one runs out
    ):
        whole = ask(n=200)
        assert len(set(whole)) == len(whole)
        assert ask(n=n) == whole[:n]
        assert ask(n=n, offset=offset) == whole[offset : offset + n]


def test_pins_lead_in_their_order_if_they_are_allowed_and_unseen(reader):
    seen = next(iter(history(reader, USER)))
    first, second, excluded = [movie for movie in FILMS if movie not in history(reader, USER)][40:37:-1]
    options = {"pin": [first, "nothing", seen, excluded, second, first], "exclude": [excluded]}
    assert listed(reader.get(LIST, params=options)) == [first, second, *listed(reader.get(LIST))[:8]]
    assert rows_of(reader.get(HOME, params=options))[0][:2] == [first, second]
    own = [{"kind": "new"}, {"kind": "trending", "pin": ["Family0"]}]
    new, trending = rows_of(reader.post("/home", json={"pin": [first], "rows": own}))
    assert (new[0], trending[0]) == (first, "Family0")


def test_a_boost_multiplies_scores(reader):
    def scores(**options):
        return {one["movie"]: one["score"] for one in ok(reader.post(LIST, json={"n": 30, **options}))["items"]}

    options = {"only": [f"{genre}{number}" for genre in ("Western", "Family") for number in range(10, 25)]}
    plain, boosted = scores(**options), scores(boost=[{"where": {"genres": "Family"}, "factor": 8}], **options)
    assert max(boosted.values()) == pytest.approx(8 * max(plain[one] for one in plain if "Family" in one))
    lowered = scores(boost=[{"where": {"genres": "Western"}, "factor": 0.001}], n=3)
    assert sum("Western" in movie for movie in lowered) == 0


def test_no_ten_places_hold_more_than_the_cap(reader):
    found = listed(reader.get(LIST, params=as_query({"n": 60, "max_per": {"genres": 3}})))
    assert len(found) == 60
    assert max(max(Counter(FILMS[one].genres for one in found[at : at + 10]).values()) for at in range(51)) == 3


def test_a_usual_row_holds_two_of_a_series_at_most(reader):
    def most(**options):
        page = rows_of(reader.post("/home", json={"ratings": [{"movie": "Horror6", "rating": 5}], **options}))
        return max(sum(FILMS[movie].series == "Horror saga 1" for movie in row) for row in page)

    assert most() == 2 < most(max_per={})


@pytest.mark.parametrize("user", [USER, "new"])
def test_a_home_page_changes_with_the_day_and_a_list_does_not(reader, user, monkeypatch):
    def on(day, path="home", **options):
        monkeypatch.setattr("time.time", lambda: 2_000_000_000 // 86_400 * 86_400 + 86_400 * day)
        return ok(reader.get(f"/users/{user}/{path}", params={"n": 4, **options}))

    assert on(0.01) == on(0.99) == on(5, seed="2033-05-18") != on(1.01)
    assert on(0, rotation=0) == on(1, rotation=0)
    assert on(0, "recommendations") == on(1, "recommendations")
    anchors = {row.get("movie") for day in range(6) for row in on(day)["rows"]} - {None}
    assert len(anchors) >= 3 or user == "new"


def test_chosen_and_sorted_rows_keep_their_order(reader):
    chosen = {"kind": "chosen", "only": ["Family30", "Horror2", "Family0", "nothing", "Romance4", "Western49"]}
    own = [{"kind": "sorted", "sort": "-year", "genre": ["Family"], "n": 3}, chosen]
    body = {"rows": own, "where": {"regions": "DE"}, "ratings": [{"movie": "Romance4"}]}
    expected = [["Family1", "Family3", "Family4"], ["Family30", "Family0", "Western49"]]
    assert rows_of(reader.post("/home", json=body)) == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"boost": [{"where": {"series": "A"}, "factor": 2}]}, "'series' is not an attribute"),
        ({"max_per": {"color": 2}}, "'color' is not an attribute"),
        ({"rows": [{"kind": "sorted", "sort": "series"}]}, "'series'"),
        ({"rows": [{"kind": "sorted"}]}, "rows[0].sort"),
        ({"rows": [{"kind": "chosen"}]}, "rows[0].only"),
        ({"boost": [{"where": {}, "factor": 0}]}, "factor"),
        ({"max_per": "{"}, "Invalid JSON"),
    ],
)
def test_a_bad_rule_or_one_on_a_private_attribute_is_refused(licensed, options, cause):
    assert cause in refusal(licensed.post(HOME, json=options, headers=token(USER)), 422)
