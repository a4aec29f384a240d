"""Whether a candidate may take the published model's place."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.evaluation.figures import Seeds, interval
from itemrec_assets.evaluation.ranks import TOP
from itemrec_assets.evaluation.recall import figures_of_lists
from itemrec_assets.interactions.splits import Split
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.ranking.ranker import Ranker
from itemrec_assets.models.similarity import Tracks
from itemrec_assets.publishing.candidate import Method
from itemrec_assets.publishing.renumbering import rows_in
from itemrec_assets.serving.release import Release

logger = logging.getLogger(__name__)

RECALL_KEPT = 0.95
COVERAGE_KEPT = 0.5
SEEDS, FEWEST_SEEDS = 4000, 100


class Finding(NamedTuple):
    passed: bool
    words: str


def coverage(candidate: Release, published: Release) -> Finding:
    now, before = (_tracks_listed(release) for release in (candidate, published))
    words = f"The top-{TOP} lists hold {now:,} different tracks, against {before:,} before."
    return Finding(now >= COVERAGE_KEPT * before, words)


def recall_on_fresh(method: Method, published: Release, fresh: Split) -> Finding | None:
    seeds = Seeds.of(fresh, SEEDS).all
    if len(seeds) < FEWEST_SEEDS:
        return None
    logger.info("The gate makes a twin of the candidate, to test it on new events held out of it")
    new = method.train(fresh.training, seeds=seeds)[1].tracks
    old = lists_of(published, fresh.training.tracks, seeds)
    return _recall(new, old, fresh, seeds, "events that neither model trained on")


def recall_on_split(method: Method, published: Method, split: Split) -> Finding | None:
    """With no new events, both models are made again from what precedes the latest cutoff.

    Their rankers may have learned from this split's test pairs, so both get the fixed weights.
    """
    seeds = Seeds.of(split, SEEDS).all
    if len(seeds) < FEWEST_SEEDS:
        return None

    def twin(name: str, original: Method) -> NDArray[np.int32]:
        logger.info("The gate makes a twin of %s, to test it on the latest split", name)
        return replace(original, ranker=Ranker.fixed()).train(split.training, seeds=seeds)[1].tracks

    new, old = twin("the candidate", method), twin("the published model", published)
    return _recall(new, old, split, seeds, "the latest split")


def _recall(
    new: NDArray[np.int32], old: NDArray[np.int32], split: Split, seeds: Tracks, evidence: str
) -> Finding:
    """Fails when the 95% interval of the paired difference lies wholly below the allowance."""
    now, before = (
        figures_of_lists(lists[:, :TOP], split, seeds).recall_all for lists in (new, old)
    )
    words = (
        f"Recall on {evidence} is {now.mean():.4f}, against {before.mean():.4f} for the published"
        f" model ({len(seeds):,} seeds)."
    )
    return Finding(interval(now - RECALL_KEPT * before)[1] >= 0, words)


def overlap(candidate: Release, published: Release) -> float:
    """The share of the published top-20 entries that stay, over a sample of the common tracks."""
    common = np.flatnonzero(rows_in(published.tracks, candidate.tracks)[:-1] != NO_TRACK)
    seeds = np.random.default_rng(0).permutation(common)[: 5 * SEEDS]
    old, new = lists_of(published, candidate.tracks, seeds), candidate.lists[0][seeds, :TOP]
    stayed = (old[:, :, None] == new[:, None, :]).any(axis=2) & (old != NO_TRACK)
    return float(stayed.sum() / max(1, (old != NO_TRACK).sum()))


def lists_of(release: Release, tracks: pl.DataFrame, seeds: Tracks) -> NDArray[np.int32]:
    """A release's top 20 for some seeds, with seeds and lists both numbered as in `tracks`."""
    rows = rows_in(release.tracks, tracks)[seeds]
    lists = np.where(rows[:, None] == NO_TRACK, NO_TRACK, release.lists[0][rows, :TOP])
    return rows_in(tracks, release.tracks)[lists]


def _tracks_listed(release: Release) -> int:
    listed = np.zeros(len(release.tracks) + 1, bool)  # the last is NO_TRACK's
    listed[release.lists[0][:, :TOP]] = True
    return int(np.count_nonzero(listed[:-1]))
