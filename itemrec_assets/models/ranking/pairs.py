"""Each seed of a block with each of its candidates, and the few ways of measuring such pairs."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from itemrec_assets.models.kernels.dots import dense_dots
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.ranking import loops, walk_loops
from itemrec_assets.models.ranking.evidence import Evidence, Level
from itemrec_assets.models.ranking.loops import Floats, Numbers
from itemrec_assets.models.ranking.walk_loops import Meetings
from itemrec_assets.models.ranking.walks import Block, Reached, Walk, cells_of

MEETING_RADIUS = 100


@dataclass
class Pairs:
    """Every measure is seeds x candidates."""

    block: Block
    candidates: Numbers
    """Distinct in each row. NO_TRACK in an unused place, whose measures are finite, meaningless."""
    _groups: dict[Level, Numbers] = field(default_factory=dict)
    _meetings: tuple[Meetings, Numbers] | None = None

    def __post_init__(self) -> None:
        self._groups["track"] = np.maximum(self.candidates, 0)
        self._scales = self.of_candidate(self.evidence.scales)
        self.directions = self.evidence.embedding.directions(self.block.seeds)
        self.cosines = self.cosines_with(self.directions) * (self.candidates != NO_TRACK)

    @property
    def evidence(self) -> Evidence:
        return self.block.evidence

    def of_seed(self, values: np.ndarray) -> np.ndarray:
        """From one value a track, as a column that broadcasts over the candidates."""
        return values[self.block.seeds, None]

    def of_candidate(self, values: np.ndarray) -> np.ndarray:
        return values.take(self._groups["track"])

    def groups(self, level: Level) -> Numbers:
        """The candidates' own numbers, or their albums' or artists'."""
        if level not in self._groups:
            self._groups[level] = self.of_candidate(self.evidence.groups(level).of_track)
        return self._groups[level]

    def look_up(self, reached: Reached, level: Level) -> Floats:
        """Each candidate's entry in its seed's row, whose columns are groups of this level."""
        out, matrix = self.zeros(), cells_of(reached.matrix)
        loops.look_up(matrix, reached.rows, self.groups(level), self.evidence.scratch, out)
        return out

    def near(self, walk: Walk) -> Floats:
        """What the walk counts at each candidate. Those from track to track share one search."""
        if not walk.start == walk.end == "track" or walk.radius > MEETING_RADIUS:
            return self.look_up(self.block.walk(walk), walk.end)
        self._meetings = meetings = self._meetings or self._meet()
        out, visits, weights = self.zeros(), self.block.visits("track"), self.block.weights(walk)
        walk_loops.sum_meetings(visits, weights, *meetings, np.zeros_like(out[0]), out)
        return out

    def overlap(self, facts: sparse.csr_array) -> Floats:
        """The inner product of the two tracks' rows, in a matrix of tracks x anything."""
        out, scratch = self.zeros(), np.zeros(facts.shape[1], np.float32)
        loops.sparse_dots(cells_of(facts), self.block.seeds, self.groups("track"), scratch, out)
        return out

    def dots(self, queries: Floats, table: Floats, level: Level = "track") -> Floats:
        """Of one query a seed with the first factors of each candidate's row of the table."""
        out, rows = self.zeros(), np.arange(len(queries), dtype=np.int32)
        queries, table = (np.ascontiguousarray(each, np.float32) for each in (queries, table))
        dense_dots(queries, rows, table, self.groups(level), out)
        return out

    def cosines_with(self, queries: Floats) -> Floats:
        """The same with each candidate's direction in the embedding."""
        return self.dots(queries, self.evidence.vectors) * self._scales

    def zeros(self) -> Floats:
        return np.zeros(self.candidates.shape, np.float32)

    def _meet(self) -> tuple[Meetings, Numbers]:
        """With the mark of each."""
        visits, listens = self.block.visits("track"), self.evidence.listens
        room = len(visits.entries) * 2 * MEETING_RADIUS + 1
        ends = np.zeros(len(visits.entries) + 1, np.int64)
        found = Meetings(ends, np.empty(room, np.int32), np.empty(room, np.uint16))
        scratch = self.evidence.scratch.view(np.uint16), np.empty(2 * MEETING_RADIUS + 1, np.uint16)
        walk_loops.meet(visits, listens.tracks, self.candidates, MEETING_RADIUS, scratch, found)
        return found, listens.marks.take(found.entries[: ends[-1]])
