"""What the readers of the three databases share."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from sqlalchemy import URL

Batches = Iterator[tuple[list[str], pl.DataFrame]]  # each with the columns' names; the first short one is the last


def connect_arguments(url: "URL", driver: str) -> dict[str, Any]:
    """What the URL means to the driver, its TLS options included."""
    url = url.set(drivername=driver)
    return {"connect_timeout": 10, **url.get_dialect()().create_connect_args(url)[1]}


def batch_of(cursor: Any, rows: Sequence[Sequence[Any]]) -> tuple[list[str], pl.DataFrame]:
    names = [column[0] for column in cursor.description]
    return names, pl.DataFrame(pl.Series(str(at), [row[at] for row in rows], strict=False) for at in range(len(names)))
