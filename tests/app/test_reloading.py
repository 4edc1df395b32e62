import shutil
import threading
from pathlib import Path

import psutil
from fastapi.testclient import TestClient

from app.serving.warmup import warm_up
from reelkin.artifacts import files
from tests.support.site import Site, await_model, eventually, history, metric, ok, refusal


def damage(site, version):
    largest = max((site.folder.path / "versions" / version).iterdir(), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-1])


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


def test_an_old_version_is_unmapped_though_requests_to_it_were_refused(site):
    earlier = site.folder.names()[0]
    site.build()

    def mapped():
        return {Path(region.path).parent for region in psutil.Process().memory_maps() if "arrays.bin" in region.path}

    others = mapped()
    with site.client() as client:
        (old,) = mapped() - others
        for address in ("/predict?user=s0&movie=nothing", "/movies/nothing", "/users/s0/recommendations?n=0"):
            assert client.get(address).is_client_error
        await_model(client, site.folder.roll_back(earlier).version)
        eventually(lambda: old not in mapped())


def test_a_large_version_is_served_in_place_at_once_and_then_from_a_copy(site, monkeypatch):
    def is_mapped_in_place():
        return any(region.path.startswith(str(site.folder.path / "versions")) for region in process.memory_maps())

    monkeypatch.setattr("app.serving.loading._QUICK_TO_COPY", 0)
    copying, process, copy = threading.Event(), psutil.Process(), files.copy
    monkeypatch.setattr(files, "copy", lambda *folders: copying.wait(60) and copy(*folders))
    with site.client() as client:
        ok(client.put("/users/new/ratings/space0"))
        assert is_mapped_in_place()
        copying.set()
        eventually(lambda: not is_mapped_in_place())
        assert history(client, "new") == {"space0": None}


def test_a_failure_of_the_servers_own_is_not_blamed_on_the_model(built, monkeypatch):
    monkeypatch.setattr("app.routes.predictions.predict", lambda *_: 1 / 0)
    monkeypatch.setattr("app.factory.warm_up", warm_up)  # though this model is warm
    with built.client() as client:
        assert refusal(client.get("/readyz"), 503).startswith("the server failed to run model")


def test_during_a_slow_start_the_port_is_open_and_readyz_says_why(built, monkeypatch):
    finish = threading.Event()
    monkeypatch.setattr("app.factory.warm_up", lambda _live: finish.wait(60))
    monkeypatch.setattr("app.serving.loading._START_SECONDS", 0.1)
    with TestClient(built.app()) as client:
        ok(client.get("/healthz"))
        eventually(lambda: "warming up" in refusal(client.get("/readyz"), 503))
        finish.set()
        await_model(client, built.folder.names()[0])
