"""What the probes answer."""

from typing import Annotated, Literal

from pydantic import Field, with_config
from typing_extensions import TypedDict

from app.schemas.values import EXAMPLE_VERSION, ModelVersion, example
from reelkin.artifacts.build_log import Builds
from reelkin.artifacts.manifest import Manifest


class ServedModel(Manifest):
    builds: Builds
    poster_url: str | None = Field(description="REELKIN_POSTER_URL, with the names of attributes in braces.")


class Health(TypedDict):
    status: Literal["ok"]


@with_config(example(status="ok", model=EXAMPLE_VERSION, database="up"))
class Readiness(Health):
    model: ModelVersion
    database: Annotated[Literal["up", "down"], Field(description="While it is down, reads go on and writes get 503.")]
