"""Draws the cosine FM's pairs by short walks over the histories, so that no pair table is needed."""

from typing import NamedTuple

import numpy as np

from itemrec_assets.models.kernels.cosine import BATCH, SLOTS
from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.sampling import draw, random_below, random_unit


class Graph(NamedTuple):
    """An entry is one track in one listener's history."""

    offsets: np.ndarray
    tracks: np.ndarray
    listeners: np.ndarray
    trust: np.ndarray
    starts: np.ndarray
    track_offsets: np.ndarray
    track_entries: np.ndarray


class Walk(NamedTuple):
    radius: int
    near: float
    hop: float


@kernel
def draw_pairs(state: np.ndarray, graph: Graph, walk: Walk, slots: np.ndarray) -> None:
    for first in range(0, len(slots), SLOTS):
        for slot in range(first, first + BATCH):
            start = draw(state, graph.starts)
            end = step(state, graph, walk, start)
            while random_unit(state) < walk.hop:
                track = graph.tracks[end]
                low, high = graph.track_offsets[track], graph.track_offsets[track + 1]
                if high == low:
                    break
                end = step(
                    state, graph, walk, graph.track_entries[low + random_below(state, high - low)]
                )
            slots[slot], slots[slot + BATCH] = graph.tracks[start], graph.tracks[end]


@inlined
def step(state: np.ndarray, graph: Graph, walk: Walk, entry: int) -> int:
    listener = graph.listeners[entry]
    low, high = graph.offsets[listener], graph.offsets[listener + 1]
    if random_unit(state) < walk.near:
        low, high = max(low, entry - walk.radius), min(high, entry + walk.radius + 1)
    other = low + random_below(state, high - low - 1)
    return other + (other >= entry)
