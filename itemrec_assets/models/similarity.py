"""What every model gives: a score for any two tracks, and each track's nearest neighbours."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.interactions.training import Mask
from itemrec_assets.models.index import Index
from itemrec_assets.models.kernels.threads import spans
from itemrec_assets.models.lists import Lists, top_of_rows
from itemrec_assets.project.directions import lengths_of, unit

type Tracks = NDArray[np.integer]
type Scorer = Callable[[Tracks], NDArray[np.float32]]

BLOCK_CELLS = 1 << 22
MOST_SEEDS, MOST_ENTRIES = 1 << 17, 1 << 24  # of the lists that are searched for at once


class Similarity(ABC):
    known: Mask
    """The tracks that it has learned about. No other has a list or appears in one."""

    @abstractmethod
    def scorer(self, candidates: Tracks) -> Scorer:
        """A function from seeds to their scores, as a dense block of seeds x candidates."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self: ...

    def neighbours(self, seeds: Tracks, among: Mask, n: int, threads: int = 1) -> Lists:
        """Each seed's n best tracks of those that `among` allows, never the seed itself."""
        lists = Lists.empty(len(seeds), n)
        listed, candidates = np.flatnonzero(self.known[seeds]), np.flatnonzero(among & self.known)
        if len(candidates):
            for rows in (listed[span] for span in batches(len(listed), n)):
                top = self._top(seeds[rows], candidates, n + 1, threads).renumbered(candidates)
                lists.tracks[rows], lists.scores[rows] = top.without(seeds[rows])
        return lists

    def _top(self, seeds: Tracks, candidates: Tracks, n: int, threads: int) -> Lists:
        """Places in `candidates`. A kind of model that can avoid dense blocks overrides this."""
        score = self.scorer(candidates)
        return Lists.stack([top_of_rows(score(some), n) for some in blocks(seeds, len(candidates))])


def blocks(seeds: Tracks, width: int) -> Iterator[Tracks]:
    """Runs of seeds whose scores against `width` candidates take little memory."""
    step = max(16, BLOCK_CELLS // width)
    return (seeds[span] for span in spans(len(seeds), step))


def batches(seeds: int, n: int) -> list[slice]:
    """Spans of seeds whose lists of n take little memory."""
    return spans(seeds, min(MOST_SEEDS, 1 + MOST_ENTRIES // (n + 1)))


@dataclass(frozen=True)
class Embedding(Similarity):
    """One vector a track, scored by cosine."""

    vectors: NDArray[np.float32]
    known: Mask

    @classmethod
    def of_some(cls, vectors: NDArray[np.floating], known: Mask) -> Embedding:
        """From vectors for the known tracks alone."""
        whole = np.zeros((len(known), vectors.shape[1]), np.float32)
        whole[known] = vectors
        return cls(whole, known)

    def count_not_finite(self) -> int:
        """The vectors that hold a NaN or an infinity."""
        return int((~np.isfinite(lengths_of(self.vectors))).sum())

    def directions(self, tracks: Tracks) -> NDArray[np.float32]:
        """Unit vectors; zeros for a vector that has no direction."""
        some = self.vectors[np.asarray(tracks)]  # a copy
        some[~np.isfinite(lengths_of(some))] = 0
        return unit(some, out=some)

    def scorer(self, candidates: Tracks) -> Scorer:
        columns = self.directions(candidates).T
        return lambda seeds: self.directions(seeds) @ columns

    def neighbours(self, seeds: Tracks, among: Mask, n: int, threads: int = 1) -> Lists:
        """Approximate for a great many seeds among a great many tracks: see `Index`."""
        listed, candidates = seeds[self.known[seeds]], np.flatnonzero(among & self.known)
        if not len(listed) or not len(candidates):
            return Lists.empty(len(seeds), n)
        index = Index.of(self.directions, listed, candidates, n + 1, threads)
        return self.listed_by(index, seeds, n, threads)

    def listed_by(self, index: Index, seeds: Tracks, n: int, threads: int) -> Lists:
        """`neighbours`, with an index of its directions that can serve many calls."""
        lists, listed = Lists.empty(len(seeds), n), np.flatnonzero(self.known[seeds])
        for rows in (listed[span] for span in batches(len(listed), n)):
            top = index.top(self.directions(seeds[rows]), n + 1, threads)
            lists.tracks[rows], lists.scores[rows] = top.without(seeds[rows])
        return lists

    def save(self, folder: Path) -> None:
        np.save(folder / "vectors.npy", self.vectors)
        np.save(folder / "known.npy", self.known)

    @classmethod
    def load(cls, folder: Path) -> Embedding:
        """Mapped, so that processes share one copy. A change stays out of the file."""
        vectors = np.asarray(np.load(folder / "vectors.npy", mmap_mode="c"))
        return cls(vectors, np.load(folder / "known.npy"))
