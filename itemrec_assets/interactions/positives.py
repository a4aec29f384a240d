"""The user-interaction model (section 2.1): a user's events on a track merge into one listen."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb
import polars as pl

from itemrec_assets.interactions.merging import merge_events
from itemrec_assets.interactions.queries import sql, write
from itemrec_assets.interactions.user_ranges import deal, range_starts
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.rows import count_rows
from itemrec_assets.project.settings import PositiveSettings
from itemrec_assets.project.sql import parquet
from itemrec_assets.project.tables import EVENT_KINDS, EVENTS, TRACK_ID, USER_ID, Column

logger = logging.getLogger(__name__)

MERGED = (
    USER_ID,
    Column("session", "INTEGER", "The user's listening session; 0 where users are the listeners"),
    TRACK_ID,
    Column("timestamp", "TIMESTAMPTZ", "The first event"),
    Column("last_played", "TIMESTAMPTZ", "The last event"),
    Column("plays", "INTEGER", "Plays of any length"),
    Column("skipped", "BOOLEAN", "Nothing but skips, removals and low ratings"),
    Column("positive", "BOOLEAN", "Liked, shared, added, rated highly or heard in full enough"),
)
BYTES_AN_EVENT = {"user": 180, "session": 400}  # of memory, while merging


class Log(NamedTuple):
    """Files of canonical events on each side of a cutoff, and their catalogue."""

    train: Sequence[Path]
    test: Sequence[Path]
    catalogue: Path


def train_files(merged: Path) -> list[Path]:
    """Every listen before the cutoff, positive or not, in shards of whole users.

    Together they are in listening order: by user, session, time and track.
    """
    return sorted(merged.glob("train-*.parquet"))


def held_out_files(merged: Path) -> list[Path]:
    """The positives of the test period, less the tracks that the user touched before it."""
    return sorted(merged.glob("test-*.parquet"))


def merge_positives(log: Log, settings: PositiveSettings, out: Path, compute: Compute) -> None:
    """Fills the folder `out`. The two sides of the cutoff are merged apart from each other."""
    shards = compute.shard_count(_size(log, settings))
    with compute.scratch_folder() as scratch:
        parts = [log]
        if shards > 1:
            starts = range_starts([*log.train, *log.test], shards, compute)
            logger.info("Merging the events in %d shards of users", len(starts) + 1)
            train = deal(log.train, starts, scratch / "train", compute)
            test = deal(log.test, starts, scratch / "test", compute)
            parts = [Log(*sides, log.catalogue) for sides in zip(train, test, strict=True)]
        compute.require("Merging one shard's events", max(_size(part, settings) for part in parts))
        list(compute.map(partial(merge_shard, settings, bool(log.test), out), enumerate(parts)))


def merge_shard(
    settings: PositiveSettings, tested: bool, out: Path, shard: tuple[int, Log], compute: Compute
) -> None:
    """`tested` says whether the whole log has a test side, where this shard may have no events."""
    number, log = shard
    with compute.duckdb() as db:
        db.execute(f"CREATE TYPE event_kind AS ENUM {EVENT_KINDS}")
        _view_events(db, "train", log.train)
        _view_events(db, "test", log.test)
        db.execute(f"CREATE VIEW catalogue AS FROM {parquet([log.catalogue])}")
        db.execute(sql("numbered_ids"))
        sides = {"train": _listens(db, "train", settings, compute.threads)}
        if tested:
            test = _listens(db, "test", settings, compute.threads).filter("positive")
            sides["test"] = test.remove(_among(sides["train"].filter(_among(test))))
        ids = [_ids(db, "user"), _ids(db, "track")]
    for side, listens in sides.items():
        stored = listens.with_columns(ids).select(column.name for column in MERGED)
        write(stored, out / f"{side}-{number:05}.parquet")


def _size(log: Log, settings: PositiveSettings) -> int:
    return count_rows([*log.train, *log.test]) * BYTES_AN_EVENT[settings.listener]


def _view_events(db: duckdb.DuckDBPyConnection, name: str, events: Sequence[Path]) -> None:
    if events:
        db.execute(f"CREATE VIEW {name} AS FROM {parquet(events)}")
    else:
        db.execute(f"CREATE TABLE {name} ({', '.join(f'{c.name} {c.type}' for c in EVENTS)})")


def _listens(
    db: duckdb.DuckDBPyConnection, side: str, settings: PositiveSettings, threads: int
) -> pl.DataFrame:
    """The columns of MERGED, with numbers for ids."""
    events = _judged_events(db, side, settings)
    db.register("reactions", events.filter("reaction"))
    endorsed = db.sql(sql("endorsed"), params={"min_rating": settings.min_rating}).pl()
    listens = merge_events(events.with_columns(listener="user"), threads).with_columns(
        user="listener", session=pl.lit(0, pl.Int32)
    )
    repeated = pl.col("full_listens") >= settings.min_full_listens
    listens = listens.with_columns(positive=repeated | _among(endorsed))
    return listens if settings.listener == "user" else _by_session(events, listens, threads)


def _judged_events(
    db: duckdb.DuckDBPyConnection, side: str, settings: PositiveSettings
) -> pl.DataFrame:
    query = sql("judged_events")
    parameters = {
        "side": side,
        "full_listen_ms": settings.full_listen_seconds * 1000,
        "min_rating": settings.min_rating,
    }
    if settings.listener == "session":
        query = f"WITH judged_events AS ({query}) FROM ({sql('sessions')})"
        parameters["gap_seconds"] = settings.session_gap_minutes * 60
    return db.sql(f"SELECT * EXCLUDE (ms_played) FROM ({query})", params=parameters).pl()


def _by_session(events: pl.DataFrame, by_user: pl.DataFrame, threads: int) -> pl.DataFrame:
    """Whether a session's listen is a positive still goes by the person."""
    sessions = events.select("listener", "user").unique()
    listens = merge_events(events, threads).join(sessions, on="listener", maintain_order="left")
    return listens.with_columns(
        session=pl.col("listener") - pl.col("listener").min().over("user") + 1,
        positive=_among(by_user.filter("positive")) & ~pl.col("skipped"),
    )


def _among(rows: pl.DataFrame) -> pl.Expr:
    """Whether a row's user and track are those of one of `rows`."""
    key = pl.col("user").cast(pl.Int64) * 2**31 + pl.col("track")
    return key.is_in(rows.select(key).to_series().implode())


def _ids(db: duckdb.DuckDBPyConnection, number: str) -> pl.Expr:
    """The column user_id from user, or track_id from track."""
    ids = db.sql(f'SELECT {number}_id FROM {number}s ORDER BY "{number}"').pl().to_series()
    return pl.lit(ids).gather(number)
