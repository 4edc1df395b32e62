"""A list's id. It spells out the list's page and row, so serving one writes nothing, and any replica can read it."""

from base64 import b64decode, urlsafe_b64encode
from contextlib import suppress
from functools import lru_cache

_PREFIX = "rk1."


def list_id(page: str | None, row: str) -> str:
    return _PREFIX + urlsafe_b64encode(f"{page or ''}\n{row}".encode()).decode().rstrip("=")


@lru_cache(maxsize=1024)
def row_ids(page: str, kinds: tuple[str, ...]) -> tuple[str, ...]:
    """A page's second `because` row is named `because 2`."""
    numbers = (kinds[: at + 1].count(kind) for at, kind in enumerate(kinds))
    return tuple(list_id(page, kind if n == 1 else f"{kind} {n}") for kind, n in zip(kinds, numbers, strict=True))


def page_and_row(label: str) -> tuple[str | None, str | None]:
    """What is not an id of ours is a site's own label, and stands as a row."""
    if label.startswith(_PREFIX):
        with suppress(ValueError):
            page, row = b64decode(label.removeprefix(_PREFIX) + "==", b"-_").decode().split("\n")
            return page or None, row
    return None, label or None
