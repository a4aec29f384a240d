"""One shard of merged listens with numbers in place of ids, which is what the filters work on."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.project.compute import Compute
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.sql import parquet

LISTENER = ("user_id", "session")
TRACK_IDS = "track_ids"  # the file of all the catalogue's ids, sorted
NEVER = np.iinfo(np.int64).max


class Withheld(NamedTuple):
    """Listens to leave out: those that some listeners began after a time."""

    listeners: pl.DataFrame
    after: datetime


class Shard(NamedTuple):
    """A file of merged listens, and its tables in a scratch folder that all the shards share.

    In these a track is its row in `track_ids`, and listeners and users count from 0.
    """

    number: int
    merged: Path
    scratch: Path

    def file(self, table: str) -> Path:
        return self.scratch / f"{table}-{self.number}"

    def read(self, table: str) -> pl.DataFrame:
        return pl.scan_ipc(self.file(table), glob=False).collect()

    def track_ids(self) -> pl.DataFrame:
        return pl.scan_ipc(self.scratch / TRACK_IDS, glob=False).collect()

    def write(self, tables: Mapping[str, pl.DataFrame]) -> None:
        for table, rows in tables.items():
            with replacing_file(self.file(table)) as draft:
                rows.write_ipc(draft)


class Tally(NamedTuple):
    """Of some listens: how many listeners they have, and how many each track has."""

    listeners: int
    counts: NDArray[np.int32]

    @classmethod
    def of(cls, listeners: NDArray[np.int32], tracks: NDArray[np.int32], size: int) -> Tally:
        """From rows in listening order."""
        runs = np.count_nonzero(listeners[1:] != listeners[:-1]) + bool(len(listeners))
        return cls(int(runs), np.bincount(tracks, minlength=size).astype(np.int32))

    def plus(self, other: Tally) -> Tally:
        return Tally(self.listeners + other.listeners, self.counts + other.counts)


class Census(NamedTuple):
    """What some shards hold."""

    sizes: list[tuple[int, int]]
    """The listeners and users that each has numbered."""
    listens: Tally
    positives: Tally
    first_played: NDArray[np.int64]
    """For each track, in microseconds; NEVER if it was not."""
    touched: NDArray[np.bool_]
    """Whether each track is in a listen, even one that is too old or withheld."""

    def plus(self, other: Census) -> Census:
        return Census(
            self.sizes + other.sizes,
            self.listens.plus(other.listens),
            self.positives.plus(other.positives),
            np.minimum(self.first_played, other.first_played),
            self.touched | other.touched,
        )


def number_shard(
    since: datetime | None, withheld: Withheld | None, shard: Shard, compute: Compute
) -> Census:
    """Writes its `listeners`, its `listens` that were not just skipped, and its `positives`."""
    ids = shard.track_ids()
    rows = pl.read_parquet(shard.merged, glob=False, columns=_columns(since)).with_columns(
        track=_track_numbers(shard.merged, ids, compute)
    )
    touched = np.bincount(rows["track"].to_numpy(), minlength=len(ids)) > 0
    if withheld:
        theirs = withheld.listeners.with_columns(theirs=True)
        rows = rows.join(theirs, on=LISTENER, how="left", maintain_order="left")
        rows = rows.remove(pl.col("theirs") & (pl.col("timestamp") > withheld.after))
    rows, listeners = _number_listeners(rows)
    if since:
        rows = _recent(rows, since)
    columns = ("listener", "track", "timestamp")
    listens = rows.lazy().remove("skipped").select(*columns, "positive").collect()
    positives = rows.lazy().filter("positive").select(columns).collect()
    shard.write({"listeners": listeners, "listens": listens, "positives": positives})

    first_played = np.full(len(ids), NEVER)
    np.minimum.at(first_played, rows["track"].to_numpy(), rows["timestamp"].dt.epoch().to_numpy())
    every, positive = (
        Tally.of(part["listener"].to_numpy(), part["track"].to_numpy(), len(ids))
        for part in (rows, positives)
    )
    sizes = [(len(listeners), listeners["user"].n_unique())]
    return Census(sizes, every, positive, first_played, touched)


def _columns(since: datetime | None) -> list[str]:
    return [*LISTENER, "timestamp", "skipped", "positive", *(["last_played"] if since else [])]


def _track_numbers(merged: Path, ids: pl.DataFrame, compute: Compute) -> NDArray[np.int32]:
    query = f"""
        SELECT file_row_number, track::INTEGER AS track
        FROM {parquet([merged])} JOIN ids USING (track_id)"""
    with compute.duckdb() as db:
        db.register("ids", ids.with_row_index("track"))
        found = db.sql(query).pl()
    tracks = np.empty(len(found), np.int32)
    tracks[found["file_row_number"].to_numpy()] = found["track"].to_numpy()
    return tracks


def _number_listeners(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows with their listener's number, and a row for each listener."""
    user_id, session = (pl.col(name).ne_missing(pl.col(name).shift()) for name in LISTENER)
    rows = rows.with_columns(first=user_id | session)
    listeners = rows.select(pl.col(LISTENER).filter("first"))
    return (
        rows.with_columns(listener=pl.col("first").cum_sum().cast(pl.Int32) - 1),
        listeners.with_columns(user=pl.col("user_id").rle_id().cast(pl.Int32)),
    )


def _recent(rows: pl.DataFrame, since: datetime) -> pl.DataFrame:
    """A track first heard before `since` counts only if it was played again, and from then."""
    timestamp = pl.when(pl.col("timestamp") < since).then("last_played").otherwise("timestamp")
    rows = rows.filter(pl.col("last_played") >= since).with_columns(timestamp=timestamp)
    return rows.sort("listener", "timestamp", "track")
