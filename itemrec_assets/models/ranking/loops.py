"""The inner loops of both stages. Each takes scratch space that is all zeros, and leaves it so."""

import numba
import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.kernels.jit import kernel
from itemrec_assets.models.lists import NO_TRACK

Floats = NDArray[np.float32]
Numbers = NDArray[np.int32]
Offsets = NDArray[np.int64]

PERSON_CAP = 2.0
"""One person adds less than this to any count, however often they listen."""


@kernel
def walk(
    rows: Numbers,
    visits: tuple[Offsets, Offsets],
    entries: tuple[Numbers, Numbers, Numbers, Floats, Floats],
    by_distance: Floats,
    scratch: tuple[Floats, Floats, Numbers],
    out: tuple[Offsets, Numbers, Floats],
) -> None:
    """Sums, for each row, what was heard around its visits, as a sparse matrix in `out`.

    A person's own sum x counts as cap x / (cap + x): bounded, yet still growing, so that a log of
    one person keeps its order.
    """
    visit_offsets, visited = visits
    people, spans, columns, leaving, arriving = entries
    sums, own, owned = scratch
    offsets, found, values = out
    filled = 0
    for place in range(len(rows)):
        pending, last = 0, visit_offsets[rows[place] + 1]
        for visit in range(visit_offsets[rows[place]], last):
            start = visited[visit]
            for step in (-1, 1):
                for distance in range(len(by_distance)):
                    entry = start + step * (distance + 1)
                    if entry < 0 or entry >= len(spans) or spans[entry] != spans[start]:
                        break
                    column = columns[entry]
                    if column >= 0:
                        owned[pending] = column
                        pending += own[column] == 0
                        own[column] += by_distance[distance] * leaving[start] * arriving[entry]
            if visit + 1 == last or people[visited[visit + 1]] != people[start]:
                for i in range(pending):
                    column = owned[i]
                    found[filled] = column
                    filled += sums[column] == 0
                    sums[column] += PERSON_CAP * own[column] / (PERSON_CAP + own[column])
                    own[column] = 0
                pending = 0
        for cell in range(offsets[place], filled):
            values[cell], sums[found[cell]] = sums[found[cell]], 0
        offsets[place + 1] = filled


@kernel
def look_up(
    matrix: tuple[Numbers, Numbers, Floats],
    rows: Numbers,
    columns: Numbers,
    scratch: Floats,
    out: Floats,
) -> None:
    """out[i, j] = matrix[rows[i], columns[i, j]]. A run of equal rows is unpacked once."""
    offsets, found, values = matrix
    for i in range(len(rows)):
        first, last = offsets[rows[i]], offsets[rows[i] + 1]
        if i == 0 or rows[i] != rows[i - 1]:
            for cell in range(first, last):
                scratch[found[cell]] = values[cell]
        for j in range(columns.shape[1]):
            out[i, j] = scratch[columns[i, j]]
        if i + 1 == len(rows) or rows[i] != rows[i + 1]:
            for cell in range(first, last):
                scratch[found[cell]] = 0


@kernel
def sparse_dots(
    matrix: tuple[Numbers, Numbers, Floats],
    rows: Numbers,
    others: Numbers,
    scratch: Floats,
    out: Floats,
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
            for cell in range(offsets[others[i, j]], offsets[others[i, j] + 1]):
                out[i, j] += scratch[found[cell]] * values[cell]
        for cell in range(first, last):
            scratch[found[cell]] = 0


@numba.njit(cache=True, nogil=True, fastmath=True)
def dense_dots(queries: Floats, table: Floats, others: Numbers, out: Floats) -> None:
    """out[i, j] = queries[i] . table[others[i, j]]."""
    for i in range(len(queries)):
        for j in range(others.shape[1]):
            total, other = np.float32(0), others[i, j]
            for k in range(table.shape[1]):
                total += queries[i, k] * table[other, k]
            out[i, j] = total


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
