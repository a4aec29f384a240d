"""The days that a log covers, once stray times far from the rest are set aside."""

from collections.abc import Mapping
from itertools import accumulate, pairwise

LEAST_GAP = 366
MOST_STRAYS = 0.01
LULL, MOST_AHEAD = 2, 0.001


def main_span(events: Mapping[int, int]) -> range:
    """From the number of events on each day.

    Strays are at most 1% of the events at either end, beyond a silence that is longer than a
    year and than the stretch that holds all the rest.
    """
    days = sorted(events)
    if not days:
        return range(0)
    total = sum(events.values())
    few = max(1, MOST_STRAYS * total) if total > 10 else 0
    so_far = list(accumulate(events[day] for day in days))
    first = next(at for at, count in enumerate(so_far) if count > few)
    last = next(at for at, count in enumerate(so_far) if total - count <= few)
    while True:
        reach = max(LEAST_GAP, days[last] - days[first])
        if first > 0 and days[first] - days[first - 1] <= reach:
            first -= 1
        elif last + 1 < len(days) and days[last + 1] - days[last] <= reach:
            last += 1
        else:
            return range(days[first], days[last] + 1)


def last_steady_day(events: Mapping[int, int]) -> int:
    """The last day, but for a thousandth of the events beyond a lull: a wrong clock's, perhaps."""
    days, ahead = sorted(events, reverse=True), 0
    steady, few = days[0], MOST_AHEAD * sum(events.values())
    for later, day in pairwise(days):
        ahead += events[later]
        if ahead > few:
            break
        if later - day > LULL:
            steady = day
    return steady
