"""The cosine FM's passes over the histories, which spare it a table of pairs.

An entry is one track in one listener's history.
"""

from typing import Any, NamedTuple

import numpy as np

from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.rows import prefetch, zero_row
from itemrec_assets.models.kernels.sampling import random_below, random_unit

RUN = 16  # entries: a cache line of each array


class Entries(NamedTuple):
    offsets: np.ndarray
    tracks: np.ndarray
    listeners: np.ndarray
    weights: np.ndarray
    """From 0 to 1. A pair counts as much as the lighter of its two entries."""


class Window(NamedTuple):
    radius: int
    share: float
    """Of the pairs; the others come from anywhere in the listener's history."""


@kernel
def draw_pairs(
    state: np.ndarray,
    entries: Entries,
    chances: np.ndarray,
    share: np.float32,
    window: Window,
    chunk: int,
    chunks: int,
    rounds: int,
    pairs: np.ndarray,
) -> int:
    """Fills `pairs` in random order, and gives their number.

    In each round, each entry of the chunk starts a pair with `share` of its chance. A chunk takes a
    short run of entries every so often, so that it is a fair sample of them.
    """
    count = 0
    for _ in range(rounds):
        for run in range(chunk * RUN, len(chances), chunks * RUN):
            fetch_run(entries, chances, min(run + 2 * chunks * RUN, len(chances) - 1))
            for entry in range(run, min(run + RUN, len(chances))):
                if random_unit(state) >= share * chances[entry] or count == len(pairs):
                    continue
                other = partner(state, entries, window, entry)
                if random_unit(state) * entries.weights[entry] < entries.weights[other]:
                    place = random_below(state, count + 1)  # Fisher and Yates, inside out
                    pairs[count, 0], pairs[count, 1] = pairs[place, 0], pairs[place, 1]
                    pairs[place, 0], pairs[place, 1] = entries.tracks[entry], entries.tracks[other]
                    count += 1
    return count


@inlined
def fetch_run(entries: Entries, chances: np.ndarray, run: int) -> None:
    prefetch(chances, run)
    prefetch(entries.listeners, run)
    for near in range(max(0, run - RUN), min(run + 2 * RUN, len(chances)), RUN):
        prefetch(entries.tracks, near)
        prefetch(entries.weights, near)


@inlined
def partner(state: np.ndarray, entries: Entries, window: Window, entry: int) -> int:
    """Another entry of the same listener, who must have one."""
    listener = entries.listeners[entry]
    low, high = entries.offsets[listener], entries.offsets[listener + 1]
    if random_unit(state) < window.share:
        low, high = max(low, entry - window.radius), min(high, entry + window.radius + 1)
    other = low + random_below(state, high - low - 1)
    return other + (other >= entry)


@kernel
def add_company(units: Any, entries: Entries, window: Window, sums: Any) -> None:
    """Adds to a track's sum, for each of its entries, the mean vector of the tracks around it."""
    offsets, tracks, _, weights = entries
    for listener in range(len(offsets) - 1):
        low, high = offsets[listener], offsets[listener + 1]
        taste = mean_vector(units, entries, low, high, -1) * (1 - window.share)
        for entry in range(low, high):
            prefetch(sums, tracks[min(entry + 4, len(tracks) - 1)])
            first, last = max(low, entry - window.radius), min(high, entry + window.radius + 1)
            near = mean_vector(units, entries, first, last, entry) * window.share
            sums[tracks[entry]] = sums[tracks[entry]] + (taste + near) * weights[entry]


@inlined
def mean_vector(units: Any, entries: Entries, first: int, last: int, without: int) -> Any:
    vector, weight = zero_row(units), np.float32(1e-20)
    for entry in range(first, last):
        if entry != without:
            vector = vector + units[entries.tracks[entry]] * entries.weights[entry]
            weight += entries.weights[entry]
    return vector * (np.float32(1) / weight)


@kernel
def cap_totals(
    bounds: np.ndarray,
    tracks: np.ndarray,
    keys: np.ndarray,
    cap: float,
    weights: np.ndarray,
    own: np.ndarray,
    people: np.ndarray,
) -> None:
    """Scales weights down until no person has more than `cap` on the tracks with one key.

    A person's entries lie between two `bounds`. Each adds at most 1 to a key's `people`. `own` is
    scratch space, with a zero for each key.
    """
    for person in range(len(bounds) - 1):
        first, last = bounds[person], bounds[person + 1]
        for entry in range(first, last):
            own[keys[tracks[entry]]] += weights[entry]
        for entry in range(first, last):
            weights[entry] *= cap / max(cap, own[keys[tracks[entry]]])
        for entry in range(first, last):
            key = keys[tracks[entry]]
            people[key] += min(1.0, own[key])
            own[key] = 0
