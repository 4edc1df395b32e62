"""What the data holds, in a few lines, so that a wrong column or a wrong catalog shows at once."""

from datetime import UTC, datetime, timedelta

import numpy as np
import xxhash

from reelkin.catalog.shows import NO_SHOW, shows_of
from reelkin.data.dataset import Dataset
from reelkin.data.events import Kind

Line = tuple[str, str]


def describe_data(data: Dataset) -> list[Line]:
    rated = np.count_nonzero(data.ratings.watch_counts())
    kinds = {kind.name.lower(): int(np.count_nonzero(data.ratings.kinds == kind.value)) for kind in Kind if kind}
    lines = {
        "Ratings": f"{len(data.ratings):,} by {len(data.users):,} users of {rated:,} movies",
        "Events": ", ".join(f"{count:,} {name}" for name, count in kinds.items() if count),
        "Scale": _scale(data, sum(kinds.values())),
        "Dates": _dates(data),
        "Attributes": ", ".join(f"{column.name!r} ({column.kind})" for column in data.catalog.attributes),
        "Filter only": ", ".join(
            repr(name) + ("" if data.catalog.attribute(name) else " (not in the catalog)")
            for name in data.catalog.filter_only
        ),
        "Text model": (meanings := data.meanings)
        and f"{meanings.encoder.name}, on {', '.join(['title', 'genres', *meanings.attributes])}",
        "Hidden": f"{hidden:,} movies" if (hidden := np.count_nonzero(data.catalog.hidden)) else "",
        "Episodes": _episodes(data),
        "Not in the catalog": _uncatalogued(data),
        "Without a title": _untitled(data),
    }
    return [(label, text) for label, text in lines.items() if text]


def fingerprint(data: Dataset) -> str:
    """Of the data itself, so it is the same wherever that was read from."""
    options = data.scale, data.catalog.show_uncatalogued, data.catalog.filter_only
    digest = xxhash.xxh3_128(repr((*options, list(data.catalog))).encode())
    for part in (data.users.data, data.users.offsets, data.movies.data, data.movies.offsets, *data.log):
        digest.update(np.ascontiguousarray(part).data)
    return digest.hexdigest()


def _scale(data: Dataset, events: int) -> str:
    if data.scale is None:
        cause = "no row has stars" if events else "every row is a watch"
        return f"none: {cause} (--rating-column names a column of ratings)"
    watches = np.count_nonzero(np.isnan(data.ratings.stars)) - events
    return f"{data.scale.lowest:g} to {data.scale.highest:g}" + (f"; {watches:,} only watched" if watches else "")


def _dates(data: Dataset) -> str:
    if (times := data.ratings.times) is None:
        return "none"
    epoch = datetime.fromtimestamp(0, UTC)
    first, last = (epoch + timedelta(seconds=float(seconds)) for seconds in (np.nanmin(times), np.nanmax(times)))
    undated = np.count_nonzero(np.isnan(times))
    return f"{first:%Y-%m-%d} to {last:%Y-%m-%d}" + (f"; {undated:,} undated" if undated else "")


def _episodes(data: Dataset) -> str:
    shows = shows_of(data.catalog)
    if not shows.is_episode.any():
        return ""
    found = shows.parents[shows.parents != NO_SHOW]
    count, orphans = len(np.unique(found)), shows.is_episode & (shows.parents == NO_SHOW)
    line = f"{len(found):,} in {count:,} show{'' if count == 1 else 's'}"
    if orphans.any():
        line += (
            f"; {orphans.sum():,} whose parent is not in the catalog, such as {data.movies[int(orphans.argmax())]!r}"
        )
    return line


def _uncatalogued(data: Dataset) -> str:
    rows = np.flatnonzero(~data.catalog.listed)
    if data.catalog.show_uncatalogued or not len(rows):
        return ""
    return f"{len(rows):,} rated movies, such as {data.movies[rows[0]]!r}, which no list will hold"


def _untitled(data: Dataset) -> str:
    rows = np.flatnonzero(data.catalog.shown & (np.diff(data.catalog.titles.offsets) == 0))
    if len(rows) == len(data.movies):
        remedy = (
            "--catalog-columns says where they are" if data.catalog.listed.any() else "--movies names a file of them"
        )
        return f"all {len(rows):,} movies ({remedy})"
    return f"{len(rows):,} of {len(data.movies):,} movies, such as {data.movies[rows[0]]!r}" if len(rows) else "0"
