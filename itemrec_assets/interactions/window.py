"""The sliding window (section 2.2): how often each two tracks were heard near each other.

An occurrence is packed into one integer, so that counting is a sort and a run-length pass. That is
several times faster than grouping rows, and needs a fraction of the memory.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.interactions.histories import Histories
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import WindowSettings
from itemrec_assets.project.tables import Column

COOCCURRENCES = (
    Column("track", "INTEGER", "The pair's lower row in tracks.parquet"),
    Column("context", "INTEGER", "Its higher row; the pair counts in both directions"),
    Column("count", "FLOAT", "Times heard within one window, weighted by distance"),
)

TRACK_SLOTS, DISTANCE_SLOTS = 1 << 27, 1 << 9
TIME_REACH = 100  # tracks on each side at most, or a bulk import within one second is quadratic
TIME_STEPS = 10  # a window by time measures distance in tenths of its reach
BYTES_AN_OCCURRENCE = 40


def cooccurrences(histories: Histories, window: WindowSettings, compute: Compute) -> pl.DataFrame:
    """One row per unordered pair, sorted: the upper triangle of the paper's matrix O."""
    entries = compute.memory // (BYTES_AN_OCCURRENCE * _reach(window))
    parts = [count_shard(window, shard) for shard in _shards(histories, entries)]
    if len(parts) == 1:
        return parts[0]
    pairs = pl.concat(parts).group_by("track", "context").agg(pl.col("count").sum())
    return pairs.sort("track", "context")


def count_shard(window: WindowSettings, histories: Histories) -> pl.DataFrame:
    keys = _packed_occurrences(histories, window)
    keys.sort()
    if window.weights == "none":
        starts = _run_starts(keys)
        counts = np.empty(len(starts), np.float32)
        np.subtract(starts[1:], starts[:-1], out=counts[:-1])
        counts[-1:] = len(keys) - starts[-1:]
    else:
        weights = _weights(window)[keys % DISTANCE_SLOTS]
        starts = _run_starts(keys // DISTANCE_SLOTS)
        counts = (np.add.reduceat(weights, starts) if len(starts) else weights).astype(np.float32)
    keys = keys[starts]
    pair = pl.col("key") // DISTANCE_SLOTS
    unpacked = pl.LazyFrame({"key": keys, "count": counts}).select(
        track=(pair // TRACK_SLOTS).cast(pl.Int32),
        context=(pair % TRACK_SLOTS).cast(pl.Int32),
        count="count",
    )
    return unpacked.collect()


def symmetric_matrix(pairs: pl.DataFrame, track_count: int) -> sparse.csr_array:
    """The whole of O, from its upper triangle."""
    cells = (pairs["track"].to_numpy(), pairs["context"].to_numpy())
    upper = sparse.csr_array((pairs["count"].to_numpy(), cells), shape=(track_count, track_count))
    return upper + upper.T


def _reach(window: WindowSettings) -> int:
    return TIME_REACH if window.minutes else window.radius


def _shards(histories: Histories, entries: int) -> Iterator[Histories]:
    """Runs of whole listeners, of about `entries` positives each."""
    cuts = np.searchsorted(histories.offsets, np.arange(entries, len(histories.tracks), entries))
    for first, last in pairwise([0, *sorted({*cuts.tolist(), len(histories)})]):
        yield histories.between(first, last)


def _packed_occurrences(histories: Histories, window: WindowSettings) -> NDArray[np.uint64]:
    """Lower track, higher track and distance, for each two positives that share a window."""
    rows = pl.DataFrame(
        {"listener": histories.listeners(), "track": histories.tracks, "time": histories.seconds}
    )
    keys, filled = np.empty(len(rows) * _reach(window), np.uint64), 0
    for places in range(1, min(_reach(window), len(rows)) + 1):
        earlier = rows.head(-places).rename(lambda name: f"earlier_{name}")
        near, distance = _within(window, places)
        tracks = ("track", "earlier_track")
        low, high = (f(tracks).cast(pl.UInt64) for f in (pl.min_horizontal, pl.max_horizontal))
        key = (low * TRACK_SLOTS + high) * DISTANCE_SLOTS + distance.cast(pl.UInt64)
        both = rows.tail(-places).hstack(earlier).lazy()
        found = both.filter(near).select(key).collect().to_series()
        if found.is_empty():
            break
        for chunk in found.get_chunks():
            keys[filled : filled + len(chunk)] = chunk.to_numpy()
            filled += len(chunk)
    return keys[:filled]


def _within(window: WindowSettings, places: int) -> tuple[pl.Expr, pl.Expr]:
    """Whether a positive is in the window of the one `places` earlier, and its distance from 0."""
    near = pl.col("listener") == pl.col("earlier_listener")
    distance = pl.lit(places - 1)
    if window.minutes:
        share = (pl.col("time") - pl.col("earlier_time")) / (window.minutes * 60)
        near &= share <= 1
        distance = (share * TIME_STEPS).floor().clip(0, TIME_STEPS - 1)
    return near, pl.lit(0) if window.weights == "none" else distance


def _weights(window: WindowSettings) -> NDArray[np.float64]:
    steps = TIME_STEPS if window.minutes else window.radius
    distance = np.arange(steps, dtype=np.float64)
    return 1 / (1 + distance) if window.weights == "harmonic" else 1 - distance / steps


def _run_starts(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    starts = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return np.flatnonzero(starts)
