"""Who may call what."""

import re
from enum import Enum
from hmac import compare_digest

from starlette.types import Scope

from app.serving.problems import ProblemError
from reelkin.base.settings import Settings

_LOOPBACK = r"127\.\d+\.\d+\.\d+"
_LOOPBACK_ADDRESS = re.compile(rf"(::ffff:)?{_LOOPBACK}|::1")
_LOOPBACK_HOST = re.compile(rf"(localhost|{_LOOPBACK}|\[::1\])(:\d+)?".encode(), re.IGNORECASE)
_PROXY_HEADERS = (b"forwarded", b"x-forwarded-", b"x-real-ip", b"via")


class Access(Enum):
    """Each value is the sentence that the OpenAPI document gives."""

    EVERYONE = "Open to everyone."
    PUBLIC = "Needs either key, unless reads are public, or no key is set and the request is local."
    TRUSTED = "Needs either key. A local request will do if no key is set, or if reads are public."
    KEY = "Needs either key."
    WRITE = "Needs `REELKIN_API_KEY`."


_EITHER_KEY = "REELKIN_READ_KEY or REELKIN_API_KEY"
_HTTP_1_0 = ". A request in HTTP/1.0 is never local, since that is how a proxy such as nginx relays one"
_REMEDIES = {
    Access.PUBLIC: f"with no key, only local requests are answered: set {_EITHER_KEY}, or REELKIN_PUBLIC_READS=true",
    Access.TRUSTED: f"this tells of a stored user, so it needs a key or a local request: set {_EITHER_KEY}",
    Access.KEY: f"this needs a key, and the server has none: set {_EITHER_KEY}",
    Access.WRITE: "writes are off: set REELKIN_API_KEY to allow them",
}


class Gate:
    def __init__(self, settings: Settings) -> None:
        self._write_keys, read_keys = (
            [key.get_secret_value().encode()] if key else [] for key in (settings.api_key, settings.read_key)
        )
        self._any_keys = self._write_keys + read_keys
        self._public_reads = settings.public_reads
        published_on = settings.published_on or ""
        self._published_on_loopback = bool(_LOOPBACK_ADDRESS.fullmatch(published_on.strip("[]")))

    def allows(self, access: Access, scope: Scope) -> bool:
        given = _bearer_key(scope)
        for key in self._keys_for(access):
            if compare_digest(given, key):
                return True
        if access is Access.EVERYONE or (access is Access.PUBLIC and self._public_reads):
            return True
        return self._takes_local(access) and self._is_local(scope)

    def check(self, access: Access, scope: Scope) -> None:
        """Raises 401 for a missing or wrong key, and 403 where no key is set that would do."""
        if self.allows(access, scope):
            return
        hint = _HTTP_1_0 if self._takes_local(access) and scope["http_version"] == "1.0" else ""
        if not self._keys_for(access):
            raise ProblemError(403, _REMEDIES[access] + hint)
        wanted = "REELKIN_API_KEY" if access is Access.WRITE else _EITHER_KEY
        fault = "wrong" if _bearer_key(scope) else "missing"
        detail = f"the key is {fault}: send {wanted} as 'Authorization: Bearer KEY'{hint}"
        raise ProblemError(401, detail, headers={"WWW-Authenticate": "Bearer"})

    def _takes_local(self, access: Access) -> bool:
        return access in (Access.PUBLIC, Access.TRUSTED) and (self._public_reads or not self._any_keys)

    def _keys_for(self, access: Access) -> list[bytes]:
        return self._write_keys if access is Access.WRITE else self._any_keys

    def _is_local(self, scope: Scope) -> bool:
        """From this machine, not relayed by a proxy, and under a name that no web page can rebind to this machine.

        In a container no request comes from loopback, but all are from this machine if only it can reach the port.
        """
        ends = (scope.get("server"), scope.get("client"))
        if not (self._published_on_loopback or all(end and _LOOPBACK_ADDRESS.fullmatch(end[0]) for end in ends)):
            return False
        if scope["http_version"] == "1.0":  # all that a bare nginx proxy_pass shows of itself
            return False
        return not any(
            name.startswith(_PROXY_HEADERS) or (name == b"host" and not _LOOPBACK_HOST.fullmatch(value))
            for name, value in scope["headers"]
        )


def _bearer_key(scope: Scope) -> bytes:
    headers: list[tuple[bytes, bytes]] = scope["headers"]
    for name, value in headers:
        if name == b"authorization" and value[:7].lower() == b"bearer ":
            return value[7:].strip()
    return b""
