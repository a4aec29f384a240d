"""One model's figures on one split: means over seeds, by bin, with bootstrap intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy import sparse

from itemrec_assets.evaluation.ranks import warm_figures
from itemrec_assets.evaluation.recall import list_figures
from itemrec_assets.interactions.splits import Split
from itemrec_assets.models.similarity import Similarity, Tracks

BIN_EDGES = (5, 10, 20, 50, 100, 1000, 5000, 15000)  # the last takes all the rest
RESAMPLES = 200

# Evaluation is exact up to this many scores, seeds x candidates, and samples the seeds beyond it.
EXACT_SCORES = 20_000_000_000
FEWEST_SEEDS = 5000


class Seeds(NamedTuple):
    """The seeds on which models are compared."""

    warm: Tracks
    all: Tracks

    @classmethod
    def of(cls, split: Split, most: int | None = None) -> "Seeds":
        """Every seed that has a test pair, or a reproducible sample where that is too many."""

        def choose(pairs: sparse.csr_array, candidates: int) -> Tracks:
            seeds = seeds_of(pairs)
            limit = most or max(FEWEST_SEEDS, EXACT_SCORES // candidates)
            return np.sort(np.random.default_rng(0).permutation(seeds)[:limit])

        return cls(
            choose(split.warm_pairs, int(split.training.warm.sum())),
            choose(split.pairs, int(split.training.played.sum())),
        )


class Figures(BaseModel):
    """A figure is None where the split has no pair to measure it on."""

    mpr: float | None
    mpr_weighted: float | None
    mpr_by_bin: dict[int, float]
    recall_warm: float | None
    recall_all: float | None
    recall_capped: float | None
    recall_other_artists: float | None
    coverage: float
    popularity: float | None
    intervals: dict[str, tuple[float, float]]
    """95%, from resampling the seeds. Where seeds were sampled, this covers that error too."""


def seeds_of(pairs: sparse.csr_array) -> Tracks:
    return np.flatnonzero(np.diff(pairs.indptr))


def bins_of(counts: NDArray[np.integer]) -> NDArray[np.integer]:
    """The upper edge of the bin of each training count."""
    return np.array(BIN_EDGES)[np.searchsorted(BIN_EDGES[:-1], counts)]


def evaluate(similarity: Similarity, split: Split, seeds: Seeds) -> Figures:
    warm = warm_figures(similarity, split, seeds.warm)
    lists = list_figures(similarity, split, seeds.all)._asdict()
    coverage = lists.pop("coverage")
    values = {name: v[~np.isnan(v)] for name, v in (warm._asdict() | lists).items()}
    bins = bins_of(split.training.counts[seeds.warm])
    return Figures.model_validate(
        {name: v.mean() if len(v) else None for name, v in values.items()}
        | {
            "mpr_by_bin": {int(edge): warm.mpr[bins == edge].mean() for edge in np.unique(bins)},
            "coverage": coverage,
            "intervals": {name: interval(v) for name, v in values.items() if len(v)},
        }
    )


def interval(values: NDArray[np.float64]) -> tuple[float, float]:
    """The percentile bootstrap's 95% interval of the mean."""
    random = np.random.default_rng(0)
    draws = (random.integers(len(values), size=len(values)) for _ in range(RESAMPLES))
    low, high = np.quantile([values[draw].mean() for draw in draws], [0.025, 0.975])
    return float(low), float(high)
