"""`reelkin export`: every user's list in one file."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import FiniteFloat
from typer import Argument, Option

from offline.commands.console import COMMA_SEPARATED, command
from offline.compute.cluster import Scheduler, open_executor
from offline.compute.executor import even_shards
from offline.exporting import write_tables
from offline.exporting.tables import Request, table_of_lists
from offline.upgrading import upgrade
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.errors import InputError
from reelkin.base.ids import Texts
from reelkin.base.settings import Settings, load_settings
from reelkin.catalog.filters import Filters, read_where
from reelkin.live.model import LiveModel
from reelkin.recommend.options import MAX_DEPTH, ListOptions

Names = tuple[str, ...]


def _option(metavar: str | None, about: str, *names: str, **limits: Any) -> Any:
    return Option(*names, metavar=metavar, help=about, rich_help_panel="List options, as in the API", **limits)


@dataclass(frozen=True)
class ListArguments:
    n: Annotated[int, _option("N", "Movies for each user.", "-n", "--n", min=1)] = 10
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

    def request(self, settings: Settings) -> Request:
        if self.offset + self.n > MAX_DEPTH:
            raise InputError(f"-n and --offset add up to at most {MAX_DEPTH:,}, not {self.offset + self.n:,}")
        where = read_where("--where", *self.where) + read_where("REELKIN_WHERE", settings.where)
        filters = Filters(self.genre, self.year_from, self.year_to, self.exclude, self.only or None, tuple(where))
        options = ListOptions(self.n, self.offset, filters, self.diversity, self.min_rating, self.novelty, self.explain)
        return Request(options, tuple(dict.fromkeys(self.fields)), time.time())


@command("reelkin export")
def main(
    file: Annotated[Path, Argument(help="Ending in .parquet or .csv.")],
    lists: ListArguments,
    raw: Annotated[bool, Option("--raw", help="For programs: don't guard CSV cells from spreadsheets.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Write every user's top movies, live changes included."""
    path, settings = file.expanduser(), load_settings()
    request = lists.request(settings)
    if path.suffix.lower() not in {".parquet", ".csv"}:
        raise InputError(f"{path} must end in .parquet or .csv")
    if not path.parent.is_dir():
        raise InputError(f"can't write {path}: there is no folder {path.parent}")
    live = LiveModel.read_once(ModelFolder(settings.model_dir).load_current(upgrade), settings)
    live.catalog.check(request.options.filters.where, request.fields)
    if not len(users := Texts.of(live.user_ids())):
        raise InputError("every user has been erased, so there is nothing to export")
    with open_executor(scheduler, settings.model_dir, ".export-") as executor:
        write_tables(executor.map(table_of_lists, even_shards(len(users)), live, users, request), path, raw=raw)
    print(f"Wrote the lists of {len(users):,} users from model {live.manifest.version} to {path}")
