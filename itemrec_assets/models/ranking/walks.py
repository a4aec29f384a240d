"""A block of seeds, and the walks from them that candidates and signals are made from."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from itemrec_assets.models.lists import Lists, top_of_sparse_rows
from itemrec_assets.models.ranking import loops, stretches, walk_loops
from itemrec_assets.models.ranking.evidence import Evidence, Level
from itemrec_assets.models.ranking.loops import Cells, Numbers, Offsets
from itemrec_assets.models.ranking.walk_loops import PERSON, Visits, Weights

MOST_VISITS: dict[Level, int] = {"track": 128, "album": 256, "artist": 512}


class Walk(NamedTuple):
    """From the seed, its album or its artist, through their listeners, to what else those heard."""

    start: Level
    end: Level
    radius: int
    """Places on each side. A pair's weight falls in a straight line with its distance."""
    memory: float | None = None
    """If set, what was heard lately weighs more: see `Clock.weights`."""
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
    _strongest: dict[Walk, Lists] = field(default_factory=dict)
    _visits: dict[Level, Visits] = field(default_factory=dict)

    def walk(self, walk: Walk) -> Reached:
        if walk not in self._walks:
            self._walks[walk] = self._walk(walk)
        return self._walks[walk]

    def strongest(self, walk: Walk, n: int) -> tuple[Lists, Numbers]:
        """The n groups that a walk counts most, and each seed's row in those lists."""
        (matrix, rows), known = self.walk(walk), self._strongest.get(walk)
        if known is None or known.tracks.shape[1] < n:
            self._strongest[walk] = known = strongest(matrix, n)
        return Lists(known.tracks[:, :n].copy(), known.scores[:, :n].copy()), rows

    def visits(self, level: Level) -> Visits:
        """A track's are in its seed's own row. A run of one album or artist shares a row."""
        if level not in self._visits:
            groups = self.evidence.groups(level).of_track[self.seeds]
            opens = (np.diff(groups, prepend=-1) != 0) | (level == "track")
            rows = opens.cumsum(dtype=np.int32) - 1
            self._visits[level] = _visits_of(self.evidence, level, groups[opens], rows)
        return self._visits[level]

    def weights(self, walk: Walk) -> Weights:
        evidence, entries = self.evidence, self.visits(walk.start).entries
        of_visit: np.ndarray
        if walk.stretch:
            of_visit = evidence.once(stretches.around, *walk.stretch).take(entries)
        else:
            of_visit = evidence.weights(None).take(evidence.listens.marks.take(entries))
        return Weights(
            (1 - np.arange(walk.radius) / walk.radius).astype(np.float32),
            of_visit.astype(np.float32),
            evidence.weights(walk.memory),
            PERSON if walk.across_sessions else 0,
        )

    def _walk(self, walk: Walk) -> Reached:
        visits, listens = self.visits(walk.start), self.evidence.listens
        end, steps = self.evidence.groups(walk.end), np.diff(visits.offsets) * 2 * walk.radius
        out = _empty_cells(len(steps), np.minimum(steps, end.size).sum())
        walk_loops.walk(
            visits,
            self.weights(walk),
            (listens.tracks, listens.marks),
            (end.of_track, end.none, walk.end == "track"),
            (
                self.evidence.scratch,
                np.empty(steps.max(), np.uint32),
                np.empty(steps.max(), np.float32),
            ),
            out,
        )
        return Reached(_matrix_of(out, end.size), visits.rows)


def strongest(matrix: sparse.csr_array, n: int) -> Lists:
    """The n largest entries of each row, of a matrix that holds none below zero."""
    out = _empty_cells(matrix.shape[0], matrix.nnz)
    loops.drop_weak(cells_of(matrix), n, out)
    return top_of_sparse_rows(_matrix_of(out, matrix.shape[1]), n)


def cells_of(matrix: sparse.csr_array) -> Cells:
    return matrix.indptr, matrix.indices, matrix.data.astype(np.float32, copy=False)


def _empty_cells(rows: int, room: int) -> Cells:
    """With one to spare, since loops write a cell before they know whether to keep it."""
    offsets = np.zeros(rows + 1, sparse.get_index_dtype(maxval=room + 1))
    return offsets, np.empty(room + 1, np.int32), np.empty(room + 1, np.float32)


def _matrix_of(cells: Cells, columns: int) -> sparse.csr_array:
    offsets, found, values = cells
    filled = slice(offsets[-1])
    return sparse.csr_array((values[filled], found[filled], offsets), (len(offsets) - 1, columns))


def _all_visits(evidence: Evidence, level: Level) -> tuple[Offsets, Numbers]:
    return evidence.groups(level).visits(evidence.listens, MOST_VISITS[level])


def _visits_of(evidence: Evidence, level: Level, groups: Numbers, rows: Numbers) -> Visits:
    (firsts, every), listens = evidence.once(_all_visits, level), evidence.listens
    sizes = firsts[groups + 1] - firsts[groups]
    offsets = np.append(0, sizes.cumsum())
    entries = every.take(np.arange(offsets[-1]) + (firsts[groups] - offsets[:-1]).repeat(sizes))
    return Visits(offsets, entries, listens.bounds.take(listens.listeners.take(entries), 0), rows)
