import time
from datetime import UTC, datetime

import pytest
from scipy.stats import binomtest

from reelkin.data.events import DAY
from reelkin.live import scoreboard
from tests.support.cinema import FILMS
from tests.support.site import THEN, history, listed, ok


def days(client):
    return ok(client.get("/scoreboard"))["days"]


def rate(client, *ratings):
    keys = "user", "movie", "timestamp"
    ok(client.post("/ratings", json={"ratings": [dict(zip(keys, one, strict=False), rating=4) for one in ratings]}))


def test_watches_are_judged_by_the_lists_of_just_before_and_outlast_a_restart(site):
    hits = trending_hits = 0
    with site.client() as client:
        assert days(client) == []
        for place in range(0, 24, 2):
            user = f"Western-{place}"
            own = listed(client.get(f"/users/{user}/recommendations", params={"n": 30}))
            trending = listed(client.get("/movies", params={"sort": "trending", "exclude": [*history(client, user)]}))
            hits, trending_hits = hits + (place < 10), trending_hits + (own[place] in trending)
            rate(client, (user, own[place]))
    with site.client() as client:
        [day], metrics = days(client), client.get("/metrics").text
    assert (day["day"], day["watches"]) == (datetime.now(UTC).date().isoformat(), 12)
    for name, count in (("hit_rate", hits), ("trending_hit_rate", trending_hits)):
        assert day[name] == count / 12
        assert day[f"{name}_interval"] == pytest.approx(binomtest(count, 12).proportion_ci(method="wilson"), abs=1e-4)
        assert f'reelkin_scoreboard_{name}{{day="{day["day"]}"}} {count / 12}' in metrics


def test_only_a_watch_that_is_news_counts(client):
    seen = next(iter(history(client, "Horror-0")))
    rate(client, ("Horror-0", seen), ("old", "Horror0", THEN - DAY))
    rate(client, *(("importer", movie) for movie in FILMS))
    rate(client, ("diarist", "Horror0", time.time() - 9 * DAY), ("diarist", "Horror1"))
    events = [{"type": "save"}, {"type": "dismiss"}, {"type": "play", "progress": 0.01}]
    ok(client.post("/events", json={"events": [{"user": "ada", "movie": "Family0", **event} for event in events]}))
    ok(client.delete(f"/users/Horror-0/ratings/{seen}"))
    assert days(client) == []
    assert ok(client.get("/scoreboard"))["unjudged"] == 1 + len(FILMS) + 2
    for _ in range(2):
        ok(client.post("/events", json={"events": [{"user": "ada", "movie": "Family0", "type": "play"}] * 2}))
    assert [day["watches"] for day in days(client)] == [1]


def test_a_replay_scores_by_its_own_days(client):
    start = 1_700_000_000
    for at in range(3):
        rate(client, (f"new-{at}", "Family0", start + DAY * (at // 2)))
    assert [(day["day"], day["watches"]) for day in days(client)] == [("2023-11-14", 2), ("2023-11-15", 1)]
    assert [day["day"] for day in ok(client.get("/scoreboard", params={"days": 1}))["days"]] == ["2023-11-15"]


def test_a_flood_is_sampled(site, monkeypatch):
    monkeypatch.setattr(scoreboard, "_SAVED_UP", 0.005)
    with site.client() as client:
        rate(client, *((f"new-{number}", "Family0") for number in range(5_000)))
        assert 0 < days(client)[0]["watches"] < 5_000
