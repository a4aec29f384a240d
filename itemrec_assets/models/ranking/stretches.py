"""What kind of listening each entry of the histories lies in.

Two tracks heard together say much when the listener was going through an album or a playlist that
others follow too, and little when they were skipping about. Each kind gives one number from 0 to 1
for the link between each entry and the next.
"""

from collections.abc import Callable

import numpy as np

from itemrec_assets.models.kernels.threads import spans
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.loops import Floats

Kind = Callable[[Evidence], np.ndarray]

FLOOR = 0.01
LINKS_AT_ONCE = 4096


def one_artist(evidence: Evidence) -> np.ndarray:
    """The next track is by the same artist."""
    return np.diff(evidence.groups("artist").of_entry, append=-1) == 0


def trodden(evidence: Evidence) -> np.ndarray:
    """Another listener made the same move between two artists' tracks. Hits do that by chance."""
    tracks = evidence.listens.tracks
    following = np.roll(tracks, -1)
    links = np.flatnonzero(_continues(evidence) & ~evidence.once(one_artist))
    low, high = (extreme(tracks, following)[links] for extreme in (np.minimum, np.maximum))
    keys = low.astype(np.int64) << 32 | high
    order = np.argsort(keys)
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    shared = links[order[np.concatenate([repeats, repeats + 1])]]
    audience, values = evidence.audience("track"), np.zeros(len(tracks), np.float32)
    values[shared] = (1 + audience[tracks[shared]] * audience[following[shared]] / 2) ** -0.125
    return values


def smooth(evidence: Evidence) -> np.ndarray:
    """The next track is by another artist, yet close in the embedding."""
    tracks, unit = evidence.listens.tracks, evidence.embedding.unit
    following, cosines = np.roll(tracks, -1), np.empty(len(tracks), np.float32)
    for span in spans(len(tracks), LINKS_AT_ONCE):
        cosines[span] = np.einsum("ij,ij->i", unit[tracks[span]], unit[following[span]])
    return np.maximum(cosines, 0) ** 2 * ~evidence.once(one_artist)


def around(evidence: Evidence, kind: Kind, reach: int) -> Floats:
    """For each entry, the mean over the `reach` links on each side, within its own history."""
    offsets, listeners = evidence.listens.offsets, evidence.listeners
    links = evidence.once(kind) * _continues(evidence)
    so_far = np.concatenate([[0], links.cumsum(dtype=np.float64)])
    entries = np.arange(len(links))
    sums = so_far[np.minimum(entries + reach, offsets[listeners + 1])]
    sums -= so_far[np.maximum(entries - reach, offsets[listeners])]
    return (FLOOR + sums / (2 * reach)).astype(np.float32)


def usually(evidence: Evidence, kind: Kind, reach: int) -> Floats:
    """For each track, how far it tends to be heard in such stretches."""
    return np.log(evidence.groups("track").mean(evidence.once(around, kind, reach)) + FLOOR)


def _continues(evidence: Evidence) -> np.ndarray:
    return np.diff(evidence.listeners, append=-1) == 0
