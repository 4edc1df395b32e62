"""Which files hold the ratings, and which the catalog. Only names are looked at."""

import re
from pathlib import Path

from offline.reading.sources import Source, sources_at
from reelkin.base.errors import InputError

_TABLE = r"(\.(csv|tsv|tab|txt|dat|data|parquet|pq|jsonl|ndjson|json|xlsx|xls|ods))(\.gz)?"
_CATALOG = rf"((movies?|films|items|titles|catalog|catalogue|movie_titles){_TABLE}(\.zip)?|.*\.item)"
_CATALOG_BESIDE = rf"(?=movie|.*\.item$){_CATALOG}"  # a loose file may lie among unrelated ones
_OTHERS = rf"{_CATALOG}|(readme|licen[cs]e|checksums?|users|tags?|links?|movies_metadata|genome.*|probe|qualifying)\..*"

# The first pattern that matches any file names all the parts. A release's other files repeat or describe them.
_RATINGS = (
    r"combined_data_\d+\.txt(\.gz)?",
    r"mv_\d+\.txt(\.gz)?",
    r"u\.data|.*\.inter",
    rf"ratings[^a-z]*{_TABLE}",  # not ratings_old.csv or ratings_small.csv beside these
    rf"(?!{_OTHERS}).*ratings?([^a-z].*)?{_TABLE}",
    rf"(?!{_OTHERS})(.*{_TABLE}|.*\.gz|part[-_][^.]*)",
)


def find_layout(ratings: Path, movies: Path | None) -> tuple[list[Source], list[Source], list[Source]]:
    """The parts of the ratings, the catalog that goes with them, and all the files there are."""
    found = _sorted_sources(ratings)
    catalogs = _named(_CATALOG, found) if len(found) > 1 else []
    if len(folders := sorted({source.path.parent for source in catalogs})) > 1:
        raise InputError(f"{ratings} holds several data sets, such as {folders[0]} and {folders[1]}: give one of them")
    parts = [source for source in found if not (movies and source.file.resolve() == movies.resolve())] or found
    if len(found) > 1 or (ratings.is_dir() and _named(_OTHERS, found)):
        parts = next(filter(None, (_named(pattern, parts) for pattern in _RATINGS)), [])
    if not parts:
        raise InputError(f"{ratings} holds no ratings file, such as ratings.csv")
    if not catalogs and (ratings.is_file() or ratings.absolute().name == "training_set"):  # the Netflix Prize's
        beside = _named(_CATALOG_BESIDE, [Source(file) for file in sorted(ratings.absolute().parent.iterdir())])
        files = [source.file for source in beside if source.file.is_file() and not source.file.samefile(parts[0].file)]
        catalogs = [source for file in files for source in sources_at(file)]
    # Of movies.dat and movies.csv, the one that ends as the ratings do.
    return parts, sorted(catalogs, key=lambda source: source.path.suffix != parts[0].path.suffix)[:1], found


def given_catalog(movies: Path) -> list[Source]:
    found = _sorted_sources(movies)
    if not (catalog := found if len(found) == 1 else _named(_CATALOG, found)[:1] or _named(f".*{_TABLE}", found)):
        raise InputError(f"{movies} holds no file of titles, such as movies.csv")
    return catalog


def links_beside(catalog: Source) -> list[Source]:
    """The links.csv in which MovieLens gives the IMDb and TMDB ids for its movies.csv."""
    path = catalog.path.with_name("links.csv")
    beside = sources_at(catalog.file) if catalog.member else [Source(path)] if path.is_file() else []
    return [source for source in beside if source.path == path and catalog.path.name.startswith("movies.")]


def _named(pattern: str, sources: list[Source]) -> list[Source]:
    return [source for source in sources if re.fullmatch(pattern, source.path.name, re.IGNORECASE)]


def _sorted_sources(path: Path) -> list[Source]:
    """Puts part-2 before part-10, since of two equal rows the later one counts."""
    return sorted(sources_at(path), key=lambda one: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(one.path)))
