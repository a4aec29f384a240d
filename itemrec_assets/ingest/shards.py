"""The cache. Each file has a shard in it: events and their hashes by month, tracks and rejects."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from pathlib import Path

from pydantic import BaseModel, Field

from itemrec_assets.ingest.parts import File
from itemrec_assets.project.sources import EventSource
from itemrec_assets.project.tables import EVENTS

COLUMNS = ", ".join(f'"{column.name}"' for column in EVENTS)
NO_EVENTS = f"SELECT {', '.join(f'NULL::{c.type} AS {c.name}' for c in EVENTS)} WHERE false"
NO_TRACKS = """SELECT '' AS track_id, '' AS title, '' AS artist, '' AS album,
    0::BIGINT AS duration_ms, false AS podcast, 0::BIGINT AS plays, now() AS first_heard
    WHERE false"""
MICROS_A_DAY = 86_400_000_000
DIGEST_SHIFT = 24  # the digest of some events is the sum of their hashes, less this many bits
EPOCH = date(1970, 1, 1)


type Day = tuple[int, int, int, int]
"""The number of a day's events, a digest of them, and their first and last time."""


class FileReport(BaseModel):
    """What became of one file's rows."""

    path: str
    format: str
    rows: int
    """Events, rejects and rows left out, together."""
    rejected_for: dict[str, int]
    left_out: dict[str, int]
    """On purpose, by reason."""
    fresh: bool = Field(False, exclude=True)
    """Read just now, not found in the cache."""
    shard: str
    named: bool
    """Its rows say more of a track than the id."""
    days: dict[int, Day]
    """By days since 1970."""

    @property
    def whole_shard(self) -> str:
        """The shard's name before any copies of private plays were left out."""
        return self.shard.partition("-")[0]

    @property
    def rejected(self) -> int:
        return sum(self.rejected_for.values())


@dataclass(frozen=True)
class Shard:
    file: File
    size: int
    source: EventSource
    keep_private: bool
    name: str
    private_copies: Sequence[int] = ()
    """The hashes of the events to leave out, because another file marks them as private."""

    def without(self, private_copies: Sequence[int], version: str) -> Shard:
        """Under a name of its own, since it holds only beside this version of the other files."""
        return replace(self, name=f"{self.name}-{version}", private_copies=private_copies)


def month_files(
    folder: Path, files: Iterable[FileReport], days: Container[int] | None = None
) -> list[Path]:
    """Where the cache holds these files' events of these days."""
    return [
        folder / file.shard / f"{month}.parquet"
        for file in files
        for month in sorted({month_of(day) for day in file.days if days is None or day in days})
    ]


@cache
def month_of(day: int) -> str:
    return f"{EPOCH + timedelta(days=day):%Y%m}"


def days_between(start: date, end: date) -> range:
    return range((start - EPOCH).days, (end - EPOCH).days)
