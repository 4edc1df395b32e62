"""Who may call what."""

import re
from enum import Enum
from hmac import compare_digest

from starlette.types import Scope

from app.serving.problems import Headers, ProblemError
from reelkin.base.settings import Settings

_LOOPBACK = r"127\.\d+\.\d+\.\d+"
_LOOPBACK_ADDRESS = re.compile(rf"(::ffff:)?{_LOOPBACK}|::1")
_LOOPBACK_HOST = re.compile(rf"(localhost|{_LOOPBACK}|\[::1\])(:\d+)?".encode(), re.IGNORECASE)
_PROXY_HEADERS = (b"forwarded", b"x-forwarded-", b"x-real-ip", b"via")


class Access(Enum):
    EVERYONE = "Open to everyone."
    READ = "Needs either key, unless reads are public, or no key is set and the request is local."
    PRIVATE = "Needs either key."
    WRITE = "Needs `REELKIN_API_KEY`."


_REMEDIES = {
    Access.READ: "no key is set, so only local requests are answered: "
    "set REELKIN_READ_KEY or REELKIN_API_KEY, or REELKIN_PUBLIC_READS=true",
    Access.PRIVATE: "this needs a key, and the server has none: set REELKIN_READ_KEY or REELKIN_API_KEY",
    Access.WRITE: "writes are off: set REELKIN_API_KEY to allow them",
}


class Gate:
    def __init__(self, settings: Settings) -> None:
        self._write_keys, read_keys = (
            [key.get_secret_value().encode()] if key else [] for key in (settings.api_key, settings.read_key)
        )
        self._any_keys = self._write_keys + read_keys
        self._public_reads = settings.public_reads

    def check(self, access: Access, scope: Scope) -> None:
        """Raises 401 for a missing or wrong key, and 403 where no key is set that would do."""
        if access is Access.EVERYONE or (access is Access.READ and self._public_reads):
            return
        keys = self._write_keys if access is Access.WRITE else self._any_keys
        if not keys:
            if access is Access.READ and _is_local(scope):
                return
            raise ProblemError(403, _REMEDIES[access])
        given = _bearer_key(scope)
        for key in keys:
            if compare_digest(given, key):
                return
        wanted = "REELKIN_API_KEY" if access is Access.WRITE else "REELKIN_READ_KEY or REELKIN_API_KEY"
        detail = f"the key is {'wrong' if given else 'missing'}: send {wanted} as 'Authorization: Bearer KEY'"
        raise ProblemError(401, detail, headers=[(b"www-authenticate", b"Bearer")])


def _bearer_key(scope: Scope) -> bytes:
    headers: Headers = scope["headers"]
    for name, value in headers:
        if name == b"authorization" and value[:7].lower() == b"bearer ":
            return value[7:].strip()
    return b""


def _is_local(scope: Scope) -> bool:
    """Loopback at both ends, not relayed by a proxy, and under a name that no web page can rebind to this machine."""
    for end in (scope.get("server"), scope.get("client")):
        if not (end and _LOOPBACK_ADDRESS.fullmatch(end[0])):
            return False
    return not any(
        name.startswith(_PROXY_HEADERS) or (name == b"host" and not _LOOPBACK_HOST.fullmatch(value))
        for name, value in scope["headers"]
    )
