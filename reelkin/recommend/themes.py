"""What a row of a home page can keep to: hidden gems, or one of the viewer's tastes."""

from typing import NamedTuple

from reelkin.base.arrays import Mask, resized
from reelkin.recommend.lists import Lists
from reelkin.recommend.tastes import Taste, holders_of, value_of

_TASTE_TITLES = {
    "directors": "Directed by {value}",
    "director": "Directed by {value}",
    "cast": "With {value}",
    "actors": "With {value}",
    "country": "From {value}",
    "countries": "From {value}",
    "language": "In {value}",
    "languages": "In {value}",
    "genres": "{value} for you",
    "keywords": "Theme: {value}",
    "certification": "Rated {value}",
}


class Theme(NamedTuple):
    title: str  # which may hold {value}
    movies: Mask  # those that are allowed
    taste: tuple[str, str] | None = None  # an attribute and its value


def hidden_gems(lists: Lists, allowed: Mask) -> Theme:
    return Theme("Hidden gems", allowed & resized(lists.model.activity.gems, len(allowed)))


def of_taste(lists: Lists, taste: Taste, allowed: Mask) -> Theme | None:
    """None if no movie has its value any more."""
    details = lists.model.details
    if details is None or (value := value_of(details, lists.catalog, taste.code)) is None:
        return None
    title = _TASTE_TITLES.get(taste.attribute, "More {value}") if lists.is_personal else "Popular in {value}"
    return Theme(title, allowed & holders_of(details, taste, len(allowed)), (taste.attribute, value))
