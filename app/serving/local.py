"""Whether a request was made on this machine, which is all that a server with no key can go by."""

import re
import time
from functools import lru_cache

import psutil
from starlette.types import Scope

_LOOPBACK = r"127\.\d+\.\d+\.\d+"
_LOOPBACK_ADDRESS = re.compile(rf"(::ffff:)?{_LOOPBACK}|::1")
_LOOPBACK_HOST = re.compile(rf"(localhost|{_LOOPBACK}|\[::1\])(:\d+)?".encode(), re.IGNORECASE)
_PROXY_HEADERS = (b"forwarded", b"x-forwarded-", b"x-real-ip", b"via")
_SILENT_PROXIES = ("nginx", "openresty", "angie", "haproxy", "envoy", "socat")  # by default, they add no such header

Ports = tuple[int, int]  # of a connection: the caller's, and ours


def is_local(scope: Scope) -> bool:
    """From loopback, under a name that no web page can rebind to it, and not through a proxy."""
    client, server = scope.get("client"), scope.get("server")
    if not (client and server and _LOOPBACK_ADDRESS.fullmatch(client[0]) and _LOOPBACK_ADDRESS.fullmatch(server[0])):
        return False
    shows_proxy = scope["http_version"] == "1.0" or any(
        name.startswith(_PROXY_HEADERS) or (name == b"host" and not _LOOPBACK_HOST.fullmatch(value))
        for name, value in scope["headers"]
    )
    return not (shows_proxy or _may_be_proxied((client[1], server[1]), int(time.monotonic())))


@lru_cache(1024)
def _may_be_proxied(ports: Ports, second: int) -> bool:
    """Since 1.29.7, a request through a bare nginx is byte for byte a local one, so this asks who has the other end.

    The system does not show another account's connections. While such an account runs a proxy, a caller must
    therefore be seen to be some other program. An answer is kept for the rest of its `second`.
    """
    processes = psutil.pids()
    held = {_holds(process, ports) for process in processes if _is_proxy(process, second)}
    return True in held or (None in held and not any(_holds(process, ports) for process in reversed(processes)))


@lru_cache(8192)
def _is_proxy(process: int, _second: int) -> bool:
    try:
        return psutil.Process(process).name().startswith(_SILENT_PROXIES)
    except psutil.Error:
        return False


def _holds(process: int, ports: Ports) -> bool | None:
    """None if the system does not say."""
    try:
        connections = psutil.Process(process).net_connections("tcp")
    except psutil.Error as error:
        return None if isinstance(error, psutil.AccessDenied) else False
    return any(one.laddr and one.raddr and (one.laddr.port, one.raddr.port) == ports for one in connections)
