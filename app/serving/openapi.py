"""The OpenAPI document: FastAPI's own, with problem documents in place of its errors."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from app.serving.access import Access
from app.serving.endpoint import Endpoint
from app.serving.problems import MEDIA_TYPE, Problem

DESCRIPTION = """\
Movie recommendations and rating predictions from nearest neighbors.

If the server has a key, give it under **Authorize**. Ids are text; a body may give a number for one.
Every error is an RFC 9457 problem document.
"""

_SCHEMAS = "#/components/schemas/{model}"


def describe(app: FastAPI, endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    routes = [*(endpoint.route for endpoint in endpoints), *app.routes]
    document = get_openapi(title=app.title, version=app.version, description=app.description, routes=routes)
    schemas = document["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    problem = TypeAdapter(Problem).json_schema(ref_template=_SCHEMAS)
    schemas |= problem.pop("$defs") | {"Problem": problem}
    content = {MEDIA_TYPE: {"schema": {"$ref": _SCHEMAS.format(model="Problem")}}}
    for endpoint in endpoints:
        operation = document["paths"][endpoint.route.path][endpoint.method.lower()]
        operation["operationId"] = endpoint.route.name
        operation["description"] += f"\n\n{endpoint.access.value}"
        for schema in (parameter["schema"] for parameter in operation.get("parameters", ())):
            schema |= schema.pop("anyOf", [{}])[0]  # without the null, which a query can't hold
        if endpoint.body:  # an empty body is read as {}
            operation["requestBody"]["required"] = any(one.is_required() for one in endpoint.body.model_fields.values())
        responses = operation["responses"] | {status: {"description": why} for status, why in _refusals(endpoint)}
        operation["responses"] = {
            status: response | {"content": content} if status >= "400" else response
            for status, response in sorted(responses.items())
        }
    return document


def _refusals(endpoint: Endpoint) -> list[tuple[str, str]]:
    """Those that follow from the kind of route. A route declares any others itself."""
    guarded, has_ids = endpoint.access is not Access.EVERYONE, "{" in endpoint.route.path
    refusals = [
        (guarded, "401", "The key is missing or wrong."),
        (guarded, "403", "The server has no key that could open this route."),
        (has_ids, "404", "There is no such movie, or an id in the path is empty."),
        (endpoint.body, "413", "The body is too large."),
        (has_ids or endpoint.query or endpoint.body, "422", "A value can't be used. `errors` names each field."),
        (guarded, "503", "There is no model yet or, for a write, the database can't be reached."),
    ]
    return [(status, why) for applies, status, why in refusals if applies]
