"""Format 2 has one kind of event for each user and movie, and a catalog in columns of labels."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from offline.upgrading.arrays import read_data, texts
from reelkin.artifacts.manifest import Manifest
from reelkin.base.ids import IdMap
from reelkin.catalog.columns import Catalog
from reelkin.catalog.movie import Movie
from reelkin.data.dataset import Dataset
from reelkin.data.events import BEGUN, Action
from reelkin.data.log import NO_TIMES, EventLog
from reelkin.data.scale import Scale


def read(folder: Path, _manifest: Manifest) -> Dataset:
    data = read_data(folder)
    users, ids = IdMap(**data["users"]), IdMap(**data["movies"])
    catalog = Catalog.of(_movies(data["catalog"]), ids, show_uncatalogued=data["catalog"]["show_uncatalogued"])
    old = data["ratings"]  # each kind has the number of its action, and a start was a play that had reached 0.1
    values = np.where(old["kinds"] == Action.PLAY, BEGUN, old["stars"])
    log = EventLog(
        old["offsets"], old["movies"], values, NO_TIMES if old["times"] is None else old["times"], old["kinds"]
    )
    return Dataset.of(users, ids, log, catalog, data["scale"] and Scale(**data["scale"]))


def _movies(catalog: dict[str, Any]) -> list[Movie]:
    ids, titles, hidden = texts(catalog["ids"]), texts(catalog["titles"]), catalog["hidden"].tolist()
    years, genres = _values(catalog["years"]), _values(catalog["genres"])
    columns = {column["name"]: _values(column) for column in catalog["attributes"]}
    return [
        Movie(
            ids[row],
            titles[row] or None,
            years[row],
            genres[row] or (),
            hidden[row],
            {name: values[row] for name, values in columns.items() if values[row] is not None},
        )
        for row in np.flatnonzero(catalog["listed"]).tolist()
    ]


def _values(column: dict[str, Any]) -> list[Any]:
    """By movie row. A number or a boolean is spelled as in JSON."""
    vocabulary = texts(column["postings"]["vocabulary"])
    labels = [vocabulary[code] for code in column["codes"].tolist()]

    def value(own: list[str]) -> Any:
        return tuple(own) if column["kind"] == "list" else own[0] if column["kind"] == "text" else orjson.loads(own[0])

    return [value(labels[start:stop]) if stop > start else None for start, stop in pairwise(column["offsets"].tolist())]
