import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from reelkin.base.shell import install_command
from tests.support.commands import read_until, run, started
from tests.support.site import Site, bearer, eventually, free_port, listed, ok


@contextmanager
def serving(site, *words):
    port = free_port()
    with (
        started(site, *words, "--port", port) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        printed = read_until(process, "Uvicorn running")
        eventually(lambda: client.get("/readyz").is_success, seconds=180)
        yield printed, client


def rate(client, key, movie):
    """As Java's client does, with an offer of HTTP/2."""
    headers = {"Authorization": f"Bearer {key}", "Connection": "Upgrade", "Upgrade": "h2c"}
    return client.put(f"/users/ada/ratings/{movie}", json={"rating": 4}, headers=headers)


def test_models_are_listed_and_rolled_back(site):
    first, second = site.folder.names()[0], site.build()
    assert re.search(rf"\* +{second}.*\n +{first}", run(site, "models", "list"))
    assert first in run(site, "models", "rollback")
    assert re.search(rf"\n +{second}.*\n\* +{first}", run(site, "models", "list"))
    with pytest.raises(SystemExit, match="none to roll back to"):
        run(site, "models", "rollback")


def test_the_demo_makes_a_key_and_keeps_apart_from_the_real_model_and_database(built, tmp_path):
    site = built.copy_to(tmp_path, api_key="", database_url=f"sqlite:///{tmp_path}/real.db")
    before = site.folder.names()
    with serving(site, "demo", "--traffic") as (printed, client):
        assert ok(client.get("/model"))["simulated"]
        assert rate(client, "wrong", 1).status_code == 401
        ok(rate(client, key := re.search(r"http://127\.0\.0\.1:\d+/#key=(\S+)", printed)[1], 1))
        eventually(lambda: any(row["plays"] for row in ok(client.get("/report", headers=bearer(key)))["items"]))
        assert ok(client.get("/experiments", headers=bearer(key)))["items"][0]["name"] == "simulated viewers"
    assert site.folder.names() == before
    assert not (tmp_path / "real.db").exists()


def test_a_key_file_is_made_once_and_is_private(built, tmp_path):
    site, keys = built.copy_to(tmp_path, api_key=""), set()
    for _ in range(2):
        with serving(site, "serve", "--key-file", "key") as (printed, client):
            keys.add(key := (tmp_path / "key").read_text().strip())
            assert ok(rate(client, key, "space0"))["rating"] == 4
            assert key not in printed
    assert len(keys) == 1
    assert (tmp_path / "key").stat().st_mode & 0o077 == 0


def test_printed_commands_work_from_any_folder_with_no_environment_activated(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    site = Site(tmp_path / "a site's folder")
    build = run(site, "models", "list").rpartition("with: ")[2].strip()
    subprocess.run(f"{build} --space cosine", shell=True, cwd=tmp_path, check=True, capture_output=True)
    assert site.folder.current_manifest().simulated
    install = shlex.split(install_command("evaluate"))
    assert sys.executable in install
    assert [library.partition(">")[0] for library in install[-2:]] == ["jinja2", "matplotlib"]


def test_copying_a_backup_over_the_served_folder_does_not_stop_the_server(site, tmp_path):
    shutil.copytree(site.folder.path / "versions", tmp_path / "backup")
    with site.server() as client:
        expected = listed(client.get("/users/s0/recommendations"))
        for file in site.folder.path.glob("versions/*/*"):
            file.write_bytes(b"")  # as `cp` does before it writes
        assert listed(client.get("/users/s0/recommendations")) == expected
        shutil.copytree(tmp_path / "backup", site.folder.path / "versions", dirs_exist_ok=True)
        assert listed(client.get("/users/s0/recommendations")) == expected
    assert not list(site.path.glob("reelkin-*/*/copy"))


def test_a_misspelled_command_gets_the_nearest_one(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        run(Site(tmp_path), "bild")
    assert "build" in capsys.readouterr().err
