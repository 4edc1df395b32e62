"""`reelkin export`: users' lists, or a movie's audience, in one file."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import FiniteFloat, TypeAdapter, ValidationError
from typer import Argument, Option

from offline.commands.console import COMMA_SEPARATED, command, options_under
from offline.compute.cluster import Scheduler, open_executor
from offline.compute.executor import even_shards
from offline.exporting import SUFFIXES, write_tables
from offline.exporting.recipients import read_passed_over, read_sent, read_users
from offline.exporting.tables import Request, table_of_audience, table_of_lists
from offline.upgrading import upgrade
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.errors import InputError
from reelkin.base.ids import Texts
from reelkin.base.settings import Settings, load_settings
from reelkin.catalog.filters import Filters, read_where
from reelkin.live.audience import USUAL_SIZE, AudienceSearch
from reelkin.live.model import LiveModel
from reelkin.recommend.options import MAX_DEPTH, ListOptions
from reelkin.recommend.parsing import Boosts, Caps

Names = tuple[str, ...]

_option = options_under("List options, as in the API")


def _parsed(option: str, kind: Any, texts: Names) -> Any:
    try:
        return TypeAdapter(kind).validate_python(list(texts) or None)
    except ValidationError as error:
        first = error.errors()[0]
        place = [part for part in first["loc"] if isinstance(part, str)]
        raise InputError(": ".join([f"{option} can't be used", *place, first["msg"]])) from None


@dataclass(frozen=True)
class ListArguments:
    n: Annotated[int | None, _option("N", "Movies for each user (10), or users (100).", "-n", "--n", min=1)] = None
    offset: Annotated[int, _option("N", "How many to skip.", min=0)] = 0
    genre: Annotated[Names, _option("NAME", "Any of these genres. Repeat it for each.")] = ()
    year_from: Annotated[int | None, _option("YEAR", "Released in this year or later.")] = None
    year_to: Annotated[int | None, _option("YEAR", "Released in this year or earlier.")] = None
    exclude: Annotated[Names, _option("MOVIE", "None of these movies. Repeat it for each.")] = ()
    only: Annotated[Names, _option("MOVIE", "None but these movies. Repeat it for each.")] = ()
    where: Annotated[Names, _option("JSON", 'Conditions on attributes, such as {"regions": "DE"}.')] = ()
    fields: Annotated[Names, COMMA_SEPARATED, _option("NAMES", "Attributes to add as columns.")] = ()
    min_rating: Annotated[FiniteFloat | None, _option("STARS", "The lowest predicted rating to list.")] = None
    diversity: Annotated[FiniteFloat, _option("0..1", "Higher puts less alike movies on top.", min=0, max=1)] = 0
    novelty: Annotated[FiniteFloat, _option("0..1", "Higher favors movies that fewer people know.", min=0, max=1)] = 0
    explain: Annotated[bool, _option(None, "Add the predicted rating and the reasons.", "--explain")] = False
    include_seen: Annotated[bool, _option(None, "Also list what is in the history.", "--include-seen")] = False
    pin: Annotated[Names, _option("MOVIE", "A movie that comes first. Repeat it for each.")] = ()
    boost: Annotated[Names, _option("JSON", 'Such as {"where": {"genres": "War"}, "factor": 2}.')] = ()
    max_per: Annotated[Names, _option("JSON", 'The most in ten places that share a value: {"series": 2}.')] = ()
    rotation: Annotated[FiniteFloat, _option("0..1", "How much lists vary with the seed.", min=0, max=1)] = 0
    seed: Annotated[str | None, _option("TEXT", "Of the rotation. By default, today's date in UTC.")] = None

    def request(self, settings: Settings) -> Request:
        if self.offset + (n := self.n or 10) > MAX_DEPTH:
            raise InputError(f"-n and --offset add up to at most {MAX_DEPTH:,}, not {self.offset + n:,}")
        where = read_where("--where", *self.where) + read_where("REELKIN_WHERE", settings.where)
        filters = Filters(self.genre, self.year_from, self.year_to, self.exclude, self.only or None, tuple(where))
        options = ListOptions(
            n, self.offset, filters, self.diversity, self.min_rating, self.novelty, self.explain,
            include_seen=self.include_seen, pin=self.pin, max_per=_parsed("--max-per", Caps, self.max_per),
            boosts=[one.boost() for one in _parsed("--boost", Boosts, self.boost) or ()], rotation=self.rotation,
        )  # fmt: skip
        return Request(options, tuple(dict.fromkeys(self.fields)), time.time(), self.seed)


@command("reelkin export")
def main(
    file: Annotated[Path, Argument(help="Ending in .parquet or .csv.")],
    lists: ListArguments,
    audience: Annotated[str | None, Option(metavar="MOVIE", help="Write the users whom this movie suits best.")] = None,
    users: Annotated[Path | None, Option(metavar="FILE", help="Only these: an id a line, or a `user` column.")] = None,
    sent: Annotated[
        tuple[Path, ...], Option(metavar="PATH", help="An earlier export, or a folder of them, to repeat nothing of.")
    ] = (),
    raw: Annotated[bool, Option("--raw", help="For programs: don't guard CSV cells from spreadsheets.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Write every user's top movies, or one movie's audience, live changes included."""
    path, settings = file.expanduser(), load_settings()
    if audience is not None and replace(lists, n=None) != ListArguments():
        raise InputError("--audience takes no list option but -n")
    request = (lists if audience is None else ListArguments()).request(settings)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} must end in .parquet or .csv")
    if not path.parent.is_dir():
        raise InputError(f"can't write {path}: there is no folder {path.parent}")
    chosen = None if users is None else read_users(users.expanduser())
    earlier = read_sent([one.expanduser() for one in sent], path)
    live = LiveModel.read_once(ModelFolder(settings.model_dir).load_current(upgrade), settings)
    if audience is not None:
        if (movie := live.catalog.row(audience)) is None:
            raise InputError(f"--audience: there is no movie {audience!r}")
        told = earlier.filter(movie=audience)["user"].to_list()
        search = AudienceSearch(live, movie, lists.n or USUAL_SIZE, request.now, chosen, told)
        write_tables([table := table_of_audience(search, live, movie)], path, raw=raw)
        print(f"Wrote an audience of {len(table):,} users from model {live.manifest.version} to {path}")
        return
    live.catalog.check(request.options.filters.where, request.fields)
    request.options.check_rules(live.catalog)
    if not len(ids := Texts.of(chosen or live.user_ids())):
        raise InputError("every user has been erased, so there is nothing to export")
    with open_executor(scheduler, settings.model_dir, ".export-") as executor:
        arguments = live, ids, request, earlier, read_passed_over(settings)
        write_tables(executor.map(table_of_lists, even_shards(len(ids)), *arguments), path, raw=raw)
    print(f"Wrote the lists of {len(ids):,} users from model {live.manifest.version} to {path}")
