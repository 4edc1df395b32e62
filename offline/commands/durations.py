"""Lengths of time, as options give them."""

import re
from datetime import timedelta

_UNITS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}
_LONGEST = 366 * _UNITS["d"]


def parse_duration(text: str) -> timedelta:
    parts = re.findall(r"(\d+(?:\.\d+)?)([smhd])", text)
    seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if "".join(map("".join, parts)) != text or not 1 <= seconds <= _LONGEST:
        raise ValueError(f"{text!r} is not a duration from a second to a year, such as 90s, 30m, 1h30m or 1d")
    return timedelta(seconds=seconds)
