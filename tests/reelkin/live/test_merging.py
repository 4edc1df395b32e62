"""The live model and the build's merge against plain dictionaries, under any order of writes, builds and rollbacks."""

import math
import weakref
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.dataset.assembly import assemble
from offline.live_merge import LiveMerge
from reelkin.artifacts.versions import Version
from reelkin.base.errors import InputError, StoreUnavailableError
from reelkin.catalog.movie import Movie
from reelkin.data.events import DAY, Action, Kind
from reelkin.data.facts import NO_KIND
from reelkin.data.scale import Scale
from reelkin.live.model import LiveModel
from reelkin.live.records import Arrival, Event
from reelkin.live.store import LiveStore
from tests.support.site import Site
from tests.support.viewing import DOINGS, reference, summary

USERS, MOVIES = ["a", "b", "é"], ["x", "y"]
NOW = 5.0 * DAY

users, movies, doings = st.sampled_from(USERS), st.sampled_from(MOVIES), st.sampled_from(DOINGS)
times = st.sampled_from([None, 2.0 * DAY, 4.0 * DAY, 6.0 * DAY])
steps = st.one_of(
    *[st.tuples(st.just("send"), users, movies, doings, times)] * 4,
    st.tuples(st.just("remove"), users, movies),
    st.tuples(st.just("erase"), users),
    st.tuples(st.sampled_from(["build", "learn"])),
)


def dataset(rows):
    """From (user, movie, (action, value), time)."""
    columns = {"user": pl.String, "movie": pl.String, "action": pl.UInt8, "rating": pl.Float32, "timestamp": pl.Float64}
    table = pl.DataFrame([(user, movie, *doing, time) for user, movie, doing, time in rows], columns, orient="row")
    table = table.with_columns(pl.col("rating").fill_nan(None))
    return assemble(table, [Movie("x", "The Input's Title", 1990)], scale=Scale(1.0, 5.0))


@dataclass(frozen=True)
class Unfitted:
    """Histories need no fitting. This keeps what a model would have learned from."""

    data: object
    changes: object = None

    def with_ratings(self, changes, _movie_count):
        return replace(self, changes=changes)

    def with_movies(self, _movies):
        return self


@pytest.fixture(scope="module")
def manifest(built):
    return built.folder.manifests()[0]


@pytest.fixture(scope="module")
def empty_database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    with LiveStore(Site(folder, model_dir=folder).load_settings()) as store:
        store.take_mark()
    return (folder / "live.db").read_bytes()


def shown(live):
    """Checks that each history is in order, and that it and the single look-ups agree with the facts."""
    found = {}
    for user in USERS:
        history, facts = live.history(user), live.facts(user)
        assert (np.diff(np.nan_to_num(history.times, nan=0)) >= 0).all()
        assert history.movies.tolist() == facts["movie"][facts["kind"] != NO_KIND].tolist()
        for one in facts:
            movie = live.catalog.id(one["movie"])
            found[user, movie] = summary(one)
            assert summary(live.facts(user, movie)[0]) == summary(one)
    return found


def learned(live):
    """The ratings as the model's live signals see them."""
    live.learn()
    ratings, changes = live.model.data.ratings, live.model.changes
    kept = np.setdiff1d(np.arange(len(ratings)), changes.dropped if changes else [])
    return sorted([*ratings.kinds[kept].tolist(), *(changes.kinds.tolist() if changes else ())])


@settings(max_examples=150)
@given(rows=st.lists(st.tuples(users, movies, doings, times)), steps=st.lists(steps, min_size=10))
def test_every_version_shows_the_same_facts(manifest, empty_database, tmp_path_factory, rows, steps):
    def build(*, is_input):
        merge = LiveMerge(configured, None)
        built = merge.merge(data, is_input=is_input).dataset()
        return Version(manifest.model_copy(update={"live": merge.mark}), Unfitted(built))

    def expected():
        return {pair: facts for pair, events in everything.items() if (facts := reference(events))}

    folder = tmp_path_factory.mktemp("merge")
    (folder / "live.db").write_bytes(empty_database)
    configured, data = Site(folder, model_dir=folder).load_settings(), dataset([("kept", "x", DOINGS[0], None), *rows])
    everything = defaultdict(list)
    for user, movie, doing, time in rows:
        everything[user, movie].append((*doing, time or -math.inf))

    first = build(is_input=True)
    with LiveStore(configured) as store:
        followers = [LiveModel(first).caught_up(store)]
        for action, *step in [*steps, ("build",)]:
            pair = tuple(step[:2])
            if action == "build":
                followers.append(LiveModel(build(is_input=False)))
                assert shown(LiveModel(build(is_input=True))) == expected(), "handing over changes nothing at first"
            elif action == "learn":
                followers[0].learn()
            elif action == "erase":
                store.erase(step[0], until=7.0 * DAY)
                for movie in MOVIES:
                    everything[step[0], movie] = []
            else:
                event = Event(*pair, *step[2], step[3]) if action == "send" else Event(*pair, Action.FORGET)
                entries = store.write([Arrival(event, followers[0].after_all(*pair, NOW))]).entries
                if action == "remove":
                    everything[pair] = []
                elif event.time is None:
                    everything[pair].append((*step[2], entries.packed["time"].item(0)))
                elif not store.has_erased(event.user) and len(entries.users):
                    everything[pair].append(event[2:])
                elif not store.has_erased(event.user):
                    everything[pair].insert(0, event[2:])  # a retry, or one that is outdated
            followers = [live.caught_up(store) for live in followers]
            assert shown(followers[0]) == expected()
        restarted = LiveModel(first).caught_up(store)

    kinds = sorted(facts["kind"] for facts in expected().values() if facts["kind"] != NO_KIND)
    with_history = sorted({"kept", *(user for (user, _), facts in expected().items() if facts["kind"] != NO_KIND)})
    for live in (*followers, restarted):
        assert (shown(live), live.user_ids(), learned(live)) == (expected(), with_history, [Kind.WATCHED, *kinds])
    for user in USERS:
        assert followers[0].history(user).movies.tolist() == restarted.history(user).movies.tolist()


def test_a_build_needs_no_database_and_makes_none(tmp_path):
    data = dataset([("a", "x", DOINGS[0], None)])
    for url in ("", f"sqlite:///{tmp_path}/later.db"):
        merge = LiveMerge(Site(tmp_path, database_url=url).load_settings(), None)
        merged = merge.merge(data)
        assert (merged.dataset().ratings is data.ratings, merged.summary, merge.mark) == (True, [], None)
    assert list(tmp_path.iterdir()) == []


def test_a_merge_of_live_changes_lets_the_ratings_of_the_input_go(tmp_path):
    configured, data = (
        Site(tmp_path, model_dir=tmp_path).load_settings(),
        dataset([(u, "x", DOINGS[0], None) for u in "ab"]),
    )
    with LiveStore(configured) as store:
        store.erase("a", until=0)
    merged, ratings = LiveMerge(configured, None).merge(data), weakref.ref(data.ratings)
    del data
    assert ratings() is None
    assert list(merged.dataset().users) == ["b"]


def test_a_configured_database_that_is_out_of_reach_fails_the_build(tmp_path):
    (tmp_path / "junk.db").write_text("not a database" * 100)
    for name in ("unmounted/live.db", "junk.db"):
        with pytest.raises(StoreUnavailableError, match=name):
            LiveMerge(Site(tmp_path, database_url=f"sqlite:///{tmp_path / name}").load_settings(), None)


def test_there_is_nothing_to_build_from_once_everyone_is_erased(tmp_path):
    configured = Site(tmp_path, model_dir=tmp_path).load_settings()
    with LiveStore(configured) as store:
        store.erase("a", until=0)
    with pytest.raises(InputError, match="nothing to build from"):
        LiveMerge(configured, None).merge(dataset([("a", "x", DOINGS[0], None)]))
