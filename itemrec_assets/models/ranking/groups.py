"""Tracks taken singly, by album or by artist: who heard each group, and where in their history."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.models.ranking.loops import PERSON_CAP, Floats, Numbers, Offsets


@dataclass(frozen=True, eq=False)
class Groups:
    of_track: Numbers
    """Each track's group. Those in none share the number `none`, which has no visits."""
    none: int
    of_entry: Numbers
    """The group of each entry of the histories, or -1."""
    people: Numbers
    """The person behind each entry. One person's entries are consecutive."""
    most_visits: int

    @classmethod
    def of(cls, numbers: Numbers, heard: Numbers, people: Numbers, most_visits: int) -> "Groups":
        """From each track's group, or -1, and each entry's track and person."""
        none = int(numbers.max()) + 1
        of_track = np.where(numbers < 0, none, numbers).astype(np.int32)
        return cls(of_track, none, numbers[heard].astype(np.int32), people, most_visits)

    @cached_property
    def count(self) -> int:
        return int(self.of_track.max()) + 1

    @cached_property
    def _runs(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Entries in order of group, and where in that order each person's run of them starts."""
        order = np.argsort(self.of_entry, kind="stable")[np.count_nonzero(self.of_entry < 0) :]
        changes = np.diff(self.of_entry[order], prepend=-1) | np.diff(
            self.people[order], prepend=-1
        )
        return order, np.flatnonzero(changes)

    def audience(self, weights: Floats) -> Floats:
        """The sum of each group's entries' weights, under the cap on what one person adds."""
        own = self._by_person(weights)
        return self._by_group(PERSON_CAP * own / (PERSON_CAP + own))

    def mean(self, values: NDArray[np.generic]) -> Floats:
        """Of one value an entry. Each person has one vote, and the mean of all votes has one."""
        order, starts = self._runs
        votes = self._by_person(values) / np.diff(starts, append=len(order))
        usual = np.float32(votes.sum() / max(1, len(votes)))
        return (self._by_group(votes) + usual) / (self._by_group(np.ones(len(votes))) + 1)

    def _by_person(self, values: NDArray[np.generic]) -> NDArray[np.float64]:
        order, starts = self._runs
        return np.add.reduceat(values[order], starts, dtype=np.float64)

    def _by_group(self, values: NDArray[np.floating]) -> Floats:
        order, starts = self._runs
        return np.bincount(self.of_entry[order[starts]], values, self.count).astype(np.float32)

    @cached_property
    def visits(self) -> tuple[Offsets, Offsets]:
        """The entries that walks start from: group g's are entries[offsets[g]:offsets[g + 1]].

        A crowded group keeps a sample, to which people give in turn, each their latest entry
        first. So work is bounded, and nobody crowds the others out.
        """
        order, starts = self._runs
        groups = self.of_entry[order]
        sizes = np.bincount(groups, minlength=self.count)
        lengths = np.diff(starts, append=len(order))
        turns = np.repeat(starts + lengths, lengths) - np.arange(len(order))
        crowded = np.flatnonzero(sizes[groups] > self.most_visits)
        lots = turns[crowded] + np.random.default_rng(0).random(len(crowded))
        drawn = crowded[np.lexsort((lots, groups[crowded]))]
        place = crowded - (sizes.cumsum() - sizes)[groups[crowded]]
        kept = np.delete(order, drawn[place >= self.most_visits])
        offsets = np.concatenate([[0], np.minimum(sizes, self.most_visits).cumsum()])
        return offsets.astype(np.int64), kept.astype(np.int64)

    def members(self, weights: Floats) -> sparse.csr_array:
        """Groups x tracks, with the weight of each member that has one."""
        tracks = np.flatnonzero((weights > 0) & (self.of_track < self.none)).astype(np.int32)
        cells = (self.of_track[tracks], tracks)
        return sparse.csr_array((weights[tracks], cells), shape=(self.count, len(weights)))
