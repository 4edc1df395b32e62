"""The constants that give a model's stored weights their meaning.

A model keeps the values that it was fitted with, and is served by those. So a default here can change without a new
format. Each says what it does, and whether it was measured on held-out ratings or only reasoned.
"""

from typing import Annotated, Any, NamedTuple, get_type_hints

from reelkin.base.tags import stored

MEASURED, REASONED = True, False

Three = tuple[float, float, float]
Five = tuple[float, float, float, float, float]


@stored("activity_config")
class ActivityConfig(NamedTuple):
    visit_seconds: Annotated[float, REASONED, "A longer pause starts a new visit."] = 3_600.0
    settled_seconds: Annotated[float, REASONED, "An account older than this is settled."] = 86_400.0
    trusts: Annotated[
        Three, REASONED, "An account's trust: at first, what many ratings add, and what being settled adds."
    ] = (0.2, 0.35, 0.45)
    visit_decay: Annotated[float, MEASURED, "How fast a visit's later ratings stop counting as its opening."] = 0.85
    user_batch: Annotated[int, REASONED, "More ratings than this by one user at one instant are an import."] = 12
    site_batch: Annotated[int, REASONED, "So are more than this by all users, and 20 times the usual number."] = 500
    trend_scales: Annotated[Five, MEASURED, "How far back each trend looks, as a share of all activity."] = (
        0.001, 0.004, 0.016, 0.064, 0.256,
    )  # fmt: skip
    least_scale: Annotated[float, MEASURED, "The shortest trend looks back over at least this much activity."] = 25.0
    trend_people: Annotated[float, MEASURED, "With this many trusted people behind it, a trend counts half."] = 2.0
    lift_people: Annotated[float, MEASURED, "A trend is at most 1 + (people / this)^3 times the popularity."] = 4.0
    new_ceiling: Annotated[float, MEASURED, "A new movie's share may also reach this times (people / that)^3."] = 0.02
    surge_people: Annotated[float, REASONED, "With this many people, a surge past the blend counts half."] = 20.0
    surge_weight: Annotated[float, MEASURED, "The least chance of a watch is this times a movie's surge squared."] = 4.0
    trend_damping: Annotated[float, MEASURED, "The activity that each trend borrows from the next longer one."] = 10.0
    opinion_damping: Annotated[float, MEASURED, "Average opinions that are added to each movie's own."] = 4.0
    prior_weight: Annotated[float, MEASURED, "What trends count beside the standardized scores."] = 1.25
    follow_decay: Annotated[float, MEASURED, "How a live pair of watches fades with each movie between them."] = 0.8


@stored("ranker_config")
class RankerConfig(NamedTuple):
    active_seconds: Annotated[float, REASONED, "A viewer who rated more recently than this is in a visit."] = 3_600.0
    weight_candidates: Annotated[int, MEASURED, "How many candidates EASE and the next-item model give together."] = 44
    next_candidates: Annotated[int, MEASURED, "How many of those are the latter's, where ratings are dated."] = 28
    neighbor_candidates: Annotated[int, MEASURED, "How many the neighbors' votes give."] = 20
    detail_candidates: Annotated[int, MEASURED, "How many share details with the history."] = 12
    trending_candidates: Annotated[int, MEASURED, "How many are trending."] = 24
    follow_candidates: Annotated[int, MEASURED, "How many have followed the latest movies since the build."] = 8
    new_candidates: Annotated[int, REASONED, "How many are new movies, and how many are new sequels."] = 8
    sure_candidates: Annotated[int, REASONED, "How many of all these rank ahead of any that are found later."] = 50
    short_weights: Annotated[
        Five, MEASURED, "What a movie counts in a short history, from the lowest rating to the highest."
    ] = (-1.0, -0.4, 0.3, 0.9, 1.2)
    long_weights: Annotated[Five, MEASURED, "The same in a long history."] = (-0.1, 0.75, 0.95, 1.0, 1.05)
    half_short: Annotated[float, MEASURED, "A history of this length is half way from short to long."] = 10.0
    event_weights: Annotated[Three, REASONED, "What a save, a dismissal and an abandoned play count."] = (
        0.35,
        -0.35,
        -0.3,
    )
    ease_decay: Annotated[float, MEASURED, "How movies fade, going back, in the recent EASE sum."] = 0.8
    next_decays: Annotated[Three, MEASURED, "The same in the three next-item sums."] = (0.8, 0.4, 0.95)
    next_window: Annotated[int, MEASURED, "How many of the latest movies those sums take."] = 20


@stored("content_config")
class ContentConfig(NamedTuple):
    """As the ranker's. Details tell what draws a viewer in, which a low rating in a long history still shows."""

    short_weights: Annotated[Five, MEASURED, "A short history's weights, for new movies."] = (-1.0, 0.0, 1.0, 1.0, 1.0)
    long_weights: Annotated[Five, MEASURED, "The same in a long history."] = (0.6, 0.8, 1.0, 1.0, 1.0)
    half_short: Annotated[float, REASONED, "Where that history is half way from short to long."] = 10.0
    event_weights: Annotated[Three, REASONED, "What a save, a dismissal and an abandoned play count there."] = (
        0.5,
        -0.3,
        -0.15,
    )


def describe(config: ActivityConfig | RankerConfig | ContentConfig, prefix: str = "") -> dict[str, dict[str, Any]]:
    """For the manifest: each constant's value, what it is about, and whether it was measured."""
    notes = {name: hint.__metadata__ for name, hint in get_type_hints(type(config), include_extras=True).items()}
    return {
        prefix + name: {"value": value, "measured": notes[name][0], "about": notes[name][1]}
        for name, value in config._asdict().items()
    }
