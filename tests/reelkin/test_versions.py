import shutil
import tempfile

import pytest

from reelkin.artifacts.manifest import Description
from reelkin.artifacts.versions import KEPT_VERSIONS, ModelFolder
from reelkin.base.errors import ModelError


@pytest.fixture
def folder(built, tmp_path):
    return built.copy_to(tmp_path).folder


def publish_again(folder):
    manifest, model = folder.load_current()
    with folder.building():
        return folder.publish(model, Description(**dict(manifest))).version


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
