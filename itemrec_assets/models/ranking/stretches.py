"""What kind of listening each entry of the histories lies in.

Two tracks heard together say much when the listener was going through an album or a playlist that
others follow too, and little when they were skipping about. Each kind gives one number from 0 to 1
for the link between each entry and the next, in a part of the log that is held.
"""

from collections.abc import Callable
from math import ceil

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.interactions.training import Mask
from itemrec_assets.models.kernels.dots import dense_dots
from itemrec_assets.models.ranking import log_loops
from itemrec_assets.models.ranking.evidence import Evidence, Level
from itemrec_assets.models.ranking.listens import Listens
from itemrec_assets.models.ranking.loops import Floats, Numbers

type Kind = Callable[[Evidence, slice, Listens], np.ndarray]

FLOOR = 0.01
MOVES_A_SORT, MOST_PILES = 2_000_000, 64


def one_artist(evidence: Evidence, span: slice, part: Listens) -> Mask:
    """The next track is by the same artist."""
    return np.diff(evidence.groups("artist").of_track.take(part.tracks), append=-1) == 0


def trodden(evidence: Evidence, span: slice, part: Listens) -> Floats:
    """Another listener made the same move between two artists' tracks. Hits do that by chance."""
    links, audience = np.flatnonzero(evidence.once(_repeated)[span]), evidence.audience("track")
    values = np.zeros(len(part), np.float32)
    both = audience[part.tracks[links]] * audience[part.tracks[links + 1]]
    values[links] = (1 + both / 2) ** -0.125
    return values


def smooth(evidence: Evidence, span: slice, part: Listens) -> Floats:
    """The next track is by another artist, yet close in the embedding."""
    links, vectors, scales = _moves(evidence, span, part), evidence.vectors, evidence.scales
    left, reached = part.tracks[links], part.tracks[links + 1]
    values, dots = np.zeros(len(part), np.float32), np.empty((len(links), 1), np.float32)
    dense_dots(vectors, left, vectors, reached.reshape(-1, 1), dots)
    values[links] = np.maximum(dots[:, 0] * scales.take(left) * scales.take(reached), 0) ** 2
    return values


def around(evidence: Evidence, kind: Kind, reach: int) -> NDArray[np.float16]:
    """For each entry, the mean over the `reach` links on each side, within its own history."""
    means = np.empty(len(evidence.listens), np.float16)
    for span, part in evidence.listens.parts():
        links = (kind(evidence, span, part) * part.continues).astype(np.float32, copy=False)
        sums = np.empty_like(links)
        log_loops.sum_around(part.offsets, links, reach, sums)
        means[span] = FLOOR + sums / (2 * reach)
    return means


def usually(evidence: Evidence, kind: Kind, reach: int, level: Level = "track") -> Floats:
    """For each track, how far it, or its artist, tends to be heard in such stretches."""
    groups, means = evidence.groups(level), evidence.once(around, kind, reach)
    parts = ((part, means[span]) for span, part in evidence.listens.parts())
    return np.log(groups.mean(parts) + FLOOR)[groups.of_track]


def _moves(evidence: Evidence, span: slice, part: Listens) -> NDArray[np.intp]:
    """The links from one artist to another."""
    return np.flatnonzero(part.continues & ~one_artist(evidence, span, part))


def _repeated(evidence: Evidence) -> Mask:
    """Whether each link is a move that is made twice or more, in either direction.

    Equal moves fall in the same pile, so the piles can be sorted one at a time.
    """
    tracks = evidence.listens.tracks
    count = min(ceil(len(tracks) / MOVES_A_SORT), MOST_PILES)
    piles, repeated = np.full(len(tracks), count, np.uint8), np.zeros(len(tracks), bool)
    for span, part in evidence.listens.parts():
        links = _moves(evidence, span, part)
        piles[span][links] = (part.tracks[links] ^ part.tracks[links + 1]) % count
    for pile in range(count):
        links = np.flatnonzero(piles == pile)
        keys = _unordered(tracks[links], tracks[links + 1])
        order = np.argsort(keys)
        repeats = np.flatnonzero(np.diff(keys[order]) == 0)
        repeated[links[order[np.concatenate([repeats, repeats + 1])]]] = True
    return repeated


def _unordered(a: Numbers, b: Numbers) -> NDArray[np.int64]:
    return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)
