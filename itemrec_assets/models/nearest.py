"""The exact top n by inner product, among all items or among those in some cells.

Every pair is screened in 16-bit integers, whose error is bounded. Only items that could be among a
query's best are scored in float32, so the answer is that of a full float32 scan.
"""

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.kernels.screen import TILE, error_bound, rounded
from itemrec_assets.models.kernels.shortlist import Exact, Shortlists, Visits, ordinal, search
from itemrec_assets.models.kernels.threads import map_threads, spans
from itemrec_assets.models.lists import Lists
from itemrec_assets.models.packing import Items, Packed

QUERIES_A_TASK = 64 * TILE
"""They stay in the second-level cache while the items stream past."""


def nearest(
    queries: NDArray[np.float32], items: NDArray[np.float32], n: int, threads: int
) -> Lists:
    """For each query, the n rows of `items` with the largest inner product; ties to the lower.

    A query's list depends neither on the other queries nor on the number of threads.
    """
    if queries.shape[1] != items.shape[1]:
        raise ValueError(f"queries have {queries.shape[1]} factors, but items {items.shape[1]}")
    if not (n and len(items) and len(queries)):
        return Lists.empty(len(queries), n)
    longest = _checked_lengths(items).max()
    packed = Packed.of(items.__getitem__, [np.arange(len(items))], longest, threads)
    return nearest_within(queries, packed, None, n, threads)


def nearest_within(
    queries: NDArray[np.float32], packed: Packed, probes: Items | None, n: int, threads: int
) -> Lists:
    """The same among the items in each query's row of `probes`, or in every cell if None.

    A query whose cells hold fewer than n items gets every cell. Where the list's end cuts through
    a tie, the earlier slot wins.
    """
    sizes = np.diff(packed.cells)[:, 0]
    lists, n = Lists.empty(len(queries), n), min(n, int(sizes.sum()))
    lengths, factors = _checked_lengths(queries), queries.shape[1]

    # A zero query ties with every item, which would leave the screen nothing to rule out.
    if not lengths.all():
        lists.tracks[lengths == 0, :n], lists.scores[lengths == 0, :n] = (
            np.unique(packed.items)[:n],
            0,
        )

    def answer(task: tuple[Items, Items]) -> None:
        rows, cells = task
        some = queries[rows]
        exact = Exact.empty(len(some), factors)
        exact.fill(slice(None), some)
        shortlists = Shortlists.empty(len(some), n, 2 * error_bound(factors))
        visits = Visits.of(packed.cells, np.broadcast_to(cells, (len(rows), cells.shape[1])))
        search(rounded(some, lengths[rows]), packed.panels, exact, packed.exact, visits, shortlists)
        lists.tracks[rows, :n], lists.scores[rows, :n] = _best_first(shortlists, packed.items)

    tasks, left = [], np.flatnonzero(lengths)
    if probes is not None:
        enough = sizes[probes[left]].sum(axis=1) >= n
        probing, left = left[enough], left[~enough]
        probing = probing[probes[probing, 0].argsort()]  # neighbours visit much the same cells
        tasks = [(rows, probes[rows]) for rows in _in_tasks(probing)]
    tasks += [(rows, np.arange(len(sizes))[None]) for rows in _in_tasks(left)]
    map_threads(answer, tasks, threads)
    return lists


def _in_tasks(rows: Items) -> list[Items]:
    return [rows[span] for span in spans(len(rows), QUERIES_A_TASK)]


def _checked_lengths(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    """In float64, where no square overflows or vanishes."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    if not np.isfinite(lengths).all():
        raise ValueError("vectors must be finite")
    return lengths


def _best_first(shortlists: Shortlists, items: NDArray[np.int32]) -> Lists:
    """Sorts on one key: the score, inverted, in the high half and the item in the low."""
    n = shortlists.n
    keys = (~shortlists.exact[:, :n]).astype(np.int64) << 32 | items[shortlists.items[:, :n]]
    keys.sort()
    return Lists(keys.astype(np.int32), ordinal(~(keys >> 32).astype(np.int32)).view(np.float32))
