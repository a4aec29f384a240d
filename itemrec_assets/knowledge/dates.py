"""Dates that stay as partial as they were given: "1967", "1957-03", "1994-04-05", "????-11-23"."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime

_YEAR_FIRST = re.compile(
    r"\+?(\d{4}|\?{4})(?:[-/.](\d\d?|\?\?)(?:[-/.](\d\d?|\?\?))?)?(?:[T ]\d\d?:.*|Z|[+-]\d\d:\d\d)?"
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/](\d\d?)[-/](\d{4})")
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


def year_first(texts: Iterable[str]) -> dict[str, str]:
    """Turns round dates such as 04/05/1994, if some among them show which number is the day."""
    found = [match for match in map(_YEAR_LAST.fullmatch, set(texts)) if match]
    day_first, month_first = (any(int(match[at]) > 12 for match in found) for at in (1, 2))
    if day_first == month_first:
        return {}
    return {match[0]: match.expand(r"\3-\2-\1" if day_first else r"\3-\1-\2") for match in found}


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
