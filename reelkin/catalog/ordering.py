"""The catalog in the order of an attribute."""

import numpy as np

from reelkin.base.arrays import Floats, Mask
from reelkin.base.errors import FieldError
from reelkin.base.selection import Ranked
from reelkin.catalog.filters import Visible
from reelkin.catalog.live import LiveCatalog


def check_sort(catalog: LiveCatalog, sort: str, visible: Visible) -> None:
    """Refuses an attribute that is not `visible` exactly as it refuses one that does not exist."""
    name = sort.removeprefix("-")
    if (kind := catalog.kinds(visible).get(name)) is None:
        raise FieldError("sort", f"{name[:100]!r} is neither a chart nor an attribute; GET /attributes lists them")
    if kind == "list":
        raise FieldError("sort", f"{name!r} holds several values for each movie, so it has no order")


def sorted_by(catalog: LiveCatalog, sort: str, count: int, allowed: Mask, appeal: Floats) -> Ranked:
    """By a checked attribute, descending if `-` leads it. Movies with no value come last, and ties go by `appeal`.

    A score is 1 / place, since a date or a text is no score.
    """
    keys = catalog.sort_keys(sort.removeprefix("-"))
    rows = np.flatnonzero(allowed[: len(keys)])
    keys = np.nan_to_num(-keys[rows] if sort.startswith("-") else keys[rows], nan=np.inf)
    if count < len(rows):
        contenders = keys <= np.partition(keys, count - 1)[count - 1]
        rows, keys = rows[contenders], keys[contenders]
    appeals = np.where(rows < len(appeal), appeal.take(rows, mode="clip"), 0)
    first = rows[np.lexsort((-appeals, keys))[:count]].astype(np.int32)
    return Ranked(first, np.reciprocal(np.arange(1, len(first) + 1, dtype=np.float32)))
