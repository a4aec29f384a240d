"""Similarities that have no vectors: a seed's scores are its row of `left` times `right`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.interactions.training import Mask
from itemrec_assets.models.lists import Lists, top_of_sparse_rows
from itemrec_assets.models.similarity import Scorer, Similarity, Tracks, blocks


@dataclass(frozen=True)
class SparseProduct(Similarity):
    """Of positive numbers. A pair that the product does not store scores 0, and is in no list."""

    left: sparse.csr_array
    right: sparse.csr_array
    known: Mask

    def scorer(self, candidates: Tracks) -> Scorer:
        right = self.right[:, candidates]
        return lambda seeds: (self.left[seeds] @ right).toarray()

    def _top(self, seeds: Tracks, candidates: Tracks, n: int, threads: int) -> Lists:
        """A seed with one entry in `left` takes that row's list, which is found only once.

        Otherwise an artist with a great many tracks would cost the square of their number.
        """
        left, right = self.left[seeds], self.right[:, candidates]
        lists, single = Lists.empty(len(seeds), n), np.diff(left.indptr) == 1
        rows, row_of_seed = np.unique(left[single].indices, return_inverse=True)
        top = top_of_sparse_rows(right[rows], n)
        lists.tracks[single] = top.tracks[row_of_seed]
        lists.scores[single] = top.scores[row_of_seed] * left[single].data[:, None]
        width = max(1, np.diff(right.indptr).max(initial=0))
        for some in blocks(np.flatnonzero(~single), width):
            lists.tracks[some], lists.scores[some] = top_of_sparse_rows(left[some] @ right, n)
        return lists

    def save(self, folder: Path) -> None:
        sparse.save_npz(folder / "left.npz", self.left, compressed=False)
        sparse.save_npz(folder / "right.npz", self.right, compressed=False)
        np.save(folder / "known.npy", self.known)

    @classmethod
    def load(cls, folder: Path) -> "SparseProduct":
        left, right = (sparse.load_npz(folder / f"{side}.npz") for side in ("left", "right"))
        return cls(left, right, np.load(folder / "known.npy"))


@dataclass(frozen=True)
class DenseProduct(Similarity):
    left: sparse.csr_array
    right: NDArray[np.float32]
    """With a column for each known track only."""
    known: Mask

    def scorer(self, candidates: Tracks) -> Scorer:
        columns = (self.known.cumsum() - 1)[candidates]
        every = len(columns) == self.right.shape[1]
        right = self.right if every else np.ascontiguousarray(self.right[:, columns])
        return lambda seeds: self.left[seeds] @ right

    def save(self, folder: Path) -> None:
        sparse.save_npz(folder / "left.npz", self.left, compressed=False)
        np.save(folder / "right.npy", self.right)
        np.save(folder / "known.npy", self.known)

    @classmethod
    def load(cls, folder: Path) -> "DenseProduct":
        right = np.load(folder / "right.npy", mmap_mode="r")
        return cls(sparse.load_npz(folder / "left.npz"), right, np.load(folder / "known.npy"))
