import re
import shutil

from tests.support.site import Site, await_model, eventually, history, ok, refusal


def damage(site, version):
    largest = max((site.folder.path / "versions" / version).glob("*.npy"), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-1])


def metric(client, name):
    return float(re.search(rf"^{re.escape(name)} (\S+)$", client.get("/metrics").text, re.MULTILINE)[1])


def test_a_server_with_no_model_says_how_to_build_one_and_picks_it_up(tmp_path):
    site = Site(tmp_path)
    with site.client() as client:
        ok(client.get("/healthz"))
        assert metric(client, "reelkin_ready") == 0
        for path in ("/readyz", "/users/s0/recommendations", "/model"):
            assert f"build --out {site.folder.path}" in refusal(client.get(path), 503)
        await_model(client, site.build())
        assert ok(client.get("/users/s0/recommendations"))["source"] == "personal"


def test_a_damaged_version_is_refused_and_the_last_good_one_serves_after_a_restart_too(site, tmp_path):
    good, elsewhere = site.folder.names()[0], site.copy_to(tmp_path / "elsewhere")
    damage(elsewhere, bad := elsewhere.build())
    with site.client() as client:
        shutil.copytree(elsewhere.folder.path / "versions" / bad, site.folder.path / "versions" / bad)
        (elsewhere.folder.path / "CURRENT").replace(site.folder.path / "CURRENT")
        eventually(lambda: metric(client, "reelkin_model_refusals_total") == 1)
        assert ok(client.get("/users/s0/recommendations"))["model"] == good
    with site.client() as client:
        assert ok(client.get("/users/s0/recommendations"))["model"] == good


def test_with_only_a_damaged_version_the_server_is_not_ready(site):
    damage(site, site.folder.names()[0])
    with site.client() as client:
        assert "no undamaged model" in refusal(client.get("/readyz"), 503)


def test_a_model_built_against_another_database_takes_in_all_of_this_one(site, tmp_path):
    other = f"sqlite:///{tmp_path}/other.db"
    with site.client(database_url=other) as client:
        ok(client.put("/users/early/ratings/space0"))
    with site.client() as client:
        ok(client.put("/users/late/ratings/space0"))
    site.build()
    with site.client(database_url=other) as client:
        assert history(client, "early") == {"space0": None}


def test_metrics_count_requests_and_fallbacks(client):
    for user in ("s0", "nobody", "nobody"):
        ok(client.get(f"/users/{user}/recommendations"))
        ok(client.get("/predict", params={"user": user, "movie": "space0"}))
    client.get("/predict")
    assert metric(client, 'reelkin_recommendations_total{source="personal"}') == 1
    assert metric(client, 'reelkin_recommendations_total{source="popular"}') == 2
    assert metric(client, 'reelkin_predictions_total{source="baseline"}') == 2
    assert metric(client, 'reelkin_requests_total{route="GET /predict",status="422"}') == 1
    assert metric(client, 'reelkin_request_duration_seconds_count{route="GET /predict"}') == 4
    assert metric(client, 'reelkin_request_duration_seconds_sum{route="GET /predict"}') > 0
    assert metric(client, "reelkin_model_age_seconds") > 0
