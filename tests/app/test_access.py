import re
from itertools import product

import pytest

from tests.support.site import client_of, refusal

WRITE_KEY, READ_KEY, ELSEWHERE = "write-key", "read-key", "192.0.2.7"  # the address is only a label on a mock request
TABLE = {
    "everyone": ["GET /healthz", "GET /readyz", "GET /docs", "GET /openapi.json", "GET /", "GET /static/reel.svg"],
    "public": [
        "POST /recommendations",
        "GET /movies",
        "GET /movies/{movie}",
        "GET /movies/{movie}/similar",
        "GET /attributes",
        "POST /imports",
        "POST /home",
        "GET /model",
    ],
    "trusted": [
        "GET /users/{user}/recommendations",
        "POST /users/{user}/recommendations",
        "GET /users/{user}/home",
        "POST /users/{user}/home",
        "POST /groups/recommendations",
        "GET /movies/{movie}/similar?user=s0",
        "GET /predict",
        "POST /predict",
    ],
    "key": [
        "GET /users/{user}/ratings",
        "GET /users/{user}/neighbors",
        "GET /users/{user}/recommendations?explain=true",
        "GET /users/{user}/home?explain=true",
        "GET /scoreboard",
        "GET /metrics",
    ],
    "write": [
        "PUT /users/{user}/ratings/{movie}",
        "DELETE /users/{user}/ratings/{movie}",
        "POST /ratings",
        "POST /events",
        "PUT /movies/{movie}",
        "POST /movies",
        "DELETE /users/{user}",
    ],
}
ARGUMENTS = {
    "POST /imports": {"content": "Name,Year"},
    "POST /movies": {"json": {"movies": []}},
    "POST /recommendations": {"json": {"ratings": [], "explain": True}},
    "GET /predict": {"params": {"user": "7", "movie": "7"}},
    "POST /groups/recommendations": {"json": {"users": ["7", "s0"]}},
    "POST /predict": {"json": {"pairs": []}},
    "POST /events": {"json": {"events": []}},
    "POST /ratings": {"json": {"ratings": []}},
}


def send(client, route, headers):
    method, path = re.sub(r"\{\w+\}", "7", route).split()
    return client.request(method, path, headers=headers, **ARGUMENTS.get(route, {}))


def expected_status(level, api_key, read_key, public, local, sent):
    keys = {key for key in ([api_key] if level == "write" else [api_key, read_key]) if key}
    counts_as_local = local and (public or not keys)
    open_without_key = {"everyone": True, "public": public or counts_as_local, "trusted": counts_as_local}
    if open_without_key.get(level) or sent in keys:
        return 200
    return 401 if keys else 403


def test_the_table_covers_every_route(reader):
    paths = reader.get("/openapi.json").json()["paths"]
    declared = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert declared <= {route for routes in TABLE.values() for route in routes}


def test_each_route_asks_for_what_the_table_says(site):
    """Each level refuses the caller who is one step short of it."""
    callers = {
        "stranger": {"X-Forwarded-For": ELSEWHERE},
        "local": {},
        "reader": {"Authorization": f"Bearer {READ_KEY}"},
        "writer": {"Authorization": f"Bearer {WRITE_KEY}"},
    }
    steps = {"trusted": ("stranger", "local"), "key": ("local", "reader"), "write": ("reader", "writer")}
    with site.client(api_key=WRITE_KEY, read_key=READ_KEY, public_reads=True) as client:
        del client.headers["Authorization"]
        for level, routes in TABLE.items():
            short, enough = steps.get(level, (None, "stranger"))
            for route in routes:
                assert send(client, route, callers[enough]).is_success, route
                assert not short or send(client, route, callers[short]).status_code == 401, route
    with site.client() as client:
        for level, status in (("everyone", 200), ("public", 401)):
            assert {send(client, route, {"Authorization": ""}).status_code for route in TABLE[level]} == {status}


@pytest.mark.parametrize(
    ("api_key", "read_key", "public", "local"), list(product(["", WRITE_KEY], ["", READ_KEY], *[[False, True]] * 2))
)
def test_each_level_holds_under_every_setting(site, api_key, read_key, public, local):
    address = "127.0.0.1" if local else ELSEWHERE
    with site.client(address, api_key=api_key, read_key=read_key, public_reads=public) as client:
        del client.headers["Authorization"]
        for (level, routes), sent in product(TABLE.items(), [None, "", "wrong", READ_KEY, WRITE_KEY]):
            response = send(client, routes[0], {} if sent is None else {"Authorization": f"Bearer {sent}"})
            status = expected_status(level, api_key, read_key, public, local, sent)
            if status == 200:
                assert response.is_success, (level, sent)
            else:
                assert "REELKIN_" in refusal(response, status), (level, sent)
                assert ("www-authenticate" in response.headers) == (status == 401)


def test_a_proxy_or_a_rebound_name_is_not_local(site):
    with site.client(api_key="") as client:
        for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:8000", "[::1]:8000"):
            assert client.get("/model", headers={"Host": host}).is_success
        for header in (
            {"Host": "rebound.example"},
            {"Host": "127.0.0.1.example"},
            {"X-Forwarded-For": "127.0.0.1"},
            {"X-Forwarded-Proto": "https"},
            {"Forwarded": "for=127.0.0.1"},
            {"X-Real-IP": ELSEWHERE},
            {"Via": "1.1 proxy"},
        ):
            refusal(client.get("/model", headers=header), 403)
    with site.client(ELSEWHERE, api_key="") as client:
        refusal(client.get("/model", headers={"Host": "localhost"}), 403)


@pytest.mark.parametrize(
    ("published_on", "status"), [("127.0.0.1", 200), ("0.0.0.0", 401), (ELSEWHERE, 401), ("", 401)]
)
def test_in_a_container_a_request_is_local_only_if_the_port_is_published_on_loopback(built, published_on, status):
    with built.client(ELSEWHERE, public_reads=True, published_on=published_on) as client:
        del client.headers["Authorization"]
        address = "http://localhost:8000/users/s0/recommendations"
        assert client.get(address).status_code == status
        refusal(client.get(address, headers={"X-Forwarded-For": ELSEWHERE}), 401)
        refusal(client.get(address, headers={"Host": "rebound.example"}), 401)


def test_only_the_listed_origins_may_call_from_a_page(built, reader):
    allow, page = "access-control-allow-origin", {"Origin": "https://films.example"}
    asking = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "authorization,content-type"}
    assert allow not in reader.get("/model", headers=page).headers
    with built.client(cors_origins="https://other.example, https://films.example/") as client:
        for address in ("/users/s0/recommendations", "/model", "/predict?user=s0&movie=nothing", "/movies?n=0"):
            assert client.get(address, headers=page).headers[allow] == page["Origin"]
            assert allow not in client.get(address, headers={"Origin": "https://films.example.org"}).headers
        assert client.options("/users/s0/ratings/7", headers=page | asking).status_code == 200


def test_access_is_checked_before_the_input(reader):
    refusal(reader.post("/ratings", content=b"{", headers={"Authorization": b"Bearer \xff"}), 401)


@pytest.mark.parametrize(("settings", "status"), [({"api_key": ""}, 403), ({"public_reads": True}, 401)])
def test_a_bare_proxy_is_known_by_its_http_version(built, settings, status):
    app = built.app(**settings)

    async def relayed(scope, receive, send):
        await app(scope | {"http_version": "1.0"}, receive, send)

    with client_of(relayed) as client:
        assert "HTTP/1.0" in refusal(client.get("/users/s0/recommendations", headers={"Authorization": ""}), status)
