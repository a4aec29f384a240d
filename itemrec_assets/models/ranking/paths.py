"""Paths of two steps, which reach tracks that nobody has heard near the seed itself."""

import numpy as np
from scipy import sparse

from itemrec_assets.models.kernels.threads import spans
from itemrec_assets.models.lists import NO_TRACK, Lists, top_of_sparse_rows
from itemrec_assets.models.ranking.block import Block, Reached, Walk
from itemrec_assets.models.ranking.evidence import Evidence, Level

BRANCHES = 30  # followed at each step
SECOND_RADIUS = 10
ROWS_AT_ONCE = 4096


def two_steps(block: Block, first: Walk) -> Reached:
    """The chance of each place at which a random walk may end."""
    matrix, rows = block.walk(first)
    return step_on(
        block.evidence, Reached(as_chances(strongest(matrix, BRANCHES)), rows), first.end
    )


def step_on(evidence: Evidence, reached: Reached, level: Level) -> Reached:
    return Reached(reached.matrix @ evidence.once(_steps, level), reached.rows)


def _steps(evidence: Evidence, level: Level) -> sparse.csr_array:
    """Groups x groups: the chance of a step to each of the few most often heard nearby."""
    walk = Walk(level, level, SECOND_RADIUS)
    one_track_each = np.unique(evidence.groups(level).of_track, return_index=True)[1]
    blocks = (
        Block(evidence, one_track_each[span].astype(np.int32))
        for span in spans(len(one_track_each), ROWS_AT_ONCE)
    )
    parts = [as_chances(strongest(block.walk(walk).matrix, BRANCHES)) for block in blocks]
    return sparse.vstack(parts, format="csr")


def as_chances(counts: sparse.csr_array) -> sparse.csr_array:
    """Rows that add up to less than 1, and to much less where they rest on little."""
    totals = np.repeat(1 + counts.sum(axis=1), np.diff(counts.indptr))
    return sparse.csr_array((counts.data / totals, counts.indices, counts.indptr), counts.shape)


def strongest(matrix: sparse.csr_array, n: int) -> sparse.csr_array:
    """Only the n largest entries of each row."""
    return matrix_of(top_of_sparse_rows(matrix, n), matrix.shape[1])


def matrix_of(lists: Lists, columns: int) -> sparse.csr_array:
    filled = lists.tracks != NO_TRACK
    offsets = np.concatenate([[0], filled.sum(axis=1).cumsum()]).astype(np.int32)
    cells = (lists.scores[filled], lists.tracks[filled], offsets)
    return sparse.csr_array(cells, shape=(len(filled), columns))
