"""Probes, metrics and the model's manifest."""

from types import SimpleNamespace
from typing import Any

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from app.schemas.replies import Health, Readiness
from app.serving.call import Anyone, KeyHolder, Reader
from app.serving.metrics import gauges
from reelkin.artifacts.manifest import Manifest

router = APIRouter(tags=["Operations"])


@router.get("/healthz")
def check_health(call: Anyone) -> Health:
    """The process is alive, with or without a model."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"description": "No model is being served. `detail` says what to do."}})
def check_readiness(call: Anyone) -> Readiness:
    """A model is loaded and warm."""
    version = call.live.manifest.version
    return {"status": "ok", "model": version, "database": "up" if call.service.store_is_up else "down"}


@router.get("/model", response_model=Manifest)
def read_model(call: Reader) -> dict[str, Any]:
    """The manifest of the model being served: its input, counts, settings and validation scores."""
    return call.live.manifest.model_dump(mode="json")


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(call: KeyHolder) -> PlainTextResponse:
    """Prometheus metrics, summed over all workers of this server."""
    call.leave_loop()
    service = call.service
    families = [*service.metrics.counted(), *gauges(service.live, store_is_up=service.store_is_up)]
    text = generate_latest(SimpleNamespace(collect=lambda: families))
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
