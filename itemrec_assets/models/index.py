"""Nearest directions for any number of seeds: exact, or within k-means cells for a huge job.

Each seed then searches the cells whose centres are nearest to it. A sample of seeds, searched
exactly, shows how many cells that takes, and a second sample shows what is lost.
"""

import logging
from dataclasses import dataclass, replace
from math import ceil, sqrt
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.kernels.threads import spans
from itemrec_assets.models.lists import Lists
from itemrec_assets.models.nearest import nearest, nearest_within
from itemrec_assets.models.packing import Fetch, Items, Packed
from itemrec_assets.project.directions import SAMPLE_A_CENTRE, learn_centres

MOST_EXACT_SCORES = 7 * 10**10  # seeds x candidates
AIM, LEAST_KEPT = 0.97, 0.95  # shares of the exact lists
MOST_PROBES = 256  # or vectors with no structure would take as long as an exact search
SAMPLE = 384  # seeds
AT_ONCE = 1 << 16

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Index:
    packed: Packed
    centres: NDArray[np.float32]
    probes: int
    """How many cells a seed searches. 0 stands for an exact search."""

    @classmethod
    def of(cls, directions: Fetch, seeds: Items, candidates: Items, n: int, threads: int) -> Index:
        """Suited to listing n of the candidates for each of these seeds."""
        if len(seeds) * len(candidates) > MOST_EXACT_SCORES:
            return cls.in_cells(directions, seeds, candidates, n, threads)
        return cls(Packed.of(directions, [candidates], 1, threads), directions(candidates[:0]), 0)

    @classmethod
    def in_cells(
        cls, directions: Fetch, seeds: Items, candidates: Items, n: int, threads: int
    ) -> Index:
        """An approximate one, whatever the size of the job."""
        random = np.random.default_rng(0)
        count = min(len(candidates), ceil(2 * sqrt(len(candidates))))
        sample = random.permutation(candidates)[: count * SAMPLE_A_CENTRE]
        centres = learn_centres(directions(sample), count)
        homes = np.zeros(candidates.max() + 1, np.int32)
        for span in spans(len(candidates), AT_ONCE):
            some = candidates[span]
            homes[some] = nearest(directions(some), centres, 1, threads).tracks[:, 0]
        ends = np.bincount(homes[candidates], minlength=count).cumsum()
        cells = np.split(candidates[homes[candidates].argsort(kind="stable")], ends[:-1])
        exact = cls(Packed.of(directions, cells, 1, threads), centres, 0)

        trial, check = (directions(random.choice(seeds, SAMPLE)) for _ in range(2))
        n = min(n, len(candidates))
        needed = _probes_needed(trial @ centres.T, homes[exact.top(trial, n, threads).tracks])
        index = replace(exact, probes=min(needed, MOST_PROBES))
        kept = share_kept(*(each.top(check, n, threads).tracks for each in (index, exact)))
        logger.log(
            logging.INFO if kept >= LEAST_KEPT else logging.WARNING,
            f"Neighbours among {len(candidates):,} tracks are approximate: {index.probes} of"
            f" {count:,} cells a seed keep {kept:.1%} of the exact lists of {SAMPLE} seeds",
        )
        return index

    def top(self, queries: NDArray[np.float32], n: int, threads: int) -> Lists:
        """The more queries come at once, the more of them share each visit to a cell."""
        cells = nearest(queries, self.centres, self.probes, threads).tracks if self.probes else None
        return nearest_within(queries, self.packed, cells, n, threads)

    def save(self, folder: Path) -> None:
        self.packed.save(folder)
        np.savez(folder / "cells.npz", centres=self.centres, probes=self.probes)

    @classmethod
    def load(cls, folder: Path) -> Index:
        with np.load(folder / "cells.npz") as stored:
            return cls(Packed.load(folder), stored["centres"], int(stored["probes"]))


def share_kept(found: Items, exact: Items) -> float:
    """How much of each row of `exact` is in the same row of `found`, on average."""
    return float(np.mean([np.isin(row, got) for row, got in zip(exact, found, strict=True)]))


def _probes_needed(closeness: NDArray[np.float32], homes: Items) -> int:
    """From each seed's cosine with each centre, and the cells of its exact neighbours."""
    places = (-closeness).argsort(axis=1, kind="stable").argsort(axis=1)
    return 1 + int(np.quantile(np.take_along_axis(places, homes, 1), AIM, method="higher"))
