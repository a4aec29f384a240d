"""One period's canonical events, as a folder of Parquet files."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from itemrec_assets.ingest.shards import COLUMNS, DIGEST_SHIFT, Day, month_of
from itemrec_assets.ingest.sources import Sources
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.files import link_file
from itemrec_assets.project.sql import PARQUET, literal, parquet
from itemrec_assets.project.stamps import digest

LEAST_LINKED = 50_000
"""Files of fewer events are joined, since opening each would cost more than copying it."""


class Written(NamedTuple):
    rows: int
    version: str
    """A digest of the events, however they are spread over files."""


def event_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.parquet"))


def write_events(sources: Sources, start: date, end: date, out: Path, compute: Compute) -> Written:
    """Fills the new folder `out` with the events from `start` up to `end`, in no stated order."""
    days = sources.days(start, end)
    out.mkdir(exist_ok=True)
    ready = dict(_ready_made(sources, days))
    for number, file in enumerate(ready, 1):
        link_file(file, out / f"part-{number:05}.parquet")
    rest = out / "part-00000.parquet"
    with compute.duckdb() as db:
        db.execute("SET preserve_insertion_order = false")
        db.execute(f"COPY ({sources.events(days, without=ready)}) TO {literal(rest)} ({PARQUET})")
        totals = db.execute(
            f"SELECT count(), coalesce(sum(hash({COLUMNS}) >> {DIGEST_SHIFT}), 0)"
            f" FROM {parquet([rest])}"
        ).fetchall()
    totals += [day[:2] for each in ready.values() for day in each]
    rows, hashes = map(sum, zip(*totals, strict=True))
    return Written(rows, digest([rows, hashes]))


def _ready_made(sources: Sources, days: range) -> Iterator[tuple[Path, list[Day]]]:
    """The cache's own files that lie within the period, and that no other file changes."""
    if sources.are_linked(days):
        return
    for file in sources.files:
        for month in sorted({month_of(day) for day in file.days if day in days}):
            held = {day: totals for day, totals in file.days.items() if month_of(day) == month}
            is_large = sum(rows for rows, *_ in held.values()) >= LEAST_LINKED
            if is_large and all(day in days for day in held) and month not in sources.repeats:
                yield sources.folder / file.shard / f"{month}.parquet", list(held.values())
