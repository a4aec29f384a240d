"""Tracks taken singly, by album or by artist: who heard each group, and where in their history."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.models.ranking import log_loops
from itemrec_assets.models.ranking.listens import Listens
from itemrec_assets.models.ranking.loops import Floats, Numbers, Offsets

Parts = Iterable[tuple[Listens, np.ndarray]]
"""Whole people's listens, each time with a value an entry."""


class Groups(NamedTuple):
    of_track: Numbers
    """Each track's group. Those in none share the last number, `none`, which has no visits."""
    none: int

    @classmethod
    def of(cls, numbers: Numbers) -> Groups:
        """From each track's group, or -1."""
        none = int(numbers.max()) + 1
        return cls(np.where(numbers < 0, none, numbers).astype(np.int32), none)

    @property
    def size(self) -> int:
        return self.none + 1

    def audience(self, parts: Parts) -> Floats:
        """The sum of each group's values, under the cap on what one person adds."""
        return self._tally(parts, averaged=False)[0].astype(np.float32)

    def mean(self, parts: Parts) -> Floats:
        """Each person has one vote, and the mean of all votes has one."""
        votes, voters = self._tally(parts, averaged=True)
        return ((votes + votes.sum() / max(1, voters.sum())) / (voters + 1)).astype(np.float32)

    def _tally(self, parts: Parts, averaged: bool) -> NDArray[np.float64]:
        tallies = np.zeros((self.size, 4))
        for listens, values in parts:
            groups, values = self.of_track.take(listens.tracks), values.astype(np.float32)
            log_loops.tally(listens.people, groups, values, averaged, tallies)
        tallies[self.none] = 0
        return tallies.T[:2]

    def visits(self, listens: Listens, most: int) -> tuple[Offsets, Numbers]:
        """The entries that walks start from: group g's are entries[offsets[g]:offsets[g + 1]].

        A crowded group keeps a sample, to which people give in turn, each their latest entry
        first. So work is bounded, and nobody crowds the others out.
        """
        offsets, entries = np.zeros(self.size + 1, np.int64), np.empty(len(listens), np.int32)
        log_loops.sort_by_group(listens.tracks, self.of_track, offsets, entries)
        offsets[-1] = offsets[-2]
        random = np.random.default_rng(0)
        log_loops.thin(offsets, entries, listens.listeners, listens.users, most, random)
        entries.resize(offsets[-1], refcheck=False)
        return offsets, entries

    def members(self, weights: Floats) -> sparse.csr_array:
        """Groups x tracks, with the weight of each member that has one."""
        tracks = np.flatnonzero((weights > 0) & (self.of_track < self.none)).astype(np.int32)
        cells = (self.of_track[tracks], tracks)
        return sparse.csr_array((weights[tracks], cells), shape=(self.size, len(weights)))
