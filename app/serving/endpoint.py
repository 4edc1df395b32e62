"""A FastAPI route, compiled into the few calls that a request needs.

FastAPI resolves dependencies and validates each parameter apart, which takes longer than most answers do. So routes are
declared to FastAPI, for OpenAPI, in one form that needs neither:

    def function(call: Reader, <ids in the path>, query: Annotated[Model, Query()], body: Model) -> TypedDict
"""

from inspect import signature
from typing import Any, get_args, get_origin
from urllib.parse import unquote

from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter, ValidationError

from app.schemas.values import Id
from app.serving.access import Access
from app.serving.problems import ProblemError

_validate_id = TypeAdapter(Id).validator.validate_python


class Endpoint:
    def __init__(self, route: APIRoute) -> None:
        self.route, self.function = route, route.endpoint
        (self.method,) = list(route.methods or ())
        self.label = f"{self.method} {route.path}"
        self.status = route.status_code or 200
        declared = {name: parameter.annotation for name, parameter in signature(self.function).parameters.items()}
        self.access: Access = get_args(declared["call"])[1]
        self.query, self.body = _model(declared.get("query")), _model(declared.get("body"))
        fields = self.query.model_fields if self.query else {}
        self._repeated = {name for name, field in fields.items() if _is_list(field.annotation)}

    def arguments(self, path_ids: dict[str, str], query: bytes, body: bytes) -> dict[str, Any]:
        """The function's arguments but the first, from the parts of a request as they were sent."""
        arguments, part = {}, ""
        try:
            for part, text in path_ids.items():
                arguments[part] = _validate_id(unquote(text, errors="strict"))
            if self.query:
                part = "query"
                arguments[part] = self.query.__pydantic_validator__.validate_python(self._parse_query(query))
            if self.body:
                part = "body"
                arguments[part] = self.body.__pydantic_validator__.validate_json(body or b"{}")
        except ValidationError as error:
            raise ProblemError.invalid(error, part) from None
        except UnicodeDecodeError:
            raise ProblemError.in_field(part, "Input should be percent-encoded UTF-8") from None
        return arguments

    def _parse_query(self, query: bytes) -> dict[str, Any]:
        values: dict[str, Any] = {}
        escaped = b"%" in query
        for pair in query.decode().replace("+", " ").split("&"):
            name, _, value = pair.partition("=")
            if escaped:
                name, value = unquote(name), unquote(value, errors="strict")
            if name in self._repeated:
                values.setdefault(name, []).append(value)
            else:
                values[name] = value
        return values


def _model(annotation: Any) -> type[BaseModel] | None:
    """The model in `Model` or `Annotated[Model, ...]`."""
    model: type[BaseModel] | None = next(iter(get_args(annotation)), annotation)
    return model


def _is_list(annotation: Any) -> bool:
    return get_origin(annotation) in {list, tuple} or any(map(_is_list, get_args(annotation)))
