"""How much each listen counts, with caps on what one person can add to a pair or an artist."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.kernels.cosine_pairs import Entries, cap_totals

# The most weight that one person has on a track (over several sessions), on an artist, and in all.
TRACK_CAP = 1.0
ARTIST_CAP = 25.0
PERSON_CAP = 1000.0
TIMES_THE_MEDIAN = 10  # raises the last cap where most people have long histories
FEWEST_PARTNERS = 4
MERE_LISTEN = 0.5  # the weight of a listen that is not a positive

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Evidence:
    entries: Entries
    """Every listen. One that is alone in its history makes no pair, and weighs nothing."""
    mass: Floats
    """The sum of each track's weights."""
    track_people: Floats
    artist_people: Floats
    """The people who vouch for each track, and for its main artist. Nobody counts twice."""
    people: int

    @classmethod
    def of(cls, training: Training) -> "Evidence":
        listens, tracks = training.listens, np.arange(len(training), dtype=np.int32)
        weights = np.where(training.is_positive, np.float32(1), np.float32(MERE_LISTEN))
        weights[listens.offsets[:-1][listens.lengths == 1]] = 0
        firsts = np.flatnonzero(np.diff(listens.users, prepend=-1, append=-1))
        bounds = listens.offsets[firsts]

        def cap(keys: NDArray[np.int32], most: float) -> Floats:
            own, people = np.zeros((2, keys.max(initial=0) + 1))
            cap_totals(bounds, listens.tracks, keys, most, weights, own, people)
            return people[keys].astype(np.float32)

        # A track with no known artist stands alone.
        artists = np.where(training.main_creator < 0, tracks, len(tracks) + training.main_creator)
        track_people, artist_people = cap(tracks, TRACK_CAP), cap(artists, ARTIST_CAP)
        typical = np.median(np.diff(bounds)) if len(weights) else 0
        cap(np.zeros_like(tracks), max(PERSON_CAP, TIMES_THE_MEDIAN * float(typical)))
        weights *= np.repeat(_spread(listens.lengths), listens.lengths)
        mass = np.zeros(len(tracks), np.float32)
        np.add.at(mass, listens.tracks, weights)
        entries = Entries(listens.offsets, listens.tracks, listens.listeners(), weights)
        return cls(entries, mass, track_people, artist_people, max(0, len(bounds) - 1))


def _spread(lengths: NDArray[np.int64]) -> Floats:
    """An entry's weight goes to its partners, so one with few would put too much on each pair."""
    return np.minimum(1, (lengths - 1) / FEWEST_PARTNERS).astype(np.float32)
