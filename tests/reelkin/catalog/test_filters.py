import operator
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reelkin.base.errors import InputError
from reelkin.base.ids import IdMap
from reelkin.catalog.columns import Catalog
from reelkin.catalog.filters import Filters, parse_where
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import Movie, patched
from reelkin.catalog.ordering import sorted_by

COMPARE = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
WORDS = st.sampled_from(["DE", "de", "Straße", "STRASSE", "United States", "UNITED STATES", "United States Minor", "É"])
SCALARS = {
    "regions": WORDS,
    "certification": WORDS,
    "runtime": st.sampled_from([0, 90, 90.0, 90.5, 2**40 + 1]),
    "free": st.booleans(),
    "until": st.sampled_from(["2024-05-01", "2024-12-31", "2025-01-01"]),
    "genres": WORDS,
    "year": st.integers(1990, 1992),
}
LISTS = st.lists(WORDS, max_size=3, unique=True)
ATTRIBUTES = {name: SCALARS[name] for name in ("certification", "runtime", "free", "until")} | {"regions": LISTS}
PATCHES = st.fixed_dictionaries(
    {},
    optional={
        "year": st.none() | SCALARS["year"],
        "genres": LISTS,
        "hidden": st.booleans(),
        "attributes": st.fixed_dictionaries({}, optional={name: st.none() | ATTRIBUTES[name] for name in ATTRIBUTES}),
    },
)


def conditions_on(name):
    values = SCALARS[name]
    operators = dict.fromkeys(("in", "not"), values | st.lists(values, max_size=2))
    operators |= {"exists": st.booleans(), "all": st.lists(values, min_size=1, max_size=2)}
    operators |= dict.fromkeys(COMPARE if name in {"runtime", "until", "year"} else (), values)
    return values | st.one_of(st.fixed_dictionaries({key: value}) for key, value in operators.items())


PLAIN = st.sampled_from(list(SCALARS)).flatmap(lambda name: st.fixed_dictionaries({name: conditions_on(name)}))
WHERE = st.recursive(PLAIN, lambda where: st.fixed_dictionaries({"$or": st.lists(where, max_size=3)}), max_leaves=3)


def folded(value):
    values = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return {value.casefold() if isinstance(value, str) else value for value in values}


def meets(movie, name, condition):
    if name == "$or":
        return any(meets(movie, *pair) for branch in condition for pair in branch.items())
    held = folded(movie.value(name))
    [(kind, operand)] = condition.items() if isinstance(condition, dict) else [("in", condition)]
    if kind == "exists":
        return bool(held) == operand
    if kind == "all":
        return folded(operand) <= held
    if kind in COMPARE:
        return any(COMPARE[kind](value, operand) for value in held)
    return bool(held) and bool(held & folded(operand)) == (kind == "in")


def passing(catalog, where=None, **options):
    conditions = parse_where(where or {})
    catalog.check(conditions)
    allowed = catalog.allowed(Filters(where=conditions or (), **options))
    return {catalog.id(row) for row in range(len(catalog)) if allowed is None or allowed[row]}


@settings(max_examples=120)
@given(
    built=st.lists(PATCHES, max_size=7),
    others=st.sampled_from([0, 600]),  # among many movies every label is rare, and has no bitmap
    edits=st.lists(st.tuples(st.sampled_from("0123456789"), PATCHES), max_size=8),
    wheres=st.lists(WHERE, min_size=2, max_size=4),
)
def test_filters_counts_and_movies_equal_a_plain_reading_after_each_edit(built, others, edits, wheres):
    movies = {str(at): patched(Movie(str(at)), patch) for at, patch in enumerate(built)}
    ids = IdMap.of(sorted([*movies, *(f"rated{at}" for at in range(others))]))
    catalog = LiveCatalog(Catalog.of(movies.values(), ids, show_uncatalogued=False))
    for edit in [None, *edits]:
        if edit:
            movie_id, patch = edit
            movies[movie_id] = patched(movies.get(movie_id, Movie(movie_id)), patch)
            assert catalog.apply({movie_id: patch}) == {catalog.row(movie_id): movies[movie_id]}
        shown = [movie for movie in movies.values() if not movie.hidden]
        known = [where for where in wheres if not any(name in str(where) for name in SCALARS - catalog.kinds().keys())]
        for where in [{}, *known, {name: test for part in known for name, test in part.items()}]:
            expected = {movie.id for movie in shown if all(meets(movie, *pair) for pair in where.items())}
            assert passing(catalog, where) == expected
    assert [catalog.movie(catalog.row(movie_id)) for movie_id in movies] == list(movies.values())
    for name in catalog.kinds():
        counts = {folded(value).pop(): count for value, count in catalog.commonest(name, 10)}
        assert counts == Counter(value for movie in shown for value in folded(movie.value(name)))


@pytest.fixture
def catalog():
    return LiveCatalog(
        Catalog.of(
            [
                Movie("a", "A", 1990, ("Drama",), False, {"runtime": 90, "free": True, "rated": "PG"}),
                Movie("b", "B", 2000, ("War", "Drama"), False, {"runtime": 1, "rated": "NC-17"}),
                Movie("c", "C"),
            ]
        )
    )


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ([], "JSON object"),
        ({"length": 90}, "'length' is not an attribute"),
        ({"runtime": {"under": 90}}, "'under' is not an operator"),
        ({"runtime": {}}, "no operator"),
        ({"runtime": "90"}, "holds numbers"),
        ({"runtime": True}, "holds numbers"),
        ({"runtime": {"lt": [90]}}, "is not text, a number"),
        ({"runtime": None}, "is not text, a number"),
        ({"free": 1}, "holds true or false"),
        ({"rated": {"not": [12]}}, "holds text"),
        ({"rated": {"lte": "PG"}}, "only numbers and dates"),
        ({"rated": ["G", "PG"]}, '{"in": '),
        ({"year": {"lte": "now"}}, "holds numbers"),
        ({"rated": {"exists": "yes"}}, "takes true or false"),
        ({"genres": {"all": []}}, "has no values"),
        ({"$or": {"year": 1990}}, "takes an array of objects"),
        ({"$or": [{"year": 1990}, {"$or": [{"length": 90}]}]}, "'length' is not an attribute"),
        ({"$or": [{}] * 60}, "at most 50"),
        ({"rated": {"in": ["G"] * 1001}}, "at most 1,000 values"),
    ],
)
def test_a_condition_that_cannot_be_meant_is_refused(catalog, where, cause):
    with pytest.raises(InputError, match=cause):
        catalog.check(parse_where(where))


def test_the_plain_options_combine_with_where(catalog):
    assert passing(catalog, genres=["war", "Comedy"]) == passing(catalog, year_from=1991) == {"b"}
    assert passing(catalog, {"genres": "drama"}, year_to=2000, exclude=["b", "unknown"]) == {"a"}
    assert passing(catalog, only=["c", "unknown"]) == {"c"}
    assert passing(catalog, only=[]) == set()


def test_now_is_the_moment_at_which_the_filter_is_applied(catalog, monkeypatch):
    catalog.apply({"a": {"attributes": {"from": "2020-01-01"}}, "b": {"attributes": {"from": "2020-01-01T12:00Z"}}})
    started = Filters(where=parse_where({"from": {"lte": "now"}}))
    for hours, expected in ((-1, []), (1, [0]), (13, [0, 1])):
        monkeypatch.setattr("time.time", lambda hours=hours: 1_577_836_800 + 3600 * hours)
        assert np.flatnonzero(catalog.allowed(started)).tolist() == expected


def test_not_drops_a_movie_with_no_value_whatever_the_attribute(catalog):
    catalog.apply({"a": {"attributes": {"series": "Star Wars"}}, "b": {"attributes": {"series": "Alien"}}})
    assert passing(catalog, {"series": {"not": "Star Wars"}}) == {"b"}
    assert passing(catalog, {"rated": {"not": "NC-17"}}) == {"a"}
    assert passing(catalog, {"$or": [{"rated": {"not": "NC-17"}}, {"rated": {"exists": False}}]}) == {"a", "c"}


def test_a_list_widens_a_text_attribute(catalog):
    catalog.apply({"c": {"attributes": {"rated": ["PG", "12"]}}})
    assert (catalog.kinds()["rated"], passing(catalog, {"rated": "pg"})) == ("list", {"a", "c"})


def test_an_attribute_that_was_set_live_and_removed_can_come_back_as_another_kind(catalog):
    for value, kind in [("1", "text"), (None, None), (1, "number")]:
        catalog.apply({"c": {"attributes": {"rank": value}}})
        assert catalog.kinds().get("rank") == kind
    assert passing(catalog, {"rank": {"lt": 2}}) == {"c"}


def test_a_stored_value_of_another_kind_is_kept_and_meets_no_condition(catalog):
    catalog.apply({"a": {"attributes": {"runtime": "long"}}})
    assert catalog.movie(0).attributes["runtime"] == "long"
    assert passing(catalog, {"runtime": {"not": 5}}) == passing(catalog, {"runtime": {"gt": 0}}) == {"b"}


def test_edits_leave_the_build_as_it_was():
    built = Catalog.of([Movie("a", "A", 1990, ("Drama",))])
    LiveCatalog(built).apply({"a": {"title": "The Other One", "year": 2000, "genres": ["War"], "hidden": True}})
    assert passing(LiveCatalog(built), {"year": {"lt": 1995}, "genres": "Drama"}) == {"a"}


@given(
    built=st.lists(PATCHES, min_size=1, max_size=7),
    edits=st.dictionaries(st.sampled_from("0123456789"), PATCHES, max_size=3),
    name=st.sampled_from(["certification", "runtime", "free", "until", "year"]),
    sign=st.sampled_from(["", "-"]),
    count=st.integers(1, 10),
)
def test_sorting_by_an_attribute_equals_a_plain_sort(built, edits, name, sign, count):
    catalog = LiveCatalog(Catalog.of(patched(Movie(str(at)), patch) for at, patch in enumerate(built)))
    appeal = np.arange(len(built), dtype=np.float32) + 1
    for patches in ({}, edits):
        catalog.apply(patches)
        if name in catalog.kinds():
            allowed = np.array([not catalog.movie(row).hidden for row in range(len(catalog))])
            rows = sorted(np.flatnonzero(allowed).tolist(), key=lambda row: -row if row < len(built) else row)
            values = {row: list(folded(catalog.movie(row).value(name))) for row in rows}
            expected = sorted(filter(values.get, rows), key=values.get, reverse=bool(sign))
            expected += [row for row in rows if not values[row]]
            assert sorted_by(catalog, sign + name, count, allowed, appeal).movies.tolist() == expected[:count]


def test_readers_on_other_threads_never_see_a_movie_that_no_edit_allowed():
    catalog = LiveCatalog(Catalog.of([Movie("0", "Film", attributes={"regions": ("DE",), "adult": False})]))
    filters = Filters(where=parse_where({"regions": "DE", "adult": False}))
    states = [{"regions": ["DE"], "adult": True}, {"regions": ["US"], "adult": False}]

    def edit():
        for at in range(3000):
            catalog.apply({str(1 + at // 3): {"title": f"Film {at}", "attributes": states[at % 2]}})

    with ThreadPoolExecutor(1) as thread:
        editing = thread.submit(edit)
        while not editing.done():
            assert np.flatnonzero(catalog.allowed(filters)).tolist() == [0]
            assert catalog.search("flim", filters).complete[0]
        editing.result()
