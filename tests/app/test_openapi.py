import re
import sqlite3
from contextlib import closing

import jsonschema_rs
import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from app.routes import ROUTERS
from tests.support.site import KEY, history, ok, send_examples

ROUTES = [route for router in ROUTERS for route in router.routes]
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def server(built, tmp_path_factory):
    site = built.copy_to(tmp_path_factory.mktemp("schema"))
    with site.server(constants={"app.serving.metrics._SHARE_SECONDS": 0.02}) as client:
        yield client


@pytest.fixture(scope="module")
def served_schema(server):
    return schemathesis.openapi.from_dict(ok(server.get("/openapi.json")))


def validated(server, case):
    return case.call_and_validate(str(server.base_url), headers={"Authorization": f"Bearer {KEY}"}, checks=CHECKS)


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.name)
@settings(max_examples=20)
@given(data=st.data())
def test_generated_requests_get_no_500_and_no_mismatch(server, served_schema, route, data):
    operation = served_schema[route.path][min(route.methods)]
    has_input = "422" in operation.definition.raw["responses"]
    mode = data.draw(st.sampled_from(GenerationMode)) if has_input else GenerationMode.POSITIVE
    validated(server, data.draw(operation.as_strategy(generation_mode=mode)))


@pytest.mark.parametrize(
    ("method", "path", "arguments"),
    [
        ("GET", "/users/{user}/recommendations", {"query": {"explain": "true"}}),
        ("POST", "/recommendations", {"body": {"ratings": [{"movie": "space0"}, {"movie": "?"}], "explain": True}}),
        ("GET", "/predict", {"query": {"user": "s1", "movie": "space0"}}),
        ("POST", "/predict", {"body": {"pairs": [{"user": "s1", "movie": name} for name in ("7", "unrated", "?")]}}),
        ("GET", "/movies", {"query": {"q": "matrix"}}),
        ("GET", "/movies/{movie}", {}),
        ("GET", "/movies/{movie}/similar", {"query": {"explain": "true"}}),
        ("GET", "/users/{user}/ratings", {}),
        ("GET", "/users/{user}/neighbors", {}),
        ("PUT", "/users/{user}/ratings/{movie}", {"body": {"rating": 4}}),
    ],
)
def test_answers_about_real_ids_match_the_schema(server, served_schema, method, path, arguments):
    ids = {name: value for name, value in {"user": "s1", "movie": "space0"}.items() if f"{{{name}}}" in path}
    case = served_schema[path][method].Case(path_parameters=ids, **arguments)
    assert validated(server, case).status_code == 200


def test_examples_match_their_schemas(server):
    components = ok(server.get("/openapi.json"))["components"]
    examples = [(name, one) for name, schema in components["schemas"].items() for one in schema.get("examples", [])]
    assert len(examples) > 10
    for name, example in examples:
        jsonschema_rs.validate({"$ref": f"#/components/schemas/{name}", "components": components}, example)


def test_the_docs_page_loads_everything_from_the_server_with_no_key(server):
    addresses = re.findall(r'(?:src|href)="(.*?)"', server.get("/docs").text)
    assert len(addresses) >= 2
    for address in addresses:
        assert "//" not in address
        assert server.get(address, headers={"Authorization": ""}).is_success


def test_every_example_works_and_none_leaves_a_trace(site):
    def records():
        with closing(sqlite3.connect(site.folder.path / "live.db")) as database:
            return [row for row in database.iterdump() if "reelkin_sink" not in row]

    with site.client() as client:
        before = records()
        for _, response in send_examples(client):
            assert response.is_success, (response.url, response.text)
            if "/model" not in str(response.url):
                assert not re.search('"source":"(popular|baseline|unknown)"', response.text), response.url
    assert records() == before


def test_the_examples_name_no_stored_user_to_a_stranger(reader):
    document = ok(reader.get("/openapi.json", headers={"Authorization": ""}))
    user, movie = (parameter["example"] for parameter in document["paths"]["/predict"]["get"]["parameters"])
    assert not history(reader, user)
    ok(reader.get("/predict", params={"user": user, "movie": movie}))


@pytest.mark.parametrize(("where", "named"), [('{"genres": "Western"}', "western"), ('{"gone": 1}', "example-movie")])
def test_the_examples_name_no_movie_that_the_site_bars(site, where, named):
    with site.client(where=where) as client:
        document = ok(client.get("/openapi.json", headers={"Authorization": ""}))
    assert document["paths"]["/predict"]["get"]["parameters"][1]["example"].startswith(named)
