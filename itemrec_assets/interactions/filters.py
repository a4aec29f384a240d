"""The paper's filters (section 2.1): drop thin listeners and tracks, and sample crowded ones."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.interactions.numbering import (
    TRACK_IDS,
    Census,
    Shard,
    Tally,
    Withheld,
    number_shard,
)
from itemrec_assets.interactions.positives import held_out_files, train_files
from itemrec_assets.interactions.queries import write
from itemrec_assets.interactions.sieve import Sieve, drop_thin, sample_crowded
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.markdown import table
from itemrec_assets.project.rows import count_rows
from itemrec_assets.project.settings import PositiveSettings
from itemrec_assets.project.sql import parquet
from itemrec_assets.project.tables import TRACK_ID, USER_ID, Column

POSITIVES = (
    USER_ID,
    TRACK_ID,
    Column("timestamp", "TIMESTAMPTZ", "The listener's first event on the track"),
    Column("listener", "INTEGER", "The user's or session's number"),
    Column("user", "INTEGER", "The user's number"),
    Column("track", "INTEGER", "The track's row in tracks.parquet"),
)
COLUMNS = {
    "positives": [column.name for column in POSITIVES],
    "listens": ["user_id", "listener", "user", "track", "timestamp", "positive"],
}  # `forget` finds a person's rows by user_id
TRACK_ROWS = "track_rows.npy"  # in the scratch folder: each catalogue track's row in tracks.parquet
FEWEST_WARM_TRACKS = 3  # a seed, a partner and a rival
BYTES_A_LISTEN, BYTES_A_TRACK = 130, 400  # of memory, for one shard and the whole catalogue


class FunnelStep(NamedTuple):
    """What is left after one step of the funnel."""

    name: str
    rows: int
    listeners: int
    tracks: int

    @classmethod
    def of(cls, name: str, left: Tally) -> FunnelStep:
        rows = left.counts.sum(dtype=np.int64)
        return cls(name, int(rows), left.listeners, int(np.count_nonzero(left.counts)))


def filter_positives(
    merged: Path,
    catalogue: Path,
    settings: PositiveSettings,
    seed: int,
    out: Path,
    compute: Compute,
    since: datetime | None = None,
    withheld: Withheld | None = None,
) -> list[FunnelStep]:
    """Writes the tables that `Training` reads to the folder `out`, and returns the funnel."""
    files = train_files(merged)
    largest = max(count_rows([file]) for file in files)
    compute.require("Filtering", largest * BYTES_A_LISTEN + count_rows([catalogue]) * BYTES_A_TRACK)
    tracks = pl.read_parquet(catalogue, glob=False).sort("track_id")
    with compute.scratch_folder() as scratch:
        tracks.select("track_id").write_ipc(scratch / TRACK_IDS)
        shards = [Shard(number, file, scratch) for number, file in enumerate(files)]
        census = reduce(Census.plus, compute.map(partial(number_shard, since, withheld), shards))
        sieve, kept = drop_thin(shards, census.positives, settings, compute)
        cap = settings.max_users_per_track
        sieve, sampled = sample_crowded(shards, sieve, kept, cap, seed, compute)
        funnel = [
            FunnelStep.of("Merged listens", census.listens),
            FunnelStep.of("Positives", census.positives),
            FunnelStep.of("Without thin listeners and tracks", kept),
            FunnelStep.of("Sampled to the cap", sampled),
        ]
        if funnel[-1].tracks < FEWEST_WARM_TRACKS:
            raise NotFeasible(_too_little(funnel, settings))

        # A track known only from later events is left out, so a growing log spares old splits.
        in_split = census.touched | tracks["listed"].to_numpy()
        in_split |= _in_test(merged, tracks.select("track_id"), compute)
        write(_counted(tracks, census, kept).filter(in_split), out / "tracks.parquet")
        np.save(scratch / TRACK_ROWS, in_split.cumsum(dtype=np.int32) - 1)
        firsts = np.cumsum([(0, 0), *census.sizes[:-1]], axis=0).tolist()
        list(compute.map(partial(write_shard, sieve, out), zip(shards, firsts, strict=True)))
    return funnel


def funnel_table(funnel: Sequence[FunnelStep]) -> str:
    return table(["Step", "Rows", "Listeners", "Tracks"], funnel)


def write_shard(sieve: Sieve, out: Path, job: tuple[Shard, list[int]], compute: Compute) -> None:
    """Its listeners and users are numbered on from those of the shards before it."""
    shard, (first_listener, first_user) = job
    listeners, ids = shard.read("listeners"), shard.track_ids()
    numbers = {
        "user_id": pl.lit(listeners["user_id"]).gather("listener"),
        "track_id": pl.lit(ids["track_id"]).gather("track"),
        "listener": pl.col("listener") + first_listener,
        "user": pl.lit(listeners["user"] + first_user).gather("listener"),
        "track": pl.lit(pl.Series(np.load(shard.scratch / TRACK_ROWS))).gather("track"),
    }
    positives = shard.read("positives")
    positives = positives.filter(sieve.passes(shard, positives))
    for name, rows in (("listens", shard.read("listens")), ("positives", positives)):
        stored = rows.select(**{column: numbers.get(column, column) for column in COLUMNS[name]})
        write(stored, out / f"{name}-{shard.number:05}.parquet")


def _in_test(merged: Path, ids: pl.DataFrame, compute: Compute) -> NDArray[np.bool_]:
    """Whether each track is in a test positive."""
    found = np.zeros(len(ids), bool)
    if test := held_out_files(merged):
        query = f"SELECT DISTINCT track FROM {parquet(test)} JOIN ids USING (track_id)"
        with compute.duckdb() as db:
            db.register("ids", ids.with_row_index("track"))
            found[db.execute(query).fetchnumpy()["track"]] = True
    return found


def _counted(tracks: pl.DataFrame, census: Census, kept: Tally) -> pl.DataFrame:
    """With what the events before the cutoff say of each."""
    first_played = pl.when(pl.col("listeners") > 0).then("first_played")
    return tracks.with_columns(
        listeners=census.listens.counts,
        warm_listeners=kept.counts,
        first_played=census.first_played,
    ).with_columns(first_played.cast(pl.Datetime("us", "UTC")))


def _too_little(funnel: Sequence[FunnelStep], settings: PositiveSettings) -> str:
    listens, positives = funnel[0].rows, funnel[1].rows
    advice = []
    if positives < listens / 2 and settings.min_full_listens > 1:
        advice.append(f"lower positives.min_full_listens (now {settings.min_full_listens})")
    if settings.listener == "user":
        advice.append('set positives.listener = "session"')
    advice.append(
        f"lower positives.min_users_per_track (now {settings.min_users_per_track})"
        f" and positives.min_tracks_per_user (now {settings.min_tracks_per_user})"
    )
    return (
        f"The filters leave too little to train on.\n\n{funnel_table(funnel)}\n\n"
        f"In itemrec.toml, {', or '.join(advice)}."
    )
