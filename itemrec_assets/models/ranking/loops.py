"""The loops over a block's candidates. Scratch space comes as zeros, and is left so."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.rows import prefetch
from itemrec_assets.models.kernels.shortlist import nth_largest
from itemrec_assets.models.kernels.vector import LANES
from itemrec_assets.models.lists import NO_TRACK, Lists

type Floats = NDArray[np.float32]
type Numbers = NDArray[np.int32]
type Offsets = NDArray[np.int64]
type Cells = tuple[NDArray[np.integer], NDArray[np.integer], Floats]
"""A sparse matrix's offsets, columns and values."""

PERSON_CAP = np.float32(2)
NEARLY = 1 << 18  # steps of a float32: 3% at most


@inlined
def capped(own: Any) -> Any:
    """What one person's sum adds to any count: less than the cap, however often they listen.

    It still grows, so that a log of one person keeps its order.
    """
    return PERSON_CAP * own / (PERSON_CAP + own)


@kernel
def drop_weak(matrix: Cells, n: int, out: Cells) -> None:
    """Of each row's positive values, keeps the n largest and those that come close."""
    (offsets, found, values), (kept_offsets, kept, kept_values) = matrix, out
    filled = np.uint64(0)
    for row in range(len(offsets) - 1):
        columns, own = (
            found[offsets[row] : offsets[row + 1]],
            values[offsets[row] : offsets[row + 1]],
        )
        bits = own.view(np.int32)
        bar = nth_largest(bits, n, np.int64(0), np.int64(NEARLY)) if len(own) > n else 0
        for i in range(len(own)):
            kept[filled], kept_values[filled] = columns[i], own[i]
            filled += np.uint64(bits[i] >= bar)
        kept_offsets[row + 1] = filled


@kernel
def look_up(matrix: Cells, rows: Numbers, columns: Numbers, scratch: Floats, out: Floats) -> None:
    """out[i, j] = matrix[rows[i], columns[i, j]]. A run of equal rows is unpacked once."""
    offsets, found, values = matrix
    for i in range(len(rows)):
        first, last = np.uint64(offsets[rows[i]]), np.uint64(offsets[rows[i] + 1])
        if i == 0 or rows[i] != rows[i - 1]:
            for cell in range(first, last):
                scratch[np.uint32(found[cell])] = values[cell]
        for j in range(columns.shape[1]):
            out[i, j] = scratch[np.uint32(columns[i, j])]
        if i + 1 == len(rows) or rows[i] != rows[i + 1]:
            for cell in range(first, last):
                scratch[np.uint32(found[cell])] = 0


@kernel
def step_on(
    starts: Lists, steps: Lists, rows: Numbers, columns: Numbers, scratch: Floats, out: Floats
) -> None:
    """`look_up` in the product of two matrices whose rows are lists."""
    width = steps.tracks.shape[1]
    for i in range(len(rows)):
        groups, weights = starts.tracks[rows[i]], starts.scores[rows[i]]
        if i == 0 or rows[i] != rows[i - 1]:
            for group in starts.tracks[rows[min(i + 1, len(rows) - 1)]]:
                for k in range(0, width + LANES - 1, LANES):
                    prefetch(steps.tracks, np.int64(group) * width + k)
                    prefetch(steps.scores, np.int64(group) * width + k)
            for j, group in enumerate(groups):
                for k in range(width if group != NO_TRACK else 0):
                    at = np.uint64(steps.tracks[group, k] + 1)  # NO_TRACK has the first place
                    scratch[at] += weights[j] * steps.scores[group, k]
        for j in range(columns.shape[1]):
            out[i, j] = scratch[np.uint64(columns[i, j] + 1)]
        if i + 1 == len(rows) or rows[i] != rows[i + 1]:
            for group in groups:
                for k in range(width if group != NO_TRACK else 0):
                    scratch[np.uint64(steps.tracks[group, k] + 1)] = 0


@kernel
def sparse_dots(
    matrix: Cells, rows: Numbers, others: Numbers, scratch: Floats, out: Floats
) -> None:
    """out[i, j] = matrix[rows[i]] . matrix[others[i, j]], into an `out` of zeros."""
    offsets, found, values = matrix
    for i in range(len(rows)):
        first, last = offsets[rows[i]], offsets[rows[i] + 1]
        if first == last:
            continue
        for cell in range(first, last):
            scratch[found[cell]] = values[cell]
        for j in range(others.shape[1]):
            prefetch(offsets, others[min(i + 1, len(rows) - 1), j])
            prefetch(found, offsets[others[i, j]])
            prefetch(values, offsets[others[i, j]])
        for j in range(others.shape[1]):
            other, product = others[i, j], np.float32(0)
            for cell in range(np.uint64(offsets[other]), np.uint64(offsets[other + 1])):
                product += scratch[np.uint32(found[cell])] * values[cell]
            out[i, j] = product
        for cell in range(first, last):
            scratch[found[cell]] = 0


@kernel
def columns_at(table: Floats, tracks: Numbers, rows: Offsets, out: Floats) -> None:
    """out[rows[k], i, j] = table[tracks[i, j], k]."""
    for i in range(len(tracks)):
        for track in tracks[min(i + 1, len(tracks) - 1)]:
            prefetch(table, track * table.shape[1])
        for k, row in enumerate(rows):
            for j in range(tracks.shape[1]):
                out[row, i, j] = table[np.uint32(tracks[i, j]), k]


@kernel
def first_distinct(seeds: Numbers, offered: Numbers, taken: Floats, out: Numbers) -> None:
    """Fills each row of `out` with the first distinct tracks on offer, other than the seed."""
    for i in range(len(seeds)):
        filled = 0
        for j in range(offered.shape[1]):
            track = offered[i, j]
            if track != NO_TRACK and track != seeds[i] and not taken[track]:
                out[i, filled], taken[track] = track, 1
                filled += 1
                if filled == out.shape[1]:
                    break
        for j in range(filled):
            taken[out[i, j]] = 0
