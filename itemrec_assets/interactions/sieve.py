"""Which positives pass the filters. Shards judge their listeners, and tracks are judged between."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.interactions.numbering import Shard, Tally
from itemrec_assets.interactions.queries import copy, sql
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import PositiveSettings


class Sieve(NamedTuple):
    """All that a shard needs to know of the others, to filter its own positives."""

    warm: Path
    """A file of whether each track has enough listeners."""
    min_tracks: int
    last_draws: Path | None = None
    """The result of last_draws.sql, if any track is over the cap."""

    def passes(self, shard: Shard, positives: pl.DataFrame) -> NDArray[np.bool_]:
        listeners = positives["listener"].to_numpy()
        passes: NDArray[np.bool_] = np.load(self.warm).take(positives["track"].to_numpy())
        passes &= (np.bincount(listeners, passes) >= self.min_tracks).take(listeners)
        if self.last_draws:
            draws = pl.read_parquet(shard.file("draws"), glob=False)
            draws = draws.join(pl.read_parquet(self.last_draws, glob=False), on="track")
            passes[draws.filter(pl.col("draw") > pl.col("last_draw"))["place"].to_numpy()] = False
        return passes


def drop_thin(
    shards: Sequence[Shard], left: Tally, settings: PositiveSettings, compute: Compute
) -> tuple[Sieve, Tally]:
    """Dropping a track can make a listener thin, and the reverse, so repeat until both hold."""
    rounds, least = count(), settings.min_users_per_track
    while True:
        sieve = Sieve(shards[0].scratch / f"warm-{next(rounds)}.npy", settings.min_tracks_per_user)
        np.save(sieve.warm, left.counts >= least)
        left = _tally(shards, sieve, len(left.counts), compute)
        if not np.any((left.counts > 0) & (left.counts < least)):
            return sieve, left


def sample_crowded(
    shards: Sequence[Shard], sieve: Sieve, left: Tally, cap: int, seed: int, compute: Compute
) -> tuple[Sieve, Tally]:
    """Each track keeps at most `cap` of its listeners."""
    if not np.any(left.counts > cap):
        return sieve, left
    crowded, last_draws = shards[0].scratch / "crowded.npy", shards[0].scratch / "last_draws"
    np.save(crowded, left.counts > cap)
    draws = list(compute.map(partial(draw_shard, sieve, crowded, seed), shards))
    with compute.duckdb() as db:
        copy(db, sql("last_draws", draws=draws), last_draws, cap=cap)
    sieve = sieve._replace(last_draws=last_draws)
    return sieve, _tally(shards, sieve, len(left.counts), compute)


def draw_shard(sieve: Sieve, crowded: Path, seed: int, shard: Shard, compute: Compute) -> Path:
    positives = shard.read("positives")
    drawn = sieve.passes(shard, positives) & np.load(crowded).take(positives["track"].to_numpy())
    rows = positives.with_row_index("place").filter(drawn)
    listeners, ids = shard.read("listeners"), shard.track_ids()
    with compute.duckdb() as db:
        db.register("crowded", rows.hstack(listeners[rows["listener"]]).hstack(ids[rows["track"]]))
        copy(db, sql("draws"), shard.file("draws"), seed=seed)
    return shard.file("draws")


def tally_shard(sieve: Sieve, track_count: int, shard: Shard, compute: Compute) -> Tally:
    positives = shard.read("positives")
    left = positives.select("listener", "track").filter(sieve.passes(shard, positives))
    return Tally.of(left["listener"].to_numpy(), left["track"].to_numpy(), track_count)


def _tally(shards: Sequence[Shard], sieve: Sieve, track_count: int, compute: Compute) -> Tally:
    return reduce(Tally.plus, compute.map(partial(tally_shard, sieve, track_count), shards))
