"""The sliding window (section 2.2): how often each two tracks were heard near each other.

An occurrence is packed into one integer, so that counting is a sort and a run-length pass. That is
several times faster than grouping rows, and needs a fraction of the memory.
"""

from collections.abc import Iterator
from math import ceil

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.interactions.histories import Histories
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import WindowSettings

type Keys = NDArray[np.uint64]
"""Occurrences, each packed as its track, context and distance."""

TRACK_SLOTS, DISTANCE_SLOTS = 1 << 27, 1 << 9
TIME_REACH = 100  # tracks on each side at most, or a bulk import within one second is quadratic
TIME_STEPS = 10  # a window by time measures distance in tenths of its reach
BYTES_AN_OCCURRENCE = 40
KEYS_A_PIECE = 1 << 19  # small enough to reuse memory, which is faster than asking for more


def cooccurrences(histories: Histories, window: WindowSettings, compute: Compute) -> pl.DataFrame:
    """One row per unordered pair, sorted: the upper triangle of the paper's matrix O.

    It works in memory. `PairTable` counts a whole log on disk.
    """
    rows = {"listener": histories.listeners(), "track": histories.tracks, "time": histories.seconds}
    return pl.concat(count_keys(occurrences(pl.DataFrame(rows), window), window, compute))


def occurrences(
    rows: pl.DataFrame, window: WindowSettings, start: int = 0, mirrored: bool = False
) -> Keys:
    """Sorted keys for each two positives that share a window, the later from row `start` on.

    `rows` has listener, track and, for a window by time, time in seconds. The lower track comes
    first, unless `mirrored` asks for both orders.
    """
    one, other = (pl.col(name).cast(pl.UInt64) for name in ("track", "earlier_track"))
    lower_first = pl.min_horizontal(one, other), pl.max_horizontal(one, other)
    orders = [(one, other), (other, one)] if mirrored else [lower_first]
    keys, filled = np.empty((len(rows) - start) * reach(window) * len(orders), np.uint64), 0
    for places in range(1, min(reach(window), len(rows)) + 1):
        first = max(places, start)
        earlier = rows[first - places : -places].rename(lambda name: f"earlier_{name}")
        near, distance = _within(window, places)
        packed = (
            ((track * TRACK_SLOTS + context) * DISTANCE_SLOTS + distance).alias(str(n))
            for n, (track, context) in enumerate(orders)
        )
        found = rows[first:].hstack(earlier).lazy().filter(near).select(packed).collect()
        if found.is_empty():
            break
        for chunk in (chunk for column in found for chunk in column.get_chunks()):
            keys[filled : filled + len(chunk)] = chunk.to_numpy()
            filled += len(chunk)
    keys[:filled].sort()
    return keys[:filled]


def even_cuts(keys: Keys, parts: int) -> Keys:
    """Keys at which to cut sorted ones into at most so many parts, and split no pair."""
    cuts = keys[len(keys) * np.arange(1, min(parts, len(keys))) // min(parts, len(keys))]
    return np.unique(cuts - cuts % DISTANCE_SLOTS)


def count_keys(keys: Keys, window: WindowSettings, compute: Compute) -> Iterator[pl.DataFrame]:
    """Track, context and count, from sorted keys, a piece at a time."""
    size = min(KEYS_A_PIECE, compute.room / BYTES_AN_OCCURRENCE)
    cuts = keys.searchsorted(even_cuts(keys, ceil(len(keys) / size)))
    return (_count_piece(piece, window) for piece in np.split(keys, cuts))


def _count_piece(keys: Keys, window: WindowSettings) -> pl.DataFrame:
    """A pair's weights add up in order of distance, so their sum does not depend on the shards."""
    if window.weights == "none":
        starts = _run_starts(keys)
        counts = np.empty(len(starts), np.float32)
        np.subtract(starts[1:], starts[:-1], out=counts[:-1])
        counts[-1:] = len(keys) - starts[-1:]
    else:
        starts = _run_starts(keys // DISTANCE_SLOTS)
        each = weights(window)[keys % DISTANCE_SLOTS]
        counts = (np.add.reduceat(each, starts) if len(starts) else each).astype(np.float32)
    pair = pl.col("key") // DISTANCE_SLOTS
    unpacked = pl.LazyFrame({"key": keys[starts], "count": counts}).select(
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


def reach(window: WindowSettings) -> int:
    """The most tracks that it holds on each side."""
    return TIME_REACH if window.minutes else window.radius


def weights(window: WindowSettings) -> NDArray[np.float64]:
    """What an occurrence counts for, at each distance from 0."""
    steps = TIME_STEPS if window.minutes else window.radius
    distance = np.arange(steps, dtype=np.float64)
    by_name = {"harmonic": 1 / (1 + distance), "linear": 1 - distance / steps}
    return by_name.get(window.weights, np.ones(steps))


def _within(window: WindowSettings, places: int) -> tuple[pl.Expr, pl.Expr]:
    """Whether a positive is in the window of the one `places` earlier, and its distance from 0."""
    near = pl.col("listener") == pl.col("earlier_listener")
    distance = pl.lit(places - 1)
    if window.minutes:
        share = (pl.col("time") - pl.col("earlier_time")) / (window.minutes * 60)
        near &= share <= 1
        distance = (share * TIME_STEPS).floor().clip(0, TIME_STEPS - 1)
    return near, (pl.lit(0) if window.weights == "none" else distance).cast(pl.UInt64)


def _run_starts(keys: Keys) -> NDArray[np.intp]:
    starts = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return np.flatnonzero(starts)
