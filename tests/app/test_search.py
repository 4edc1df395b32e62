"""Search over HTTP, with a real text model from Hugging Face."""

import shutil

import pytest
from huggingface_hub import hf_hub_download

from offline.building.publishing import build_without_erased
from offline.compute.executor import Threads
from tests.support.site import Site, listed, ok, planted_ratings

NO_KEY = {"Authorization": ""}
TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
PLOTS = {
    "space3": "A weatherman wakes up on the second of February, morning after morning, and only he notices the loop.",
    "western4": "A great white shark hunts the swimmers of a holiday island, until the sheriff sets out to kill it.",
    "western5": "Two brothers quarrel over the farm that their mother left them, while a long drought ruins the crop.",
}


def write_catalog(site, plots):
    movies = dict.fromkeys(row[1] for row in planted_ratings())
    lines = [f'{movie},Film {at},Ann Lee,"{plots.get(movie, "")}"' for at, movie in enumerate(movies)]
    (path := site.path / "plots.csv").write_text("\n".join(["id,title,cast,plot", *lines]))
    return str(path)


def first(client, query, **options):
    return ok(client.get("/movies", params={"q": query}, **options))["items"][:1]


def test_a_text_model_finds_by_meaning_and_encodes_only_what_changed(tmp_path, capsys):
    site = Site(tmp_path)
    site.build("--movies", write_catalog(site, PLOTS), "--text-model", TEXT_MODEL)
    assert "on title, genres, plot" in capsys.readouterr().out

    (folder := tmp_path / "encoder").mkdir()
    for file, name in (("onnx/model_quantized.onnx", "model.onnx"), ("tokenizer.json", "tokenizer.json")):
        shutil.copy(hf_hub_download(TEXT_MODEL, file), folder / name)
    changed = PLOTS | {
        "western5": "A young wizard goes off to a boarding school, where he learns spells and makes friends."
    }
    site.build("--movies", write_catalog(site, changed), "--text-model", str(folder))
    assert "Encoding the text of 1 movies" in capsys.readouterr().out
    shutil.rmtree(folder)

    with site.client("203.0.113.7", public_reads=True, public_attributes="cast") as client:
        [item] = first(client, "forecaster repeats one day")
        assert (item["movie"], item["matched"]) == ("space3", [{"attribute": "plot", "value": PLOTS["space3"]}])
        assert first(client, "sorcery students")[0]["movie"] == "western5"
        assert first(client, "sorcery students", headers=NO_KEY) == []

        plot = "An ocean liner strikes an iceberg on her first voyage, and goes down with most of those on board."
        ok(client.put("/movies/fresh", json={"title": "Fresh", "attributes": {"plot": plot}}))
        assert "fresh" in listed(client.get("/movies", params={"q": "shipwreck disaster", "n": 3}))

        for user in {row[0] for row in planted_ratings()[:: len(planted_ratings()) // 4]}:
            [taste] = listed(client.get(f"/users/{user}/recommendations?n=1"))
            assert listed(client.get(f"/movies?q=ann+lee&n=1&user={user}"))[0][:4] == taste[:4]

        ok(client.delete(f"/users/{user}"))
    build_without_erased(site.folder, site.load_settings(), Threads())
    assert "Encoding the text of 1 movies" in capsys.readouterr().out, "the live movie, by the version's own encoder"


def test_a_text_model_that_cannot_be_used_is_named(tmp_path):
    with pytest.raises(SystemExit, match=r"needs the files model\.onnx"):
        Site(tmp_path).build("--text-model", str(tmp_path))
