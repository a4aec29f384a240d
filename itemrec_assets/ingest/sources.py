"""Keeps the cache in step with the user's logs, reading only the files that are new or changed."""

import glob
import logging
from collections import Counter
from collections.abc import Collection, Container, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import duckdb
from pydantic import BaseModel, Field

from itemrec_assets.ingest.identity import link, resolved
from itemrec_assets.ingest.mapping import EMPTY, FORGOTTEN, STRAY
from itemrec_assets.ingest.parts import find_files, place_of, stamp
from itemrec_assets.ingest.private import doubted_files, private_copies
from itemrec_assets.ingest.reading import read_shards
from itemrec_assets.ingest.rejects import Reject, check_share, read_rejects
from itemrec_assets.ingest.repeats import each_once, repeats_between
from itemrec_assets.ingest.shards import (
    NO_EVENTS,
    NO_TRACKS,
    FileReport,
    Shard,
    days_between,
    month_files,
)
from itemrec_assets.ingest.side_tables import SideTables
from itemrec_assets.ingest.span import last_steady_day, main_span
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import remove_folder, replacing_file, replacing_folder
from itemrec_assets.project.settings import Settings
from itemrec_assets.project.sql import parquet
from itemrec_assets.project.stamps import digest

logger = logging.getLogger(__name__)

READER = 4
"""Raise it when the same file would be read differently."""
INDEX = "index.json"
CATALOGUE_REJECTS = "catalogue-rejects.parquet"
FAR_OFF = "years away from the rest of the log"


class Summary(NamedTuple):
    rows: int
    users: int
    tracks: int
    kinds: dict[str, int]


class Sources(BaseModel):
    """The logs as they were last read."""

    folder: Path = Field(Path(), exclude=True)
    files: list[FileReport]
    first: datetime | None
    last: datetime | None
    steady_last: datetime | None
    """Where the log stands: `last`, unless that is one of a few events well ahead of the rest."""
    version: str
    looked_up: str | None = None
    links: dict[int, int] | None = None
    """A digest, by day, of what joining the files changes. None if they give ids alone."""
    repeats: list[str] = []
    """The months in which two files may hold the same row."""

    @classmethod
    def open(cls, cache: Path) -> Sources | None:
        for index in cache.glob(f"v{READER}-*/{INDEX}"):
            sources = cls.model_validate_json(index.read_bytes())
            sources.folder = index.parent
            return sources
        return None

    @property
    def aliases(self) -> str:
        """SQL for the table of `track_id`s that give way to an `alias`."""
        if self.links is None:
            return "(SELECT '' AS track_id, '' AS alias WHERE false)"
        return parquet([self.folder / self.version / "aliases.parquet"])

    @property
    def tracks(self) -> str:
        """SQL for the table of the ways in which each file describes its tracks."""
        if not self.files:
            return f"({NO_TRACKS})"
        return parquet([self.folder / file.shard / "tracks.parquet" for file in self.files])

    def days(self, start: date = date.min, end: date = date.max) -> range:
        """The days of a period that are within the span, as days since 1970."""
        if not self.first or not self.last:
            return range(0)
        return days_between(
            max(start, self.first.date()), min(end, self.last.date() + timedelta(1))
        )

    def are_linked(self, days: range) -> bool:
        return any(day in days for day in self.links or ())

    def events(self, days: range, without: Container[Path] = ()) -> str:
        """SQL for the canonical events of these days, less those in some of the cache's files."""
        files = [f for f in month_files(self.folder, self.files, days) if f not in without]
        if not files:
            return NO_EVENTS
        within = f"""timestamp >= to_timestamp({days.start} * 86400::BIGINT)
            AND timestamp < to_timestamp({days.stop} * 86400::BIGINT)"""
        rows = f"(FROM {parquet(files)} WHERE {within})"
        if self.are_linked(days):
            echoes = parquet([self.folder / self.version / "echoes.parquet"])
            return f"FROM {resolved(rows, self.aliases)} EXCEPT FROM {echoes}"
        months = sorted({file.stem for file in files}.intersection(self.repeats))
        return each_once(rows, [self.folder / self.version / f"{m}.parquet" for m in months])

    def period_version(self, start: date, end: date) -> str:
        """Rows that are reordered, or moved between files, leave it as it is."""
        days = self.days(start, end)
        content = {(day, *f.days[day][:2]) for f in self.files for day in f.days if day in days}
        links = sum(change for day, change in (self.links or {}).items() if day in days)
        return digest([sum(each[1] for each in content), sum(each[2] for each in content), links])

    def rejects(self, limit: int | None = 20) -> list[Reject]:
        """Of the logs, then of the catalogue as it was last written."""
        tables = [self.folder / f.shard / "rejects.parquet" for f in self.files if f.rejected]
        return read_rejects([*tables, *self.folder.glob(CATALOGUE_REJECTS)], limit)

    def summary(self, compute: Compute) -> Summary:
        events, tracks = f"({self.events(self.days())})", resolved(self.tracks, self.aliases)
        with compute.duckdb() as db:
            kinds = db.execute(f"""
                SELECT event, count() FROM {events} GROUP BY 1 ORDER BY 2 DESC, 1
            """).fetchall()
            [counts] = db.execute(f"""SELECT (SELECT count(DISTINCT user_id) FROM {events}),
                (SELECT count(DISTINCT track_id) FROM {tracks})""").fetchall()
        return Summary(sum(rows for _, rows in kinds), counts[0], counts[1], dict(kinds))


def stamps_of(path: str | None, root: Path) -> list[tuple[str, tuple[int, int]]]:
    return [(str(file), stamp(file)) for file in find_files(path, root)] if path else []


def _shards(settings: Settings, root: Path) -> list[Shard]:
    shards, private = {}, settings.ingest.keep_private
    for source in settings.events:
        mapping = source.model_dump(exclude={"path"})
        for file in find_files(source.path, root, source.include):
            # The hashes in a shard may change with DuckDB's version.
            name = digest([str(file), now := stamp(file), mapping, private, duckdb.__version__])
            shards[name] = Shard(file, now[0], source, private, name)
    return list(shards.values())


def pending(settings: Settings, root: Path, cache: Path) -> list[str]:
    """The files that are new, changed or gone. It opens none of them."""
    last = Sources.open(cache)
    known = {(file.path, file.whole_shard) for file in last.files} if last else set()
    now = {(str(shard.file), shard.name) for shard in _shards(settings, root)}
    changed = {path for path, _ in known ^ now}
    if last and last.looked_up and last.looked_up != _looked_up(settings, root):
        changed.add(str(place_of(settings.catalogue.tracks or "itemrec.toml", root)))
    return sorted(changed)


def read_sources(
    settings: Settings, root: Path, cache: Path, compute: Compute, forgotten: Collection[str] = ()
) -> Sources:
    """`forgotten` holds the SHA-256 hex digests of user ids. Only one call may run at a time."""
    sources = update_cache(settings, root, cache, compute, forgotten)
    _tell(sources.files)
    return sources


def update_cache(
    settings: Settings, root: Path, cache: Path, compute: Compute, forgotten: Collection[str] = ()
) -> Sources:
    """`read_sources`, without a word on the rows that were not used."""
    forgotten = sorted(set(forgotten))
    folder = cache / f"v{READER}-{digest(forgotten)}"
    _keep_only(cache, {folder.name})  # first, so that forgetting cannot fail on a bad file
    shards = _shards(settings, root)
    _check_present(settings, root, shards)
    limit = settings.ingest.max_rejected_share
    last = Sources.open(cache)
    looked_up = _looked_up(settings, root)
    inputs = digest([folder.name, [shard.name for shard in shards], limit])
    if last and last.version == digest([inputs, last.looked_up and looked_up]):
        return last

    files = read_shards(shards, folder, compute, forgotten)
    for file in files:
        mild, table = file.rejected_for.get(STRAY, 0), folder / file.shard / "rejects.parquet"
        check_share(file.path, file.rows, file.rejected_for, mild, table, limit)
    doubted = doubted_files(files)
    consulted = looked_up if doubted or _name_tracks(files) else None
    version = digest([inputs, consulted])
    if doubted:
        with compute.duckdb() as db:
            SideTables(db, settings.catalogue, root, compute).load_tracks()
            copies = private_copies(db, folder, files)
        # Read again without them, so that neither they nor their tracks stay in the cache.
        again = [s.without(copies[s.name], version) for s in shards if s.name in copies]
        clean = {file.whole_shard: file for file in read_shards(again, folder, compute, forgotten)}
        files = [clean.get(file.shard, file) for file in files]
    sources = _index(folder, files, version)
    sources.looked_up = consulted
    with replacing_folder(folder / version) as draft:
        sources.repeats = repeats_between(folder, files, draft)
        if _name_tracks(files):
            with compute.duckdb() as db:
                SideTables(db, settings.catalogue, root, compute).load_tracks()
                sources.links = link(db, folder, files, draft)
    with replacing_file(folder / INDEX) as draft:
        draft.write_text(sources.model_dump_json(), "utf-8")
    _keep_only(folder, {INDEX, CATALOGUE_REJECTS, version, *(file.shard for file in files)})
    return sources


def _name_tracks(files: Sequence[FileReport]) -> bool:
    return any(file.named and file.days for file in files)


def _looked_up(settings: Settings, root: Path) -> str:
    """The state of the catalogue, in which tracks that a log names are looked up."""
    return digest([settings.catalogue, stamps_of(settings.catalogue.tracks, root)])


def _check_present(settings: Settings, root: Path, shards: Sequence[Shard]) -> None:
    """A deleted file is taken for deleted. A missing folder may be a disk that is not mounted."""
    for source in settings.events:
        if any(shard.source == source for shard in shards):
            continue
        place = place_of(source.path, root)
        among = f" named {' or '.join(source.include)}" if source.include else ""
        folder = place.parent
        while glob.has_magic(folder.name):
            folder = folder.parent
        if not shards or not folder.exists():
            raise ItemrecError(f"No log file{among} was found at {place}. Check events.path.")
        logger.warning("No log file%s is at %s, so it gives no events", among, place)
    if not shards and not settings.audio.folder:
        raise ItemrecError("No log is named. Add an [[events]] table with its path.")


def _index(folder: Path, files: list[FileReport], version: str) -> Sources:
    events: Counter[int] = Counter()
    for file in files:
        events.update({day: rows for day, (rows, *_) in file.days.items()})
    span = main_span(events)
    for file in files:
        if strays := sum(rows for day, (rows, *_) in file.days.items() if day not in span):
            file.left_out[FAR_OFF] = strays

    def times(day: int) -> list[datetime]:
        bounds = (time for file in files for time in file.days.get(day, ())[2:])
        return [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=time) for time in bounds]

    sources = Sources(
        folder=folder, files=files, first=None, last=None, steady_last=None, version=version
    )
    if span:
        steady = last_steady_day({day: rows for day, rows in events.items() if day in span})
        sources.first, sources.last = min(times(span[0])), max(times(span[-1]))
        sources.steady_last = max(times(steady))
    return sources


def _keep_only(folder: Path, names: Collection[str]) -> None:
    for entry in list(folder.iterdir()) if folder.exists() else ():
        if entry.name in names:
            continue
        if entry.is_dir():
            remove_folder(entry)
        else:
            entry.unlink()


def _tell(files: Sequence[FileReport]) -> None:
    """One line a reason, over all the files that were just read."""
    fresh = [file for file in files if file.fresh]
    for reason, rows in sum((Counter(file.rejected_for) for file in fresh), Counter()).items():
        logger.warning("Rows rejected for %s: %s", reason, f"{rows:,}")
    for reason, rows in sum((Counter(file.left_out) for file in fresh), Counter()).items():
        if reason not in (EMPTY, FORGOTTEN):
            logger.info("Rows left out (%s): %s", reason, f"{rows:,}")
