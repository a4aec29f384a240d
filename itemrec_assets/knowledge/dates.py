"""Dates that stay as partial as they were given: "1967", "1957-03", "1994-04-05", "????-11-23"."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

_YEAR_FIRST = re.compile(
    r"\+?(\d{4}|\?{4})(?:[-/.](\d\d?|\?\?)(?:[-/.](\d\d?|\?\?))?)?(?:[T ]\d\d?:.*|Z|[+-]\d\d:\d\d)?"
)
_DAYS = ("%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%d-%b-%Y", "%d.%m.%Y", "%Y%m%d")
_MONTHS = ("%B %Y", "%b %Y")
_A_LEAP_YEAR = 2000


def partial_date(text: str) -> str | None:
    """None if it is no date, or one that reads two ways, as 04/05/1994 does."""
    if found := _YEAR_FIRST.fullmatch(text):
        return _from_parts(
            *(int(part) if part and part.isdigit() else 0 for part in found.groups())
        )
    for layout in (*_DAYS, *_MONTHS):
        with suppress(ValueError):
            day = datetime.strptime(text, layout).replace(tzinfo=UTC)
            return _from_parts(day.year, day.month, day.day if layout in _DAYS else 0)
    return None


def _from_parts(year: int, month: int, day: int) -> str | None:
    """A part that is not known is 0."""
    try:
        date(year or _A_LEAP_YEAR, month or 1, day or 1)
    except ValueError:
        return None
    parts = (f"{year:04}" if year else "????", f"{month:02}" if month else "??", f"{day:02}")
    return "-".join(parts[: 3 if day else 2 if month else 1])


def year_of(partial: str | None) -> int | None:
    return int(partial[:4]) if partial and partial[0] != "?" else None


def earliest(one: str | None, other: str) -> str:
    """Of two dates for one event, the fuller where they agree, and otherwise the earlier."""
    if one is None or other.startswith(one):
        return other
    return one if one.startswith(other) else min(one, other)
