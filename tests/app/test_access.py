"""Every route, for every kind of caller. A new route goes in the table, and its user is 7."""

import json
import re
import time
from itertools import product

import jwt
import pytest

from tests.support.commands import run
from tests.support.site import SECRET, Site, bearer, client_of, ok, refusal, token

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
        "GET /users/{user}/next",
        "GET /movies/{movie}/similar?user=7",
        "GET /users/{user}/experiments",
        "GET /movies?q=matrix&user=7",
        "GET /predict",
        "POST /predict",
    ],
    "groups": ["POST /groups/recommendations"],
    "history": [
        "GET /users/{user}/ratings",
        "GET /users/{user}/recommendations?explain=true",
        "GET /users/{user}/home?explain=true",
        "GET /movies/{movie}/similar?user=7&explain=true",
    ],
    "key": [
        "GET /users/{user}/neighbors",
        "GET /movies/{movie}/audience",
        "GET /pages",
        "GET /pages/{name}",
        "POST /preview",
        "GET /scoreboard",
        "GET /report",
        "GET /experiments",
        "GET /experiments/{name}",
        "GET /erasures",
        "GET /metrics",
    ],
    "events": [
        "PUT /users/{user}/ratings/{movie}",
        "DELETE /users/{user}/ratings/{movie}",
        "POST /ratings",
        "POST /events",
        "POST /impressions",
    ],
    "write": [
        "PUT /pages/{name}",
        "DELETE /pages/{name}",
        "POST /pages/{name}/undo",
        "PUT /experiments/{name}",
        "POST /experiments/{name}/stop",
        "DELETE /experiments/{name}",
        "PUT /movies/{movie}",
        "POST /movies",
        "POST /users/{user}/merge",
        "DELETE /users/{user}",
    ],
}
EXPERIMENT = {"page": "home", "variants": [{"name": name, "share": 1, "page": "home"} for name in "ab"]}
ARGUMENTS = {
    "PUT /experiments/{name}": {"json": EXPERIMENT},
    "POST /imports": {"content": "Name,Year"},
    "POST /users/{user}/merge": {"json": {"from": "nobody"}},
    "POST /movies": {"json": {"movies": []}},
    "POST /recommendations": {"json": {"ratings": [], "explain": True}},
    "GET /users/{user}/next": {"params": {"after": "7"}},
    "GET /predict": {"params": {"user": "7", "movie": "7"}},
    "POST /groups/recommendations": {"json": {"users": ["7", "s0"]}},
    "POST /predict": {"json": {"pairs": [{"user": "7", "movie": "7"}]}},
    "POST /events": {"json": {"events": [{"user": "7", "movie": "7", "type": "like"}]}},
    "POST /impressions": {"json": {"impressions": [{"user": "7", "movies": ["7"]}]}},
    "POST /ratings": {"json": {"ratings": [{"user": "7", "movie": "7"}]}},
}


def send(client, route, headers, user="7"):
    method, path = re.sub(r"\{\w+\}", "7", route.replace("{user}", user)).replace("user=7", f"user={user}").split()
    arguments = json.dumps(ARGUMENTS.get(route, {})).replace('"user": "7"', f'"user": "{user}"')
    return client.request(method, path, headers=headers, **json.loads(arguments))


def expected_status(level, api_key, read_key, public, local, sent):
    keys = {key for key in ([api_key] if level in ("events", "write") else [api_key, read_key]) if key}
    keyless = local and not (api_key or read_key)
    open_without_key = {"everyone": True, "public": public or keyless, "trusted": keyless, "groups": keyless}
    if open_without_key.get(level) or sent in keys:
        return 200
    return 401 if keys else 403


def test_the_table_covers_every_route(reader):
    paths = reader.get("/openapi.json").json()["paths"]
    declared = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert declared <= {route for routes in TABLE.values() for route in routes}


@pytest.mark.parametrize("public", [False, True])
def test_each_route_opens_to_the_callers_that_the_table_says(site, public):
    bad_tokens = {
        "expired": token("7", exp=1),
        "endless": token("7", exp=None),
        "nobody's": token(None),
        "unsigned": bearer(jwt.encode({"sub": "7", "exp": time.time() + 60}, None, "none")),
        "signed by others": token("7", SECRET[::-1]),
        "with a bad filter": token("7", where={"year": {"under": 2000}}),
    }
    callers = {  # the headers, the levels that they open, and the status elsewhere
        "local, with no key": ({}, {"public"} if public else set(), 401),
        **{name: (headers, set(), 401) for name, headers in bad_tokens.items()},
        "another user": (token("s0"), {"public"}, 403),
        "the user": (token(7), {"public", "trusted", "history", "events"}, 403),
        "reader": (bearer(READ_KEY), TABLE.keys() - {"events", "write"}, 401),
        "writer": (bearer(WRITE_KEY), TABLE.keys(), None),
    }
    keys = {"api_key": f"older {WRITE_KEY}", "read_key": f"{READ_KEY}  newer", "token_secret": SECRET}
    with site.client(public_reads=public, **keys) as client:
        ok(client.put("/pages/7", headers=bearer(WRITE_KEY)))
        ok(client.put("/experiments/7", headers=bearer(WRITE_KEY), json=EXPERIMENT))
        del client.headers["Authorization"]
        for (name, (headers, opened, status)), level in product(callers.items(), list(TABLE)[1:]):
            for route in TABLE[level]:
                response = send(client, route, headers)
                assert response.is_success if level in opened else response.status_code == status, (name, route)
        for route in TABLE["everyone"]:
            assert send(client, route, {}).is_success


def test_of_stored_users_only_the_samples_simulated_ones_are_public(tmp_path):
    run(site := Site(tmp_path), "build", "--space", "cosine")
    with site.client(ELSEWHERE, public_reads=True) as client:
        ok(client.put("/users/ada/ratings/1", json={"rating": 5}))
        del client.headers["Authorization"]
        for route in TABLE["trusted"]:
            assert send(client, route, {}).is_success, route
            refusal(send(client, route, {}, "ada"), 401)
        ok(client.post("/groups/recommendations", json={"users": [1, 1500]}))
        refusal(client.post("/groups/recommendations", json={"users": [1, 1501]}), 401)
        refusal(client.get("/users/1/ratings"), 401)
    with site.client() as client:
        refusal(client.get("/users/1/recommendations", headers=bearer("")), 401)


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


def test_an_older_bare_proxy_is_known_by_its_http_version(built):
    app = built.app(api_key="")

    async def relayed(scope, receive, send):
        await app(scope | {"http_version": "1.0"}, receive, send)

    with client_of(relayed) as client:
        refusal(client.get("/users/s0/recommendations"), 403)
