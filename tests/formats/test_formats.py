"""What each released format stored still opens, whole. The folders beside this file are never rebuilt.

To add the current format's: python -m tests.formats.test_formats
"""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

from reelkin.artifacts.manifest import FORMAT
from tests.support.site import THEN, Site, ok

HERE = Path(__file__).parent
PATHS = [
    "/users/s0/ratings",
    "/users/s1/ratings",
    "/users/new/ratings",
    "/users/new/recommendations?n=3",
    "/users/w0/recommendations?n=3",
    "/predict?user=new&movie=western2",
    "/movies/added",
    "/movies/space3",
]


def answers(client):
    """To two decimals, since processors round differently."""
    return {path: client.get(path).json(parse_float=lambda text: round(float(text), 2)) for path in PATHS}


@pytest.mark.parametrize("space", ["learned", "cosine", "lpp"])
@pytest.mark.parametrize("released", range(1, FORMAT + 1))
def test_stored_models_and_live_ratings_give_the_answers_that_they_gave(tmp_path, released, space):
    shutil.copytree(HERE / str(released) / "models", tmp_path / "models")
    site, (version, expected) = Site(tmp_path), json.loads((HERE / str(released) / "answers.json").read_text())[space]
    site.folder.roll_back(version)
    with site.client() as client:
        assert answers(client) == expected


def record(target):
    with tempfile.TemporaryDirectory() as folder:
        site, recorded = Site(Path(folder)), {}
        options = {"cosine": [], "lpp": ["--dimensions=4"], "learned": []}
        versions = {space: site.build("--space", space, *options[space]) for space in options}
        with site.client() as client:
            ok(client.put("/users/new/ratings/western1", json={"rating": 4.9, "timestamp": THEN}))
            ok(client.delete(f"/users/s0/ratings/{ok(client.get(PATHS[0]))['items'][0]['movie']}"))
            ok(client.delete("/users/s1"))
            ok(client.put("/movies/added", json={"title": "Añadida", "year": 2020, "genres": ["Drama"]}))
            ok(client.put("/movies/space3", json={"hidden": True}))
        shutil.copytree(site.folder.path, target / "models", ignore=shutil.ignore_patterns("*.lock"))
        for space, version in versions.items():
            site.folder.roll_back(version)
            with site.client() as client:
                recorded[space] = version, answers(client)
    (target / "answers.json").write_text(json.dumps(recorded))


if __name__ == "__main__":
    record(HERE / str(FORMAT))
