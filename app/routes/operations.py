"""Probes, metrics and the model's manifest."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace

from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from app.routes import scoreboard
from app.schemas.operations import Health, Readiness, ServedModel
from app.serving.context import Anyone, KeyHolder, Public
from app.serving.route import api_router
from app.serving.service import Service
from reelkin.base.errors import StoreUnavailableError

router = api_router("Operations")


@router.get("/healthz")
async def check_health(context: Anyone) -> Health:
    """The process is alive, with or without a model."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"description": "No model is being served. `detail` says what to do."}})
async def check_readiness(context: Anyone) -> Readiness:
    """A model is loaded and warm."""
    version = context.live.manifest.version
    return {"status": "ok", "model": version, "database": "up" if context.service.follower.is_up else "down"}


@router.get("/model")
async def read_model(context: Public) -> ServedModel:
    """The manifest of the model being served: its input, counts, settings and scores. Also whether builds fail."""
    builds = context.service.loader.builds()
    if not context.trusted:
        builds.last_error = None
    return ServedModel(**dict(context.live.manifest), builds=builds, poster_url=context.service.settings.poster_url)


@router.get("/metrics", response_class=PlainTextResponse)
async def read_metrics(context: KeyHolder) -> PlainTextResponse:
    """Prometheus metrics, summed over all workers of this server."""
    service = context.service
    families = [*await service.metrics.counted(), *_gauges(service)]
    if service.follower.live and service.follower.is_up:
        with suppress(StoreUnavailableError):
            families += await asyncio.to_thread(lambda: list(scoreboard.gauges(service)))
    text = generate_latest(SimpleNamespace(collect=lambda: families))
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _gauges(service: Service) -> Iterator[Metric]:
    """As the scraped worker sees things. The others follow the same folder and database."""
    live, is_up = service.follower.live, service.follower.is_up
    yield GaugeMetricFamily("reelkin_ready", "1 if a model is being served.", live is not None)
    yield GaugeMetricFamily("reelkin_database_up", "1 if the database of live ratings can be used.", is_up)
    builds = service.loader.builds()
    yield GaugeMetricFamily("reelkin_build_failures_in_a_row", "Since the last success.", builds.failures_in_a_row)
    if builds.last_success:
        about = "Unix time at which a build, or a check that found nothing to build, last succeeded."
        yield GaugeMetricFamily("reelkin_build_last_success_seconds", about, builds.last_success.timestamp())
    if live is not None:
        manifest = live.manifest
        age = time.time() - manifest.created_at.timestamp()
        yield GaugeMetricFamily("reelkin_model_age_seconds", "Time since the model was built.", age)
        yield GaugeMetricFamily("reelkin_changed_users", "Users who changed since the build.", live.changed_users)
        info = GaugeMetricFamily("reelkin_model_info", "The model being served.", labels=["version", "space"])
        info.add_metric([manifest.version, manifest.space], 1)
        yield info
