"""The live model and the build's merge against plain dictionaries, under any order of writes, builds and rollbacks."""

import math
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
from reelkin.data.events import Kind
from reelkin.data.scale import Scale
from reelkin.live.model import LiveModel
from reelkin.live.records import Event, history_of
from reelkin.live.store import Arrival, LiveStore
from tests.support.site import Site

USERS, MOVIES = ["a", "b", "é"], ["x", "y", "z"]
STRENGTHS = {"SAVED": 0, "DISMISSED": 0, "STARTED": 1, "WATCHED": 2, "LIKED": 3, "DISLIKED": 3, 1.0: 3, 4.5: 3}
NOW = 2.5

users, movies, doings = st.sampled_from(USERS), st.sampled_from(MOVIES), st.sampled_from(list(STRENGTHS))
times = st.sampled_from([None, 1.0, 2.0, 3.0])
steps = st.one_of(
    *[st.tuples(st.just("send"), users, movies, doings, times)] * 3,
    st.tuples(st.just("remove"), users, movies),
    st.tuples(st.just("erase"), users),
    st.tuples(st.sampled_from(["build", "learn"])),
)


def kind_and_stars(doing):
    return (Kind[doing], math.nan) if isinstance(doing, str) else (Kind.WATCHED, doing)


def doings_of(history):
    return [
        Kind(kind).name if math.isnan(stars) else stars
        for kind, stars in zip(history.kinds, history.stars.tolist(), strict=True)
    ]


def dataset(rows):
    """From {(user, movie): (doing, time)}."""
    columns = {"user": pl.String, "movie": pl.String, "kind": pl.UInt8, "rating": pl.Float32, "timestamp": pl.Float64}
    table = [(*pair, *kind_and_stars(doing), time) for pair, (doing, time) in rows.items()]
    table = pl.DataFrame(table, columns, orient="row").with_columns(pl.col("rating").fill_nan(None))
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
    """Checks the order of each history, and that the single look-ups agree with it."""
    found = {}
    for user in USERS:
        history = live.history(user)
        assert (np.diff(np.nan_to_num(history.times, nan=0)) >= 0).all()
        assert len(set(history.movies)) == len(history.movies) <= live.history_length(user)
        kinds = {live.catalog.id(row): kind for row, kind in zip(history.movies, history.kinds, strict=True)}
        assert {movie: held.kind for movie in MOVIES if (held := live.held(user, movie))} == kinds
        found |= {(user, movie): doing for movie, doing in zip(kinds, doings_of(history), strict=True)}
    return found


def send(from_input, live, pair, doing, time):
    """The rules, on dictionaries of (doing, time)."""
    dated, time = time is not None, time or NOW
    old, old_time = live.get(pair, ("SAVED", 0))
    lead = STRENGTHS[doing] - STRENGTHS[old]
    if lead < 0 or (lead == 0 and dated and isinstance(doing, str) and old_time > time):
        return
    rival, rival_time = from_input.get(pair, ("SAVED", 0))
    if not dated and STRENGTHS[doing] < 3:
        time = max(time, old_time * (lead == 0), (rival_time or 0) * (STRENGTHS[doing] == STRENGTHS[rival]))
    live[pair] = doing, time
    if (STRENGTHS[doing], time if dated else math.inf) >= (STRENGTHS[rival], rival_time or 0):
        from_input.pop(pair, None)


@settings(max_examples=150)
@given(rows=st.dictionaries(st.tuples(users, movies), st.tuples(doings, times)), steps=st.lists(steps, min_size=8))
def test_every_version_shows_the_same_histories(manifest, empty_database, tmp_path_factory, rows, steps):
    folder = tmp_path_factory.mktemp("merge")
    (folder / "live.db").write_bytes(empty_database)
    configured, data = Site(folder, model_dir=folder).load_settings(), dataset({("kept", "x"): (1.0, None)} | rows)

    def build():
        merge = LiveMerge(configured, None)
        return Version(manifest.model_copy(update={"live": merge.mark}), Unfitted(merge.merge(data)[0]))

    from_input, sent, versions = dict(rows), {}, [build()]
    with LiveStore(configured) as store:
        followers = [LiveModel(versions[0]).caught_up(store)]
        for action, *step in [*steps, ("build",)]:
            pair = tuple(step[:2])
            if action == "build":
                versions.append(build())
                followers.append(LiveModel(versions[-1]))
            elif action == "learn":
                followers[0].learn()
            elif action == "send":
                event = Event(*pair, *kind_and_stars(step[2]), step[3])
                store.write([Arrival(event, NOW, followers[0].held(*pair, after=NOW))])
                if step[3] is None or not store.has_erased(step[0]):
                    send(from_input, sent, pair, *step[2:])
            else:
                if action == "erase":
                    store.erase(step[0], until=3.0)
                else:
                    store.write([Arrival(Event(*pair, None), NOW, followers[0].held(*pair, after=NOW))])
                from_input, sent = (
                    {k: v for k, v in one.items() if k[: len(pair)] != pair} for one in (from_input, sent)
                )
            followers = [live.caught_up(store) for live in followers]
            assert shown(followers[0]) == {pair: doing for pair, (doing, _) in (sent | from_input).items()}
        restarted = LiveModel(versions[0]).caught_up(store)

    expected = shown(followers[0])
    with_history = sorted({"kept", *(user for user, _ in expected)})
    assert list(versions[-1].model.data.users) == with_history
    for live in (*followers, restarted):
        assert (shown(live), live.user_ids()) == (expected, with_history)
        live.learn()
        if changes := live.model.changes:
            assert len(live.model.data.ratings) - len(changes.dropped) + len(changes.users) == len(expected) + 1
    for user in USERS:
        ran, fresh = ([live.catalog.id(row) for row in live.history(user).movies] for live in (followers[0], restarted))
        assert ran == fresh


@given(st.lists(st.tuples(st.integers(-1, 3), doings, times)))
def test_a_visitors_strongest_event_holds_and_then_the_newest(entries):
    holding = {}
    for at, (row, doing, time) in enumerate(entries):
        old, old_time, _ = holding.get(row, ("SAVED", None, 0))
        if row >= 0 and (STRENGTHS[doing], not (time and old_time and old_time > time)) >= (STRENGTHS[old], True):
            holding[row] = doing, time, at
    table = np.array([(row, *kind_and_stars(doing), time) for row, doing, time in entries], float).reshape(-1, 4).T
    history = history_of(
        table[0].astype(np.int32), table[2].astype(np.float32), table[3].copy(), table[1].astype(np.uint8)
    )
    in_order = sorted(holding, key=lambda row: (holding[row][1] or 0, holding[row][2]))
    assert (history.movies.tolist(), doings_of(history)) == (in_order, [holding[row][0] for row in in_order])


def test_a_build_needs_no_database_and_makes_none(tmp_path):
    data = dataset({("a", "x"): (1.0, None)})
    for url in ("", f"sqlite:///{tmp_path}/later.db"):
        merge = LiveMerge(Site(tmp_path, database_url=url).load_settings(), None)
        assert (merge.merge(data), merge.mark) == ((data, []), None)
    assert list(tmp_path.iterdir()) == []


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
        LiveMerge(configured, None).merge(dataset({("a", "x"): (1.0, None)}))
