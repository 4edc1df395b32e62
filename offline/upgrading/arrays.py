"""Formats 1 and 2 hold one tree, with the data among the fitted parts, and a `.npy` file for each array."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from reelkin.artifacts import files


def read_data(folder: Path) -> Any:
    """The data's part of the tree as plain dicts and lists, since today's classes differ."""

    def plain(layout: Any) -> Any:
        if not isinstance(layout, dict):
            return layout
        if "file" in layout:
            return np.load(folder / layout["file"])
        if "items" in layout:
            return list(map(plain, layout["items"]))
        return {name: plain(part) for name, part in layout["fields"].items()}

    return plain(files.read_layout(folder)["fields"]["data"])


def texts(column: dict[str, Any]) -> list[str]:
    data = column["data"].tobytes()
    return [data[start:stop].decode() for start, stop in pairwise(column["offsets"].tolist())]
