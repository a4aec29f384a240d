"""Events grouped by listener and track, in listening order.

This is a GROUP BY and an ORDER BY. Done one listener at a time it stays in the processor's cache,
which makes it several times faster than DuckDB's hash table and sort.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.project.machine_code import can_be_kept

type Records = NDArray[np.void]
type Numbers = NDArray[np.int32]
type Longs = NDArray[np.int64]
type Flags = NDArray[np.bool_]

# Rows that are moved about are records, so that each is one access to memory.
EVENT = np.dtype(
    [("time", "i8"), ("track", "i4"), ("play", "?"), ("full_listen", "?"), ("heard", "?")],
    align=True,
)
LISTEN = np.dtype(
    [("first", "i8"), ("last", "i8"), ("track", "i4"), ("plays", "i4"), ("full_listens", "i4"),
     ("heard", "?")],
    align=True,
)  # fmt: skip


class Events(NamedTuple):
    listener: Numbers
    track: Numbers
    timestamp: Longs
    play: Flags
    full_listen: Flags
    heard: Flags


class Listens(NamedTuple):
    listener: Numbers
    track: Numbers
    timestamp: Longs
    last_played: Longs
    plays: Numbers
    full_listens: Numbers
    skipped: Flags

    @classmethod
    def empty(cls, rows: int) -> Listens:
        return cls(*(np.empty(rows, kind) for kind in ("i4", "i4", "i8", "i8", "i4", "i4", "?")))


def merge_events(rows: pl.DataFrame, threads: int) -> pl.DataFrame:
    """The columns of `Listens`, from those of `Events`. Each thread takes a range of listeners."""
    events = Events(*(rows[name].to_physical().to_numpy(writable=True) for name in Events._fields))
    offsets = np.concatenate([[0], np.bincount(events.listener).cumsum()])
    cuts = offsets.searchsorted(len(rows) * np.arange(threads) // threads)
    with ThreadPoolExecutor(threads) as pool:
        ranges = pairwise([*cuts.tolist(), len(offsets) - 1])
        listens = pl.concat(pool.map(partial(_merge_range, events, offsets), ranges))
    return listens.with_columns(pl.col("timestamp", "last_played").cast(rows["timestamp"].dtype))


def _merge_range(events: Events, offsets: Longs, listeners: tuple[int, int]) -> pl.DataFrame:
    first, stop = listeners
    offsets = offsets[first : stop + 1] - offsets[first]
    gathered, out = np.empty(offsets[-1], EVENT), Listens.empty(offsets[-1])
    _gather(events, first, offsets[:-1].copy(), gathered)
    places = np.full(events.track.max(initial=0) + 1, -1, np.int32)
    theirs = np.empty(np.diff(offsets).max(initial=0), LISTEN)
    filled = _merge(gathered, offsets, first, places, theirs, out)
    return pl.DataFrame(out._asdict()).head(filled)


@numba.njit(cache=can_be_kept(), nogil=True)
def _gather(events: Events, first: int, cursors: Longs, out: Records) -> None:
    """A counting sort, of the events of the listeners from `first` on who have a cursor."""
    for row in range(len(events.listener)):
        listener = events.listener[row] - first
        if 0 <= listener < len(cursors):
            event = out[cursors[listener]]
            cursors[listener] += 1
            event["time"], event["track"] = events.timestamp[row], events.track[row]
            event["play"], event["full_listen"] = events.play[row], events.full_listen[row]
            event["heard"] = events.heard[row]


@numba.njit(cache=can_be_kept(), nogil=True)
def _merge(
    events: Records, offsets: Longs, first: int, places: Numbers, theirs: Records, out: Listens
) -> int:
    """Returns how many listens it wrote. `places` and `theirs` are room to work in."""
    row = 0
    for listener in range(len(offsets) - 1):
        listens = _by_track(events[offsets[listener] : offsets[listener + 1]], places, theirs)
        _sort(listens)
        for listen in listens:
            places[listen["track"]] = -1
            out.listener[row], out.track[row] = first + listener, listen["track"]
            out.timestamp[row], out.last_played[row] = listen["first"], listen["last"]
            out.plays[row], out.full_listens[row] = listen["plays"], listen["full_listens"]
            out.skipped[row] = not listen["heard"]
            row += 1
    return row


@numba.njit(cache=can_be_kept(), nogil=True)
def _by_track(events: Records, places: Numbers, out: Records) -> Records:
    """One listener's listens. `places` has each track's row of `out`, or -1 until it has one."""
    filled = 0
    for event in events:
        track, time = event["track"], event["time"]
        if places[track] < 0:
            places[track], listen = filled, out[filled]
            listen["track"], listen["first"], listen["last"] = track, time, time
            listen["plays"], listen["full_listens"], listen["heard"] = 0, 0, False
            filled += 1
        listen = out[places[track]]
        listen["first"], listen["last"] = min(listen["first"], time), max(listen["last"], time)
        listen["plays"] += event["play"]
        listen["full_listens"] += event["full_listen"]
        listen["heard"] |= event["heard"]
    return out[:filled]


@numba.njit(cache=can_be_kept(), nogil=True)
def _sort(listens: Records) -> None:
    """By time. Ties break by track, so the order of rows and files never matters.

    It is Shell's sort, which has little to do where a log is nearly in order, as most are.
    """
    spare, gap = np.empty(1, LISTEN), len(listens)
    while gap > 1:
        gap = max(1, gap * 5 // 16)
        for row in range(gap, len(listens)):
            spare[0], place = listens[row], row
            key = spare[0]["first"], spare[0]["track"]
            while place >= gap:
                before = listens[place - gap]
                if (before["first"], before["track"]) < key:
                    break
                listens[place] = before
                place -= gap
            listens[place] = spare[0]
