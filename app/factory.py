"""Puts the server together."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from app.page import add_page
from app.routes import ROUTERS
from app.serving.lean import LeanRoutes
from app.serving.metrics import Measured
from app.serving.openapi import DESCRIPTION, add_docs
from app.serving.problems import add_problem_handlers
from app.serving.service import Service
from app.serving.warmup import warm_up
from reelkin.base.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    service = Service(settings, warm_up)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        async with service.running():
            yield

    # FastAPI's OpenTelemetry would otherwise look for a provider at each request, which adds a twentieth to a list.
    traced = any("OTEL_" in name for name in os.environ)
    app = FastAPIOffline(  # so that /docs, where keys are typed, runs no script from another host
        title="Reelkin",
        version=version("reelkin"),
        description=DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": traced, "metrics": traced, "logs": traced},
    )
    app.state.service = service
    for router in ROUTERS:
        app.include_router(router)
    add_page(app)
    add_docs(app)
    add_problem_handlers(app)

    # Each middleware goes around those before it.
    app.add_middleware(Measured, metrics=service.metrics)
    app.add_middleware(LeanRoutes, api=app)
    if origins := settings.cors_origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"])
    return app
