"""Turning an export of Letterboxd or IMDb into ratings of the catalog's movies."""

from fastapi import Request

from app.schemas.exports import Entry, read_export
from app.schemas.imports import CSV_BODY, Imported, ImportedRating
from app.schemas.values import MAX_ENTRIES, short
from app.serving.context import Context, Public
from app.serving.route import api_router
from app.serving.work import estimate
from reelkin.catalog.recognition import recognize
from reelkin.live.records import MOST_AHEAD

router = api_router("Imports")

_ROW_BYTES = 40  # a row of an export has at least about this many


@router.post("/imports", openapi_extra=CSV_BODY)
async def import_history(context: Public, request: Request) -> Imported:
    """Takes Letterboxd's ratings.csv, diary.csv or watched.csv, or an export of IMDb ratings. Nothing is stored."""
    body = await request.body()
    rows = min(max(body.count(b"\n"), len(body) // _ROW_BYTES), MAX_ENTRIES)
    return await context.run(estimate(entries=rows), _imported, context, body)


def _imported(context: Context, body: bytes) -> Imported:
    catalog, scale = context.live.catalog, context.live.model.data.scale
    export = read_export(body)
    rows = recognize(catalog, (entry.film for entry in export.entries))
    if not context.trusted:  # a title must not lead a stranger to a movie that search would not show
        rows = {film: row for film, row in rows.items() if catalog.is_shown(row)}
    by_row: dict[int, Entry] = {}
    for entry in export.entries:
        if (row := rows.get(entry.film)) is not None:
            by_row[row] = max(entry, by_row.get(row, entry), key=_precedence)
    ratings = [
        ImportedRating(
            movie=catalog.id(row),
            rating=short(export.on_scale(stars, scale)) if stars and scale else None,
            timestamp=time if time and 0 < time <= context.now + MOST_AHEAD else None,
        )
        for row, (_, stars, time) in by_row.items()
    ]
    unmatched = dict.fromkeys(entry.film for entry in export.entries if entry.film not in rows)
    return {"ratings": ratings, "unmatched": [{"title": film.title, "year": film.year} for film in unmatched]}


def _precedence(entry: Entry) -> tuple[bool, float]:
    """Of a diary's entries for one film, the newest that has a rating counts."""
    return entry.stars is not None, entry.time or 0
