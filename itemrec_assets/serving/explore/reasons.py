"""What a seed and each of its neighbours have in common.

A reason is a fact about the pair. It does not say how much that fact moved the score.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from itemrec_assets.serving.arrays import NONE, Numbers, unit
from itemrec_assets.serving.catalogue import Hit, Named
from itemrec_assets.serving.model import Model

MOST_TAGS = 3


@dataclass
class Reason:
    kind: Literal["catalogue", "together", "fact", "tags", "vectors"]
    text: str


@dataclass
class Explained:
    track: Hit
    reasons: list[Reason]


def explain(model: Model, seed: int, hits: list[Hit]) -> list[Explained]:
    tracks = model.catalogue.tracks(hit.track_id for hit in hits)
    artists, tags = (
        _shared(named, seed, tracks) for named in (model.catalogue.artists, model.catalogue.tags)
    )
    explained = []
    for hit, track in zip(hits, tracks.tolist(), strict=True):
        reasons = [
            Reason(kind, text)
            for kind, text in (
                ("catalogue", _credit(model, seed, track, artists[track])),
                ("together", _together(model, seed, track)),
                ("fact", hit.reason),
                ("tags", tags[track] and f"both tagged {', '.join(tags[track][:MOST_TAGS])}"),
            )
            if text
        ]
        explained.append(Explained(hit, reasons or [_closeness(model, seed, track)]))
    return explained


def names_of(named: Named, track: int) -> list[str]:
    """A track's artists or tags, those with the fewest tracks first."""
    return named.names.take(_groups_of(named, track))


def _groups_of(named: Named, track: int) -> Numbers:
    groups = named.tracks
    numbers = groups.offsets.searchsorted(np.flatnonzero(groups.members == track), "right") - 1
    return numbers[np.argsort(groups.offsets[numbers + 1] - groups.offsets[numbers], kind="stable")]


def _shared(named: Named, seed: int, tracks: Numbers) -> dict[int, list[str]]:
    """The names that each track shares with the seed. The rarest say most, and come first."""
    shared: dict[int, list[str]] = {track: [] for track in tracks.tolist()}
    for number in _groups_of(named, seed).tolist():
        for track in tracks[np.isin(tracks, named.tracks[number])].tolist():
            shared[track].append(named.names[number])
    return shared


def _credit(model: Model, seed: int, track: int, artists: list[str]) -> str | None:
    albums, mains = model.catalogue.album_of, model.catalogue.artist_of
    if mains[seed] == mains[track] != NONE:
        # Albums are numbered by name, and many artists have a "Greatest Hits".
        return "same album" if albums[seed] == albums[track] != NONE else "same artist"
    return f"both credit {artists[0]}" if artists else None


def _together(model: Model, seed: int, track: int) -> str | None:
    together = model.exhibits.together
    count = together.count(seed, track) if together else 0
    return f"heard close together {count:,} times" if count else None


def _closeness(model: Model, seed: int, track: int) -> Reason:
    cosine = unit(model.vectors[seed]) @ unit(model.vectors[track])
    return Reason("vectors", f"their vectors have a cosine of {cosine:.2f}")
