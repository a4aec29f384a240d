"""Where a seed's partners rank among all warm tracks (equation 5), with ties counting half."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

from itemrec_assets.interactions.splits import Split, keep
from itemrec_assets.interactions.training import Mask
from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.threads import map_threads
from itemrec_assets.models.similarity import Scorer, Similarity, Tracks, blocks

TOP = 20


class WarmFigures(NamedTuple):
    """One value a seed: the mean over its warm partners."""

    mpr: NDArray[np.float64]
    mpr_weighted: NDArray[np.float64]
    recall_warm: NDArray[np.float64]


def warm_figures(
    similarity: Similarity, split: Split, seeds: Tracks, most_partners: int | None = None
) -> WarmFigures:
    return figures_among(similarity.scorer, split, seeds, split.training.warm, most_partners)


def figures_among(
    scorer: Callable[[Tracks], Scorer],
    split: Split,
    seeds: Tracks,
    among: Mask,
    most_partners: int | None = None,
) -> WarmFigures:
    """Among any of the warm tracks. A seed need not be one of them, but has a partner there."""
    warm = np.flatnonzero(among)
    counts = split.training.counts[warm].astype(np.int32)
    score, pairs = scorer(warm), split.all_pairs

    def rank(some: Tracks) -> NDArray[np.float64]:
        scores = np.ascontiguousarray(score(some), np.float32)
        partners = keep(pairs[some], np.ones(len(some), bool), among)
        partners = _sampled(partners, most_partners, some[0]) if most_partners else partners
        places = np.where(among[some], np.searchsorted(warm, some), -1)
        offsets, columns = partners.indptr.astype(np.int64), np.searchsorted(warm, partners.indices)
        figures = np.zeros((len(some), 3))
        _rank_partners(scores, places, offsets, columns, counts, figures)
        return figures

    with threadpool_limits(1, "blas"):
        parts = map_threads(rank, blocks(seeds, len(warm)), split.training.compute.threads)
    return WarmFigures(*np.concatenate([np.empty((0, 3)), *parts]).T)


def _sampled(partners: sparse.csr_array, most: int, seed: int) -> sparse.csr_array:
    """At most so many of each row, evenly spaced from a random start: each is as likely as any."""
    sizes = np.diff(partners.indptr)
    starts = np.random.default_rng(seed).integers(sizes)
    turns = np.arange(partners.nnz) * most + starts.repeat(sizes)
    partners.data *= turns % sizes.repeat(sizes) < most
    partners.eliminate_zeros()
    return partners


@inlined
def _count_rivals(
    scores: NDArray[np.float32], bar: float, counts: NDArray[np.int32]
) -> tuple[np.int64, np.int64, np.int64]:
    """Tracks above the bar, tracks at or above it, and the sum of both sets' counts.

    The sums stay in 32 bits, which doubles the speed of the loop: counts add up to the number of
    positives, so they hold for four billion.
    """
    above = through = mass_above = mass_through = np.uint32(0)
    for rival in range(len(scores)):
        beats, reaches = scores[rival] > bar, scores[rival] >= bar
        above = np.uint32(above + np.uint32(beats))
        through = np.uint32(through + np.uint32(reaches))
        mass_above = np.uint32(mass_above + np.uint32(beats) * np.uint32(counts[rival]))
        mass_through = np.uint32(mass_through + np.uint32(reaches) * np.uint32(counts[rival]))
    return np.int64(above), np.int64(through), np.int64(mass_above) + np.int64(mass_through)


@kernel
def _rank_partners(
    scores: NDArray[np.float32],
    seeds: NDArray[np.intp],
    offsets: NDArray[np.int64],
    partners: NDArray[np.int64],
    counts: NDArray[np.int32],
    figures: NDArray[np.float64],
) -> None:
    """Adds to `figures`, which has a row of zeros for each seed."""
    every = counts.sum()
    for row, seed in enumerate(seeds):
        rivals, total = len(counts) - 1, every
        if seed >= 0:
            scores[row, seed] = np.nan  # neither above nor level with anything
            rivals, total = rivals - 1, total - counts[seed]
        for entry in range(offsets[row], offsets[row + 1]):
            partner = partners[entry]
            above, through, mass = _count_rivals(scores[row], scores[row, partner], counts)
            share = 1 / (offsets[row + 1] - offsets[row])
            figures[row, 0] += share * (above + through - 1) / 2 / rivals
            rival_mass = total - counts[partner]
            figures[row, 1] += share * (mass - counts[partner]) / 2 / rival_mass
            # A tie across the edge of the list gives each of the tied tracks an equal chance.
            room, tied = float(TOP - above), float(through - above)
            figures[row, 2] += share * min(1.0, max(0.0, room / max(1.0, tied)))
