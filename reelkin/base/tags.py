"""The classes that a saved model may be made of, each under a tag that outlives a rename or a move."""

from collections.abc import Callable
from typing import TypeVar

Part = TypeVar("Part", bound=type)

CLASSES: dict[str, type] = {}
TAGS: dict[type, str] = {}


def stored(tag: str) -> Callable[[Part], Part]:
    """For a dataclass or a named tuple. The tag and the field names are part of the model format."""

    def register(part: Part) -> Part:
        assert tag not in CLASSES, f"the tag {tag} is taken"
        CLASSES[tag], TAGS[part] = part, tag
        return part

    return register
