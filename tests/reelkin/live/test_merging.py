"""The live and the build's merge against a plain dictionary, under any order of writes, builds and rollbacks."""

import math
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.live_merge import merge_live
from offline.reading.assembly import assemble
from reelkin.artifacts.versions import Version
from reelkin.base.errors import InputError, StoreUnavailableError
from reelkin.catalog.columns import Catalog, Movie
from reelkin.live.model import LiveModel
from reelkin.live.records import Rating
from reelkin.live.store import LiveStore
from tests.support.site import Site

USERS, MOVIES = ["a", "b", "c", "é"], ["w", "x", "y", "z"]
users, movies = st.sampled_from(USERS), st.sampled_from(MOVIES)
stars, times = st.sampled_from([None, 0.0, 3.7]), st.sampled_from([1.0, 2.0, 3.0])
steps = st.one_of(
    st.tuples(st.just("rate"), users, movies, stars, times),
    st.tuples(st.just("remove"), users, movies, times),
    st.tuples(st.just("erase"), users),
    st.tuples(st.just("build")),
)


def dataset(rows):
    columns = {"user": pl.String, "movie": pl.String, "rating": pl.Float32, "timestamp": pl.Float64}
    return assemble(pl.DataFrame(rows, columns, orient="row"), Catalog.of([Movie("x", "The File's Title", 1990)]))[0]


def version_of(template, merged):
    """Histories need no fitting, so any model's other parts will do."""
    popularity = template.model.popularity[: len(merged.data.movies)]
    model = replace(template.model, data=merged.data, popularity=popularity)
    return Version(template.manifest.model_copy(update={"live": merged.mark}), model)


@pytest.fixture(scope="module")
def template(built):
    return built.folder.load_current()


@settings(max_examples=100)
@given(in_file=st.dictionaries(st.tuples(users, movies), st.tuples(stars, st.none() | times)), steps=st.lists(steps))
def test_every_version_shows_the_same_histories(template, tmp_path_factory, in_file, steps):
    folder = tmp_path_factory.mktemp("merge")
    configured = Site(folder, model_dir=folder).load_settings()
    data = dataset([("kept", "x", 1.0, None), *((*pair, *entry) for pair, entry in in_file.items())])
    overlays = [LiveModel(version_of(template, merge_live(data, configured)))]
    expected, file_rows = dict(in_file), dict(in_file)

    with LiveStore(configured) as store:
        for kind, *step in [*steps, ("build",)]:
            if kind == "build":
                overlays.append(LiveModel(version_of(template, merge_live(data, configured))))
                built = {user: overlays[-1].ratings(user) for user in USERS}
            elif kind == "erase":
                store.erase(step[0])
                expected, file_rows = (
                    {k: v for k, v in rows.items() if k[0] != step[0]} for rows in (expected, file_rows)
                )
            else:
                pair, time = tuple(step[:2]), step[-1]
                store.remove(*step) if kind == "remove" else store.rate([(step[0], Rating(*step[1:]))], now=0)
                if (file_rows.get(pair, (None, None))[1] or -math.inf) <= time:
                    file_rows.pop(pair, None)
                    expected.pop(pair, None)
                    if kind == "rate":
                        expected[pair] = (step[2], time)
            for live in overlays:
                live.catch_up(store)

    assert {(user, movie): (*entry,) for user in USERS for movie, *entry in built[user]} == expected
    assert all(history == sorted(history, key=lambda rating: rating.time or 0) for history in built.values())
    with_history = sorted({"kept", *(user for user, _ in expected)})
    assert list(overlays[-1].model.data.users) == with_history
    assert list(overlays[-1].model.data.movies) == sorted({"x", *(movie for _, movie in expected)})
    for live in overlays:
        assert {user: live.ratings(user) for user in USERS} == built
        assert live.user_ids() == with_history
        for user in USERS:
            rated = [rating.movie for rating in built[user] if rating.movie in live.movies.rated_rows]
            assert [live.model.data.movies[row] for row in live.viewer(user, 0).history.movies] == rated


def test_a_build_needs_no_database_and_makes_none(tmp_path):
    data = dataset([("a", "x", 1.0, None)])
    for url in ("", f"sqlite:///{tmp_path}/later.db"):
        merged = merge_live(data, Site(tmp_path, database_url=url).load_settings())
        assert merged.data is data
        assert merged.mark is None
    assert list(tmp_path.iterdir()) == []


def test_a_configured_database_that_is_out_of_reach_fails_the_build(tmp_path):
    (tmp_path / "junk.db").write_text("not a database" * 100)
    for name in ("unmounted/live.db", "junk.db"):
        configured = Site(tmp_path, database_url=f"sqlite:///{tmp_path / name}").load_settings()
        with pytest.raises(StoreUnavailableError, match=name):
            merge_live(dataset([("a", "x", 1.0, None)]), configured)


def test_catalog_changes_merge_by_field_and_a_movie_that_loses_its_last_rating_stays_known(tmp_path):
    configured = Site(tmp_path, model_dir=tmp_path).load_settings()
    data = dataset([("a", "x", 1.0, None), ("b", "y", 1.0, None)])
    with LiveStore(configured) as store:
        store.change_movie("x", {"hidden": True})
        store.erase("b")
        merged = merge_live(data, configured).data
        assert list(merged.catalog) == [Movie("x", "The File's Title", 1990, hidden=True), Movie("y")]
        assert merged.ratings.times is None
        store.erase("a")
    with pytest.raises(InputError, match="nothing to build from"):
        merge_live(data, configured)


def test_a_command_sees_the_live_changes_with_or_without_a_database(template, tmp_path):
    configured = Site(tmp_path, model_dir=tmp_path).load_settings()
    assert LiveModel.read_once(template, configured).user_ids() == list(template.model.data.users)
    with LiveStore(configured) as store:
        store.erase("s0")
    assert set(template.model.data.users) - set(LiveModel.read_once(template, configured).user_ids()) == {"s0"}
