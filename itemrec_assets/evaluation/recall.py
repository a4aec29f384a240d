"""Figures of the top-20 lists themselves, over the whole catalogue: recall, and what it hides."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.evaluation.ranks import TOP
from itemrec_assets.features.artists import artist_numbers
from itemrec_assets.interactions.splits import Split
from itemrec_assets.models.kernels.threads import spans
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.similarity import Similarity, Tracks

DEPTH = 100  # how far down a list is read to fill twenty places under the artist cap
ARTIST_CAP = 3
SEEDS_AT_ONCE = 4096  # the temporaries take over ten times what their lists do


class ListFigures(NamedTuple):
    """One value a seed; NaN where the figure does not apply to it."""

    recall_all: NDArray[np.float64]
    recall_capped: NDArray[np.float64]
    """With at most three tracks an artist."""
    recall_other_artists: NDArray[np.float64]
    """Of the partners by another artist than the seed's."""
    popularity: NDArray[np.float64]
    """The mean number of listeners of the tracks in the list."""
    coverage: float
    """The share of played tracks that are in any of these lists."""


def list_figures(similarity: Similarity, split: Split, seeds: Tracks) -> ListFigures:
    training = split.training
    lists = similarity.neighbours(seeds, training.played, DEPTH, training.compute.threads).tracks
    return figures_of_lists(lists, split, seeds)


def figures_of_lists(lists: NDArray[np.int32], split: Split, seeds: Tracks) -> ListFigures:
    training, top = split.training, lists[:, :TOP]
    artists, listeners = artist_numbers(training), training.tracks["listeners"].to_numpy()
    figures = np.empty((4, len(seeds)))
    for span in spans(len(seeds), SEEDS_AT_ONCE):
        some = seeds[span]
        figures[:, span] = _of_each_seed(lists[span], some, split.pairs[some], artists, listeners)
    coverage = len(np.unique(top[top != NO_TRACK])) / int(training.played.sum())
    return ListFigures._make([*figures, coverage])


def _of_each_seed(
    lists: NDArray[np.int32],
    seeds: Tracks,
    partners: sparse.csr_array,
    artists: NDArray[np.int32],
    listeners: NDArray[np.integer],
) -> tuple[NDArray[np.float64], ...]:
    """In the order of `ListFigures`."""
    hits = _hits(partners, lists)
    wanted = np.diff(partners.indptr)

    allowed = (lists != NO_TRACK) & (_earlier_alike(artists[lists]) < ARTIST_CAP)
    capped = allowed & (allowed.cumsum(axis=1) <= TOP)

    top, filled = lists[:, :TOP], lists[:, :TOP] != NO_TRACK
    rows = np.repeat(np.arange(len(seeds)), wanted)
    others = np.bincount(rows, artists[partners.indices] != artists[seeds][rows], len(seeds))
    other_hits = hits[:, :TOP] & (artists[top] != artists[seeds, None])
    return (
        _ratio(hits[:, :TOP].sum(axis=1), wanted),
        _ratio((hits & capped).sum(axis=1), wanted),
        _ratio(other_hits.sum(axis=1), others),
        _ratio((listeners[top] * filled).sum(axis=1), filled.sum(axis=1)),
    )


def _hits(partners: sparse.csr_array, lists: NDArray[np.int32]) -> NDArray[np.bool_]:
    if not lists.size:
        return np.zeros(lists.shape, bool)
    rows = np.repeat(np.arange(len(lists)), lists.shape[1])
    return (partners[rows, lists.ravel()] > 0).reshape(lists.shape) & (lists != NO_TRACK)


def _earlier_alike(values: NDArray[np.integer]) -> NDArray[np.intp]:
    """For each entry, how many before it in its row have the same value."""
    order = np.argsort(values, axis=1, kind="stable")
    ordered, places = np.take_along_axis(values, order, 1), np.arange(values.shape[1])
    opens = np.diff(ordered, axis=1, prepend=ordered[:, :1] - 1) != 0
    within_run = places - np.maximum.accumulate(np.where(opens, places, 0), axis=1)
    earlier = np.empty_like(order)
    np.put_along_axis(earlier, order, within_run, 1)
    return earlier


def _ratio(part: NDArray[np.number], whole: NDArray[np.number]) -> NDArray[np.float64]:
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
