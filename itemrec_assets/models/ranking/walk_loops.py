"""The loops that count what was heard around some visits.

Most of their time would go to waiting for memory. So each gathers first and adds up afterwards,
and no address that is written depends on a value that is still on its way.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.rows import prefetch
from itemrec_assets.models.kernels.vector import LANES
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.ranking.loops import Floats, Numbers, Offsets, capped

AHEAD = 4  # visits
PERSON = 2  # the column of `Visits.bounds` at which the person's start


class Visits(NamedTuple):
    """Those of some groups: the g-th group's are from offsets[g] up to offsets[g + 1]."""

    offsets: Offsets
    entries: Numbers
    bounds: Numbers
    """Each one's row of `Listens.bounds`."""
    rows: Numbers
    """Each seed's g."""


class Weights(NamedTuple):
    """The factors of what a visit and an entry near it add to a count."""

    by_distance: Floats
    of_visit: Floats
    of_mark: Floats
    side: int
    """The column of `Visits.bounds` at which the walk's limits start."""


class Meetings(NamedTuple):
    """The entries near each visit of each seed in turn that are among that seed's candidates."""

    ends: Offsets
    """Visit v's are from ends[v] up to ends[v + 1]."""
    entries: Numbers
    places: NDArray[np.uint16]
    """Among the candidates."""


@inlined
def _limits(visits: Visits, visit: int, side: int, radius: int) -> tuple[int, int]:
    start = visits.entries[visit]
    first, stop = visits.bounds[visit, side], visits.bounds[visit, side + 1]
    return max(first, start - radius), min(stop, start + radius + 1)


@inlined
def _fetch_ahead(visits: Visits, visit: int, side: int, radius: int, array: Numbers) -> None:
    first, stop = _limits(visits, min(visit + AHEAD, len(visits.entries) - 1), side, radius)
    for entry in range(first, stop + LANES - 1, LANES):
        prefetch(array, entry)


@inlined
def _ends_person(visits: Visits, visit: int, stop: int) -> bool:
    return visit + 1 == stop or visits.bounds[visit + 1, PERSON] != visits.bounds[visit, PERSON]


@kernel
def walk(
    visits: Visits,
    weights: Weights,
    log: tuple[Numbers, Numbers],
    groups: tuple[Numbers, int, bool],
    scratch: tuple[Floats, NDArray[np.uint32], Floats],
    out: tuple[Numbers, Numbers, Floats],
) -> None:
    """Sums, for each group, what was heard around its visits, as a sparse matrix in `out`."""
    (tracks, marks), (group_of, none, singly) = log, groups
    (sums, reached, amounts), (offsets, found, values) = scratch, out
    radius, side, filled = len(weights.by_distance), weights.side, np.uint64(0)
    one, two = np.uint64(1), np.uint64(2)  # sums[2 g] is group g's, and the next one person's
    for row in range(len(visits.offsets) - 1):
        count, last = np.uint64(0), visits.offsets[row + 1]
        for visit in range(visits.offsets[row], last):
            _fetch_ahead(visits, visit, side, radius, tracks)
            _fetch_ahead(visits, visit, side, radius, marks)
            start, leaving = visits.entries[visit], weights.of_visit[visit]
            first, stop = _limits(visits, visit, side, radius)
            for place in range(first, stop - 1):
                entry = np.uint64(place + (place >= start))
                reached[count] = track = np.uint32(tracks[entry])
                if singly:
                    prefetch(sums, two * track)
                else:
                    prefetch(group_of, track)
                near = weights.by_distance[np.uint64(abs(np.int64(entry) - start) - 1)]
                amounts[count] = near * leaving * weights.of_mark[np.uint32(marks[entry])]
                count += one
        if not singly:
            for i in range(count):
                reached[i] = group_of[reached[i]]
        done = count = np.uint64(0)
        for visit in range(visits.offsets[row], last):
            first, stop = _limits(visits, visit, side, radius)
            count += np.uint64(stop - first - 1)
            if _ends_person(visits, visit, last):
                for i in range(done, count):
                    sums[two * reached[i] + one] += amounts[i]
                for i in range(done, count):
                    at = two * reached[i]
                    sums[at] += capped(sums[at + one])
                    sums[at + one] = 0
                done = count
        sums[2 * none] = 0
        for i in range(count):
            amounts[i], sums[two * reached[i]] = sums[two * reached[i]], 0
        for i in range(count):
            found[filled], values[filled] = reached[i], amounts[i]
            filled += np.uint64(amounts[i] > 0)
        offsets[row + 1] = filled


@kernel
def meet(
    visits: Visits,
    tracks: Numbers,
    candidates: Numbers,
    radius: int,
    scratch: tuple[NDArray[np.uint16], NDArray[np.uint16]],
    out: Meetings,
) -> None:
    """Looks as far as `radius`, across sessions. Each seed has its own row of the visits."""
    (place_of, seen), filled = scratch, np.uint64(0)
    for row in range(len(candidates)):
        for place, track in enumerate(candidates[row]):
            if track != NO_TRACK:
                place_of[track] = place + 1
        for visit in range(visits.offsets[row], visits.offsets[row + 1]):
            _fetch_ahead(visits, visit, PERSON, radius, tracks)
            first, stop = _limits(visits, visit, PERSON, radius)
            near = tracks[first:stop]
            for i in range(len(near)):
                seen[i] = place_of[np.uint32(near[i])]
            seen[visits.entries[visit] - first] = 0
            for i in range(len(near)):
                out.entries[filled], out.places[filled] = first + i, seen[i] - 1
                filled += np.uint64(seen[i] != 0)
            out.ends[visit + 1] = filled
        for track in candidates[row]:
            place_of[max(track, 0)] = 0


@kernel
def sum_meetings(
    visits: Visits, weights: Weights, meetings: Meetings, marks: Numbers, own: Floats, out: Floats
) -> None:
    """The cells of `walk` at the candidates, into an `out` of zeros. `marks` are the meetings'."""
    radius = len(weights.by_distance)
    for row in range(len(out)):
        last, sums = visits.offsets[row + 1], out[row]
        done = np.uint64(meetings.ends[visits.offsets[row]])
        for visit in range(visits.offsets[row], last):
            start, leaving = visits.entries[visit], weights.of_visit[visit]
            first, stop = _limits(visits, visit, weights.side, radius)
            count = np.uint64(meetings.ends[visit + 1])
            for i in range(np.uint64(meetings.ends[visit]), count):
                entry = meetings.entries[i]
                near = weights.by_distance[np.uint64(min(abs(entry - start), radius) - 1)]
                amount = near * leaving * weights.of_mark[np.uint32(marks[i])]
                own[meetings.places[i]] += amount * np.float32((first <= entry) & (entry < stop))
            if _ends_person(visits, visit, last):
                for i in range(done, count):
                    sums[meetings.places[i]] += capped(own[meetings.places[i]])
                    own[meetings.places[i]] = 0
                done = count
