"""Viewers' tokens, with which an app calls the API for one user."""

import math
import time
from collections import Counter
from typing import NamedTuple

import jwt
from pydantic import TypeAdapter, ValidationError

from app.schemas.values import Id
from app.serving.problems import ProblemError
from reelkin.base.errors import InputError
from reelkin.catalog.filters import Condition, parse_where

_ID = TypeAdapter[str](Id)


class Token(NamedTuple):
    user: str
    where: list[Condition]


def read_token(text: bytes, key: jwt.Key) -> Token:
    """Raises InputError. `sub` may be a number, as any id may, and a signer's clock may be ahead of ours."""
    try:
        claims = jwt.decode(text, key, options={"require": ["sub", "exp"], "verify_sub": False, "verify_iat": False})
        return Token(_ID.validate_python(claims["sub"]), parse_where(claims.get("where", {})))
    except jwt.InvalidTokenError as error:
        raise InputError(str(error)) from None
    except ValidationError:
        raise InputError("its `sub` is not a user's id") from None
    except InputError as error:
        raise InputError(f"its `where` can't be used: {error}") from None


class RateLimit:
    """How much each user may do in a minute. It forgets them all when the minute ends, so its memory stays small."""

    def __init__(self, most: int, things: str) -> None:
        self._most, self._things = most, things
        self._used: Counter[str] = Counter()
        self._ends = 0.0

    def spend(self, user: str, count: int = 1) -> None:
        if (now := time.monotonic()) >= self._ends:
            self._used, self._ends = Counter(), now + 60
        if self._used[user] + count > self._most:
            limit = f"a viewer's token allows {self._most} {self._things} a minute"
            if count > self._most:
                raise ProblemError(422, limit)
            raise ProblemError(429, limit, headers={"Retry-After": str(math.ceil(self._ends - now))})
        self._used[user] += count
