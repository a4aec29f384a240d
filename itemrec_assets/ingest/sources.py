"""Reads each new or changed log file into canonical Parquet."""

import glob
import hashlib
from collections.abc import Collection
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.settings import Settings
from itemrec_assets.project.tables import EVENTS


class FileReport(BaseModel):
    path: str
    format: str
    rows: int
    rejected: int = 0
    left_out: dict[str, int] = {}
    fresh: bool = False
    stamp: str = ""


class Reject(NamedTuple):
    file: str
    line: int
    reason: str


class Summary(NamedTuple):
    rows: int
    users: int
    tracks: int
    kinds: dict[str, int]


class Sources(BaseModel):
    cache: Path
    files: list[FileReport]
    first: datetime | None
    last: datetime | None
    version: str
    days: dict[date, int]

    @classmethod
    def open(cls, cache: Path) -> "Sources | None":
        index = cache / "index.json"
        return cls.model_validate_json(index.read_text()) if index.exists() else None

    def period_version(self, start: date, end: date) -> str:
        return _digest(sorted(item for item in self.days.items() if start <= item[0] < end))

    def rejects(self, limit: int = 20) -> list[Reject]:
        return []

    def summary(self, compute: Compute) -> Summary:
        with compute.duckdb() as db:
            events = db.read_parquet(str(self.cache / "events.parquet"))
            kinds = dict(events.aggregate("event, count(*)").fetchall())
            [row] = events.aggregate("count(DISTINCT user_id), count(DISTINCT track_id)").fetchall()
        return Summary(sum(kinds.values()), row[0], row[1], kinds)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _stamps(settings: Settings, root: Path) -> dict[str, str]:
    found = [Path(p) for s in settings.events for p in glob.glob(str(root / s.path))]  # noqa: PTH207
    files = [f for p in found for f in (sorted(p.iterdir()) if p.is_dir() else [p])]
    return {str(f): _digest((f.stat().st_size, f.stat().st_mtime_ns)) for f in files}


def pending(settings: Settings, root: Path, cache: Path) -> list[str]:
    last = Sources.open(cache)
    known = {(file.path, file.stamp) for file in last.files} if last else set()
    return sorted({path for path, _ in known ^ set(_stamps(settings, root).items())})


def reader(path: str) -> str:
    name = path.replace("'", "''")
    if path.endswith(".parquet"):
        return f"read_parquet('{name}')"
    return f"read_csv('{name}', all_varchar = true, header = true)"


def read_sources(
    settings: Settings, root: Path, cache: Path, compute: Compute, forgotten: Collection[str] = ()
) -> Sources:
    if not (stamps := _stamps(settings, root)):
        raise ItemrecError("No log file was found. Check events.path.")
    version = _digest((stamps, sorted(forgotten)))
    if (last := Sources.open(cache)) and last.version == version:
        return last
    columns = ", ".join(f'"{c.name}"::{c.type} AS "{c.name}"' for c in EVENTS)
    empty = ", ".join(f'NULL AS "{c.name}"' for c in EVENTS)
    union = " UNION ALL BY NAME ".join(f"FROM {reader(path)}" for path in stamps)
    out = cache / "events.parquet"
    with compute.duckdb() as db:
        with replacing_file(out) as draft:
            db.sql(
                f"""SELECT * REPLACE (coalesce(event, 'play') AS event) FROM (SELECT {columns}
                FROM ((SELECT {empty} WHERE false) UNION ALL BY NAME {union}))
                WHERE NOT list_contains($1::VARCHAR[], sha256(user_id))""",
                params=[list(forgotten)],
            ).write_parquet(str(draft))
        events = db.read_parquet(str(out))
        days = events.aggregate("timestamp::DATE, sum(hash(user_id, track_id, timestamp, event))")
        [(first, latest)] = events.aggregate("min(timestamp), max(timestamp)").fetchall()
        count = "SELECT count(*) FROM {}"
        files = [
            FileReport(path=p, format="itemrec", stamp=stamp, rows=rows)
            for p, stamp in stamps.items()
            for (rows,) in db.sql(count.format(reader(p))).fetchall()
        ]
        sources = Sources(
            cache=cache,
            files=files,
            first=first,
            last=latest,
            version=version,
            days=dict(days.fetchall()),
        )
    with replacing_file(cache / "index.json") as draft:
        draft.write_text(sources.model_dump_json())
    return sources
