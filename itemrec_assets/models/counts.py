"""`counts`: co-occurrences, normalised by the popularity of both tracks (the paper's section 1).

A wide window gives dozens of pairs a positive, so no table of them is kept. The model is the
histories themselves, and a seed's row is counted, exactly, when it is asked for.
"""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.interactions.window import weights
from itemrec_assets.models.kernels.jit import kernel
from itemrec_assets.models.kernels.threads import map_threads
from itemrec_assets.models.lists import Lists, top_of_sparse_rows
from itemrec_assets.models.recipe import Between, Fit, OneOf, Parameters, Recipe
from itemrec_assets.models.similarity import BLOCK_CELLS, Scorer, Similarity, Tracks
from itemrec_assets.project.settings import ModelSettings, WindowSettings

GAP = -1
BYTES_A_POSITIVE = 20


@dataclass(frozen=True)
class WindowCounts(Similarity):
    """A pair that shares no window scores 0, and is in no list."""

    heard: NDArray[np.int32]
    """Every history, end to end, with a GAP on both sides of each."""
    offsets: NDArray[np.int64]
    places: NDArray[np.int64]
    """Track i is at places[offsets[i]:offsets[i + 1]] of `heard`."""
    weights: NDArray[np.float64]
    """By distance."""
    scales: NDArray[np.float32]
    known: Mask

    def scorer(self, candidates: Tracks) -> Scorer:
        columns = self._columns(candidates)
        return lambda seeds: self._rows(seeds, candidates, columns).toarray()

    def _top(self, seeds: Tracks, candidates: Tracks, n: int, threads: int) -> Lists:
        def top(some: Tracks) -> Lists:
            return top_of_sparse_rows(self._rows(some, candidates, columns), n)

        columns = self._columns(candidates)
        block = self._most_partners(seeds, candidates).cumsum() // BLOCK_CELLS
        blocks = np.split(seeds, np.flatnonzero(np.diff(block)) + 1)
        return Lists.stack(map_threads(top, blocks, threads))

    def _columns(self, candidates: Tracks) -> NDArray[np.int32]:
        """Each track's place among the candidates. All the others share the place after them."""
        columns = np.full(len(self.known), len(candidates), np.int32)
        columns[candidates] = np.arange(len(candidates))
        return columns

    def _most_partners(self, seeds: Tracks, candidates: Tracks) -> NDArray[np.int64]:
        listeners = self.offsets[seeds + 1] - self.offsets[seeds]
        return np.minimum(listeners * 2 * len(self.weights), len(candidates))

    def _rows(
        self, seeds: Tracks, candidates: Tracks, columns: NDArray[np.int32]
    ) -> sparse.csr_array:
        room = self._most_partners(seeds, candidates).sum()
        rows = np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(len(seeds) + 1, int)
        histories = self.heard, self.offsets, self.places
        sums = np.zeros(len(candidates))
        _count_rows(seeds.astype(np.int64), histories, self.weights, columns, sums, rows)
        scores = sparse.csr_array(rows, (len(seeds), len(candidates)))
        scores.data *= self.scales[candidates[scores.indices]]
        scores.data *= self.scales[seeds].repeat(np.diff(scores.indptr))
        return scores

    def save(self, folder: Path) -> None:
        for field in fields(self):
            np.save(folder / f"{field.name}.npy", getattr(self, field.name))

    @classmethod
    def load(cls, folder: Path) -> WindowCounts:
        files = (folder / f"{field.name}.npy" for field in fields(cls))
        return cls(*(np.asarray(np.load(file, mmap_mode="c")) for file in files))


@kernel
def _count_rows(
    seeds: np.ndarray, histories: tuple[np.ndarray, ...], by_distance: np.ndarray,
    columns: np.ndarray, sums: np.ndarray, rows: tuple[np.ndarray, ...],
) -> None:  # fmt: skip
    """Fill `rows`, the three arrays of a sparse matrix. `sums` is zeros before and after."""
    heard, offsets, places = histories
    counts, partners, ends = rows
    filled = 0
    for row in range(len(seeds)):
        for visit in range(offsets[seeds[row]], offsets[seeds[row] + 1]):
            for step in -1, 1:
                for distance in range(len(by_distance)):
                    track = heard[places[visit] + step * (distance + 1)]
                    if track == GAP:
                        break
                    column = columns[track]
                    if column < len(sums):
                        if sums[column] == 0:
                            partners[filled] = column
                            filled += 1
                        sums[column] += by_distance[distance]
        for entry in range(ends[row], filled):
            counts[entry], sums[partners[entry]] = sums[partners[entry]], 0
        ends[row + 1] = filled


def fit(training: Training, settings: ModelSettings, parameters: Parameters) -> Fit:
    """It needs no filters, so it counts over all positives and has lists for cold tracks too."""
    positives = training.count("all_positives")
    training.compute.require(f"counts on {positives:,} positives", positives * BYTES_A_POSITIVE)
    shards = (np.insert(s.tracks, s.offsets[1:], GAP) for s in training.shards("all_positives"))
    heard = np.concatenate([np.array([GAP], np.int32), *shards])
    offsets, places = np.zeros(len(training) + 1, np.int64), np.empty(positives, np.int64)
    listeners = training.popularity
    offsets[2:] = listeners[:-1].cumsum()
    _find_places(heard, offsets[1:], places)
    window = WindowSettings(radius=parameters["radius"], weights=parameters["weights"])
    scales = np.maximum(listeners, 1).astype(np.float32) ** -parameters["exponent"]
    return Fit(WindowCounts(heard, offsets, places, weights(window), scales, listeners > 0))


@kernel
def _find_places(heard: np.ndarray, next_free: np.ndarray, places: np.ndarray) -> None:
    """A counting sort, which moves each track's `next_free` from its start to its end."""
    for place, track in enumerate(heard):
        if track != GAP:
            places[next_free[track]] = place
            next_free[track] += 1


COUNTS = Recipe(
    "counts",
    "Window co-occurrences, divided by a power of each track's popularity.",
    fit,
    WindowCounts,
    defaults={"exponent": 0.1, "radius": 20, "weights": "linear"},
    space={
        "exponent": Between(-0.5, 1.0),
        "radius": Between(2, 60, log=True),
        "weights": OneOf(("none", "harmonic", "linear")),
    },
    keeps_histories=True,
    version="2",
)
