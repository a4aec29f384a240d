"""How much each listen counts, with caps on what one person can add to a pair or an artist."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.features.artists import artist_numbers
from itemrec_assets.interactions.histories import Histories
from itemrec_assets.interactions.training import Training
from itemrec_assets.models.itemx.shards import Shard
from itemrec_assets.models.kernels.cosine_pairs import cap_totals

# The most weight that one person has on a track (over several sessions), on an artist, and in all.
TRACK_CAP = 1.0
ARTIST_CAP = 25.0
PERSON_CAP = 1000.0
TIMES_THE_MEDIAN = 10  # raises the last cap where most people have long histories
FEWEST_PARTNERS = 4
MERE_LISTEN = 0.5  # the weight of a listen that is not a positive

type Floats = NDArray[np.float32]


class Cap:
    """The most weight that one person has on the tracks with one key."""

    def __init__(self, keys: NDArray[np.int32], most: float) -> None:
        self._keys, self._most = keys, most
        self._own, self._people = np.zeros((2, keys.max(initial=0) + 1))

    def apply(self, shard: Shard) -> None:
        bounds, tracks, weights = shard["bounds"], shard["tracks"], shard["weights"]
        cap_totals(bounds, tracks, self._keys, self._most, weights, self._own, self._people)

    def people(self) -> Floats:
        """Those who have vouched for each track's key so far."""
        return self._people[self._keys].astype(np.float32)


@dataclass(frozen=True)
class Evidence:
    shards: list[Shard]
    """Every listen. One that is alone in its history makes no pair, and weighs nothing."""
    listens: int
    mass: Floats
    """The sum of each track's weights."""
    track_people: Floats
    artist_people: Floats
    """The people who vouch for each track, and for its main artist. Nobody counts twice."""
    people: int

    @classmethod
    def of(cls, training: Training, folder: Path, since: int | None = None) -> Evidence:
        """It lasts as long as `folder`. With `since`, shards mark the listens that are `later`."""
        shards = [
            _stored(listens, folder / str(number), since)
            for number, listens in enumerate(training.shards("listens"))
        ]
        lengths = np.concatenate([np.diff(shard["bounds"]) for shard in shards])
        typical = float(np.median(lengths)) if len(lengths) else 0

        tracks = np.arange(len(training), dtype=np.int32)
        on_track, on_artist = Cap(tracks, TRACK_CAP), Cap(artist_numbers(training), ARTIST_CAP)
        in_all = Cap(np.zeros_like(tracks), max(PERSON_CAP, TIMES_THE_MEDIAN * typical))
        mass = np.zeros(len(tracks))
        for shard in shards:
            for cap in on_track, on_artist, in_all:
                cap.apply(shard)
            entries, own = shard.entries(), np.zeros(len(tracks), np.float32)
            entries.weights[:] *= _spread(np.diff(entries.offsets))[entries.listeners]
            np.add.at(own, entries.tracks, entries.weights)
            mass += own
        people = on_track.people(), on_artist.people(), len(lengths)
        return cls(shards, int(lengths.sum()), mass.astype(np.float32), *people)


def _stored(listens: Histories, folder: Path, since: int | None) -> Shard:
    """With the weights before any cap. A person's entries lie between two `bounds`."""
    weights = np.where(listens.positive, np.float32(1), np.float32(MERE_LISTEN))
    weights[listens.offsets[:-1][listens.lengths == 1]] = 0
    firsts = np.flatnonzero(np.diff(listens.users, prepend=-1, append=-1))
    shard = Shard(folder)
    shard.save(offsets=listens.offsets, tracks=listens.tracks, listeners=listens.listeners())
    shard.save(weights=weights, bounds=listens.offsets[firsts])
    if since is not None:
        shard.save(later=listens.seconds > since)
    return shard


def _spread(lengths: NDArray[np.int64]) -> Floats:
    """An entry's weight goes to its partners, so one with few would put too much on each pair."""
    return np.minimum(1, (lengths - 1) / FEWEST_PARTNERS).astype(np.float32)
