"""A block of seeds, and the few ways of measuring that candidates and signals are made from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.ranking import loops, stretches
from itemrec_assets.models.ranking.evidence import Evidence, Level
from itemrec_assets.models.ranking.loops import Floats, Numbers


class Walk(NamedTuple):
    """From the seed, its album or its artist, through their listeners, to what else those heard."""

    start: Level
    end: Level
    radius: int
    """Places on each side. A pair's weight falls in a straight line with its distance."""
    memory: float | None = None
    """If set, what was heard lately weighs more: see `Evidence.weights`."""
    across_sessions: bool = False
    stretch: tuple[stretches.Kind, int] | None = None
    """If set, a visit counts as far as its surroundings are of this kind, within this reach."""


class Reached(NamedTuple):
    """A sparse row for each seed. Seeds of one artist or album may share theirs."""

    matrix: sparse.csr_array
    rows: Numbers


@dataclass(frozen=True)
class Block:
    """It belongs to one thread. Seeds in order of artist and album share the most work."""

    evidence: Evidence
    seeds: Numbers
    _walks: dict[Walk, Reached] = field(default_factory=dict)

    @cached_property
    def scratch(self) -> Floats:
        return np.zeros(len(self.evidence.training) + 1, np.float32)

    @cached_property
    def _walk_scratch(self) -> tuple[Floats, Floats, Numbers]:
        return self.scratch, np.zeros_like(self.scratch), np.empty(len(self.scratch), np.int32)

    def walk(self, walk: Walk) -> Reached:
        if walk not in self._walks:
            self._walks[walk] = self._walk(walk)
        return self._walks[walk]

    def _walk(self, walk: Walk) -> Reached:
        evidence = self.evidence
        start, end = evidence.groups(walk.start), evidence.groups(walk.end)
        groups, rows = np.unique(start.of_track[self.seeds], return_inverse=True)
        visits = start.visits[0][groups + 1] - start.visits[0][groups]
        room = np.minimum(visits * 2 * walk.radius, end.count).sum() + 1
        offsets = np.zeros(len(groups) + 1, np.int64)
        columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
        spans = evidence.people if walk.across_sessions else evidence.listeners
        leaving = (
            evidence.once(stretches.around, *walk.stretch)
            if walk.stretch
            else evidence.weights(None)
        )
        loops.walk(
            groups,
            start.visits,
            (evidence.people, spans, end.of_entry, leaving, evidence.weights(walk.memory)),
            1 - np.arange(walk.radius, dtype=np.float32) / walk.radius,
            self._walk_scratch,
            (offsets, columns, values),
        )
        cells = values[: offsets[-1]], columns[: offsets[-1]], offsets.astype(np.int32)
        return Reached(sparse.csr_array(cells, (len(groups), end.count)), rows.astype(np.int32))


@dataclass(frozen=True)
class Pairs:
    """Each seed of a block with each of its candidates. Every measure is seeds x candidates."""

    block: Block
    candidates: Numbers
    """NO_TRACK in an unused place, whose measures are finite and meaningless."""
    cosines: Floats
    _groups: dict[Level, Numbers] = field(default_factory=dict)

    @classmethod
    def of(cls, block: Block, candidates: Numbers) -> "Pairs":
        unit, cosines = block.evidence.embedding.unit, np.empty(candidates.shape, np.float32)
        loops.dense_dots(unit[block.seeds], unit, np.maximum(candidates, 0), cosines)
        return cls(block, candidates, np.where(candidates == NO_TRACK, 0, cosines))

    @property
    def evidence(self) -> Evidence:
        return self.block.evidence

    def of_seed(self, values: np.ndarray) -> np.ndarray:
        """From one value a track, as a column that broadcasts over the candidates."""
        return values[self.block.seeds, None]

    def of_candidate(self, values: np.ndarray) -> np.ndarray:
        return values.take(self._places)

    def groups(self, level: Level) -> Numbers:
        """The candidates' own numbers, or their albums' or artists'."""
        if level not in self._groups:
            self._groups[level] = self.of_candidate(self.evidence.groups(level).of_track)
        return self._groups[level]

    def look_up(self, reached: Reached, level: Level) -> Floats:
        """Each candidate's entry in its seed's row, whose columns are groups of this level."""
        out = np.empty(self.candidates.shape, np.float32)
        matrix = _arrays(reached.matrix)
        loops.look_up(matrix, reached.rows, self.groups(level), self.block.scratch, out)
        return out

    def overlap(self, facts: sparse.csr_array) -> Floats:
        """The inner product of the two tracks' rows, in a matrix of tracks x anything."""
        out = np.zeros(self.candidates.shape, np.float32)
        scratch = np.zeros(facts.shape[1], np.float32)
        loops.sparse_dots(_arrays(facts), self.block.seeds, self.groups("track"), scratch, out)
        return out

    def dots(self, queries: Floats, table: Floats, level: Level = "track") -> Floats:
        """Of one query a seed with each candidate's row of the table."""
        out = np.empty(self.candidates.shape, np.float32)
        loops.dense_dots(queries, table, self.groups(level), out)
        return out

    @cached_property
    def _places(self) -> np.ndarray:
        return np.maximum(self.candidates, 0).astype(np.intp)


def _arrays(matrix: sparse.csr_array) -> tuple[Numbers, Numbers, Floats]:
    """Always the same types, so that each loop is compiled once."""
    return (
        matrix.indptr.astype(np.int32, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )
