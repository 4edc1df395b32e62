"""Experiments, and users' places in them."""

import math
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, with_config
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from app.schemas.values import Id, body_config, example
from reelkin.measuring.experiments import Look, Standing, Variant

MAX_VARIANTS = 10


class NewVariant(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    name: Id
    share: float = Field(ge=0.001, le=100, description="Fractions that add up to 1, or whole numbers, as in 90 and 10.")
    page: Id | None = Field(description="A stored page or `home`. With null, the site serves these users itself.")


def _distinct_and_whole(variants: list[NewVariant]) -> list[NewVariant]:
    if len({variant.name for variant in variants}) < len(variants):
        raise PydanticCustomError("repeated", "Each variant needs a name of its own")
    shares = [variant.share for variant in variants]
    if not (all(map(float.is_integer, shares)) or any(math.isclose(sum(shares), to, rel_tol=0.02) for to in (1, 100))):
        raise PydanticCustomError("shares", "The shares should add up to 1, or be whole numbers")
    return variants


class NewExperiment(BaseModel):
    model_config = body_config(
        {"page": "home", "variants": [{"name": name, "share": 0.5, "page": "home"} for name in ("a", "b")]}
    )

    page: Id = Field(description="A stored page or `home`. A request for it gets the page of the user's variant.")
    variants: Annotated[
        list[NewVariant],
        Field(min_length=2, max_length=MAX_VARIANTS, description="The first is the control."),
        AfterValidator(_distinct_and_whole),
    ]

    def with_fractions(self) -> list[Variant]:
        total = sum(variant.share for variant in self.variants)
        return [Variant(name=one.name, share=one.share / total, page=one.page) for one in self.variants]


class VariantResult(Standing, Variant):
    pass


class ExperimentResult(BaseModel):
    name: str
    page: str
    started: float = Field(description="Unix seconds.")
    stopped: float | None = Field(description="Null while it runs.")
    as_of: float = Field(description="A large experiment's figures may be some minutes old.")
    winner: str | None = Field(description="The best variant that beats the control, or the control if it beats all.")
    verdict: str
    variants: list[VariantResult]
    looks: list[Look] = Field(
        description="The figures at even steps from the start, worked out from today's histories."
    )


class Experiments(TypedDict):
    items: Annotated[list[ExperimentResult], Field(description="Running ones first, and then the newest.")]


@with_config(example(experiment="switch", variant="reelkin"))
class Assignment(TypedDict):
    experiment: str
    variant: str


class Assignments(TypedDict):
    items: list[Assignment]
