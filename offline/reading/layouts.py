"""Which files hold the ratings, and which the titles. Only names are looked at."""

import re
from dataclasses import dataclass
from pathlib import Path

from offline.reading.sources import Source, sources_at
from reelkin.base.errors import InputError

_TABLE = r"(\.(csv|tsv|tab|txt|dat|data|parquet|pq|jsonl|ndjson|json|xlsx|xls|ods))(\.gz)?"
_CATALOG = rf"((movies?|films|items|titles|catalog|catalogue|movie_titles){_TABLE}(\.zip)?|.*\.item)"
_CATALOG_BESIDE = rf"(?=.*\.item$|movie){_CATALOG}"  # a loose file may lie among unrelated ones
_NOT_RATINGS = (
    rf"{_CATALOG}|(readme|licen[cs]e|checksums?|users|tags?|links?|movies_metadata|genome.*|probe|qualifying)\..*"
)

# The first pattern that matches any file names all the parts. A release's other files repeat or describe them.
_RATINGS = (
    r"combined_data_\d+\.txt(\.gz)?",
    r"mv_\d+\.txt(\.gz)?",
    r"u\.data|.*\.inter",
    rf"ratings[^a-z]*{_TABLE}",  # not ratings_old.csv or ratings_small.csv beside these
    rf"(?!{_NOT_RATINGS}).*ratings?([^a-z].*)?{_TABLE}",
    rf"(?!{_NOT_RATINGS})(.*{_TABLE}|.*\.gz|part[-_][^.]*)",
)


@dataclass(frozen=True)
class Layout:
    ratings: list[Source]
    catalog: list[Source]
    unread: list[Source]


def find_layout(ratings: Path, movies: Path | None) -> Layout:
    found = sorted(sources_at(ratings), key=_natural_order)
    catalogs = _named(_CATALOG, found) if len(found) > 1 else []
    if len(folders := sorted({str(Path(str(source)).parent) for source in catalogs})) > 1:
        raise InputError(f"{ratings} holds several data sets, such as {folders[0]} and {folders[1]}: give one of them")

    if len(found) == 1 and (ratings.is_file() or not _named(_NOT_RATINGS, found)):
        parts = found
    else:
        candidates = [source for source in found if not (movies and source.path.resolve() == movies.resolve())]
        parts = next(filter(None, (_named(pattern, candidates or found) for pattern in _RATINGS)), [])
    if not parts:
        raise InputError(f"{ratings} holds no ratings file, such as ratings.csv")

    catalog = given_catalog(movies) if movies else _closest(catalogs or _catalogs_beside(ratings, parts[0]), parts[0])
    read = {str(source) for source in (*parts, *catalog, *links_beside(catalog))}
    return Layout(parts, catalog, [source for source in found if str(source) not in read])


def links_beside(catalog: list[Source]) -> list[Source]:
    """The links.csv in which MovieLens gives the IMDb and TMDB ids for its movies.csv."""
    if not (catalog and catalog[0].name.lower().startswith("movies.")):
        return []
    path = Path(str(catalog[0])).with_name("links.csv")
    beside = sources_at(catalog[0].path) if catalog[0].member else [Source(path)] * path.is_file()
    return [source for source in beside if Path(str(source)) == path]


def given_catalog(movies: Path) -> list[Source]:
    found = sorted(sources_at(movies), key=_natural_order)
    catalog = found if len(found) == 1 else _named(_CATALOG, found)[:1] or _named(f".*{_TABLE}", found)
    if not catalog:
        raise InputError(f"{movies} holds no file of titles, such as movies.csv")
    return catalog


def _catalogs_beside(ratings: Path, part: Source) -> list[Source]:
    """Next to a single file, or above the Netflix Prize's training_set folder."""
    if ratings.is_dir() and ratings.absolute().name != "training_set":
        return []
    folder = ratings.absolute().parent if ratings.is_dir() else ratings.parent
    files = [file for file in sorted(folder.iterdir()) if re.fullmatch(_CATALOG_BESIDE, file.name, re.IGNORECASE)]
    return [source for file in files if file.is_file() and not file.samefile(part.path) for source in sources_at(file)]


def _closest(catalogs: list[Source], part: Source) -> list[Source]:
    """Of movies.dat and movies.csv, the one that ends as the ratings do."""
    return sorted(catalogs, key=lambda source: Path(source.name).suffix != Path(part.name).suffix)[:1]


def _named(pattern: str, sources: list[Source]) -> list[Source]:
    return [source for source in sources if re.fullmatch(pattern, source.name, re.IGNORECASE)]


def _natural_order(source: Source) -> str:
    """Puts part-2 before part-10, since of two equal rows the later one counts."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(source))
