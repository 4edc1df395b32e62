"""Who may call what."""

from collections.abc import Sequence
from enum import Enum
from hmac import compare_digest
from typing import NamedTuple

from starlette.types import Scope

from app.serving.local import is_local
from app.serving.problems import ProblemError
from app.serving.tokens import RateLimit, Token, read_token
from reelkin.base.errors import InputError
from reelkin.base.sample import is_simulated
from reelkin.base.settings import Settings, keys_in
from reelkin.base.tokens import token_key
from reelkin.catalog.filters import read_where
from reelkin.live.model import LiveModel

_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_CALLER = "reelkin.caller"  # in a request's scope


class Access(Enum):
    """Each value is the sentence that the OpenAPI document gives."""

    EVERYONE = "Open to everyone."
    PUBLIC = "Needs a key or a viewer's token, unless reads are public or the server has no key."
    TRUSTED = "Needs either key or this user's token, unless the server has no key."
    HISTORY = "Needs either key, or this user's token."
    KEY = "Needs either key."
    EVENTS = "Needs `REELKIN_API_KEY`, or this user's token."
    WRITE = "Needs `REELKIN_API_KEY`."

    @property
    def writes(self) -> bool:
        return self in (Access.EVENTS, Access.WRITE)


class Caller(NamedTuple):
    granted: Sequence[Access]  # whichever user the request is about
    token: Token | None = None


_PUBLIC = (Access.EVERYONE, Access.PUBLIC)
_FOR_OWN_USER = (Access.TRUSTED, Access.HISTORY, Access.EVENTS)
_WRITER = Caller(tuple(Access))
_READER = Caller(tuple(access for access in Access if not access.writes))
_LOCAL = Caller((*_PUBLIC, Access.TRUSTED))

_EITHER_KEY = "REELKIN_READ_KEY or REELKIN_API_KEY"


class Gate:
    def __init__(self, settings: Settings) -> None:
        self.where = read_where("REELKIN_WHERE", settings.where)
        self.token_requests, self.token_events = RateLimit(600, "requests"), RateLimit(120, "events")
        self.token_impressions = RateLimit(3_000, "shown movies")
        callers = ((settings.api_key, _WRITER), (settings.read_key, _READER))
        self._keys = {key.encode(): caller for setting, caller in callers for key in keys_in(setting)}
        self._token_key = token_key(settings)
        self._public_reads = settings.public_reads
        self._stranger = Caller(_PUBLIC if settings.public_reads else (Access.EVERYONE,))

    def caller(self, scope: Scope) -> Caller:
        """Worked out once for each request."""
        caller: Caller | None = scope.get(_CALLER)
        if caller is None:
            caller = scope[_CALLER] = self._identify(scope)
        return caller

    def check(self, access: Access, scope: Scope, live: LiveModel | None, user: str | None = None) -> bool:
        """Raises 401 or 403. Returns False if the caller has this access only for some users.

        `user` is by default the one in the path. Where there is none, each one that the request names must be checked.
        """
        if access is Access.EVERYONE or access in (caller := self.caller(scope)).granted:
            return True
        user = scope.get("path_params", {}).get("user") if user is None else user
        if caller.token:
            if access not in _FOR_OWN_USER:
                raise ProblemError(403, f"a viewer's token does not open this. {access.value}")
            if user not in (None, caller.token.user):
                raise ProblemError(403, "this token is another user's")
            return False
        may_be_sample = live is None or live.manifest.simulated  # with no model, the answer will be 503
        if access is Access.TRUSTED and self._public_reads and may_be_sample and (user is None or is_simulated(user)):
            return False
        raise self._refusal(access, scope)

    def _identify(self, scope: Scope) -> Caller:
        bearer = _bearer(scope)
        for key, caller in self._keys.items():
            if compare_digest(bearer, key):
                return caller
        if bearer.count(b".") == 2:
            return Caller(_PUBLIC, self._token(bearer))
        return _LOCAL if not (self._keys or self._token_key) and is_local(scope) else self._stranger

    def _token(self, bearer: bytes) -> Token:
        """A bad one is refused even where none is needed, since the answer would lack its `where`."""
        try:
            if not self._token_key:
                raise InputError("the server has no REELKIN_TOKEN_SECRET")
            token = read_token(bearer, self._token_key)
        except InputError as error:
            raise ProblemError(401, f"the token is refused: {error}", headers=_CHALLENGE) from None
        self.token_requests.spend(token.user)
        return token

    def _refusal(self, access: Access, scope: Scope) -> ProblemError:
        """401 for a missing or wrong key, and 403 where no key is set that would do."""
        wanted = "REELKIN_API_KEY" if access.writes else _EITHER_KEY
        takes_token = self._token_key and access in (Access.PUBLIC, *_FOR_OWN_USER)
        if takes_token or any(access in caller.granted for caller in self._keys.values()):
            fault, other = "wrong" if _bearer(scope) else "missing", " (or a viewer's token)" if takes_token else ""
            detail = f"the key is {fault}: send {wanted}{other} as 'Authorization: Bearer KEY'"
            return ProblemError(401, detail, headers=_CHALLENGE)
        if access.writes:
            return ProblemError(403, f"writes are off: set {wanted} to allow them")
        if access in _LOCAL.granted:
            other = ", or REELKIN_PUBLIC_READS=true" if access is Access.PUBLIC else ""
            return ProblemError(403, f"with no key, only direct local requests are answered: set {wanted}{other}")
        return ProblemError(403, f"this needs a key, and the server has none: set {wanted}")


def _bearer(scope: Scope) -> bytes:
    headers: list[tuple[bytes, bytes]] = scope["headers"]
    for name, value in headers:
        if name == b"authorization" and value[:7].lower() == b"bearer ":
            return value[7:].strip()
    return b""
