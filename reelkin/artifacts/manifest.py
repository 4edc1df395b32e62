"""What a model version says about itself."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from reelkin.models.names import SpaceName

FORMAT = 3  # of the manifest, the ratings and the catalog. Each has a reader in `offline.upgrading`.
FIT = 3  # of the fitted model. Raise it with any change to that, and older versions are fitted again when opened.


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

    @property
    def lead(self) -> float:
        """Over the baseline: above zero is better, whatever the metric."""
        return (self.value - self.baseline_value) * (1 if self.higher_is_better else -1)

    def __str__(self) -> str:
        figures = f"{self.metric} {self.value:.4f} ({self.baseline} {self.baseline_value:.4f})"
        return f"{self.protocol}: {figures} on {self.cases:,} cases"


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
    fingerprint: str = Field(description="Changes when the input or the options do.")
    space: SpaceName
    choices: dict[str, Any] = Field(description="The settings in force, whether given or chosen by validation.")
    config: dict[str, Constant] = Field({}, description="The constants that the model was fitted with.")
    counts: Counts
    scale: Scale | None = Field(description="Null when the data holds only watches.")
    validation: list[Score]
    live: LiveMark | None
    build_seconds: float
    recent_builds: list[int] = Field([], description="The `live` positions of this build and the two before it.")
    rolled_back: list[str] = Field(
        [], description="Fingerprints that were rolled back, though their versions are gone."
    )


class Manifest(Description):
    format: int = Field(description="Of the stored ratings and catalog.")
    fit: int = Field(0, description="Of the fitted model.")
    version: str
    created_at: datetime
    checksums: dict[str, str] = Field(description="XXH3-128 of each file.")


def upgraded_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """A manifest of any earlier format, as today's. Its `format` still says what the other files are in."""
    if fields["format"] == 1:
        scores = [score | {"higher_is_better": score["metric"] != "rmse"} for score in fields["validation"]]
        return fields | {"validation": scores}
    return fields
