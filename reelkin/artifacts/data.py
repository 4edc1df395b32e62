"""The ratings and the catalog of a version, in the form that every later release reads. All else is fitted from them.

data.json        the layout of each field of the `Dataset` but its catalog, and the options of `Catalog.of`
catalog.jsonl    each listed `Movie`, as an object

Everything goes by name, so a field or an option that is added with a default needs no change here.
"""

from dataclasses import fields
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

import orjson

from reelkin.artifacts.serializing import Reader, Writer
from reelkin.catalog.columns import Catalog
from reelkin.catalog.meanings import Meanings
from reelkin.catalog.movie import Movie
from reelkin.data.dataset import Dataset
from reelkin.data.handover import Handover

_LAYOUT, _CATALOG = "data.json", "catalog.jsonl"


def write(data: Dataset, folder: Path, writer: Writer) -> None:
    """The fitted model shares the arrays, if it is saved by the same `writer`."""
    options = [name for name, about in signature(Catalog.of).parameters.items() if about.kind is Parameter.KEYWORD_ONLY]
    parts = {field.name: writer.save(getattr(data, field.name)) for field in fields(data) if field.name != "catalog"}
    catalog = {name: writer.save(getattr(data.catalog, name)) for name in options}
    (folder / _LAYOUT).write_bytes(orjson.dumps({"dataset": parts, "catalog": catalog}))
    with (folder / _CATALOG).open("wb") as file:
        file.writelines(orjson.dumps(movie._asdict(), option=orjson.OPT_APPEND_NEWLINE) for movie in data.catalog)


def read(folder: Path) -> Dataset:
    layout, reader = orjson.loads((folder / _LAYOUT).read_bytes()), Reader(folder)
    parts, options = ({name: reader.load(part) for name, part in layout[key].items()} for key in ("dataset", "catalog"))
    with (folder / _CATALOG).open("rb") as file:
        movies = [Movie(**_with_tuples(orjson.loads(line))) for line in file]
    return Dataset(**parts, catalog=Catalog.of(movies, parts["movies"], **options))


def read_handover(folder: Path) -> Handover:
    return _read_field(folder, "handover") or Handover()


def read_meanings(folder: Path) -> Meanings | None:
    return _read_field(folder, "meanings") if (folder / _LAYOUT).exists() else None


def _read_field(folder: Path, name: str) -> Any:
    return Reader(folder).load(orjson.loads((folder / _LAYOUT).read_bytes())["dataset"].get(name))


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_tuples(part) for name, part in value.items()}
    return tuple(value) if isinstance(value, list) else value
