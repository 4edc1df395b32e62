"""What Docker Compose makes of the settings. No container is run."""

import json
import os
import subprocess
import time
from pathlib import Path
from unittest import mock

import pytest

from tests.support.commands import run
from tests.support.site import Site

ROOT = Path(__file__).parents[1]


@pytest.fixture
def services(compose):
    def resolve(**settings):
        command = [compose, "--env-file", os.devnull, "--profile=postgres", "config", "--format=json"]
        printed = subprocess.run(command, cwd=ROOT, env=settings, check=True, capture_output=True)
        assert not printed.stderr, "there is no warning"
        return json.loads(printed.stdout)["services"]

    return resolve


def mounts(service):
    return {mount["target"]: mount["source"] for mount in service["volumes"] if mount["type"] == "bind"}


@pytest.mark.parametrize("path", ["./data", "../data", "../../a b/ratings.csv", "/srv/ratings.zip"])
def test_the_build_finds_a_path_where_it_is_mounted(services, path):
    build = services(REELKIN_RATINGS=path)["build"]
    inside = os.path.normpath(build["environment"]["REELKIN_RATINGS"])
    assert inside.startswith("/input/ratings/")
    assert Path(inside).name == Path(path).name
    assert mounts(build)[inside] == os.path.normpath(ROOT / path)


def test_a_database_is_passed_on_and_read_again_at_an_interval(services):
    settings = {"REELKIN_RATINGS": "mysql://u:p@host/site", "REELKIN_RATINGS_QUERY": 'SELECT "a", b FROM c'}
    build = services(**settings, REELKIN_EVERY="30m")["build"]
    assert build["environment"].items() >= settings.items()
    assert set(mounts(build).values()) == {os.devnull}
    assert build["entrypoint"] + build["command"] == ["reelkin", "build", "--every", "30m"]


@pytest.mark.parametrize(("settings", "address"), [({}, "127.0.0.1"), ({"REELKIN_BIND": "0.0.0.0"}, "0.0.0.0")])
def test_each_server_has_a_port(services, settings, address):
    found = services(**settings)
    for name, number in (("server", "8000"), ("replica", "8001"), ("replica-2", "8002")):
        (port,) = found[name]["ports"]
        assert (port["host_ip"], port["published"]) == (address, number)


def test_any_password_reaches_postgresql_outside_the_url(services):
    found = services(POSTGRES_PASSWORD="se@cr%et/#")
    for name in ("replica", "replica-build"):
        assert found[name]["environment"]["PGPASSWORD"] == found["postgres"]["environment"]["POSTGRES_PASSWORD"]
        assert found[name]["environment"]["REELKIN_DATABASE_URL"] == "postgresql://reelkin@postgres/reelkin"


def test_a_single_build_keeps_the_build_options(services):
    build = services(REELKIN_BUILD_OPTIONS="--scale 1 10")["build"]
    assert build["entrypoint"] == ["reelkin", "build", "--scale", "1", "10"]


@pytest.mark.parametrize("later", ["/srv/ratings.csv//deleted", "/srv/ratings.old"])
def test_the_build_ends_when_its_mounted_input_is_replaced_and_compose_restarts_it(
    services, tmp_path, monkeypatch, later
):
    def mount(source):
        table.write_text(
            f"21 20 8:1 / / rw - ext4 /dev/a rw\n22 21 8:1 {source} {tmp_path}/a\\040b.csv ro - ext4 a rw\n"
        )

    monkeypatch.setattr("offline.building.mounts._TABLE", table := tmp_path / "mountinfo")
    monkeypatch.setattr("offline.building.schedule.multiprocessing", mock.MagicMock())
    monkeypatch.setattr("offline.building.schedule.signal", mock.Mock())
    sources = iter(["/srv/ratings.csv", later])
    monkeypatch.setattr("offline.building.schedule.time", mock.Mock(wraps=time, sleep=lambda _: mount(next(sources))))
    mount("/srv/ratings.csv")
    with pytest.raises(SystemExit, match=r"a b\.csv was replaced on the host"):
        run(Site(tmp_path), "build", "--ratings", tmp_path / "a b.csv", "--every", "1h")
    assert not list(sources)
    assert services()["build"]["restart"] == "unless-stopped"
