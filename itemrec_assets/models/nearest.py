"""The exact top n by inner product.

Every pair is screened in 16-bit integers, whose error is bounded. Only items that could be among a
query's best are scored in float32, so the answer is that of a full float32 scan.
"""

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.kernels.screen import PANEL, TILE, empty_panels, error_bound, rounded
from itemrec_assets.models.kernels.shortlist import Exact, Shortlists, ordinal, search
from itemrec_assets.models.kernels.threads import map_threads, spans
from itemrec_assets.models.lists import Lists

QUERIES_A_TASK = 64 * TILE
"""They stay in the second-level cache while the items stream past."""
ITEMS_A_TASK = 1024


def nearest(
    queries: NDArray[np.float32], items: NDArray[np.float32], n: int, threads: int
) -> Lists:
    """For each query, the n rows of `items` with the largest inner product; ties to the lower.

    A query's list depends neither on the other queries nor on the number of threads.
    """
    if queries.shape[1] != items.shape[1]:
        raise ValueError(f"queries have {queries.shape[1]} factors, but items {items.shape[1]}")
    lists, n = Lists.empty(len(queries), n), min(n, len(items))
    if n == 0 or len(queries) == 0:
        return lists
    panels, exact_items = pack(items, threads)
    lengths, factors = lengths_of(queries), items.shape[1]

    # A zero query ties with every item, which would leave the screen nothing to rule out.
    lists.tracks[lengths == 0, :n], lists.scores[lengths == 0, :n] = np.arange(n), 0
    asked = np.flatnonzero(lengths)

    def answer(rows: NDArray[np.intp]) -> None:
        some = queries[rows]
        exact = Exact.empty(len(some), factors)
        exact.fill(slice(None), some)
        shortlists = Shortlists.empty(len(some), n, 2 * error_bound(factors))
        search(rounded(some, lengths[rows], TILE), panels, exact, exact_items, shortlists)
        lists.tracks[rows, :n], lists.scores[rows, :n] = best_first(shortlists)

    map_threads(answer, [asked[span] for span in spans(len(asked), QUERIES_A_TASK)], threads)
    return lists


def lengths_of(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    if not np.isfinite(lengths).all():
        raise ValueError("vectors must be finite")
    return lengths


def pack(items: NDArray[np.float32], threads: int) -> tuple[NDArray[np.int32], Exact]:
    """The items as the screen reads them, and as the exact scoring does."""
    panels, exact = empty_panels(*items.shape), Exact.empty(*items.shape)
    longest = lengths_of(items).max(keepdims=True)

    def fill(span: slice) -> None:
        some = rounded(items[span], longest, PANEL).reshape(-1, PANEL, panels.shape[1])
        panels[span.start // PANEL :][: len(some)] = some.transpose(0, 2, 1)
        exact.fill(span, items[span])

    map_threads(fill, spans(len(items), ITEMS_A_TASK), threads)
    return panels, exact


def best_first(shortlists: Shortlists) -> Lists:
    """Sorts on one key: the score, inverted, in the high half and the item in the low."""
    n = shortlists.n
    keys = (~shortlists.exact[:, :n]).astype(np.int64) << 32 | shortlists.items[:, :n]
    keys.sort()
    return Lists(keys.astype(np.int32), ordinal(~(keys >> 32).astype(np.int32)).view(np.float32))
