"""`--dataset`, against a server on loopback."""

import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.base.errors import InputError

OPTIONS = DataOptions(dataset="ml-1m")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The publisher's folder, with an archive and its checksum."""
    (folder := tmp_path / "site").mkdir()
    with zipfile.ZipFile(folder / "ml-1m.zip", "w") as archive:
        archive.writestr("ml-1m/ratings.dat", "1::1::5::978300019\n")
        archive.writestr("ml-1m/movies.dat", "1::Heat (1995)::Crime\n")
    (folder / "ml-1m.zip.md5").write_text(f"MD5 (ml-1m.zip) = {digest(folder)}\n")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("REELKIN_DATASET_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("REELKIN_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def digest(folder):
    return hashlib.md5((folder / "ml-1m.zip").read_bytes()).hexdigest()


def test_a_release_is_downloaded_once(site):
    assert read_data(OPTIONS).source == "ml-1m"
    for file in site.iterdir():
        file.unlink()
    assert [movie.title for movie in read_data(OPTIONS).data.catalog] == ["Heat"]


def test_the_newer_form_of_checksum_file(site):
    (site / "ml-1m.zip.md5").write_text(f"{digest(site)}  ml-1m.zip\n")
    assert len(read_data(OPTIONS).data.ratings) == 1


def test_a_damaged_cache_is_downloaded_again(site, tmp_path):
    read_data(OPTIONS)
    (tmp_path / "cache" / "ml-1m.zip").write_bytes(b"cut short")
    assert len(read_data(OPTIONS).data.ratings) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ml-1m.zip", "something else", "does not match its published checksum"),
        ("ml-1m.zip.md5", "<html>Sign in</html>", "holds no MD5 checksum"),
        ("ml-1m.zip", None, r"status 404.*--ratings"),
        ("ml-1m.zip.md5", None, "status 404"),
    ],
)
def test_a_failed_download_is_explained_and_not_kept(site, tmp_path, name, content, cause):
    (site / name).write_text(content) if content else (site / name).unlink()
    with pytest.raises(InputError, match=cause):
        read_data(OPTIONS)
    assert not list(tmp_path.glob("cache/*"))
