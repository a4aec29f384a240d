"""Paths of two steps, which reach tracks that nobody has heard near the seed itself."""

import numpy as np

from itemrec_assets.models.kernels.threads import map_threads, spans
from itemrec_assets.models.lists import Lists
from itemrec_assets.models.ranking import loops
from itemrec_assets.models.ranking.evidence import Evidence, Level
from itemrec_assets.models.ranking.loops import Floats, Numbers
from itemrec_assets.models.ranking.memory import threads_with_room
from itemrec_assets.models.ranking.pairs import Pairs
from itemrec_assets.models.ranking.walks import Block, Walk

BRANCHES = 30  # followed at each step
SECOND_RADIUS = 10
ROWS_AT_ONCE = 512


def two_steps(pairs: Pairs, first: Walk) -> Floats:
    """The chance that a random walk ends at each candidate."""
    starts, rows = pairs.block.strongest(first, BRANCHES)
    return step_on(pairs, as_chances(starts), rows, first.end)


def step_on(pairs: Pairs, starts: Lists, rows: Numbers, level: Level) -> Floats:
    """Each seed starts from the weighted groups in its row of `starts`."""
    out, steps = pairs.zeros(), pairs.evidence.once(_steps, level)
    loops.step_on(starts, steps, rows, pairs.groups(level), pairs.evidence.scratch, out)
    return out


def _steps(evidence: Evidence, level: Level) -> Lists:
    """For each group, the chance of a step to each of the few most often heard nearby."""
    walk, steps = (
        Walk(level, level, SECOND_RADIUS),
        Lists.empty(evidence.groups(level).size, BRANCHES),
    )
    one_track_each = np.unique(evidence.groups(level).of_track, return_index=True)[1]

    def fill(span: slice) -> None:
        block = Block(evidence, one_track_each[span].astype(np.int32))
        steps.tracks[span], steps.scores[span] = as_chances(block.strongest(walk, BRANCHES)[0])

    map_threads(fill, spans(len(one_track_each), ROWS_AT_ONCE), evidence.once(threads_with_room))
    return steps


def as_chances(counts: Lists) -> Lists:
    """Rows that add up to less than 1, and to much less where they rest on little."""
    scores = np.maximum(counts.scores, 0)
    return Lists(counts.tracks, scores / (1 + scores.sum(axis=1, keepdims=True)))
