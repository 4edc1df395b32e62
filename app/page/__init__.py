"""The web page: static files that use only the public API."""

import re
from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # with the next line: no string can be parsed as markup
    "trusted-types 'none'",
)
_ORIGIN = re.compile(r"(https?:)?//[a-z0-9.-]+(:\d+)?", re.IGNORECASE)


class _PageFiles(StaticFiles):
    def __init__(self, poster_url: str | None) -> None:
        super().__init__(directory=Path(__file__).with_name("static"))
        self._headers = {
            "Content-Security-Policy": "; ".join([*_POLICY, f"img-src {_image_sources(poster_url or '')}"]),
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-cache",  # revalidate, so that an upgrade never mixes old modules with new
        }

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(self._headers)
        return response


def _image_sources(poster_url: str) -> str:
    """This server and the template's host. A template such as `{poster}` leaves the host to the catalog."""
    if origin := _ORIGIN.match(poster_url):
        return f"'self' {origin[0].removeprefix('//')}"
    return "'self' https:" if poster_url.startswith(("{", "https://{")) else "'self'"


def add_page(app: FastAPI) -> None:
    files = _PageFiles(app.state.service.settings.poster_url)

    async def index(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    app.add_route("/", index, include_in_schema=False)
    app.mount("/static", files)
