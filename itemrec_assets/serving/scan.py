"""Ranks tracks against a vector, lazily: the nearest cells first, and all tracks if need be."""

from collections.abc import Callable, Sequence

import numpy as np

from itemrec_assets.serving.arrays import Floats, Mask, Numbers, best_first
from itemrec_assets.serving.cells import Cells
from itemrec_assets.serving.lineup import Ranking

type Scorer = Callable[[Numbers], Floats]

PROBES = (16_000, 128_000)  # cell entries to read, at the first try and the next
TRUSTED = 8  # a try's best one track in this many is as good as an exact scan's


def scan(
    cells: Cells,
    direction: Floats,
    score: Scorer,
    allowed: Mask,
    probes: Sequence[int] = PROBES,
    also: Numbers | None = None,
) -> Ranking:
    """Every allowed track, in the end. With no probes the order is exact.

    `score` should grow with closeness to `direction`, but for the tracks in `also`.
    """
    count = np.count_nonzero(allowed)
    for entries in probes:
        if count <= entries:
            break
        # A filter thins out the cells, so that more of them must be read.
        tracks = cells.near(direction, int(entries * len(cells) / count), also)
        tracks = tracks[allowed[tracks]]
        yield from descending(tracks, score(tracks), len(tracks) // TRUSTED)
    tracks = np.flatnonzero(allowed)
    yield from descending(tracks, score(tracks))


def descending(tracks: Numbers, scores: Floats, limit: int | None = None) -> Ranking:
    """Sorts only as far as it is read."""
    limit = len(tracks) if limit is None else limit
    done = 0
    while done < limit:
        depth = min(limit, max(128, 6 * done))
        places = best_first(scores, depth)[done:]
        yield tracks[places], scores[places]
        done = depth
