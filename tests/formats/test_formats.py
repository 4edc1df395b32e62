"""What each released format stored still opens, whole. `record.py` makes the fixtures, which are never made again."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import polars as pl
import pytest

from offline.upgrading import upgrade
from reelkin.artifacts.manifest import FORMAT
from reelkin.artifacts.versions import KEPT_VERSIONS, UPGRADED, ModelFolder
from reelkin.base.errors import ModelError
from tests.support.commands import run
from tests.support.site import Site, await_model, eventually, history, listed, ok

HERE = Path(__file__).parent
ARCHIVES = sorted(path.name for path in HERE.glob("*.tar.xz"))


def unpack(name, folder, **settings):
    """The site, and for each space the name of a version and what its own Reelkin answered."""
    if (HERE / name).is_dir():
        shutil.copytree(HERE / name, folder, dirs_exist_ok=True)
    else:
        shutil.unpack_archive(HERE / name, folder, filter="data")
    return Site(folder, **settings), json.loads((folder / "answers.json").read_text())


def has_all_of(now, then):
    """A reply may have gained fields."""
    if isinstance(then, dict):
        return all(name in now and has_all_of(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(has_all_of, now, then))
    return now == (pytest.approx(then, abs=0.01) if isinstance(then, float) else then)


def assert_whole(client, answers):
    for path, then in answers.items():
        if path.startswith("/movies/") or path.endswith("/ratings"):
            assert has_all_of(now := client.get(path).json(), then), (path, now, then)


def assert_sound(client, shows_uncatalogued):
    """Those whose ids start with w love westerns, and s1 is erased."""
    assert all(movie.startswith("western") for movie in listed(client.get("/users/w0/recommendations?n=3")))
    everything = listed(client.get("/users/w0/recommendations?n=100"))
    assert "space3" not in everything, "it is hidden"
    assert ("007" in everything) == shows_uncatalogued, "it is rated, and not in the catalog"
    assert not history(client, "w0").keys() & everything
    assert "s1" not in [item["user"] for item in ok(client.get("/users/s0/neighbors"))["items"]]


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_old_site_is_served_exported_rolled_back_and_built_over(name, tmp_path, request):
    database_url = request.getfixturevalue("postgresql").new_database() if "postgresql" in name else ""
    site, recorded = unpack(name, tmp_path, database_url=database_url)
    if database_url:
        subprocess.run(["psql", "--quiet", f"--file={tmp_path}/postgresql.sql", database_url], check=True)
    (learned, answers), (cosine, _) = recorded["learned"], recorded["cosine"]
    before = {path: path.read_bytes() for path in site.folder.path.glob("versions/*/*")}
    assert all(version in run(site, "models", "list") for version in (learned, cosine))

    with site.client() as client:
        assert ok(client.get("/model"))["version"] == learned
        assert_whole(client, answers)
        assert_sound(client, shows_uncatalogued=name.startswith("1"))
        unseen = [movie for movie in ("western2", "western9", "western14") if movie not in history(client, "w0")]
        for movie, liked in ((unseen[0], True), ("space12", False)):
            assert (ok(client.get("/predict", params={"user": "w0", "movie": movie}))["rating"] > 3.3) == liked

        run(site, "export", tmp_path / "lists.parquet")
        users = set(pl.read_parquet(tmp_path / "lists.parquet")["user"])
        assert {"new", "newer", "s4"} <= users
        assert not {"s1", "s3"} & users

        run(site, "models", "rollback")
        eventually(lambda: ok(client.get("/model"))["version"] == cosine, seconds=180)
        assert_whole(client, answers)
        assert all(path.read_bytes() == content for path, content in before.items())

        for _ in range(KEPT_VERSIONS):
            run(site, "build", "--ratings", tmp_path / "ratings.csv", "--space", "cosine")
        await_model(client, site.folder.names()[0])
        for item in answers.get("/users/viewer/ratings", {"items": []})["items"]:
            item.pop("progress", None)  # which is now read exactly from the file
        assert_whole(client, answers)
    assert not list(site.folder.path.rglob(UPGRADED))


def test_two_workers_share_one_upgrade_and_a_write_wins_over_a_date_in_the_future(tmp_path):
    site, recorded = unpack("1", tmp_path)
    version, answers = recorded["lpp"]
    site.folder.roll_back(version)
    with site.server(workers=2) as client:
        assert ok(client.get("/model"))["version"] == version
        assert_whole(client, answers)
        assert ok(client.get("/model"))["choices"].items() >= {"dimensions": 4, "rating_neighbors": 15}.items()
        ok(client.put("/users/seer/ratings/space0", json={"rating": 2}))
        assert history(client, "seer") == {"space0": 2}
    assert site.log.read_text().count("Upgrading model") == 1


def test_a_read_only_folder_is_upgraded_in_a_temporary_one(tmp_path, monkeypatch):
    site, recorded = unpack("1", tmp_path / "site")
    monkeypatch.setattr(os, "access", lambda *_: False)  # as on a read-only mount; root ignores a folder's mode
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before, folder = sorted(site.path.rglob("*")), ModelFolder(site.folder.path)
    manifest, model = folder.load(recorded["cosine"][0], upgrade, copied=True)
    assert (manifest.format, len(model.data.ratings)) == (FORMAT, 677)
    assert model.data.ratings.times.max() < manifest.created_at.timestamp()
    assert sorted(site.path.rglob("*")) == before
    folder.release()
    assert not list(tmp_path.glob("reelkin-*/*"))


def test_a_damaged_old_version_is_not_upgraded(tmp_path):
    site, recorded = unpack("1", tmp_path)
    version = recorded["cosine"][0]
    stars = site.folder.path / "versions" / version / "model.data.ratings.stars.npy"
    stars.write_bytes(stars.read_bytes()[:-4] + bytes(4))
    with pytest.raises(ModelError, match="is damaged"):
        site.folder.load(version, upgrade)
