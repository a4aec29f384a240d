"""Ranked lists of tracks, and picking them from rows of scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.models.kernels.jit import inlined, kernel

NO_TRACK = -1


class Lists(NamedTuple):
    """One row a seed, best first. A short list is padded with NO_TRACK, at a score of -inf."""

    tracks: NDArray[np.int32]
    scores: NDArray[np.float32]

    @classmethod
    def empty(cls, seeds: int, n: int) -> Lists:
        return cls(
            np.full((seeds, n), NO_TRACK, np.int32), np.full((seeds, n), -np.inf, np.float32)
        )

    @classmethod
    def stack(cls, parts: Sequence[Lists]) -> Lists:
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def renumbered(self, tracks: NDArray[np.integer]) -> Lists:
        """Turns places in `tracks` into the tracks themselves."""
        return Lists(np.append(tracks, NO_TRACK).astype(np.int32)[self.tracks], self.scores)

    def matrix(self, columns: int) -> sparse.csr_array:
        filled = self.tracks != NO_TRACK
        offsets = np.append(0, filled.sum(axis=1).cumsum())
        offsets = offsets.astype(sparse.get_index_dtype(maxval=offsets[-1]))
        cells = (self.scores[filled], self.tracks[filled], offsets)
        return sparse.csr_array(cells, shape=(len(filled), columns))

    def without(self, seeds: NDArray[np.integer]) -> Lists:
        """One shorter: each row loses its own seed or, where that is absent, its last entry."""
        passed = np.logical_or.accumulate(self.tracks == seeds[:, None], axis=1)[:, :-1]
        return Lists(*(np.where(passed, array[:, 1:], array[:, :-1]) for array in self))


def top_of_rows(scores: NDArray[np.float32], n: int) -> Lists:
    """The columns of each row's n highest scores; ties go to the lower column."""
    lists = Lists.empty(len(scores), n)
    _top_of_dense(np.ascontiguousarray(scores, np.float32), *lists)
    return lists


def top_of_sparse_rows(scores: sparse.csr_array, n: int) -> Lists:
    """The same among the entries that are stored."""
    lists = Lists.empty(scores.shape[0], n)
    arrays = scores.indptr.astype(np.int64), scores.indices.astype(np.int32, copy=False)
    _top_of_sparse(*arrays, scores.data.astype(np.float32, copy=False), *lists)
    return lists


@inlined
def _offer(track: int, score: float, tracks: NDArray[np.int32], best: NDArray[np.float32]) -> None:
    """Insertion into a sorted list, whose last entry falls off."""
    place = len(best)
    while place and (
        score > best[place - 1] or (score == best[place - 1] and track < tracks[place - 1])
    ):
        if place < len(best):
            tracks[place], best[place] = tracks[place - 1], best[place - 1]
        place -= 1
    if place < len(best):
        tracks[place], best[place] = track, score


@kernel
def _top_of_dense(
    scores: NDArray[np.float32], tracks: NDArray[np.int32], best: NDArray[np.float32]
) -> None:
    for row in range(len(scores)):
        bar = best[row, -1]
        for column in range(scores.shape[1]):
            if scores[row, column] > bar:
                _offer(column, scores[row, column], tracks[row], best[row])
                bar = best[row, -1]


@kernel
def _top_of_sparse(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    scores: NDArray[np.float32],
    tracks: NDArray[np.int32],
    best: NDArray[np.float32],
) -> None:
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            if scores[entry] >= best[row, -1]:
                _offer(columns[entry], scores[entry], tracks[row], best[row])
