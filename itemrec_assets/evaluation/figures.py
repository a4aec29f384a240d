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

# Evaluation is exact up to so many scores (seeds x played tracks, for lists) and comparisons (warm
# pairs x warm tracks, for ranks). Beyond that it takes samples of a fixed size.
EXACT_SCORES, EXACT_COMPARISONS = 20_000_000_000, 50_000_000_000
SAMPLED_LISTS, SAMPLED_RANKS, SEEDS_A_BIN, PARTNERS_A_SEED = 10_000, 3000, 250, 32


class Seeds(NamedTuple):
    """The seeds on which models are compared."""

    warm: Tracks
    all: Tracks
    partners: int | None = None
    """The most partners of a warm seed to rank."""

    @classmethod
    def of(cls, split: Split, most: int | None = None) -> Seeds:
        """Every seed that has a test pair, or a reproducible sample where that is too many."""
        training, pairs = split.training, (split.warm_pairs, split.pairs)
        warm, every = (np.random.default_rng(0).permutation(seeds_of(each)) for each in pairs)
        if most:
            return cls(np.sort(warm[:most]), np.sort(every[:most]))
        if len(every) * int(training.played.sum()) > EXACT_SCORES:
            every = every[:SAMPLED_LISTS]
        if split.warm_pairs.nnz * int(training.warm.sum()) <= EXACT_COMPARISONS:
            return cls(np.sort(warm), np.sort(every))
        bins = bins_of(training.counts[warm])  # the hits are few, and their bins need seeds too
        chosen = [warm[:SAMPLED_RANKS], *(warm[bins == edge][:SEEDS_A_BIN] for edge in BIN_EDGES)]
        return cls(np.unique(np.concatenate(chosen)), np.sort(every), PARTNERS_A_SEED)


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
    warm = warm_figures(similarity, split, seeds.warm, seeds.partners)
    lists = list_figures(similarity, split, seeds.all)._asdict()
    coverage = lists.pop("coverage")
    bins = bins_of(split.training.counts[seeds.warm])
    weights = _weights(bins, bins_of(split.training.counts[seeds_of(split.warm_pairs)]))
    values: dict[str, tuple[NDArray[np.float64], NDArray[np.float64] | None]] = {
        **{name: (v, weights) for name, v in warm._asdict().items()},
        **{name: (v[~np.isnan(v)], None) for name, v in lists.items()},
    }
    measured = {name: (v, w) for name, (v, w) in values.items() if len(v)}
    return Figures.model_validate(
        dict.fromkeys(values)
        | {name: np.average(v, weights=w) for name, (v, w) in measured.items()}
        | {
            "mpr_by_bin": {int(edge): warm.mpr[bins == edge].mean() for edge in np.unique(bins)},
            "coverage": coverage,
            "intervals": {name: interval(v, w) for name, (v, w) in measured.items()},
        }
    )


def _weights(sampled: NDArray[np.integer], every: NDArray[np.integer]) -> NDArray[np.float64]:
    """From the bins of both: how many seeds each sampled one stands for."""
    return np.bincount(every)[sampled] / np.bincount(sampled)[sampled]


def interval(
    values: NDArray[np.float64], weights: NDArray[np.float64] | None = None
) -> tuple[float, float]:
    """The percentile bootstrap's 95% interval of the mean."""
    random = np.random.default_rng(0)
    draws = (random.integers(len(values), size=len(values)) for _ in range(RESAMPLES))
    means = [np.average(values[d], weights=None if weights is None else weights[d]) for d in draws]
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
