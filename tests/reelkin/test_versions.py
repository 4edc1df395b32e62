import resource
import shutil
import stat
import tempfile
from contextlib import ExitStack
from dataclasses import make_dataclass, replace

import numpy as np
import psutil
import pytest

from offline.upgrading import upgrade
from reelkin.artifacts import data
from reelkin.artifacts.faults import UnreadableModelError
from reelkin.artifacts.manifest import FIT, Description
from reelkin.artifacts.versions import KEPT_VERSIONS, ModelFolder
from reelkin.base.errors import ModelError
from reelkin.base.tags import CLASSES, TAGS
from reelkin.catalog.columns import Catalog
from reelkin.data.ratings import Ratings
from tests.support.arrays import arrays_of


@pytest.fixture
def folder(built, tmp_path):
    return built.copy_to(tmp_path).folder


def publish_again(folder, **changes):
    manifest, model = folder.load_current()
    with folder.building():
        return folder.publish(replace(model, **changes), Description(**dict(manifest))).version


def with_attributes(dataset, attributes):
    movies = [movie._replace(attributes=attributes, hidden=at == 3) for at, movie in enumerate(dataset.catalog)]
    return replace(dataset, catalog=Catalog.of(movies, dataset.movies, show_uncatalogued=False))


def on_disk(folder):
    return [manifest.version for manifest in folder.manifests()]


def test_old_versions_are_pruned(folder):
    names = [publish_again(folder) for _ in range(KEPT_VERSIONS + 1)]
    assert folder.names() == on_disk(folder) == names[:0:-1]


def test_a_rollback_goes_back_one_at_a_time_and_can_be_undone(folder):
    first, second, third = folder.names()[0], publish_again(folder), publish_again(folder)
    assert [folder.roll_back().version for _ in range(2)] == [second, first]
    with pytest.raises(ModelError, match="none to roll back to"):
        folder.roll_back()
    assert folder.roll_back(third).version == folder.load_current().manifest.version == third
    with pytest.raises(ModelError, match="no version"):
        folder.roll_back("../versions")


def test_a_version_that_was_rolled_back_from_is_never_the_fallback(folder):
    first, _rejected = folder.names()[0], publish_again(folder)
    folder.roll_back()
    assert [publish_again(folder), first] == folder.names() == on_disk(folder)


def test_damage_to_any_kind_of_file_is_noticed_and_the_version_before_is_used(folder):
    good, bad = folder.names()[0], publish_again(folder)
    of_each_kind = {file.suffix + file.stem * (file.suffix == ".json"): file for file in folder.path.glob(f"*/{bad}/*")}
    for file in of_each_kind.values():
        whole = file.read_bytes()
        for damaged in (whole[:-1], whole[:-1] + bytes([whole[-1] ^ 1])):
            file.write_bytes(damaged)
            with pytest.raises(ModelError, match="is damaged"):
                folder.load(bad)
        file.write_bytes(whole)
    shutil.rmtree(folder.path / "versions" / bad)
    assert folder.load_current().manifest.version == good


def test_workers_share_one_copy_which_outlasts_an_overwrite_and_goes_with_the_last_of_them(
    folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (name,), workers = folder.names(), [ModelFolder(folder.path) for _ in range(2)]
    stars = [worker.load(name, copied=True).model.data.ratings.stars for worker in workers]
    assert stars[0].base.filename == stars[1].base.filename
    expected = folder.load(name).model.data.ratings.stars.tolist()
    for file in (folder.path / "versions" / name).iterdir():
        file.write_bytes(b"")
    workers[0].release()
    assert stars[0].base.filename.exists()
    workers[1].release()
    assert not list(tmp_path.glob("reelkin-*/*"))
    assert stars[0].tolist() == expected


def test_without_a_temporary_folder_a_version_is_mapped_in_place(folder, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert folder.load(folder.names()[0], copied=True).model.data.ratings.stars.base.filename.is_relative_to(
        folder.path
    )
    assert "mapped in place" in caplog.text


def test_the_ratings_and_the_catalog_are_read_whole_without_the_fitted_model(folder, monkeypatch):
    attributes = {"runtime": 90.5, "free": True, "regions": ("DE", "US"), "code": "007", "plot": "Two\nlines, é"}
    given = with_attributes(folder.load_current().model.data, attributes)
    path = folder.path / "versions" / publish_again(folder, data=given)
    (path / "layout.json").unlink()
    later = make_dataclass("Ratings", [("new_column", object, None)], bases=(Ratings,), frozen=True)
    monkeypatch.setitem(CLASSES, TAGS[Ratings], later)
    found = data.read(path)
    assert (list(found.catalog), found.scale) == (list(given.catalog), given.scale)
    assert (found.catalog.show_uncatalogued, found.ratings.new_column) == (False, None)
    np.testing.assert_equal(arrays_of(found), arrays_of(given))


@pytest.mark.parametrize("change", ["number", "class"])
def test_a_version_whose_fitted_model_is_out_of_date_is_fitted_again_once(folder, monkeypatch, change):
    manifest, model = folder.load_current()
    with folder.building(), monkeypatch.context() as earlier:
        if change == "number":
            earlier.setattr("reelkin.artifacts.files.FIT", FIT - 1)
        else:
            earlier.setitem(TAGS, type(model.activity), "gone")
        name = folder.publish(model, Description(**dict(manifest))).version
    with pytest.raises(ModelError, match="of an earlier release"):
        folder.load(name)
    upgraded = folder.load(name, upgrade)
    assert (upgraded.manifest.version, upgraded.manifest.fit) == (name, FIT)
    np.testing.assert_equal(arrays_of(upgraded.model.data), arrays_of(model.data))
    assert folder.load(name).manifest == upgraded.manifest


def test_a_version_with_many_attributes_holds_few_descriptors(folder):
    wide = with_attributes(folder.load_current().model.data, {f"attribute{at}": at for at in range(50)})
    name, before = publish_again(folder, data=wide), psutil.Process().num_fds()
    model = folder.load(name).model
    assert psutil.Process().num_fds() - before <= 3
    assert len(model.data.catalog.attributes) == 50


def test_a_lack_of_descriptors_is_not_taken_for_damage(folder, monkeypatch):
    name, limits = folder.names()[0], resource.getrlimit(resource.RLIMIT_NOFILE)
    monkeypatch.setattr(folder, "names", lambda: [name])
    for attempt in (folder.load_current, folder.current_manifest):
        with ExitStack() as stack, pytest.raises(UnreadableModelError, match=r"can't open .* Too many open files"):  # noqa: PT012
            stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
            resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
            attempt()


@pytest.mark.parametrize(("shared", "others"), [(0o755, 0), (0o2775, 0o070), (0o2750, 0o050)])
def test_only_the_owner_and_a_group_that_shares_the_folder_can_read_a_version(
    folder, tmp_path, monkeypatch, shared, others
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder.path.chmod(shared)
    (folder.path / "versions").chmod(0o755)  # as earlier releases left it
    version = folder.path / "versions" / publish_again(folder)
    copy = folder.load(version.name, copied=True).model.data.ratings.stars.base.filename
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (version.parent, version)} == {others}
    assert {path.stat().st_mode & 0o077 for path in version.iterdir()} == {others & 0o060}
    assert not copy.stat().st_mode & 0o077
