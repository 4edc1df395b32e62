"""`reelkin token`: a viewer's token, for trying an app. A site signs its own, with any JWT library."""

import time
from typing import Annotated

import jwt
import orjson
from typer import Argument, Option

from offline.commands.console import command
from offline.commands.durations import parse_duration
from reelkin.base.errors import InputError
from reelkin.base.ids import clean_id
from reelkin.base.settings import load_settings
from reelkin.base.tokens import token_key
from reelkin.catalog.filters import read_where


@command("reelkin token")
def main(
    user: Annotated[str, Argument(help="The user's id.")],
    expires: Annotated[str, Option(metavar="DURATION", help="How long it lasts, such as 30m or 7d.")] = "1h",
    where: Annotated[str | None, Option(metavar="JSON", help="Conditions on every movie that it gets.")] = None,
) -> None:
    """Print a token that opens one user's lists, history and events. It is signed with REELKIN_TOKEN_SECRET."""
    if (key := token_key(load_settings())) is None:
        raise InputError("set REELKIN_TOKEN_SECRET, to the value that the server has")
    try:
        claims = {"sub": clean_id(user), "exp": round(time.time() + parse_duration(expires).total_seconds())}
    except ValueError as error:
        raise InputError(str(error)) from None
    if where and read_where("--where", where):
        claims["where"] = orjson.loads(where)
    print(jwt.encode(claims, key))
