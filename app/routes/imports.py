"""Turning an export of Letterboxd or IMDb into ratings of the catalog's movies."""

from typing import Annotated

import numpy as np
from fastapi import Query, Request

from app.importing.archives import is_archive
from app.importing.exports import Export, ExportEntry, read_export
from app.schemas.imports import FILE_BODY, Imported, ImportedRating, ImportQuery
from app.schemas.values import MAX_ENTRIES, short
from app.serving.context import Context, Public
from app.serving.route import api_router
from app.serving.work import estimate
from reelkin.catalog.recognition import recognize
from reelkin.live.records import MOST_AHEAD

router = api_router("Imports")

_ROW_BYTES = 40  # a row of an export has at least about this many


@router.post("/imports", openapi_extra=FILE_BODY)
async def import_history(context: Public, request: Request, query: Annotated[ImportQuery, Query()]) -> Imported:
    """Takes Letterboxd's ZIP archive or one file from it, or an export of IMDb. Nothing is stored."""
    body = await request.body()
    rows = MAX_ENTRIES if is_archive(body) else min(max(body.count(b"\n"), len(body) // _ROW_BYTES), MAX_ENTRIES)
    return await context.run(estimate(entries=rows), _imported, context, body, query.filename)


def _imported(context: Context, body: bytes, name: str) -> Imported:
    catalog, export = context.live.catalog, read_export(body, name)
    rows = recognize(catalog, (entry.film for entry in export.entries))
    disclosed = context.disclosed(np.fromiter(rows.values(), np.int32))
    rows = {film: row for (film, row), exists in zip(rows.items(), disclosed, strict=True) if exists}
    by_row: dict[int, ExportEntry] = {}
    for entry in export.entries:
        if (row := rows.get(entry.film)) is not None:
            by_row[row] = max(entry, by_row.get(row, entry), key=lambda one: one.precedence)
    ratings = [_rating(context, export, catalog.id(row), entry) for row, entry in by_row.items()]
    unmatched = dict.fromkeys(entry.film for entry in export.entries if entry.film not in rows)
    return {"ratings": ratings, "unmatched": [{"title": film.title, "year": film.year} for film in unmatched]}


def _rating(context: Context, export: Export, movie: str, entry: ExportEntry) -> ImportedRating:
    scale, stars, time = context.live.model.data.scale, entry.stars, entry.time
    rating = ImportedRating(
        movie=movie,
        rating=short(export.on_scale(stars, scale)) if stars and scale else None,
        timestamp=time if time and 0 < time <= context.now + MOST_AHEAD else None,
    )
    if entry.event and not stars:
        rating["type"] = entry.event
    return rating
