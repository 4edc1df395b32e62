"""Playback as a streaming service reports it."""

import math
import random
import sqlite3
import time
from contextlib import closing
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reelkin.data.events import DAY, EVENT, Action, Kind
from reelkin.data.facts import facts_of, history_of
from reelkin.data.folding import holding
from reelkin.live.model import LiveModel
from reelkin.live.records import Arrival, Event
from reelkin.live.store import LiveStore
from tests.support.site import SPACE, THEN, WESTERNS, await_model, history, listed, ok, planted_ratings, refusal
from tests.support.viewing import DOINGS, reference, summary

NO_SHOWS = np.empty(0, np.int32)

# For each movie its events, as (type or stars, progress, day), and the item that they leave.
STORIES = [
    ([("play", 0.35, 1)], {"type": "play", "progress": 0.35}),
    ([("play", 0.55, 1), ("play", 0.2, 2)], {"type": "play", "progress": 0.2, "furthest": 0.55}),
    ([("save", None, 1), ("play", 0.9, 2)], {"type": "play", "progress": 0.9}),
    ([("play", None, 1), ("save", None, 2)], {"saved": True}),
    ([("play", 1, 1), ("play", 1, 9)], {"progress": 1, "rewatched": True}),
    ([("like", None, 1), ("play", 1, 2), ("play", 0.03, 9)], {"type": "like", "progress": 0.03, "rewatched": True}),
    ([(4.5, None, 1), ("save", None, 2), ("unsave", None, 3)], {"rating": 4.5}),
    ([(1.5, None, 1), (4.5, None, 2), ("save", None, 3)], {"rating": 4.5, "saved": True}),
    ([("play", 0.3, 1), (2, None, 2), ("unrate", None, 3)], {"type": "play", "progress": 0.3}),
    ([("play", 0.3, 1), ("dismiss", None, 2)], {"type": "play", "progress": 0.3, "dismissed": True}),
    ([("dismiss", None, 1), ("play", 0.3, 2)], {"type": "play", "progress": 0.3}),
    ([("save", None, 1), ("dismiss", None, 2), ("undismiss", None, 3)], {"type": "save", "saved": True}),
    ([("like", None, 1), ("unrate", None, 2)], None),
]
ENTRIES = [
    {"movie": movie, "timestamp": THEN + day * DAY + at}
    | ({"type": what} if isinstance(what, str) else {"rating": what})
    | ({} if progress is None else {"progress": progress})
    for at, (movie, (events, _)) in enumerate(zip(SPACE, STORIES, strict=False))
    for what, progress, day in events
]


def send(client, user, *entries):
    ok(client.post("/ratings", json={"ratings": [entry | {"user": user} for entry in entries]}))


def items(client, user):
    return ok(client.get(f"/users/{user}/ratings"))["items"]


def ranked(client, user):
    return listed(client.get(f"/users/{user}/recommendations", params={"n": 100}))


def events_of(rows):
    """From (movie row, action, value, time)."""
    events = np.array([(0, movie, time, value, action) for movie, action, value, time in rows], EVENT)
    return events.take(events["time"].argsort(kind="stable"))


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(DOINGS), st.sampled_from([-math.inf, DAY, 1.5 * DAY, 4 * DAY]))), st.data())
def test_the_fold_follows_the_rules_and_forgets_nothing_that_a_later_event_needs(doings, data):
    rows = [(0, *doing, time) for doing, time in doings]
    cut = data.draw(st.integers(0, len(rows)))
    early = events_of(rows[:cut])
    kept = [(movie, action, value, time) for _, movie, time, value, action in early[holding(early)].tolist()]
    assert len(kept) <= 6
    expected = reference([row[1:] for row in rows])
    for some in (rows, kept + rows[cut:]):
        assert [summary(one) for one in facts_of(events_of(some), NO_SHOWS)] == [expected] * bool(expected)


def test_a_file_the_api_in_any_order_and_a_visitor_give_the_same(site, client):
    send(client, "batch", *ENTRIES)
    for entry in random.Random(0).sample(ENTRIES * 2, 2 * len(ENTRIES)):
        send(client, "shuffled", entry)
    expected = items(client, "batch")
    undated = {
        item["movie"]: {name: item[name] for name in item.keys() - {"movie", "title", "timestamp", "played_at"}}
        for item in expected
    }
    assert undated == {movie: {"rating": None} | item for movie, (_, item) in zip(SPACE, STORIES, strict=False) if item}
    send(client, "copy", *expected)
    assert items(client, "shuffled") == items(client, "copy") == expected
    for entries in (ENTRIES, expected):
        assert listed(client.post("/recommendations", json={"ratings": entries, "n": 100})) == ranked(client, "batch")

    columns = ["movie", "rating", "timestamp", "type", "progress"]
    rows = [(*row, "", "") for row in planted_ratings()]
    rows += [("file", *(entry.get(name, "") for name in columns)) for entry in ENTRIES]
    lines = ["user,movie,rating,timestamp,event,progress", *(",".join(map(str, row)) for row in rows)]
    (site.path / "events.csv").write_text("\n".join(lines), encoding="utf-8")
    await_model(client, site.build("--ratings", str(site.path / "events.csv")))
    assert items(client, "file") == items(client, "batch") == expected


def test_events_with_no_time_count_in_the_order_given(client):
    entries = [{"movie": "space0", **more} for more in ({}, {"progress": 0.4}, {"progress": 0.2}, {"type": "save"})]
    send(client, "new", *entries)
    (item,) = items(client, "new")
    assert (item["progress"], item["rewatched"], item["saved"]) == (0.2, True, True)


def test_a_start_says_nothing_until_it_is_abandoned_or_dismissed(site):
    def kinds():
        return LiveModel.read_once(site.folder.load_current(), site.load_settings()).viewer("new", now).history.kinds

    now = time.time()
    with site.client() as client:
        for movie, days, progress in zip(SPACE, (15, 15, 13, 3, 15), (0.12, 0.5, 0.12, 0.12, 0.05), strict=False):
            send(client, "new", {"movie": movie, "progress": progress, "timestamp": now - days * DAY})
        send(client, "curious", {"movie": "space0", "progress": 0.3})
        assert ok(client.get("/users/curious/recommendations"))["source"] == "popular"
        send(client, "new", {"movie": "space3", "type": "dismiss"})
        assert set(SPACE[:5]) & set(ranked(client, "new")) == {"space4"}
    for _ in ("live", "built"):
        assert kinds().tolist() == [Kind.ABANDONED, Kind.WATCHED, Kind.STARTED, Kind.DISMISSED]
        site.build("--space=cosine")


def test_a_fresh_start_changes_no_score(client):
    def scores(*entries, **options):
        body = {"ratings": [{"movie": "space0", "timestamp": THEN}, *entries], **options}
        return ok(client.post("/recommendations", json=body))["items"]

    assert scores({"movie": "western0", "progress": 0.3}) == scores(exclude=["western0"])


@pytest.mark.parametrize(
    "more", [{"timestamp": THEN}, {"type": "dismiss", "progress": None}], ids=["left", "dismissed"]
)
def test_quitting_movies_counts_against_their_like(client, more):
    def score_of_the_rest():
        items = ok(client.get("/users/new/recommendations", params={"n": 100}))["items"]
        return sum(item["score"] for item in items if item["movie"] in SPACE[10:])

    send(client, "new", *({"movie": movie} for movie in (SPACE[0], SPACE[1], WESTERNS[0])))
    before = score_of_the_rest()
    starts = [{"movie": movie, "progress": 0.12} for movie in SPACE[2:10]]
    send(client, "new", *(start | {"timestamp": THEN} for start in starts), *(start | more for start in starts))
    assert score_of_the_rest() < before


def test_reports_of_progress_neither_pile_up_nor_hold_reads_up(site):
    with LiveStore(site.load_settings()) as store:
        live = LiveModel(site.folder.load_current()).caught_up(store)
        pressing = []
        for percent in range(1, 101):
            live.learn()
            live.take_commit(store.write([Arrival(Event("s0", "unrated", Action.PLAY, percent / 100), time.time())]))
            pressing += [percent] * live.has_to_learn
        for percent in range(400, 500):
            live.take_commit(store.write([Arrival(Event("s0", "unrated", Action.PLAY, percent / 1000), time.time())]))
    with closing(sqlite3.connect(site.folder.path / "live.db")) as database:
        assert database.execute("SELECT count(*) FROM reelkin_events").fetchone() == (3,)
    assert (pressing, live.facts("s0", "unrated")["progress"]) == ([50], np.float32(0.499))
    assert len(live.events("s0", "unrated")) < 20


def test_episodes_speak_for_their_show():
    shows = np.array([-1, 0, 0, -1, 3], np.int32)
    play, dismiss = Action.PLAY, (Action.DISMISS, math.nan)
    events = events_of([(0, *dismiss, 1), (1, play, 1, 2), (4, play, 0.2, 3), (2, play, 0.05, 4), (5, play, 1, 5)])
    taste = history_of(events, shows)
    assert (taste.movies.tolist(), taste.kinds.tolist()) == ([3, 0, 5], [Kind.STARTED, Kind.WATCHED, Kind.WATCHED])
    assert facts_of(events, shows)["movie"].tolist() == [1, 4, 2, 5]


def test_the_scoreboard_judges_a_show_once_and_a_movie_once(client):
    episodes = [
        {"movie": f"e{at}", "title": "Episode", "attributes": {"parent": "unrated", "episode": at}} for at in (1, 2)
    ]
    ok(client.post("/movies", json={"movies": episodes}))
    for movie, progress in product(("e1", "e2", "space0"), (0.05, 0.3, 0.6, 1)):
        send(client, "new", {"movie": movie, "progress": progress})
    assert [day["watches"] for day in ok(client.get("/scoreboard"))["days"]] == [2]


def test_a_visitors_history_moves_to_an_account(built, tmp_path, database_url):
    site = built.copy_to(tmp_path, database_url=database_url)
    with site.client() as client:
        await_model(client, site.build("--space=cosine", rows=[*planted_ratings(), ("guest", "western0", 2, None)]))
        send(client, "guest", {"movie": "space0", "rating": 2, "timestamp": THEN}, {"movie": "space1", "progress": 0.4})
        send(client, "ada", {"movie": "space0", "rating": 4}, {"movie": "space1", "type": "save"})
        assert ok(client.post("/users/ada/merge", json={"from": "guest"})) == {"moved": 3}
        assert ok(client.post("/users/ada/merge", json={"from": "guest"})) == {"moved": 0}
        assert "same user" in refusal(client.post("/users/ada/merge", json={"from": "ada"}), 422)
        for _ in ("at once", "after a build"):
            assert (history(client, "ada"), items(client, "guest")) == (
                {"western0": 2, "space0": 4, "space1": None},
                [],
            )
            assert items(client, "ada")[-1].items() >= {"progress": 0.4, "saved": True}.items()
            assert all(math.isfinite(item["score"]) for item in ok(client.get("/movies?sort=trending"))["items"])
            await_model(client, site.build("--space=cosine", rows=[*planted_ratings(), ("guest", "western0", 2, None)]))
        assert ok(client.get("/erasures"))["items"] == []


def test_a_merged_visitor_is_nobodys_neighbor(client):
    def neighbors(user):
        return {item["user"] for item in ok(client.get(f"/users/{user}/neighbors?n=64"))["items"]}

    assert "s0" in neighbors("s1")
    ok(client.post("/users/ada/merge", json={"from": "s0"}))
    assert "s1" in neighbors("ada")
    assert "s0" not in neighbors("ada") | neighbors("s1")


def test_erasing_an_account_erases_the_visitors_that_it_came_from(built, tmp_path, database_url):
    site = built.copy_to(tmp_path, database_url=database_url)
    with site.client() as client, LiveStore(site.load_settings()) as store:
        send(client, "phone", {"movie": "space0"})
        for visitor, user in (("s0", "phone"), ("phone", "ada")):
            ok(client.post(f"/users/{user}/merge", json={"from": visitor}))
        send(client, "phone", {"movie": "western3", "rating": 4})  # someone else's, on the same device
        ok(client.delete("/users/ada"))
        with store.database.transaction():
            assert store.database.execute("SELECT user_id, movie_id FROM reelkin_events") == [("phone", "western3")]
        assert {one["user"] for one in ok(client.get("/erasures"))["items"]} == {"ada", "phone", "s0"}
        for _ in ("at once", "after a build"):
            assert [history(client, user) for user in ("ada", "s0", "phone")] == [{}, {}, {"western3": 4}]
            await_model(client, site.build("--space=cosine"))
        send(client, "tablet", {"movie": "space1", "timestamp": THEN}, {"movie": "space2"})
        assert ok(client.post("/users/ada/merge", json={"from": "tablet"})) == {"moved": 1}
        assert list(history(client, "ada")) == ["space2"]
