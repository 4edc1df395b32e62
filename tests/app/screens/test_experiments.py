import time

import pytest

from reelkin.live.experiments import drop_spent_enrollments
from reelkin.live.store import LiveStore
from tests.support.cinema import FILMS
from tests.support.commands import run
from tests.support.site import eventually, ok, refusal

MOVIES = list(FILMS)


def start(client, name="trial", page="home", **pages):
    pages = pages or {"ours": None, "reelkin": "home"}
    variants = [{"name": name, "share": 1, "page": page} for name, page in pages.items()]
    return client.put(f"/experiments/{name}", json={"page": page, "variants": variants})


def variant_of(client, user):
    [item] = ok(client.get(f"/users/{user}/experiments"))["items"]
    return item["variant"]


def play(client, plays, **more):
    events = [{"user": user, "movie": movie, "type": "play", **more} for user, movie in plays]
    ok(client.post("/events", json={"events": events}))


def figures(client):
    variants = ok(client.get("/experiments/trial"))["variants"]
    return {one["name"]: (one["users"], round(one["users"] * one["watches_per_user"])) for one in variants}


def test_users_get_their_variants_page_on_every_replica_until_it_is_stopped(site, database_url):
    kinds = {"ours": [], "charts": ["trending"], "picks": ["for_you"]}
    with site.client(database_url=database_url) as client, site.client(database_url=database_url) as replica:
        for page, kind in (("front", "new"), ("charts", "trending"), ("picks", "for_you")):
            ok(client.put(f"/pages/{page}", json={"rows": [{"kind": kind}]}))
        ok(start(client, page="front", ours=None, charts="charts", picks="picks"))
        eventually(lambda: ok(replica.get("/users/Horror-0/experiments"))["items"])
        users = {user: variant_of(client, user) for user in (f"Horror-{number}" for number in range(30))}
        for user, variant in users.items():
            home = ok(replica.get(f"/users/{user}/home?page=front"))
            assert (home["experiment"], home["variant"]) == ("trial", variant)
            assert [row["kind"] for row in home["rows"]] == kinds[variant]
        assert "variant" not in ok(client.get("/users/other/home"))
        assert "variant" not in ok(client.post("/users/other/home?page=front", json={"rows": [{"kind": "new"}]}))
        counts = {name: (list(users.values()).count(name), 0) for name in kinds}
        assert figures(client) == figures(replica) == counts
        assert "'trial' is using page 'charts'" in refusal(client.delete("/pages/charts"), 409)

        result = ok(client.post("/experiments/trial/stop"))
        play(client, [("Horror-0", "Family0")])
        assert ok(replica.get("/experiments"))["items"] == [result] == [ok(client.post("/experiments/trial/stop"))]
        assert [row["kind"] for row in ok(replica.get("/users/Horror-0/home?page=front"))["rows"]] == ["new"]
        with LiveStore(site.load_settings(database_url=database_url)) as store:
            assert [drop_spent_enrollments(store.database) for _ in range(2)] == [True, False]
        ok(client.delete("/experiments/trial"))
        refusal(replica.get("/experiments/trial"), 404)


def test_the_measure_is_watches_by_any_route_from_enrollment(client):
    ok(start(client))
    play(client, [("ada", MOVIES[0]), ("ada", MOVIES[1]), ("stranger", MOVIES[0])])
    variant = variant_of(client, "ada")
    assert figures(client)[variant] == (1, 0)
    play(client, [("ada", MOVIES[2])], timestamp=time.time() - 60)
    play(client, [("ada", MOVIES[3])], progress=0.2)
    play(client, [("ada", MOVIES[4])], type="save")
    assert figures(client)[variant] == (1, 0)
    for progress in (0.6, 0.7, 1):
        play(client, [("ada", MOVIES[5]), ("ada", MOVIES[0])], progress=progress, list="newsletter")
    ok(client.put(f"/users/ada/ratings/{MOVIES[6]}", json={"rating": 4}))
    assert figures(client)[variant] == (1, 3)
    play(client, [("ada", movie) for movie in MOVIES])
    assert figures(client)[variant] == (1, 20)
    ok(client.delete("/users/ada"))
    assert figures(client)[variant] == (0, 0)
    assert variant_of(client, "ada") == variant
    assert figures(client)[variant] == (1, 0)


def test_an_account_keeps_the_variant_that_it_had_as_a_visitor(site, database_url):
    accounts = [f"account-{number}" for number in range(12)]
    with site.client(database_url=database_url) as client:
        ok(start(client))
        variants = [variant_of(client, f"visiting-{account}") for account in accounts]
        variants[0] = variant_of(client, accounts[0])
        play(client, [(f"visiting-{account}", "Family0") for account in accounts])
        for account in accounts:
            ok(client.post(f"/users/{account}/merge", json={"from": f"visiting-{account}"}))
    with site.client(database_url=database_url) as client:
        assert [variant_of(client, account) for account in accounts] == variants
        assert figures(client) == {name: (variants.count(name),) * 2 for name in ("ours", "reelkin")}


def test_a_running_experiment_cannot_be_changed_or_doubled(client):
    started = ok(start(client))["started"]
    assert ok(start(client))["started"] == started
    assert "can't be changed" in refusal(start(client, a="home", b=None), 409)
    assert "'trial' is running on page 'home'" in refusal(start(client, "second"), 409)
    assert "variants[1].page: there is no page 'gone'" in refusal(start(client, "second", a=None, b="gone"), 422)
    ok(client.post("/experiments/trial/stop"))
    assert "can't be started again" in refusal(start(client), 409)
    ok(start(client, "second"))


@pytest.mark.parametrize(
    ("variants", "words"),
    [([("a", 1)], "at least 2"), ([("a", 1), ("a", 1)], "a name of its own"), ([("a", 0.1), ("b", 0.1)], "add up")],
)
def test_variants_that_make_no_sense_are_refused(reader, variants, words):
    body = {"page": "home", "variants": [{"name": name, "share": share, "page": None} for name, share in variants]}
    assert words in refusal(reader.put("/experiments/trial", json=body), 422)


def test_measurements_wait_out_an_outage_and_come_back_from_a_backup(site, postgresql, tmp_path):
    def measured():
        return figures(client), [item["impressions"] for item in ok(client.get("/report"))["items"]]

    site.settings["database_url"] = postgresql.new_database()
    with site.client() as client:
        ok(start(client, ours="home", reelkin="home"))
        postgresql.stop()
        try:
            variant = ok(client.get("/users/ada/home"))["variant"]
            ok(client.post("/impressions", json={"impressions": [{"user": "ada", "movies": MOVIES[:3]}]}))
            refusal(client.get("/report"), 503)
        finally:
            postgresql.start()
        before = measured()
        assert (before[0][variant], before[1]) == ((1, 0), [3])
        run(site, "backup", str(tmp_path / "backup"))
    del site.settings["database_url"]
    run(site, "restore", str(tmp_path / "backup"))
    with site.client() as client:
        assert measured() == before
