"""Puts the server together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from app.page import add_page
from app.routes import ROUTES
from app.serving.dispatch import Dispatcher
from app.serving.endpoint import Endpoint
from app.serving.openapi import DESCRIPTION, describe
from app.serving.problems import MEDIA_TYPE, ProblemError
from app.serving.service import Service
from reelkin.base.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    """The API's routes are served by `Dispatcher`. Whatever is added to the app itself works as in any FastAPI app."""
    endpoints = [Endpoint(route) for route in ROUTES]
    service = Service(settings, [endpoint.label for endpoint in endpoints])

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        async with service.running():
            yield

    app = FastAPIOffline(  # so that /docs, where keys are typed, runs no script from another host
        title="Reelkin",
        version=version("reelkin"),
        description=DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"tryItOutEnabled": True, "displayRequestDuration": True},
    )
    app.add_middleware(Dispatcher, endpoints=endpoints, service=service, settings=settings)
    app.openapi = cache(lambda: describe(app, endpoints))  # type: ignore[method-assign]
    add_page(app)

    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> Response:
        detail = f"there is no route {request.method} {request.scope['path']}; /docs lists them"
        return Response(ProblemError(error.status_code, detail).body(), error.status_code, error.headers, MEDIA_TYPE)

    return app
