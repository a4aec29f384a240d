"""The loops that pass over the whole log, to make the tables that walks and signals read."""

import numba
import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.kernels.jit import kernel
from itemrec_assets.models.kernels.rows import prefetch
from itemrec_assets.models.ranking.loops import Floats, Numbers, Offsets, capped
from itemrec_assets.project.machine_code import can_be_kept

AHEAD = 32


@kernel
def tally(
    people: Offsets, groups: Numbers, values: Floats, averaged: bool, tallies: NDArray[np.float64]
) -> None:
    """Each person votes once for each of their groups: their values' mean, or the capped sum.

    A group's row holds its votes and its voters, and then scratch space in the same cache line.
    """
    for person in range(len(people) - 1):
        for entry in range(people[person], people[person + 1]):
            prefetch(tallies, 4 * np.int64(groups[min(entry + AHEAD, len(groups) - 1)]))
            row = tallies[groups[entry]]
            row[2] += values[entry]
            row[3] += 1
        for entry in range(people[person], people[person + 1]):
            row = tallies[groups[entry]]
            row[0] += row[2] / max(row[3], 1) if averaged else capped(row[2])
            row[1] += row[3] > 0
            row[2] = row[3] = 0


@kernel
def sort_by_group(tracks: Numbers, group_of: Numbers, offsets: Offsets, entries: Numbers) -> None:
    """A stable counting sort of the entries, into `offsets` of zeros."""
    for track in tracks:
        offsets[group_of[track]] += 1
    for group in range(1, len(offsets)):
        offsets[group] += offsets[group - 1]
    for entry in range(len(tracks) - 1, -1, -1):
        prefetch(group_of, tracks[max(entry - 3 * AHEAD, 0)])
        prefetch(offsets, group_of[tracks[max(entry - 2 * AHEAD, 0)]])
        prefetch(entries, offsets[group_of[tracks[max(entry - AHEAD, 0)]]] - 1)
        group = group_of[tracks[entry]]
        offsets[group] -= 1
        entries[offsets[group]] = entry


@numba.njit(cache=can_be_kept(), nogil=True)  # not a `kernel`, which may not allocate
def thin(
    offsets: Offsets,
    entries: Numbers,
    listeners: Numbers,
    users: Numbers,
    most: int,
    random: np.random.Generator,
) -> None:
    """Leaves each group its `most` entries of the lowest lots, and closes the gaps.

    An entry's lot is its turn among its person's, from the latest back, plus a random fraction.
    """
    first = 0
    for group in range(len(offsets) - 1):
        own, first = entries[first : offsets[group + 1]], offsets[group + 1]
        if len(own) > most:
            people, lots, turn = users[listeners[own]], np.empty(len(own)), 0
            for i in range(len(own)):
                lots[i] = random.random()
            for i in range(len(own) - 2, -1, -1):
                turn = turn + 1 if people[i] == people[i + 1] else 0
                lots[i] += turn
            own = own[lots <= np.partition(lots, most - 1)[most - 1]][:most]
        for i in range(len(own)):
            entries[offsets[group] + i] = own[i]
        offsets[group + 1] = offsets[group] + len(own)


@kernel
def sum_around(offsets: Offsets, links: Floats, reach: int, out: Floats) -> None:
    """For each entry, the sum of the `reach` links on each side, within its own history."""
    for listener in range(len(offsets) - 1):
        first, stop = offsets[listener], offsets[listener + 1]
        total = 0.0
        for entry in range(first, min(first + reach, stop)):
            total += links[entry]
        for entry in range(first, stop):
            out[entry] = total
            entering = links[entry + reach] if entry + reach < stop else 0.0
            total += entering - (links[entry - reach] if entry - reach >= first else 0.0)
