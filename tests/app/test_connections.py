"""Real clients and a real proxy, in front of a real server."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import pytest

from tests.support.site import KEY, free_port, history, ok, refusal

OFFER = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"


@pytest.fixture(scope="module")
def server(built, tmp_path_factory):
    site = built.copy_to(tmp_path_factory.mktemp("connections"), public_reads=True)
    with site.server(constants={"app.serving.connections._PATIENCE_SECONDS": 0}, keep_alive=1) as client:
        yield client


def connect(server):
    return socket.create_connection((server.base_url.host, server.base_url.port), 20)


def curl(server, path, *options):
    address = str(server.base_url.join(path))
    command = ["curl", "--silent", "--noproxy", "*", "--http2", "--oauth2-bearer", KEY, "-XPUT", address, *options]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


@pytest.mark.parametrize("framing", [(), ("-H", "Transfer-Encoding: chunked")])
def test_a_client_that_offers_http_2_keeps_its_body(server, framing):
    assert curl(server, "/users/ada/ratings/7", "-d", '{"rating": 2}', *framing)["rating"] == 2


def test_a_body_that_plain_uvicorn_drops_is_refused(site):
    with site.server(http="httptools") as server:
        for declared in ("Content-Length: 13", "Transfer-Encoding: chunked"):
            with connect(server) as connection:
                head = f"PUT /users/ada/ratings/7 HTTP/1.1\r\nAuthorization: Bearer {KEY}\r\n{OFFER}{declared}\r\n\r\n"
                connection.sendall(head.encode())
                reply = connection.makefile().read()
            assert reply.startswith("HTTP/1.1 400")
            assert "never arrived" in reply
        assert not history(server, "ada")


@pytest.mark.parametrize("size", [1, 10_000])
def test_offers_may_come_in_pieces_and_one_behind_another(server, size):
    requests = "".join(
        f"PUT /users/by{size}/ratings/space{stars} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n"
        f'{headers}Content-Length: 13\r\n\r\n{{"rating": {stars}}}'
        for stars, headers in ((2, OFFER), (3, OFFER), (4, "Connection: close\r\n"))
    ).encode()
    with connect(server) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        for at in range(0, len(requests), size):
            connection.sendall(requests[at : at + size])
        assert connection.makefile().read().count("HTTP/1.1 200") == 3
    assert history(server, f"by{size}") == {"space2": 2, "space3": 3, "space4": 4}


def test_a_connection_that_never_finishes_a_request_is_closed(server):
    whole, half = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", b"GET /healthz HTTP/1.1\r\nHo"
    refused = b"POST /ratings HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n"
    starts = [(b"", b""), (b"", half), (whole, half), (refused, b"{"), (b"", b"CONNECT localhost:1 HTTP/1.1\r\n\r\n")]
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(server)) for _ in starts]
        for connection, (answered, unfinished) in zip(connections, starts, strict=True):
            connection.sendall(answered)
            assert not answered or connection.recv(4) == b"HTTP"
            connection.sendall(unfinished)
        for connection in connections:
            connection.makefile().read()  # to its end, or else it times out
    ok(server.get("/healthz"))


@contextmanager
def behind_nginx(server, folder):
    """Yields a visitor's client. This is what a bare `proxy_pass` does since 1.29.7, and no header then shows it."""
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("nginx is not installed")
    port = free_port()
    folders = "".join(f"{name}_temp_path {name};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"user root; daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} server {{"
        f"listen 127.0.0.1:{port}; location / {{ proxy_pass {server.base_url}; proxy_http_version 1.1;"
        'proxy_set_header Connection ""; } } }'
    )
    transport = httpx.HTTPTransport(retries=6)
    with (
        subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "log"]) as proxy,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=transport, trust_env=False) as visitor,
    ):
        try:
            yield visitor
        finally:
            proxy.terminate()


def test_behind_nginx_no_visitor_is_trusted(server, tmp_path):
    with behind_nginx(server, tmp_path) as visitor:
        ok(server.put("/movies/7", json={"attributes": {"fee": 100}}))
        assert ok(visitor.get("/movies/7"))["attributes"] == {}
        refusal(visitor.get("/users/s0/recommendations"), 401)


def _hiding_nginx(process, kind, shown=psutil.Process.net_connections):
    if process.name() == "nginx":
        raise psutil.AccessDenied
    return shown(process, kind)


@pytest.mark.parametrize(
    "constants", [{}, {"psutil.Process.net_connections": _hiding_nginx}], ids=["of this account", "of another"]
)
def test_a_server_with_no_key_answers_this_machine_but_not_its_nginx(built, tmp_path, constants):
    site = built.copy_to(tmp_path, api_key="")
    with site.server(constants=constants) as server, behind_nginx(server, tmp_path) as visitor:
        for path in ("/users/s0/recommendations", "/movies/7"):
            assert "set REELKIN_READ_KEY" in refusal(visitor.get(path), 403)
            ok(server.get(path))
        ok(visitor.get("/readyz"))
