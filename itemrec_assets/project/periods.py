"""The calendar of a log: the periods that partition its events and name its splits."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

Unit = Literal["day", "week", "month", "quarter", "year"]

MONTHS: dict[Unit, int] = {"month": 1, "quarter": 3, "year": 12}
DAYS: dict[Unit, int] = {"day": 1, "week": 7}
MOST_PERIODS = 100  # Dagster stops tracking staleness past this many upstream partitions


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def floor(day: date, unit: Unit) -> date:
    """The first day of the period that holds `day`. Weeks start on Monday, as in date_trunc."""
    if unit in DAYS:
        return day - timedelta(days=day.weekday() % DAYS[unit])
    return day.replace(month=day.month - (day.month - 1) % MONTHS[unit], day=1)


def shift(start: date, unit: Unit, periods: int) -> date:
    """The first day of the period that is `periods` after the one that begins at `start`."""
    if unit in DAYS:
        return start + timedelta(days=DAYS[unit] * periods)
    year, month = divmod(start.year * 12 + start.month - 1 + MONTHS[unit] * periods, 12)
    return date(year, month + 1, 1)


@dataclass(frozen=True)
class Calendar:
    """Whole periods from `start` up to, but not including, `end`."""

    unit: Unit
    start: date
    end: date

    @classmethod
    def covering(cls, first: date, last: date, unit: Unit) -> Calendar:
        return cls(unit, floor(first, unit), shift(floor(last, unit), unit, 1))

    def __iter__(self) -> Iterator[date]:
        day = self.start
        while day < self.end:
            yield day
            day = shift(day, self.unit, 1)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def cutoffs(self) -> list[date]:
        """The splits: every period but the first has something before it to train on."""
        return list(self)[1:]


def choose_unit(first: date, last: date) -> Unit:
    """Months for a log of 3 to 100 months; shorter or longer periods otherwise."""

    def count(unit: Unit) -> int:
        return len(Calendar.covering(first, last, unit))

    days = (last - first).days
    if count("month") < 3 or days < 60:
        return "week" if days >= 21 else "day"
    if count("month") <= MOST_PERIODS:
        return "month"
    return "quarter" if count("quarter") <= MOST_PERIODS // 2 else "year"
