"""The OpenAPI document: FastAPI's own, with who may call each route, and problem documents in place of its errors."""

from functools import cache
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse
from fastapi.routing import RouteContext, iter_route_contexts
from pydantic import TypeAdapter

from app.serving.access import Access
from app.serving.context import Anyone
from app.serving.examples import Examples
from app.serving.problems import MEDIA_TYPE, Problem, ProblemError
from app.serving.route import StrictRoute, guards, is_json

DESCRIPTION = """\
Home pages, recommendations, search and predicted ratings for a movie or streaming site.

If the server has a key, give it under **Authorize**. Ids are text; a body may give a number for one.
Every error is an RFC 9457 problem document.

The examples that read use the model being served. Those that write use `example-user`, `example-movie` and the like.
A write under such a name is checked and answered, but never stored.
"""

_SCHEMAS = "#/components/schemas/{model}"
_KEY = {"type": "http", "scheme": "bearer", "description": "REELKIN_API_KEY, REELKIN_READ_KEY or a viewer's token."}
_INVALID = "A value can't be used. `errors` names each field."
_GUARDED = {
    "401": "The key or token is missing, wrong or expired.",
    "403": "The token does not open this, or the server has no key that could.",
    "429": "The token's user has made too many requests.",
    "503": "There is no model yet, the server is busy or, for a write, the database can't be reached.",
}


def add_docs(app: FastAPI) -> None:
    """In place of FastAPI's own routes, since the examples depend on the model and on who asks."""
    app.openapi = cache(lambda: _describe(app))  # type: ignore[method-assign]
    app.router.routes = [route for route in app.routes if getattr(route, "path", None) != "/openapi.json"]

    @app.get("/openapi.json", include_in_schema=False)
    def read_openapi(context: Anyone, request: Request, relative: bool = False) -> Response:
        document = orjson.loads(orjson.dumps(app.openapi()))
        try:
            examples = Examples.of(context.live, context.imposed, trusted=context.trusted)
        except ProblemError:  # there is no model, or the imposed conditions do not fit its catalog
            examples = Examples()
        examples.fill(document)
        if prefix := "." if relative else request.scope.get("root_path", "").rstrip("/"):
            document["servers"] = [{"url": prefix}]
        return Response(orjson.dumps(document), media_type="application/json")

    @app.get("/docs", include_in_schema=False)
    async def show_docs() -> Response:
        """Every address is relative, so that it works behind a proxy under any path."""
        page = get_swagger_ui_html(
            title=f"{app.title} API",
            openapi_url="openapi.json?relative=true",
            swagger_js_url="static-offline-docs/swagger-ui-bundle.js",
            swagger_css_url="static-offline-docs/swagger-ui.css",
            swagger_favicon_url="static-offline-docs/favicon.png",
            swagger_ui_parameters={"tryItOutEnabled": True, "displayRequestDuration": True},
        )
        return HTMLResponse(bytes(page.body).replace(b"</body>", b'<script src="static/js/docs.js"></script></body>'))


def _describe(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, description=app.description, routes=app.routes)
    components = document["components"]
    problem = TypeAdapter(Problem).json_schema(ref_template=_SCHEMAS)
    schemas = components["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas |= problem.pop("$defs") | {"Problem": problem}
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            _describe_default(field, field)
    components.setdefault("securitySchemes", {})["key"] = _KEY
    for route in iter_route_contexts(app.routes):
        for method in route.methods or ():
            if operation := document["paths"].get(route.path_format, {}).get(method.lower()):
                _describe_route(operation, route, schemas)
    return document


def _describe_default(schema: dict[str, Any], described: dict[str, Any]) -> None:
    """In words only. Generators require a field that has a `default`, or send it, so that a row overrides its page."""
    if (default := schema.pop("default", None)) not in (None, "", [], {}):
        about = described.get("description", "")
        described["description"] = f"{about} By default, `{orjson.dumps(default).decode()}`.".lstrip()


def _describe_parameter(parameter: dict[str, Any], schemas: dict[str, Any]) -> None:
    """A query can't hold a null, and holds objects as JSON text."""
    schema = parameter.get("schema", {})
    schema |= schema.pop("anyOf", [{}])[0]
    _describe_default(schema, parameter)
    part = schema.get("items", schema)
    if schemas.get(part.get("$ref", "").rpartition("/")[2], part).get("type") == "object":
        parameter["schema"] = {"type": "string"}


def _describe_route(operation: dict[str, Any], route: RouteContext, schemas: dict[str, Any]) -> None:
    responses = operation["responses"]
    refusals = {"422": _INVALID} if "422" in responses else {}
    if isinstance(route.original_route, StrictRoute):
        operation["operationId"] = route.operation_id or route.name
        refusals["422"] = _INVALID
        for parameter in operation.get("parameters", ()):
            _describe_parameter(parameter, schemas)
        if route.dependant.path_params:
            refusals["404"] = "There is no such thing, or an id in the path is empty."
        if body := operation.get("requestBody"):
            refusals["400"] = "The body never arrived."
            refusals |= {"408": "The body was too slow to arrive.", "413": "The body is too large."}
            if is_json(route.body_field) and (name := body["content"]["application/json"]["schema"].get("$ref")):
                body["required"] = "required" in schemas[name.rpartition("/")[2]]  # an empty body is read as {}
    for guard in guards(route.dependant):
        operation["description"] = f"{operation.get('description', '')}\n\n{guard.access.value}".lstrip()
        operation["x-access"] = guard.access.name
        if guard.access is not Access.EVERYONE:
            operation["security"] = [{"key": []}]
            refusals |= _GUARDED
    responses |= {status: {"description": why} for status, why in refusals.items()}
    content = {MEDIA_TYPE: {"schema": {"$ref": _SCHEMAS.format(model="Problem")}}}
    operation["responses"] = {
        status: {"content": content} | response if status[0] in "45" else response
        for status, response in sorted(responses.items())
    }
