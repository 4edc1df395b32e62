"""What a model version says about itself."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from reelkin.models.names import SpaceName

FORMAT = 2


class Counts(BaseModel):
    ratings: int
    users: int
    movies: int = Field(description="Movies with at least one rating or watch.")
    catalog: int = Field(description="Movies in the catalog, rated or not.")


class Scale(BaseModel):
    lowest: float
    highest: float


class Score(BaseModel):
    """How the model did on ratings that the build held out, beside a baseline. Its settings were chosen on them."""

    protocol: str
    metric: str
    cases: int
    value: float
    baseline: str
    baseline_value: float
    standard_error: float | None = Field(None, description="Of value minus baseline_value, paired over users.")
    higher_is_better: bool = True


class Constant(BaseModel):
    """A number that gives the stored weights their meaning."""

    value: Any
    about: str
    measured: bool = Field(description="Whether it was chosen by measurement rather than by judgment.")


class LiveMark(BaseModel):
    """The model holds every change up to `position` in the log of the database that calls itself `store`."""

    store: str
    position: int


class Description(BaseModel):
    """What the build knows before it publishes."""

    source: str = Field(description="The name of the input.")
    simulated: bool = Field(description="Built from the built-in sample, whose ratings are simulated.")
    fingerprint: str = Field(description="Changes when the input files or the options do.")
    space: SpaceName
    choices: dict[str, Any] = Field(description="The settings in force, whether given or chosen by validation.")
    config: dict[str, Constant] = Field({}, description="The constants that the model was fitted with.")
    counts: Counts
    scale: Scale | None = Field(description="Null when the data holds only watches.")
    validation: list[Score]
    live: LiveMark | None
    build_seconds: float


class Manifest(Description):
    format: int
    version: str
    created_at: datetime
    checksums: dict[str, str] = Field(description="XXH3-128 of each file.")
