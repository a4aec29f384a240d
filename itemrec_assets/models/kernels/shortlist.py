"""Keeps, for each query, the items that the screen cannot rule out, then picks the exact best.

A shortlist stays in the order of the slots, which is what sends ties to the earlier one.
"""

from typing import Any, NamedTuple

import numpy as np

from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.rows import Rows, padded, prefetch
from itemrec_assets.models.kernels.screen import PANEL, TILE, lowest_bit, screen_tile
from itemrec_assets.models.kernels.vector import LANES, splat, total

LOWEST, HIGHEST = np.iinfo(np.int32).min, np.iinfo(np.int32).max
AHEAD = 6


class Exact(NamedTuple):
    """Float32 vectors as `pieces` rows of 16, so that one kernel serves any number of factors."""

    rows: Any
    pieces: int
    size: int

    @classmethod
    def empty(cls, count: int, factors: int) -> Exact:
        pieces = padded(factors) // LANES
        return cls(Rows(count * pieces, LANES), pieces, count)

    def fill(self, span: slice, vectors: np.ndarray) -> None:
        self.rows.array.reshape(self.size, -1)[span, : vectors.shape[1]] = vectors


class Visits(NamedTuple):
    """Which queries search which cells."""

    cells: np.ndarray
    """The first slot of each, and the slot after its last."""
    offsets: np.ndarray
    queries: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray, probes: np.ndarray) -> Visits:
        """From a row of distinct cells for each query."""
        offsets = np.append(0, np.bincount(probes.ravel(), minlength=len(cells)).cumsum())
        return cls(cells, offsets, (probes.argsort(axis=None) // probes.shape[1]).astype(np.int32))


class Shortlists(NamedTuple):
    n: int
    slack: int
    """An item screened this far below n others is certain to lose to them."""
    bars: np.ndarray
    sizes: np.ndarray
    items: np.ndarray
    screened: np.ndarray
    exact: np.ndarray
    """Scores as `ordinal`s, once settled."""
    asking: np.ndarray
    """The queries of one tile."""
    tile: np.ndarray
    passed: np.ndarray

    @classmethod
    def empty(cls, queries: int, n: int, slack: int) -> Shortlists:
        bars, asking = np.full(queries, LOWEST, np.int32), np.zeros(TILE, np.int32)
        items, screened, exact = np.empty((3, queries, 2 * n + 2 * PANEL), np.int32)
        tile = Rows(TILE, PANEL).array.view(np.int32)
        sizes, passed = np.zeros(queries, np.int64), np.zeros(TILE, np.int64)
        return cls(n, slack, bars, sizes, items, screened, exact, asking, tile, passed)


def ordinal(bits: Any) -> Any:
    """Turns a float32's bits into an int32 of the same order, and back."""
    return bits ^ ((bits >> 31) & HIGHEST)


inlined_ordinal = inlined(ordinal)


@inlined
def count_from(values: np.ndarray, least: np.int32) -> np.int32:
    count = np.int32(0)
    for i in range(len(values)):
        count = np.int32(count + (values[i] >= least))
    return count


@inlined
def nth_largest(values: np.ndarray, n: int, low: int, precision: int) -> int:
    """A number that n values reach, within `precision` of the largest such. `low` is one too.

    Bisection does more work than quickselect, but 16 lanes at a time and with no branch to miss.
    """
    high = int(HIGHEST) + 1
    while high - low > precision:
        middle = (low + high) >> 1
        reached = count_from(values, np.int32(middle)) >= n
        low, high = (middle if reached else low), (high if reached else middle)
    return low


@inlined
def prune(lists: Shortlists, query: int) -> None:
    """Raise the query's bar, and drop what falls below it."""
    items, screened = lists.items[query], lists.screened[query, : lists.sizes[query]]
    nth = nth_largest(screened, lists.n, np.int64(lists.bars[query]), lists.slack)
    bar = lists.bars[query] = max(nth - lists.slack, lists.bars[query])
    kept = np.uint64(0)
    for i in range(len(screened)):
        score = screened[i]
        items[kept], screened[kept] = items[i], score
        kept += np.uint64(score > bar)
    lists.sizes[query] = kept


@inlined
def inner_product(queries: Exact, query: int, items: Exact, item: int) -> np.float32:
    products = splat(0)
    for i in range(items.pieces):
        products += queries.rows[query * items.pieces + i] * items.rows[item * items.pieces + i]
    return total(products)


@inlined
def settle(lists: Shortlists, query: int, queries: Exact, vectors: Exact) -> None:
    """Score the shortlist in float32, and keep its n best."""
    items, screened = lists.items[query], lists.screened[query]
    exact = lists.exact[query, : lists.sizes[query]]
    for i in range(len(exact)):
        for piece in range(vectors.pieces):
            prefetch(vectors.rows, items[min(i + AHEAD, len(exact) - 1)] * vectors.pieces + piece)
        score = np.float32(inner_product(queries, query, vectors, items[i]))
        exact[i] = inlined_ordinal(score.view(np.int32))
    nth = nth_largest(exact, lists.n, np.int64(LOWEST), np.int64(1))
    ties, kept = lists.n - count_from(exact, np.int32(nth + 1)), 0
    for i in range(len(exact)):
        ties -= exact[i] == nth
        if exact[i] > nth or (exact[i] == nth and ties >= 0):
            items[kept], screened[kept], exact[kept] = items[i], screened[i], exact[i]
            kept += 1
    lists.sizes[query] = kept


@inlined
def admit(lists: Shortlists, query: int, row: int, bits: int, first_item: int) -> None:
    size = np.uint64(lists.sizes[query])
    while bits:
        lane = lowest_bit(bits)
        lists.items[query, size] = first_item + lane
        lists.screened[query, size] = lists.tile[row, lane]
        size += np.uint64(1)
        bits &= bits - 1
    lists.sizes[query] = size


@inlined
def sift(lists: Shortlists, count: int, slot: int, left: int, queries: Exact, items: Exact) -> None:
    """Admits what passed for the first `count` queries of a tile. `left` slots are in its cell."""
    full = lists.items.shape[1] - PANEL
    real = -1 if left >= PANEL else (1 << left) - 1
    for row in range(count):
        query, bits = lists.asking[row], lists.passed[row] & real
        if bits:
            admit(lists, query, row, bits, slot)
            if lists.sizes[query] >= full:
                prune(lists, query)
                if lists.sizes[query] > (lists.n + full) // 2:  # too many near-ties
                    settle(lists, query, queries, items)


@kernel
def search(
    rounded: np.ndarray,
    panels: np.ndarray,
    queries: Exact,
    items: Exact,
    visits: Visits,
    lists: Shortlists,
) -> None:
    """Leaves each query's n best slots at the head of its shortlist, unsorted.

    Its cells must hold that many.
    """
    for cell in range(len(visits.cells)):
        visitors = visits.queries[visits.offsets[cell] : visits.offsets[cell + 1]]
        stop = visits.cells[cell, 1] if len(visitors) else 0
        for slot in range(visits.cells[cell, 0], stop, PANEL):
            panel = panels[slot // PANEL]
            for first in range(0, len(visitors), TILE):
                count = min(TILE, len(visitors) - first)
                for row in range(TILE):
                    lists.asking[row] = visitors[first + min(row, count - 1)]
                screen_tile(rounded, lists.asking, panel, lists.bars, lists.tile, lists.passed)
                sift(lists, count, slot, stop - slot, queries, items)
    for query in range(queries.size):
        prune(lists, query)
        settle(lists, query, queries, items)
