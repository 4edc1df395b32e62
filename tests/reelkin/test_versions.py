import shutil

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


def test_damage_to_any_file_is_noticed_and_the_version_before_is_used(folder):
    good, bad = folder.names()[0], publish_again(folder)
    for file in (folder.path / "versions" / bad).iterdir():
        whole = file.read_bytes()
        for damaged in (whole[:-1], whole[:-1] + bytes([whole[-1] ^ 1])):
            file.write_bytes(damaged)
            with pytest.raises(ModelError, match="is damaged"):
                folder.load(bad)
        file.write_bytes(whole)
    shutil.rmtree(folder.path / "versions" / bad)
    assert folder.load_current().manifest.version == good


def test_an_empty_folder_says_how_to_build(tmp_path):
    with pytest.raises(ModelError, match=r"python -m offline\.build_index"):
        ModelFolder(tmp_path / "none").load_current()
