"""Similarities that have no vectors: a seed's scores are its row of `left` times `right`."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.interactions.training import Mask
from itemrec_assets.models.lists import Lists, top_of_sparse_rows
from itemrec_assets.models.similarity import Scorer, Similarity, Tracks, blocks

CELLS_A_PLACE = 32  # that scoring takes, for each place in the list of a seed with a few entries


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
        """A row of `right` longer than a list is read once for all the seeds that share it.

        Otherwise an artist with a great many tracks would cost the square of their number.
        """
        left, right = self.left[seeds], self.right[:, candidates]
        lists, single = Lists.empty(len(seeds), n), np.diff(left.indptr) == 1
        rows, row_of_seed = np.unique(left[single].indices, return_inverse=True)
        top = top_of_sparse_rows(right[rows], n)
        lists.tracks[single] = top.tracks[row_of_seed]
        lists.scores[single] = top.scores[row_of_seed] * left[single].data[:, None]
        if not single.all():
            lists.tracks[~single], lists.scores[~single] = _top_of_sums(left[~single], right, n)
        return lists

    def save(self, folder: Path) -> None:
        sparse.save_npz(folder / "left.npz", self.left, compressed=False)
        sparse.save_npz(folder / "right.npz", self.right, compressed=False)
        np.save(folder / "known.npy", self.known)

    @classmethod
    def load(cls, folder: Path) -> SparseProduct:
        left, right = (sparse.load_npz(folder / f"{side}.npz") for side in ("left", "right"))
        return cls(left, right, np.load(folder / "known.npy"))


def _top_of_sums(left: sparse.csr_array, right: sparse.csr_array, n: int) -> Lists:
    """A column in a list is in one of its short rows, or in the top n of its long rows' sum."""
    long = np.diff(right.indptr) > n
    sums, sum_of_seed = _distinct_rows(left[:, long])
    long_rows, short_rows, columns = right[long], right[~long], right.T.tocsr()
    width = max(1, np.diff(right.indptr).max(initial=0))
    parts = (sums[some] @ long_rows for some in blocks(np.arange(sums.shape[0]), width))
    leaders = Lists.stack([top_of_sparse_rows(part, n) for part in parts]).matrix(right.shape[1])
    short, ones = left[:, ~long], np.ones(left.shape[1], np.float32)

    def top(some: Tracks) -> Lists:
        scores = leaders[sum_of_seed[some]] + short[some] @ short_rows
        seeds = some.repeat(np.diff(scores.indptr))
        terms = left[seeds].multiply(columns[scores.indices])
        scores.data = terms @ ones  # in the order of the product, where `sum` rounds otherwise
        return top_of_sparse_rows(scores, n)

    return Lists.stack([top(some) for some in blocks(np.arange(left.shape[0]), CELLS_A_PLACE * n)])


def _distinct_rows(matrix: sparse.csr_array) -> tuple[sparse.csr_array, Tracks]:
    """Those rows, and the place of each of the matrix's among them."""
    seen: dict[bytes, int] = {}
    spans = (slice(*ends) for ends in pairwise(matrix.indptr.tolist()))
    keys = (matrix.indices[span].tobytes() + matrix.data[span].tobytes() for span in spans)
    firsts = [seen.setdefault(key, row) for row, key in enumerate(keys)]
    rows, places = np.unique(firsts, return_inverse=True)
    return matrix[rows], places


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
    def load(cls, folder: Path) -> DenseProduct:
        right = np.load(folder / "right.npy", mmap_mode="r")
        return cls(sparse.load_npz(folder / "left.npz"), right, np.load(folder / "known.npy"))
