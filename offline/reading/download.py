"""MovieLens releases from GroupLens: fetched once, checked against the publisher's checksum, and kept."""

import os
import re
from pathlib import Path

import pooch
import requests

from reelkin.base.errors import InputError

_PUBLISHER = "https://files.grouplens.org/datasets/movielens"
_TIMEOUT_SECONDS = 30


def fetch_dataset(name: str) -> Path:
    """The release's zip. Once it is in the cache, this needs no network."""
    cache = Path(os.environ.get("REELKIN_CACHE_DIR") or pooch.os_cache("reelkin"))
    url = f"{(os.environ.get('REELKIN_DATASET_URL') or _PUBLISHER).rstrip('/')}/{name}.zip"
    archive, checksum_file = cache / f"{name}.zip", cache / f"{name}.zip.md5"
    if archive.is_file() and checksum_file.is_file() and pooch.file_hash(archive, "md5") == checksum_file.read_text():
        return archive

    print(f"Downloading {url} (GroupLens's terms of use are in its README)", flush=True)
    pooch.get_logger().setLevel("WARNING")
    try:
        checksum, downloader = _published_checksum(f"{url}.md5"), pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        pooch.retrieve(url, f"md5:{checksum}", archive.name, cache, downloader=downloader)
    except requests.RequestException as error:
        cause = f"status {error.response.status_code}" if error.response is not None else type(error).__name__
        raise InputError(f"{url} can't be downloaded ({cause}): fetch it yourself and give it to --ratings") from None
    except ValueError:
        raise InputError(f"{url} does not match its published checksum and was not kept: try again") from None
    checksum_file.write_text(checksum)
    return archive


def _published_checksum(url: str) -> str:
    """Older releases have `MD5 (name) = digest`, and newer ones `digest  name`."""
    response = requests.get(url, timeout=_TIMEOUT_SECONDS)
    response.raise_for_status()
    if not (digest := re.search(r"\b[0-9a-f]{32}\b", response.text.lower())):
        raise InputError(f"{url} holds no MD5 checksum, so the download can't be checked")
    return digest[0]
