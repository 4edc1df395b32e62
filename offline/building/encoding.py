"""Gets a text model, and encodes the movies whose text the current version has not encoded already."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import orjson
from rich.progress import track

from offline.compute.executor import core_count
from reelkin.base.arrays import NO_ROWS
from reelkin.base.errors import InputError
from reelkin.catalog.columns import Catalog, Column
from reelkin.catalog.encoder import INSTALL, TextEncoder, can_encode
from reelkin.catalog.meanings import Meanings, digest_of, packed, text_of
from reelkin.catalog.movie import PARENT
from reelkin.catalog.terms import is_prose
from reelkin.data.dataset import Dataset

# The first that exists is taken. A quantized network is a quarter of the size, and about twice as fast.
_NETWORKS = [f"{folder}model{kind}.onnx" for kind in ("_quantized", "") for folder in ("onnx/", "")]
_SAMPLED = 200  # values of an attribute that show what it holds


def load_encoder(name: str) -> TextEncoder:
    """From a folder, or else from Hugging Face."""
    if not can_encode():
        raise InputError(INSTALL)
    network = next(filter(None, map(partial(_read, name), _NETWORKS)), None)
    if not (network and (tokenizer := _read(name, "tokenizer.json"))):
        lacking = "needs the files model.onnx, or onnx/model.onnx, and tokenizer.json"
        raise InputError(f"the text model {name} {lacking}. They are missing, or Hugging Face can't be reached")
    pools_first = orjson.loads(_read(name, "1_Pooling/config.json") or "{}").get("pooling_mode_cls_token", False)
    files = (np.frombuffer(data, np.uint8) for data in (network, tokenizer))
    encoder = TextEncoder(Path(name).name, next(files), next(files), pools_first)
    try:
        encoder.encode("A trial")
    except Exception as error:  # ONNX Runtime's errors share no other class
        raise InputError(f"the text model {name} is no sentence encoder that can be run: {error!r:.300}") from None
    return encoder


def _read(name: str, file: str) -> bytes | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    if (folder := Path(name).expanduser()).is_dir():
        return (folder / file).read_bytes() if (folder / file).is_file() else None
    try:
        return Path(hf_hub_download(name, file)).read_bytes()
    except EntryNotFoundError:  # which, with no network, means that it was not downloaded before
        return None
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"the text model {name} is no folder, and Hugging Face did not give it: {cause}") from None


def with_meanings(
    data: Dataset, encoder: TextEncoder, earlier: Meanings | None, on_stage: Callable[[str], None]
) -> Dataset:
    attributes = _encoded_attributes(data.catalog)
    movies = (data.catalog.movie(row, (*attributes, PARENT)) for row in range(len(data.catalog)))
    texts = [text_of(movie, attributes) for movie in movies]
    records = {}
    if earlier and all(
        map(np.array_equal, *([one.network, one.tokenizer, one.pools_first] for one in (encoder, earlier.encoder)))
    ):
        records = dict(zip(earlier.built["digest"].tolist(), earlier.built, strict=True))
    new = [text for text in dict.fromkeys(texts) if digest_of(text) not in records]
    on_stage(f"Encoding the text of {len(new):,} movies")
    threads = ThreadPoolExecutor(core_count())
    try:
        for record in track(threads.map(partial(packed, encoder), new), "", len(new), disable=not new):
            records[record["digest"].item()] = record[()]
    finally:
        threads.shutdown(cancel_futures=True)
    built = np.array([records[digest_of(text)] for text in texts])
    return replace(data, meanings=Meanings(encoder, attributes, built, NO_ROWS, built[:0]))


def _encoded_attributes(catalog: Catalog) -> tuple[str, ...]:
    """Keywords, and then prose. The names of people and places would only blur what a movie is about."""

    def share(column: Column, test: Callable[[str], bool]) -> float:
        codes = column.codes[:: 1 + len(column.codes) // _SAMPLED].tolist()
        return sum(test(column.vocabulary[code]) for code in codes) / max(len(codes), 1)

    def holds_keywords(column: Column) -> bool:
        is_named = any(word in column.name.lower() for word in ("keyword", "tag", "theme", "topic", "mood"))
        return is_named or (
            column.kind == "list" and share(column, lambda text: text.islower() and len(text) > 3) > 0.5
        )

    prose = [column.name for column in catalog.descriptive if share(column, is_prose) > 0.5]
    return (
        *(column.name for column in catalog.descriptive if holds_keywords(column) and column.name not in prose),
        *prose,
    )
